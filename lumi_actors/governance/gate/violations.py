"""What the merge gate tells a lane that it turns back. No I/O happens here."""

from collections.abc import Collection, Container, Iterator

from msgspec.structs import replace

from lumi_actors.governance.gate.judgement import CheckJudgement
from lumi_actors.messages.architecture import ADVICE
from lumi_actors.messages.events import Notice
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.landing import Inspection
from lumi_actors.messages.merging import Conflicts, FileConflict, LineConflict
from lumi_actors.messages.patterns import outside
from lumi_actors.messages.text import clip, some
from lumi_actors.messages.wording import ADD_THE_BUILD
from lumi_actors.substrate.fs.disk import MAX_DEPTH, MAX_FILE_BYTES

MAX_CONFLICT_CHARACTERS = 30_000  # of all that is shown at once
MAX_SIDE_CHARACTERS = 10_000

_REPAIR = (
    "Someone else changed the same places. Your files now hold their work and all of yours, except"
    " for what is shown below. Make each of those changes again, so that theirs stays too, and"
    " attempt completion again. If one is no longer needed, list its name in `abandon`."
)


def unsaved(inspection: Inspection) -> Violation | None:
    if not inspection.unsaved:
        return None
    limits = f"over {MAX_FILE_BYTES // 10**6} MB or {MAX_DEPTH} levels"
    reason = f"Unreadable, too deep or too large to merge: {some(inspection.unsaved)} ({limits})."
    advice = "Remove them, or add them to .gitignore, and attempt completion again."
    return Violation("undeclared_mutation", reason, advice)


def outside_write_set(
    lane: Lane, changed: Collection[str], protected: Collection[str]
) -> Violation | None:
    paths = outside(lane.write_set, changed)
    if paths:
        reason = f"Changed outside the write set ({some(lane.write_set)}): {some(paths)}."
    elif protected:
        reason = f"Changed what .dietcodeignore protects: {some(protected)}."
    else:
        return None
    advice = "Undo those changes, or list the paths in `abandon`, and attempt completion again."
    return Violation("undeclared_mutation", reason, advice)


def markers(inspection: Inspection) -> Violation | None:
    if not inspection.with_markers:
        return None
    reason = f"Conflict markers are left in {some(inspection.with_markers)}."
    advice = (
        "Resolve each conflict and remove its markers, then attempt completion again. A test that"
        " needs such lines must build them, as in '<' * 7."
    )
    return Violation("conflict_markers", reason, advice)


def left_out(lane: Lane, inspection: Inspection) -> Iterator[Notice]:
    """For the user, once the lane has passed."""
    if inspection.dropped and lane.writes:
        text = f"Not merged, since Git ignores it: {some(inspection.dropped, 8)}."
        yield Notice(text, lane.id, is_about_the_work=True)
    for doubt in git_doubts(inspection):
        yield Notice(doubt, lane.id, is_about_the_work=True)
    if inspection.undeclared:
        yield Notice(_undeclared(inspection), lane.id, is_about_the_work=True)


def undeclared(inspection: Inspection, warned_of: Container[str]) -> Violation | None:
    """Once, since a lane may have installed a tool only for itself."""
    if all(name in warned_of for name in inspection.undeclared):
        return None
    advice = (
        "If your work needs it, add it to the project's manifest: nobody else will have it"
        " otherwise. If it does not, leave things as they are. Then attempt completion again."
    )
    return Violation("undeclared_dependency", _undeclared(inspection), advice, counts=False)


def _undeclared(inspection: Inspection) -> str:
    return f"Installed, and declared in no manifest: {some(inspection.undeclared, 8)}."


def git_doubts(inspection: Inspection) -> list[str]:
    """What a lane may have meant, and more likely overlooked."""
    doubts = [f"Work is left in {place}, which does not merge." for place in inspection.left_behind]
    if inspection.undone:
        doubts.append(f"This takes back the user's uncommitted work in {some(inspection.undone)}.")
    return doubts


def git_mishap(inspection: Inspection, warned_of: Container[str]) -> Violation | None:
    base = inspection.left_base
    if base:
        reason = "Git's HEAD has left the commit that holds the user's uncommitted work."
        advice = (
            f"Merging now could undo that work. Look at `git diff {base}`, restore all that you"
            f" did not mean to change, run `git reset --soft {base}`, and attempt completion again."
        )
        return Violation("git_state", reason, advice)
    doubts = [doubt for doubt in git_doubts(inspection) if doubt not in warned_of]
    if doubts:
        advice = "Put that right or, if it is what the task asks for, attempt completion again."
        return Violation("git_state", " ".join(doubts), advice, counts=False)
    return None


def conflict(paths: Collection[str], has_lost_a_race: bool) -> Violation:
    """`with_conflicts` adds the places, once the lane's base has moved."""
    reason = f"Conflict in {some(paths)}."
    return Violation("mutation_write_overlap", reason, "", counts=not has_lost_a_race)


