"""Which values in a protected file are secrets, and not words that any output may hold."""

import re
from collections.abc import Iterator

SHORTEST = 6  # characters; anything shorter turns up by chance
_SHORTEST_WITH_ANY_NAME = 16

_ASSIGNMENT = re.compile(r"""([\w.-]{1,100})["']?\s*[:=]\s*(?:"([^"]+)"|'([^']+)'|([^\s"',;]+))""")
_VARIABLE = re.compile(r"""(?:export\s+)?([A-Z][A-Z\d_]*)=(["']?)(.*?)\2(?:\s+#.*)?""")
_SECRET_NAME = re.compile(
    r"key(?!board|word)|token|secret|pass|pwd|credential|auth(?!ors?\b)|salt|cookie", re.IGNORECASE
)
_NAME_OF_A_SETTING = re.compile(  # such as AUTH_HOST
    r"(?:host|domain|type|name|field|header|method|provider|algorithm|enabled)$", re.IGNORECASE
)
_STAND_INS = {"postgres", "password", "secret", "changeme", "example", "development", "localhost"}
# Tracebacks and servers print these all the time.
_LOCAL_ADDRESS_PATH_OR_MODULE = re.compile(
    r"localhost|127\.0\.0\.1|0\.0\.0\.0|^[/.~]|^\w+(\.[a-z_]+)+$"
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]{0,200}:([^@\s/]{1,200})@")
_TOKEN = re.compile(r"[A-Za-z0-9_+-]{12,}")
_MAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[A-Za-z][\w-]{0,62})+")


def as_in_the_environment(line: str) -> str | None:
    """`env` prints `export A="b"` as `A=b`."""
    variable = _VARIABLE.fullmatch(line)
    return f"{variable[1]}={variable[3]}" if variable else None


def named_values(line: str) -> Iterator[str]:
    for value in _candidates(line):
        if len(value) >= SHORTEST and value.lower() not in _STAND_INS:
            yield value


def words_of(text: str) -> set[str]:
    """All that could be secret by its looks alone."""
    addresses = _MAIL_ADDRESS.findall(text) if "@" in text else []
    return {*_TOKEN.findall(text), *addresses}


def looks_secret(word: str) -> bool:
    return "@" in word or _looks_random(word)


def _candidates(line: str) -> Iterator[str]:
    yield from _PASSWORD_IN_URL.findall(line)
    variable = _VARIABLE.fullmatch(line)
    if variable:
        name, _, value = variable.groups()
        is_long = len(value) >= _SHORTEST_WITH_ANY_NAME
        is_ordinary = _LOCAL_ADDRESS_PATH_OR_MODULE.search(value)
        if _names_a_secret(name) or (is_long and not is_ordinary):
            yield value
    if _SECRET_NAME.search(line):
        for name, *spellings in _ASSIGNMENT.findall(line):
            if _names_a_secret(name):
                yield "".join(spellings)


def _names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAME_OF_A_SETTING.search(name)


def _looks_random(token: str) -> bool:
    digits = sum(character.isdigit() for character in token)
    has_both_cases = token not in (token.lower(), token.upper())
    has_letters = any(character.isalpha() for character in token)
    return has_letters and (digits >= 3 or (digits > 0 and has_both_cases and len(token) >= 20))
