"""Which of some planned lanes would get in each other's way."""

from collections.abc import Sequence
from itertools import combinations

from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.rows import AnswerRow, at_most, note, row
from lumi_actors.knowledge.graph.scope import relative
from lumi_actors.knowledge.history import GitHistory
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.patterns import matcher, rooted
from lumi_actors.messages.structure import PlannedLane
from lumi_actors.messages.text import some

MAX_LANES = 32
_ADVICE = {
    "high": "Give the shared files to one lane, or order the two with depends_on.",
    "medium": "If one changes what the other uses, order them with depends_on.",
    "low": "See whether a change to one needs a change to the other.",
}


def forecast(graph: Graph, lanes: Sequence[PlannedLane], limit: int) -> list[AnswerRow]:
    if not 2 <= len(lanes) <= MAX_LANES or not all(lane.paths for lane in lanes):
        raise BadUsage(f"Give 2 to {MAX_LANES} lanes, each with its paths.")
    index = graph.index
    workspace = graph.index.places.workspace
    names = [str(number if lane.id is None else lane.id) for number, lane in enumerate(lanes)]
    given = [[relative(workspace, path) for path in lane.paths] for lane in lanes]
    patterns = [tuple(map(rooted, paths)) for paths in given]
    # A pattern stands for the files that are yet to be made under it.
    planned = {each[1:] for own in patterns for each in own if each[0] == "/"}
    known = index.listed | set(filter(index.shows, planned))
    claims = [
        set(filter(matcher(own).match_file, known)) | known.intersection(paths)
        for own, paths in zip(patterns, given, strict=True)
    ]
    history = GitHistory(workspace)
    partners = [
        [(path, *pair) for path in sorted(claim) for pair in history.changed_with(path).items()]
        for claim in claims
    ]
    rows = []
    for a, b in combinations(range(len(lanes)), 2):
        both = claims[a] & claims[b]
        shared = sorted(both & index.listed or both)
        own = claims[a] - both
        theirs = claims[b] - both
        imports = [*_imports(graph, own, theirs), *_imports(graph, theirs, own)]
        together = [each for each in partners[a] if each[0] in own and each[1] in theirs]
        if shared or imports or together:
            together.sort(key=lambda each: -each[2])
            rows.append(_collision((names[a], names[b]), shared, imports, together))
    rows.sort(key=lambda each: list(_ADVICE).index(str(each.facts["risk"])))
    new = [name for name, claim in zip(names, claims, strict=True) if not claim & index.listed]
    clear = "No collision is foreseen: the lanes share no file, import or history."
    rows = at_most(limit, rows, clear)
    if new:
        rows.append(note(f"[No file exists yet at the paths of these lanes: {some(new)}]"))
    return rows


def _imports(graph: Graph, users: set[str], used: set[str]) -> list[tuple[str, str]]:
    return [(a, b) for a in sorted(users & graph.paths) for b in graph.imports[a] if b in used]


def _collision(
    lanes: tuple[str, str],
    shared: list[str],
    imports: list[tuple[str, str]],
    together: list[tuple[str, str, int]],
) -> AnswerRow:
    risk = "high" if shared else "medium" if imports else "low"
    reasons = {
        "both change": shared,
        "imports": [f"{a} -> {b}" for a, b in imports],
        "changed together": [f"{a} with {b} ({count} commits)" for a, b, count in together],
    }
    lines = [f"{lanes[0]} and {lanes[1]}: {risk} risk. {_ADVICE[risk]}"]
    lines += (f"  {label}: {some(items, 5)}" for label, items in reasons.items() if items)
    facts = {"shared": shared, "imports": imports, "changed_together": together}
    return row("collision", "\n".join(lines), lanes=lanes, risk=risk, **facts)
