"""A survey in words, for a person or a model. No I/O happens here."""

from collections.abc import Iterator, Sequence

from lumi_actors.messages.text import one_line, some
from lumi_actors.roadmap.document import ARCHIVE, GRAVITY, NEXT, NOW, SECTIONS, STAGES
from lumi_actors.roadmap.draft import drafted
from lumi_actors.roadmap.review import MAX_NOW, is_blank
from lumi_actors.roadmap.survey import RoadmapSurvey

EXCERPT_CHARACTERS = 2000
ITEM_CHARACTERS = 4000
OWN_CHARACTERS = 8000
MAX_ITEMS = 30  # listed for one section
_FOR_LANES = 'To record progress or propose a change to it, load the tools of the family "roadmap".'


def report(survey: RoadmapSurvey, action: str, items: Sequence[str] = ()) -> str:
    if action == "template":
        return drafted(survey.evidence, survey.today).rstrip()
    lines = [_standing(survey)]
    if action == "evidence":
        lines += _evidence(survey)
    else:
        lines += (f"- {problem}" for problem in survey.problems)
    if action == "status" and survey.format == "own":
        lines += ["", _start(survey.document.text(), OWN_CHARACTERS)]
    elif action == "status":
        lines += [*_listing(survey, STAGES, MAX_ITEMS), *_in_full(survey, items)]
    return "\n".join(lines)


def excerpt(survey: RoadmapSurvey, items: Sequence[str], is_root: bool) -> str:
    document = survey.document
    path = survey.path
    advice = ""
    if survey.format == "own":
        body = _start("\n".join(filter(None, document.text().split("\n"))), EXCERPT_CHARACTERS)
    elif document.is_managed:
        part = document.sections.get(GRAVITY)
        lines = document.prose[part.start + 1 : part.end] if part else []
        lines = [line for line in lines if not is_blank(line.partition(":**")[2] or line)]
        # What to keep out steers the most, and mostly comes last.
        limits = [at for at, line in enumerate(lines) if "must not become" in line.lower()]
        aims, bounds = (lines[: limits[0]], lines[limits[0] :]) if limits else (lines, [])
        purpose = [one_line(" ".join(each), 450) for each in (aims, bounds) if each]
        listed = "\n".join([*purpose, *_listing(survey, (NOW, NEXT), MAX_NOW)])
        body = "\n".join([_start(listed, EXCERPT_CHARACTERS), *_in_full(survey, items)])
        advice = "" if is_root else _FOR_LANES
    else:
        body = "(It is empty.)"
    violation = survey.violation() if is_root else None
    if violation:
        advice = f"{violation.reason} If you change any file, you will be asked to put that right."
    opening = f"From the project's {path}, as background. Do only what you have been asked to do."
    return f"{opening}\n<roadmap>\n{body}\n</roadmap>\n{advice}".rstrip()


def _standing(survey: RoadmapSurvey) -> str:
    if survey.format == "missing":
        return f"There is no {survey.path}."
    if survey.format == "own":
        return f"{survey.path} has a format of its own. It steers tasks, and never holds one up."
    validity = "invalid" if survey.has("error") else "valid"
    if survey.has("stale"):
        validity += ", and stale"
    parts = [f"{survey.path} is {validity}."]
    if survey.health:
        parts.append(f"Health: {survey.health}.")
    if survey.since:
        parts.append(f"Checkpoint: {survey.since}.")
    return " ".join(parts)


def _listing(survey: RoadmapSurvey, sections: Sequence[int], limit: int) -> Iterator[str]:
    for section in sections:
        items = [item for item in survey.document.items if item.section == section]
        part = survey.document.sections.get(section)
        if items and section == ARCHIVE:
            yield f"Archive: {some([item.id for item in items], limit)}"
        elif items:
            yield f"{SECTIONS[section]}:"
            yield from (f"- [{item.id}] {one_line(item.title)}" for item in items[:limit])
            if len(items) > limit:
                yield f"- and {len(items) - limit:,} more"
        elif part:
            body = survey.document.text(part).partition("\n")[2].strip("-\n ")
            if body:
                yield f"{SECTIONS[section]}: {one_line(body, 400)}"


def _in_full(survey: RoadmapSurvey, names: Sequence[str]) -> Iterator[str]:
    for name in names[:MAX_NOW]:
        item = survey.document.find(name)
        if item:
            text = _start(survey.document.text(item), ITEM_CHARACTERS)
            yield f"\n[{item.id}], in {SECTIONS[item.section]}:\n{text}"
        else:
            yield f"\n{one_line(name)!r} names no one item."


def _evidence(survey: RoadmapSurvey) -> Iterator[str]:
    evidence = survey.evidence
    yield f"Today: {survey.today}"
    yield f"Purpose: {evidence.purpose or 'no README or manifest states one'}"
    yield f"Manifests: {some(evidence.manifests) or 'none'}"
    if survey.since:
        yield f"Changed after the checkpoint: {some(evidence.changed_manifests) or 'none of them'}"
    since = " after the checkpoint's day" if survey.since else ""
    yield f"Latest commits{since}:" if evidence.commits else f"Latest commits{since}: none"
    yield from (f"- {commit}" for commit in evidence.commits)


def _start(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[The file has more.]"
