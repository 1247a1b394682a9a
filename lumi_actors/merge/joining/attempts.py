"""The ways to join a file's conflicts, from the boldest to the most careful."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from lumi_actors.merge.joining.indentation import join_across_indentation
from lumi_actors.merge.joining.outline_merge import merge_outlines
from lumi_actors.merge.line_merge import Region, has_collisions, merge_lines
from lumi_actors.merge.lines import Versions, concatenated
from lumi_actors.merge.validity import DOES_NOT_PARSE, Syntax

MAX_CONTESTED_LINES = 1_000  # of the base; lines that the sides only added do not count
MAX_SUSPECTS = 8  # joins that are left out one at a time, to find the one that does not parse
_LINES_WORTH_SPLITTING = 3


def join_attempts(
    texts: Versions[bytes], by_line: Sequence[Region], syntax: Syntax, allow_checked: bool
) -> Iterator[list[Region]]:
    """`by_line` is Git's merge of the texts. The caller takes the first attempt that parses."""
    conflicts = concatenated([each.versions for each in by_line if each.outcome == "collision"])
    if conflicts.base.count(b"\n") > MAX_CONTESTED_LINES:
        return
    # With Git's clean hunks made in all three versions, they differ only at the conflicts.
    narrowed = _merge(concatenated([region.versions for region in by_line]), syntax)
    regions = list(by_line) if narrowed is None else _permitted(narrowed, allow_checked)
    if narrowed is None or has_collisions(narrowed):
        # Git may have taken a new function for an old one, and put its conflicts in the wrong one.
        whole = _merge(texts, syntax)
        if whole is not None and _count_collisions(whole) <= _count_collisions(narrowed or by_line):
            yield _permitted(_with_clean_hunks(whole), allow_checked)
    yield regions
    joins = [index for index, each in enumerate(regions) if each.outcome in ("safe", "checked")]
    checked = [index for index in joins if regions[index].outcome == "checked"]
    for index in (checked or joins)[:MAX_SUSPECTS]:
        yield _gather_collisions(regions, refused={index}, reason=DOES_NOT_PARSE)
    if len(checked) > 1:
        yield _gather_collisions(regions, refused=set(checked))


def _merge(texts: Versions[bytes], syntax: Syntax) -> list[Region] | None:
    base = syntax.outline(texts.base)
    current = base and syntax.outline(texts.current)
    wanted = current and syntax.outline(texts.wanted)
    if not base or not current or not wanted:
        return None
    return merge_outlines(Versions(base, current, wanted))


def _count_collisions(regions: Sequence[Region]) -> int:
    runs = groupby(regions, key=lambda region: region.outcome == "collision")
    return len([run for is_collision, run in runs if is_collision])


def _with_clean_hunks(regions: list[Region]) -> list[Region]:
    """A lane that must repair the file keeps its changes that met nothing, check or no check."""
    if not has_collisions(regions):
        return regions
    result: list[Region] = []
    for _, group in groupby(regions, key=lambda region: region.keeps_changes_apart):
        run = list(group)
        met_nothing = all(each.versions.current == each.versions.base for each in run)
        if met_nothing and not has_collisions(run):
            run = [each._replace(outcome="clean") for each in run]
        result += run
    return result


def _permitted(regions: Sequence[Region], allow_checked: bool) -> list[Region]:
    if allow_checked:
        gathered = _gather_collisions(regions)
        return _split_collisions([join_across_indentation(region) for region in gathered])
    checked = {index for index, each in enumerate(regions) if each.outcome == "checked"}
    return _split_collisions(_gather_collisions(regions, refused=checked))


def _gather_collisions(
    regions: Sequence[Region], refused: Container[int] = (), reason: str = ""
) -> list[Region]:
    """Makes one collision of neighbouring ones, of `refused` joins, and of the changes they met."""
    indexes = range(len(regions))
    seeds = {i for i in indexes if regions[i].outcome == "collision" or i in refused}
    below = _reached_from(seeds, regions, indexes)
    above = _reached_from(seeds, regions, indexes[::-1])
    colliding = seeds | below | above
    result: list[Region] = []
    for is_collision, group in groupby(indexes, key=lambda index: index in colliding):
        run = [regions[index] for index in group]
        result += [_one_collision(run, reason)] if is_collision else run
    return result


def _reached_from(seeds: set[int], regions: Sequence[Region], order: range) -> set[int]:
    reached = set()
    seed: Region | None = None
    for index in order:
        if index in seeds:
            seed = regions[index]
        elif seed and _belongs_to(seed, regions[index]):
            reached.add(index)
        else:
            seed = None
    return reached


def _belongs_to(collision: Region, region: Region) -> bool:
    if region.outcome != "clean":
        return False
    has_comma_for_lane = region.merged != region.versions.current
    has_landed_change = region.versions.current != region.versions.base
    return has_comma_for_lane or (has_landed_change and collision.outcome != "collision")


def _one_collision(run: Sequence[Region], reason_for_refusal: str) -> Region:
    reasons = [each.what for each in run if each.outcome == "collision" and each.what]
    if reason_for_refusal and any(each.outcome in ("safe", "checked") for each in run):
        reasons.append(reason_for_refusal)
    versions = concatenated([each.versions for each in run])
    return Region.collision(versions, "; ".join(dict.fromkeys(reasons)))


def _split_collisions(regions: Sequence[Region]) -> list[Region]:
    """A block that one side rebuilt collides as a whole, where Git sees a few lines."""
    result = []
    for region in regions:
        is_large = region.versions.base.count(b"\n") >= _LINES_WORTH_SPLITTING
        if region.outcome == "collision" and is_large and not region.what:
            parts = merge_lines(region.versions)
            result += parts if has_collisions(parts) else [region]
        else:
            result.append(region)
    return result
