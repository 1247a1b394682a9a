"""Lanes as people and models write them, and the checked form that the actors use."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from lumi_actors.messages import roadmap
from lumi_actors.messages.contests import Entrants, candidate_models
from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.github import Issue
from lumi_actors.messages.options import Effect, Mode, Options, Route, Thinking, thinking_of
from lumi_actors.messages.patterns import outside, rooted
from lumi_actors.messages.text import one_line, some

ROOT = "@root"
PROBE = "@probe-"
MAX_LANES = 1000
MODES = (
    "mutation",
    "read_only",
    "audit_only",
    "planning_only",
    "documentation_only",
    "diagnostic_only",
)
_TAG = re.compile(
    r"\[\s*(execution[-_]mode|(?:read|write)[-_]set|depends[-_]on|exclusive[-_]resource"
    r"|roadmap[-_](?:item|read[-_]set))\s*[:=]"
    r"((?:[^][\n]|\[[^][\n]*\])*)\]",
    re.IGNORECASE,
)


class LaneSpec(Struct, frozen=True, forbid_unknown_fields=True):
    prompt: Annotated[str, Meta(description="The whole task. The lane sees nothing else.")]
    id: str | int | None = None
    mode: Annotated[str | None, Meta(description="mutation (default) or read_only.")] = None
    write_set: Annotated[
        list[str] | None, Meta(description="Gitignore-style patterns of all that it may change.")
    ] = None
    depends_on: Annotated[
        Sequence[str | int] | None, Meta(description="Lanes whose work and results it starts from.")
    ] = None
    verify: Annotated[str | None, Meta(description="Command that must pass to merge.")] = None
    model: str | None = None
    provider: str | None = None
    thinking: str | int | None = None
    role: str | None = None
    agent: str | None = None
    best_of: Annotated[int | None, Meta(description="Tries at it, of which one lands.")] = None
    models: list[str] | None = None  # one for each try


class Lane(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    prompt: str = ""
    title: str = ""
    file: str | None = None  # that `--each` made it for
    issue: Issue | None = None  # that `--issue` made it for
    mode: str = "mutation"
    read_set: tuple[str, ...] = ()
    write_set: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    verify: str | None = None
    model: str | None = None
    provider: str | None = None
    thinking: Thinking | None = None
    role: str | None = None
    agent: str | None = None  # the name or the command of an outside agent that does the work
    contest: str | None = None  # the id of the task for which it is one of several candidates
    roadmap_items: tuple[str, ...] = ()  # that it works on, and then those that it only reads
    roadmap_entries: tuple[roadmap.RoadmapEntry, ...] = ()
    is_follow_up: bool = False  # a later message on a branch, about that branch as it is by then

    @property
    def is_root(self) -> bool:
        return self.id == ROOT

    @property
    def is_probe(self) -> bool:
        return self.id.startswith(PROBE)

    @property
    def writes(self) -> bool:
        return self.mode == "mutation" or bool(self.write_set)

    @property
    def headline(self) -> str:
        """What its commit's subject is made from."""
        return self.title if self.issue else self.prompt

    def names(self, path: str) -> bool:
        """Whether it was given this very file, and not just a pattern that covers it."""
        return path == self.file or f"/{path}" in self.write_set

    def route(self, options: Options) -> Route:
        own = Route(provider=self.provider, model=self.model, thinking=self.thinking)
        return options.route.under(own)

    def rerouted(self, model: str | None, provider: str | None) -> "Lane":
        """With another provider, the lane's own model no longer holds."""
        if provider:
            return replace(self, model=model, provider=provider)
        return replace(self, model=model or self.model)

    def why_forbidden(self, effect: Effect, mode: Mode) -> str | None:
        """Why this lane may never have this effect, whatever a person approves."""
        only_looks = effect == "command" and (self.is_root or not self.writes)
        if mode == "plan" and effect not in ("read", "web") and not only_looks:
            return "Plan mode changes nothing. Read, then give your plan."
        if effect == "edit" and not self.writes:
            return f"This lane is {self.mode}, so it cannot edit files. Report what you found."
        if effect == "mcp" and not self.writes:
            return f"This lane is {self.mode}, and an MCP tool could change things. Do without it."
        return None

    def refuse_forbidden_edit(self, paths: Sequence[str], mode: Mode) -> None:
        reason = self.why_forbidden("edit", mode)
        if reason:
            raise Refused(reason)
        strays = outside(self.write_set, paths)
        if strays:
            raise Refused(
                f"{some(strays)}: outside this lane's write set ({some(self.write_set)})."
            )


class Job(Struct, frozen=True):
    lanes: tuple[Lane, ...]
    verify: str | None = None
    setup: str | None = None
    test_report: str | None = None

    @property
    def only_agent(self) -> str | None:
        """The outside agent that does all of it, if one does."""
        agents = {lane.agent for lane in self.lanes}
        return agents.pop() if len(agents) == 1 else None


