"""Giving new lines the file's indentation, when the model's own differed from it."""

from collections.abc import Sequence

_SPACES_PER_TAB = 4


def refitted(new: Sequence[str], given: Sequence[str], found: Sequence[str]) -> list[str]:
    """`given` is the model's spelling of the lines `found`; `new` is spelled like `given`."""
    if list(given) == list(found):
        return list(new)
    pairs = list(zip(given, found, strict=True))
    unchanged = dict(reversed(pairs))
    known = {indent(theirs): indent(ours) for theirs, ours in reversed(pairs) if theirs.strip()}

    def refit(line: str) -> str:
        if line in unchanged and line.strip():
            return unchanged[line]
        if not (line.strip() and known):
            return line
        depth = indent(line)
        return (known[depth] if depth in known else _guess(depth, known)) + line[len(depth) :]

    return list(map(refit, new))


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _guess(depth: str, known: dict[str, str]) -> str:
    """Carries the known depths on in a straight line."""
    low = min(known, key=len)
    high = max(known, key=len)
    if all(theirs == ours for theirs, ours in known.items()):
        return depth
    theirs_tabbed = "\t" in high + depth
    ours_tabbed = "\t" in known[high]
    if len(known[high]) > len(known[low]) and len(high) > len(low):
        scale = (len(known[high]) - len(known[low])) / (len(high) - len(low))
    elif theirs_tabbed == ours_tabbed:
        scale = 1
    elif low and known[low]:
        scale = len(known[low]) / len(low)
    else:
        scale = 1 / _SPACES_PER_TAB if ours_tabbed else _SPACES_PER_TAB
    width = len(known[low]) + (len(depth) - len(low)) * scale
    return ("\t" if ours_tabbed else " ") * max(0, round(width))
