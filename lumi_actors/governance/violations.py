"""What the merge gate tells a lane that it turns back. No I/O happens here."""

from collections.abc import Container

from lumi_actors.messages.architecture import ADVICE
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.host import Output, Proposal
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.patterns import outside
from lumi_actors.messages.text import clip, some

MAX_DIFF_CHARACTERS = 20_000


def strays(lane: Lane, proposal: Proposal) -> Violation | None:
    if proposal.unsaved:
        reason = f"Unreadable or too large to merge: {some(proposal.unsaved)}."
        advice = "Remove them, or add them to .gitignore, and attempt completion again."
        return Violation("undeclared_mutation", reason, advice)
    if paths := outside(lane.write_set, proposal.touched):
        reason = f"Changed outside the write set ({some(lane.write_set)}): {some(paths)}."
    elif proposal.hidden:
        reason = f"Changed what .dietcodeignore protects: {some(proposal.hidden)}."
    else:
        return None
    advice = "Undo those changes, or list the paths in `abandon`, and attempt completion again."
    return Violation("undeclared_mutation", reason, advice)


def git_doubts(proposal: Proposal) -> list[str]:
    """What a lane may have meant, and more likely overlooked."""
    doubts = [f"Work is left in {place}, which does not merge." for place in proposal.left_behind]
    if proposal.undone:
        doubts.append(f"This takes back the user's uncommitted work in {some(proposal.undone)}.")
    return doubts


def git_mishap(proposal: Proposal, warned_of: Container[str]) -> Violation | None:
    if base := proposal.left_base:
        reason = "Git's HEAD has left the commit that holds the user's uncommitted work."
        advice = (
            f"Merging now could undo that work. Look at `git diff {base}`, restore all that you"
            f" did not mean to change, run `git reset --soft {base}`, and attempt completion again."
        )
        return Violation("git_state", reason, advice)
    if doubts := [doubt for doubt in git_doubts(proposal) if doubt not in warned_of]:
        advice = "Put that right or, if it is what the task asks for, attempt completion again."
        return Violation("git_state", " ".join(doubts), advice, counts=False)
    return None


def conflicts(proposal: Proposal) -> Violation | None:
    if not proposal.conflicts:
        return None
    advice = (
        "Someone else changed the same lines. Those files now hold their version, without your"
        " change; the rest of your work is intact. Read each file, make your change again so that"
        " theirs stays too, and attempt completion again. If a file no longer needs your change,"
        " list it in `abandon`."
        f"\n\nYour change was:\n{clip(proposal.diff, MAX_DIFF_CHARACTERS)}"
        f"\nTheirs was:\n{clip(proposal.their_diff, MAX_DIFF_CHARACTERS)}"
    )
    reason = f"Conflict in {some(proposal.conflicts)}."
    return Violation("mutation_write_overlap", reason, advice, counts=not proposal.raced)


def trespass(reason: str, blocks: bool) -> Violation:
    warning = "This is a warning: if the task needs the import, keep it."
    advice = f"{ADVICE} {'' if blocks else f'{warning} '}Then attempt completion again."
    return Violation("architecture", reason, advice, counts=blocks)


def unreviewed(reason: str) -> Violation:
    advice = "Nothing merges unchecked. Put that right if you can, and attempt completion again."
    return Violation("architecture", reason, advice)


def failed_check(command: str, output: Output) -> Violation:
    advice = (
        "It ran on your changes merged with the current workspace, which is what your view now"
        f" holds. Fix the cause and attempt completion again.\n\n{output}"
    )
    what = "set-up failed before the check" if output.state == "unprepared" else "check failed"
    return Violation("verification_failed", f"The {what}: {command}", advice)
