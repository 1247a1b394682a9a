"""Keeping a file's curly quotes, dashes and hard spaces when the model types plain ones.

A straightened quote can end a string, so a changed line gets the file's own marks back, or the
edit is refused. No I/O happens here.
"""

import re
from collections.abc import Sequence

from lumi_actors.messages.errors import Refused

_PLAIN_MARKS = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2012\u2013\u2014\u2212\u00a0", "''\"\"------ "
)


def straightened(line: str) -> str:
    return line.translate(_PLAIN_MARKS).strip()


def respelled(given: Sequence[str], found: Sequence[str]) -> list[str]:
    """The model's lines with their own outer white space, and the text of those that they match."""
    pairs = zip(given, found, strict=True)
    return [typed.replace(typed.strip(), real.strip(), 1) for typed, real in pairs]


def with_marks_kept(new: Sequence[str], given: Sequence[str], found: Sequence[str]) -> list[str]:
    """`given` is the model's spelling of the lines `found`; `new` is spelled like `given`."""
    result = list(new)
    pairs = [(typed.strip(), real.strip()) for typed, real in zip(given, found, strict=True)]
    if all(typed == real for typed, real in pairs):
        return result
    untouched = list(range(len(new)))
    changed = []
    for typed, real in pairs:
        repeat = next((at for at in untouched if new[at].strip() == typed), None)
        if repeat is not None:
            result[repeat] = new[repeat].replace(typed, real, 1)
            untouched.remove(repeat)
        elif typed != real:
            changed.append((typed, real))
    for typed, real in changed:
        marks = {mark for mark, own in zip(typed, real, strict=True) if mark != own}
        suspects = [at for at in untouched if not marks.isdisjoint(new[at].strip())]
        if not suspects:
            continue
        phrase = _phrase(typed, real)
        holders = [at for at in suspects if typed[phrase] in new[at]]
        if len(holders) != 1 or new[holders[0]].count(typed[phrase]) != 1:
            raise _doubtful(real)
        (at,) = holders
        # A mark that the model has added may be meant either way.
        if any(new[at].count(mark) > typed.count(mark) for mark in marks - {" ", "-"}):
            raise _doubtful(real)
        result[at] = new[at].replace(typed[phrase], real[phrase])
        untouched.remove(at)
    for typed, real in pairs:
        _refuse_plain_copies(typed, real, [new[at] for at in untouched])
    return result


def _refuse_plain_copies(typed: str, real: str, added: Sequence[str]) -> None:
    """A new line that is modelled on an old one would get its quotes straightened."""
    if all(typed.count(quote) == real.count(quote) for quote in "'\""):
        return
    phrase = typed[_phrase(typed, real)]
    if any(phrase in line for line in added):
        raise _doubtful(real)


def _phrase(typed: str, real: str) -> slice:
    """From the first mark that differs to the last, with the words that touch them."""
    places = [at for at, mark in enumerate(typed) if mark != real[at]]
    start = places[0]
    end = places[-1] + 1
    return slice(start - _word_length(typed[:start][::-1]), end + _word_length(typed[end:]))


def _word_length(text: str) -> int:
    word = re.match(r"\w+|.", text)
    return word.end() if word else 0


def _doubtful(real: str) -> Refused:
    return Refused(
        "The file has other quotes, dashes or spaces than you typed in a line that you change, and"
        " it is unclear which the new text needs. Nothing was written. Copy the file's own"
        " characters, or use replace_in_file on a part of the line that has none of them. The"
        f" line is:\n{real[:300]}"
    )