def plan(specs: Sequence[LaneSpec], limit: int = MAX_LANES) -> tuple[Lane, ...]:
    """Applies defaults and tags, and refuses lanes that could never all run."""
    if not 0 < len(specs) <= limit:
        raise BadUsage(f"a job needs between 1 and {limit:,} lanes, and this has {len(specs):,}")
    ids = [str(position if s.id is None else s.id).strip() for position, s in enumerate(specs)]
    # A dependency names an id or, failing that, a position.
    known = {str(position): name for position, name in enumerate(ids)}
    spellings = Counter(name.casefold() for name in ids)
    known |= {n.casefold(): n for n in ids if spellings[n.casefold()] == 1} | {n: n for n in ids}
    lanes: dict[str, Lane] = {}
    entrants: dict[str, list[str | None]] = {}
    for name, spec in zip(ids, specs, strict=True):
        if name in lanes:
            raise BadUsage(f"two lanes have the id {name!r}")
        try:
            lanes[name] = _lane(name, spec, known)
            entrants[name] = candidate_models(spec.best_of, spec.models)
            if len(entrants[name]) > 1 and not lanes[name].writes:
                raise BadUsage("it changes nothing, so there would be no work to rank")
        except BadUsage as error:
            raise BadUsage(f"lane {one_line(name)!r}: {error}") from None
    try:
        TopologicalSorter({name: lane.depends_on for name, lane in lanes.items()}).prepare()
    except CycleError as cycle:
        raise BadUsage(f"lanes depend on each other: {' -> '.join(cycle.args[1])}") from None
    return with_candidates(list(lanes.values()), entrants, limit)


def with_candidates(
    lanes: Sequence[Lane], entrants: Entrants, limit: int = MAX_LANES
) -> tuple[Lane, ...]:
    """The lane `fix` becomes `fix#1`, `fix#2` and so on. What needed it needs all of them."""
    groups = {lane.id: _candidates(lane, entrants.get(lane.id, [None])) for lane in lanes}
    all_lanes = [each for group in groups.values() for each in group]
    if len(all_lanes) > limit:
        raise BadUsage(f"that makes {len(all_lanes):,} lanes in all, and the limit is {limit:,}")
    name, uses = Counter(lane.id for lane in all_lanes).most_common(1)[0]
    if uses > 1:
        raise BadUsage(f"the id {name!r} is also that of another lane's candidate")
    return tuple(
        replace(lane, depends_on=tuple(each.id for n in lane.depends_on for each in groups[n]))
        for lane in all_lanes
    )


def _candidates(lane: Lane, models: Sequence[str | None]) -> list[Lane]:
    variants = [replace(lane, model=model or lane.model) for model in models]
    if len(variants) == 1:
        return variants
    numbered = enumerate(variants, 1)
    return [replace(each, id=f"{lane.id}#{number}", contest=lane.id) for number, each in numbered]


def renamed(lanes: Sequence[Lane], taken: Collection[str]) -> tuple[Lane, ...]:
    """Gives a later group of lanes ids that the task has not used: `docs` becomes `docs.2`."""
    suffix = ""
    number = 1
    while any(lane.id + suffix in taken for lane in lanes):
        number += 1
        suffix = f".{number}"
    return tuple(
        replace(
            lane,
            id=lane.id + suffix,
            depends_on=tuple(need + suffix for need in lane.depends_on),
            contest=lane.contest and lane.contest + suffix,
        )
        for lane in lanes
    )


def _lane(name: str, spec: LaneSpec, known: dict[str, str]) -> Lane:
    if not (0 < len(name) <= 64 and name.isprintable()) or name.startswith("@"):
        raise BadUsage("an id has 1 to 64 printable characters and does not start with @")
    prompt = roadmap.without_tags(_TAG.sub("", spec.prompt)).replace("\r\n", "\n").strip()
    if not prompt:
        raise BadUsage("the prompt is empty")
    tags = _tags(spec.prompt)
    modes = [spec.mode] if spec.mode is not None else tags.get("execution_mode", ["mutation"])
    mode = ",".join(modes).strip().lower().replace("-", "_")
    if mode not in MODES:
        raise BadUsage(f"unknown mode {mode!r}; use one of {', '.join(MODES)}")
    write_set = tags.get("write_set") if spec.write_set is None else spec.write_set
    if write_set == [] and mode == "mutation":
        raise BadUsage("the write set is empty; list paths, leave it out, or use mode read_only")
    if write_set and all(pattern.strip().startswith("!") for pattern in write_set):
        raise BadUsage("the write set has only exceptions; put ** before them")
    if spec.agent and (spec.provider or spec.thinking is not None):
        raise BadUsage("an agent has its own provider and thinking, so leave those out")
    needs = tags.get("depends_on", []) if spec.depends_on is None else spec.depends_on
    found = {need: known.get(str(need)) or known.get(str(need).casefold()) for need in needs}
    unknown = [need for need in needs if not found[need]]
    if unknown:
        raise BadUsage(f"it depends on {unknown[0]!r}, and there is no such lane")
    return Lane(
        id=name,
        prompt=prompt,
        title=one_line(prompt),
        mode=mode,
        read_set=tuple(tags.get("read_set", ())),
        write_set=tuple(rooted(pattern.strip()) for pattern in write_set or ()),
        resources=tuple(tags.get("exclusive_resource", ())),
        depends_on=tuple(dict.fromkeys(filter(None, found.values()))),
        verify=spec.verify,
        model=spec.model,
        provider=spec.provider,
        thinking=None if spec.thinking is None else thinking_of(spec.thinking),
        role=(spec.role or "").strip() or None,
        agent=(spec.agent or "").strip() or None,
        roadmap_items=(*tags.get("roadmap_item", ()), *tags.get("roadmap_read_set", ())),
        roadmap_entries=tuple(roadmap.tagged(spec.prompt)),
    )


def _tags(prompt: str) -> dict[str, list[str]]:
    tags = defaultdict[str, list[str]](list)
    for name, values in _TAG.findall(prompt):
        tags[name.lower().replace("-", "_")] += filter(None, map(str.strip, values.split(",")))
    return tags
