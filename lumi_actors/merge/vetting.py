"""Mending a merge whose lines fit together, but whose meaning does not."""

from lumi_actors.merge.diffing import Hunk, hunks
from lumi_actors.merge.draft import MergeDraft
from lumi_actors.merge.duplicates import Duplicate, find_duplicates
from lumi_actors.merge.joining.alignment import words_of
from lumi_actors.merge.lines import Versions, split_lines
from lumi_actors.merge.removal import Placement
from lumi_actors.merge.validity import DOES_NOT_PARSE, Syntax
from lumi_actors.messages.merging import Collision, Join

MAX_DUPLICATES = 24  # each costs a parse
MAX_SUSPECTS = 16  # hunks that are left out one at a time, to find the one that does not parse


def settle_duplicates(draft: MergeDraft, texts: Versions[bytes], syntax: Syntax) -> None:
    """Of two equal definitions one stays. Of two rivals, the lane's becomes a collision."""
    for _ in range(MAX_DUPLICATES):
        duplicates = list(find_duplicates(draft.text, texts, syntax))
        if len(duplicates) >= MAX_DUPLICATES:
            break
        if not any(_settle(draft, duplicate, texts) for duplicate in duplicates):
            return
    current = split_lines(texts.current)
    _take_back(draft, hunks(current, draft.lines), current, "many names are defined twice")


def take_back_what_breaks(draft: MergeDraft, texts: Versions[bytes], syntax: Syntax) -> None:
    """For a draft that does not parse: the hunk that is to blame, or else all of the lane's."""
    current = split_lines(texts.current)
    changes = hunks(current, draft.lines)

    def is_to_blame(hunk: Hunk) -> bool:
        lines = draft.lines.copy()
        lines[hunk.new_start : hunk.new_end] = current[hunk.old_start : hunk.old_end]
        return not syntax.is_broken(b"".join(lines))

    culprit = next(filter(is_to_blame, changes[:MAX_SUSPECTS]), None)
    _take_back(draft, [culprit] if culprit else changes, current, DOES_NOT_PARSE)


def _take_back(draft: MergeDraft, changes: list[Hunk], current: list[bytes], reason: str) -> bool:
    free = [hunk for hunk in changes if draft.is_free(hunk.new_start, hunk.new_end)]
    for hunk in reversed(free):
        lines = current[hunk.old_start : hunk.old_end]
        draft.take_back(hunk.new_start, hunk.new_end, lines, reason)
    return bool(free)


def _settle(draft: MergeDraft, duplicate: Duplicate, texts: Versions[bytes]) -> bool:
    """Says whether it changed the draft."""
    landed = Placement(duplicate.landed.item, duplicate.landed.container, texts.base)
    own = Placement(duplicate.own.item, duplicate.own.container, texts.base)
    if _are_interchangeable(duplicate):
        # The earlier one stays if it can, since the lines between the two may use it.
        earlier, later = sorted((landed, own), key=lambda each: each.start)
        what = f"{duplicate.own.name}, which both added"
        if _keep_one(draft, earlier, later, what) or _keep_one(draft, later, earlier, what):
            return True
    reason = f"{duplicate.own.name} is defined twice"
    current = split_lines(texts.current)
    changes = [
        hunk
        for hunk in hunks(current, draft.lines)
        if hunk.new_start < own.end and own.start < hunk.new_end
    ]
    is_new = all(_only_adds(hunk, current, draft.lines) for hunk in changes)
    if is_new and own.has_own_lines and _set_against(draft, landed, own, reason):
        return True
    return _take_back(draft, changes, current, reason)


def _are_interchangeable(duplicate: Duplicate) -> bool:
    shape = duplicate.own.container.shape
    has_no_order = bool(shape and shape.is_unordered) and not duplicate.own.item.traits.is_local
    return has_no_order and duplicate.landed.meaning == duplicate.own.meaning


def _only_adds(hunk: Hunk, old: list[bytes], new: list[bytes]) -> bool:
    """A comma for the line above does not count; a new name for an old function does."""
    before = b"".join(old[hunk.old_start : hunk.old_end])
    after = b"".join(new[hunk.new_start : hunk.new_end])
    return words_of(before) <= words_of(after)


def _keep_one(draft: MergeDraft, kept: Placement, spare: Placement, what: str) -> bool:
    removal = spare.removal()
    loses_comments = spare.comments and spare.comments != kept.comments
    if loses_comments or not draft.is_free(removal.start, removal.end):
        return False
    draft.add_join(Join(draft.path, "safe", what, kept.start + 1))
    draft.replace_lines(*removal)
    return True


def _set_against(draft: MergeDraft, landed: Placement, own: Placement, reason: str) -> bool:
    """Removes the lane's definition, and makes it collide with the one that landed."""
    removal = own.removal()
    if not draft.is_free(removal.start, removal.end):
        return False
    draft.replace_lines(*removal)
    growth = len(removal.lines) - (removal.end - removal.start)
    shift = growth if landed.start >= own.end else 0
    start = landed.start + shift
    end = landed.end + shift
    if not landed.has_own_lines or not draft.is_free(start, end):
        start = removal.start + len(removal.lines)
        end = start
    draft.add_collision(Collision(start, end, b"", own.text, reason))
    return True