def failed_join(
    paths: Collection[str], has_lost_a_race: bool, judgement: CheckJudgement
) -> Violation:
    advice = (
        "Simply putting both sides together failed the check, whether for that or another cause:"
        f" {judgement.command}\n{clip(_evidence(judgement), MAX_SIDE_CHARACTERS)}"
    )
    return replace(conflict(paths, has_lost_a_race), advice=advice)


def with_conflicts(violation: Violation, conflicts: Conflicts) -> Violation:
    advice = "\n\n".join(filter(None, [_REPAIR, _shown(conflicts), violation.advice]))
    reason = f"Conflict in {some(conflicts.paths)}."
    if violation.name != "mutation_write_overlap":
        reason = f"{violation.reason} {reason}"
    return replace(violation, reason=reason, advice=advice)


def unrepaired(conflicts: Conflicts) -> Violation | None:
    if not conflicts.lines:
        return None
    reason = f"Conflict in {some([each.name for each in conflicts.lines])} is not repaired."
    advice = (
        "These changes of yours are still missing. Make each again where it is shown. If one is no"
        " longer needed, or you have made it somewhere else, list its name in `abandon`. Then"
        f" attempt completion again.\n\n{_shown(conflicts)}"
    )
    return Violation("mutation_write_overlap", reason, advice)


def forbidden_imports(reason: str, blocks: bool) -> Violation:
    warning = "This is a warning: if the task needs the import, keep it."
    advice = f"{ADVICE} {'' if blocks else f'{warning} '}Then attempt completion again."
    return Violation("architecture", reason, advice, counts=blocks)


def unreviewed(reason: str) -> Violation:
    advice = "Nothing merges unchecked. Put that right if you can, and attempt completion again."
    return Violation("architecture", reason, advice)


def failed_check(judgement: CheckJudgement, dropped: Collection[str]) -> Violation:
    output = judgement.run.output
    less = f" It lacked your changes to {some(dropped, 8)}, which Git ignores." if dropped else ""
    advice = (
        "It ran on your changes merged with everyone else's, which is what your view now holds."
        f"{less}"
        f" Fix the cause and attempt completion again.\n\n{_evidence(judgement)}"
    )
    endings = {"unprepared": "set-up failed before the check", "timed out": "check timed out"}
    what = endings.get(output.state, "check failed")
    return Violation("verification_failed", f"The {what}: {judgement.command}", advice)


def _evidence(judgement: CheckJudgement) -> str:
    run = judgement.run
    lines = []
    if judgement.is_flaky:
        lines.append("With your changes it passes only sometimes. Make it pass every time.")
    if judgement.failures:
        lines.append(f"Yours to fix: {some(judgement.failures)}.")
    if judgement.failures and run.report and run.report.failed.keys() - set(judgement.failures):
        lines.append("The other failures are there without your changes too.")
    if run.withheld:
        lines.append(
            f"It ran without {some(run.withheld, 5)}: ignored build output, older than your"
            " changes. If the check needs that and does not build it, end as blocked and say so:"
            f" the user must add the build {ADD_THE_BUILD.given()}."
        )
    return "\n".join([*lines, str(run.output)])


def _shown(conflicts: Conflicts) -> str:
    parts = {each.name: _lines_in_conflict(each) for each in conflicts.lines}
    parts |= {each.path: _file_in_conflict(each) for each in conflicts.files}
    shown = []
    room = MAX_CONFLICT_CHARACTERS
    for name in list(parts):
        if room > 0:
            shown.append(parts.pop(name))
            room -= len(shown[-1])
    if parts:
        shown.append(f"You will be shown the rest once these are done: {some(parts)}.")
    return "\n\n".join(shown)


def _lines_in_conflict(conflict: LineConflict) -> str:
    why = f": {conflict.reason}" if conflict.reason else ""
    own = _marked("-", conflict.base) + _marked("+", conflict.own)
    theirs = _marked("+", conflict.theirs) or "(nothing here)\n"
    return (
        f"## {conflict.name}, at line {conflict.line}{why}\n"
        f"Your change was:\n{own}"
        f"In its place the file now has:\n{theirs}"
    ).rstrip("\n")


def _file_in_conflict(conflict: FileConflict) -> str:
    own = clip(conflict.own_diff, MAX_SIDE_CHARACTERS).rstrip("\n")
    theirs = clip(conflict.their_diff, MAX_SIDE_CHARACTERS).rstrip("\n")
    if "lock" in conflict.reason or "generated" in conflict.reason:
        details = (
            "It is their version now. Do not edit it: run the tool that makes it. Only if that"
            " leaves it as it is, list its path in `abandon`."
        )
    else:
        details = f"Your change was:\n{own}" + (f"\nTheirs was:\n{theirs}" if theirs else "")
    return f"## {conflict.path}: {conflict.reason}\n{details}"


def _marked(sign: str, text: str) -> str:
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
    return clip("".join(f"{sign}{line}\n" for line in lines), MAX_SIDE_CHARACTERS)
