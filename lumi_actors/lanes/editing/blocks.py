"""The SEARCH and REPLACE blocks of `replace_in_file`. All match against the original text."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from lumi_actors.lanes.editing.elision import refuse_elision
from lumi_actors.lanes.editing.indentation import refitted
from lumi_actors.lanes.editing.lines import Lines, ambiguous, occurrences
from lumi_actors.lanes.editing.text_file import Splice
from lumi_actors.messages.errors import Refused

MAX_BLOCKS = 500
FORMAT = "------- SEARCH\nold lines\n=======\nnew lines\n+++++++ REPLACE"

_OPEN = re.compile(r"(-{3,}|<{3,}) SEARCH>?\s*")
_DIVIDER = re.compile(r"={3,}\s*")
_CLOSE = re.compile(r"(\+{3,}|>{3,}) REPLACE>?\s*")


class Block(NamedTuple):
    search: list[str]
    replace: list[str]


def parse(diff: str) -> list[Block]:
    blocks: list[Block] = []
    body: list[str] | None = None
    for line in diff.replace("\r\n", "\n").split("\n"):
        if _OPEN.fullmatch(line):
            if body is not None:
                break
            body = []
        elif _CLOSE.fullmatch(line):
            blocks.append(_block(body or [], len(blocks) + 1))
            body = None
        elif body is not None:
            body.append(line)
    if body is not None:
        raise Refused(f"Block {len(blocks) + 1} is not closed. The form is:\n{FORMAT}")
    if not 0 < len(blocks) <= MAX_BLOCKS:
        raise Refused(f"The diff needs 1 to {MAX_BLOCKS} blocks of this form:\n{FORMAT}")
    return blocks


def splices(text: str, blocks: list[Block]) -> list[Splice]:
    lines = Lines(text)
    found = sorted((_locate(text, lines, block, n), n) for n, block in enumerate(blocks, 1))
    for (earlier, one), (later, other) in pairwise(found):
        if later.start < earlier.end or later.start == earlier.start:
            raise Refused(f"Blocks {one} and {other} overlap. Make them one block.")
    return [splice for splice, _ in found]


def _block(body: list[str], number: int) -> Block:
    dividers = [at for at, line in enumerate(body) if _DIVIDER.fullmatch(line)]
    if not dividers:
        raise Refused(f"Block {number} lacks its opening or its divider. The form is:\n{FORMAT}")
    # The text may hold rows of its own, such as a heading's underline.
    at = next((at for at in dividers if body[at].strip() == "======="), dividers[0])
    return Block(body[:at], body[at + 1 :])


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
        if len(search) == len(replace) == 1 and old in matched[0]:
            return lines.splice(starts[0], 1, [matched[0].replace(old, new, 1)])
        return lines.splice(starts[0], len(search), refitted(replace, search, matched))
    places = list(islice(occurrences(text, old), 11))  # a part of a line
    if len(places) > 1:
        raise ambiguous(what, [text.count("\n", 0, place) for place in places])
    if not places:
        raise lines.missing(what, search)
    return Splice(places[0], places[0] + len(old), new)
