"""The SEARCH and REPLACE blocks of `replace_in_file`. All match against the original text."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from lumi_actors.lanes.editing.elision import refuse_elision
from lumi_actors.lanes.editing.indentation import indent, refitted
from lumi_actors.lanes.editing.lines import Lines, ambiguous
from lumi_actors.lanes.editing.text_file import Splice
from lumi_actors.messages.errors import Refused

MAX_BLOCKS, _MAX_READINGS = 500, 50
FORMAT = "------- SEARCH\nold lines\n=======\nnew lines\n+++++++ REPLACE"

_OPEN = re.compile(r"(-{3,}|<{3,}) SEARCH>?\s*")
_DIVIDER = re.compile(r"={3,}\s*")
_CLOSE = re.compile(r"(\+{3,}|>{3,}) REPLACE>?\s*")


# Outside a block, this is what remains of one whose markers were misspelt.
_DEBRIS = re.compile(r"\s*(={3,}\s*$|[-<]{2,} ?SEA|[+>]{2,} ?REP)", re.IGNORECASE)


class Block(NamedTuple):
    search: list[str]
    replace: list[str]


def parse(diff: str) -> list[list[Block]]:
    """The readings of each block: its text may hold rows that look like its divider."""
    blocks: list[list[Block]] = []
    body: list[str] | None = None
    for line in diff.replace("\r\n", "\n").split("\n"):
        if _OPEN.fullmatch(line):
            if body is not None:
                break
            body = []
        elif body is None:
            if _DEBRIS.match(line):
                raise Refused(f"The line {line!r} is outside any block. The form is:\n{FORMAT}")
        elif _CLOSE.fullmatch(line):
            blocks.append(_readings(body, len(blocks) + 1))
            body = None
        else:
            body.append(line)
    if body is not None:
        raise Refused(f"Block {len(blocks) + 1} is not closed. The form is:\n{FORMAT}")
    if not 0 < len(blocks) <= MAX_BLOCKS:
        raise Refused(f"The diff needs 1 to {MAX_BLOCKS} blocks of this form:\n{FORMAT}")
    return blocks


def splices(text: str, blocks: list[list[Block]]) -> list[Splice]:
    lines, found = Lines(text), []
    for number, readings in enumerate(blocks, 1):
        # The longest SEARCH that the file holds is the one that was meant.
        longer = (block for block in reversed(readings[1:]) if lines.find(block.search))
        found.append((_locate(text, lines, next(longer, readings[0]), number), number))
    found.sort()
    for (earlier, one), (later, other) in pairwise(found):
        if later.start < earlier.end or later.start == earlier.start:
            raise Refused(f"Blocks {one} and {other} overlap. Make them one block.")
    return [splice for splice, _ in found]


def _readings(body: list[str], number: int) -> list[Block]:
    dividers = [at for at, line in enumerate(body) if _DIVIDER.fullmatch(line)]
    if not dividers:
        raise Refused(f"Block {number} has no divider. The form is:\n{FORMAT}")
    usual = [at for at in dividers if body[at].strip() == "======="]
    return [Block(body[:at], body[at + 1 :]) for at in (usual or dividers)[:_MAX_READINGS]]


def _locate(text: str, lines: Lines, block: Block, number: int) -> Splice:
    what, (search, replace) = f"The SEARCH text of block {number}", block
    replace = [] if replace == [""] and any(search) else replace
    if not any(search):
        if text.strip():
            raise Refused(f"{what} is empty. Give the lines beside which the new ones belong.")
        return lines.splice(0, len(lines.lines), replace)
    old, new = "\n".join(search), "\n".join(replace)
    refuse_elision(old, new)
    if starts := lines.find(search):
        if len(starts) > 1:
            raise ambiguous(what, starts)
        matched = lines.lines[starts[0] : starts[0] + len(search)]
        whole = "\n".join(matched)
        if replace and indent(replace[0]) == indent(matched[0]) != indent(search[0]):
            return lines.splice(starts[0], len(search), replace)  # indented for the file already
        # Only the outer white space was left out, so there is no indentation to work out.
        if old in whole and replace and (len(search) > 1 or len(replace) == 1):
            return lines.splice(starts[0], len(search), [whole.replace(old, new, 1)])
        return lines.splice(starts[0], len(search), refitted(replace, search, matched))
    # A part of a line will do, but not a part of a word: `n = 1` is not in `min = 100`.
    edges = [
        r"\b" if character.isascii() and re.match(r"\w", character) else ""
        for character in (old[0], old[-1])
    ]
    places = [hit.start() for hit in islice(re.finditer(re.escape(old).join(edges), text), 11)]
    if len(places) > 1:
        raise ambiguous(what, [text.count("\n", 0, place) for place in places])
    if not places:
        raise lines.missing(what, search)
    return Splice(places[0], places[0] + len(old), new)
