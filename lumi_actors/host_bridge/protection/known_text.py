"""The text of protected files, in a form that can be recognised in any output."""

import re
from collections import defaultdict
from collections.abc import Iterator

SHORTEST = 6  # characters; anything shorter turns up by chance
MAX_NAMED_VALUES = 2000

_ASSIGNMENT = re.compile(r"""([\w.-]{1,100})["']?\s*[:=]\s*(?:"([^"]+)"|'([^']+)'|([^\s"',;]+))""")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|credential|auth|salt|cookie", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]{0,200}:([^@\s/]{1,200})@")
_TOKEN = re.compile(r"[A-Za-z0-9_+-]{12,}")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_LONGEST_LINE_OF_SETTINGS = 10_000


class KnownText:
    """Whole lines, and the values in them that look like secrets."""

    def __init__(self) -> None:
        self._lines: set[int] = set()  # by their hashes
        self._lengths: dict[int, set[int]] = defaultdict(set)  # of lines, by how they end
        self._tokens: set[str] = set()
        self._named_values: set[str] = set()

    def learn(self, text: str) -> None:
        for line in map(str.strip, text.splitlines()):
            if len(line) >= SHORTEST and _LETTER_OR_DIGIT.search(line):
                self._lines.add(hash(line))
                self._lengths[_ending(line)].add(len(line))
            if len(self._named_values) < MAX_NAMED_VALUES:
                self._named_values.update(_named_values(line[:_LONGEST_LINE_OF_SETTINGS]))
        self._tokens.update(filter(_looks_random, _TOKEN.findall(text)))

    def line_at_the_end_of(self, printed: str) -> str | None:
        """Programs put a name, a number or a sign before a line, and nothing after it."""
        printed = printed.rstrip()
        for length in sorted(self._lengths.get(_ending(printed), ()), reverse=True):
            line = printed[-length:]
            is_part_of_a_word = printed[:-length][-1:].isalnum() and line[0].isalnum()
            if len(line) == length and hash(line) in self._lines and not is_part_of_a_word:
                return line
        return None

    def values_in(self, printed: str) -> set[str]:
        named = {value for value in self._named_values if value in printed}
        return named | self._tokens.intersection(_TOKEN.findall(printed))


def _ending(line: str) -> int:
    """Bounded, so that the table stays small for a file of any size."""
    return hash(line[-SHORTEST:]) % 65_536


def _named_values(line: str) -> Iterator[str]:
    values = _PASSWORD_IN_URL.findall(line)
    if _SECRET_NAME.search(line):
        for name, *spellings in _ASSIGNMENT.findall(line):
            if _SECRET_NAME.search(name):
                values.append("".join(spellings))
    return (value for value in values if len(value) >= SHORTEST)


def _looks_random(token: str) -> bool:
    digits = sum(character.isdigit() for character in token)
    has_both_cases = token not in (token.lower(), token.upper())
    has_letters = any(character.isalpha() for character in token)
    return has_letters and (digits >= 3 or (digits > 0 and has_both_cases and len(token) >= 20))
