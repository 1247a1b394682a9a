"""Python with its function bodies emptied, since parsing them would be most of an index's time.

Every line keeps its number, and a body that may hold an import stays. Odd indentation can leave a
syntax error behind, and then the caller must parse the whole text.
"""

import re

_NOT_CODE = re.compile(
    r"#[^\n]*+"
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'(?:[^'\\\n]++|\\.)*+'?",
    re.DOTALL,
)
# An emptied string of several lines ends at the margin, and does not end the body.
_FUNCTION = re.compile(
    r"^(?P<head>(?P<indent>[ \t]*+)(?:async )?def [^\n]*:[ \t]*)"
    r'(?P<body>(?:(?:\n[ \t]*+(?=\n))*+\n(?:(?P=indent)[ \t]++(?=[^\n])|""" )'
    r"(?:[^\n\\]++|\\\n?)*+)++)",
    re.MULTILINE,
)


def without_bodies(text: str) -> str:
    return _FUNCTION.sub(_emptied, _NOT_CODE.sub(_blanked, text.replace("\r\n", "\n")))


def _blanked(found: re.Match[str]) -> str:
    if found[0].startswith("#"):
        return ""
    breaks = "\n" * found[0].count("\n")
    return f'"""{breaks}""" ' if breaks else '"" '


def _emptied(found: re.Match[str]) -> str:
    if "import" in found["body"]:
        return found[0]
    return found["head"] + "\n" * found["body"].count("\n") + found["indent"] + " pass"
