"""Files that nobody edits by the line, so that a part of a change to one is of no use."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import PurePosixPath

_HEADER_LINES = 10
_MINIFIED_LINE_LENGTH = 500  # on average
_MINIFIABLE = (".js", ".mjs", ".cjs", ".css", ".json", ".svg", ".html")
_LOCK_FILE = re.compile(
    r".*\.(lock|lockfile)|.*[.-]lock\.(json|ya?ml|hcl)|pylock(\..+)?\.toml"
    r"|npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved"
)
_GENERATED_FILE = re.compile(
    r".*(\.min\.(js|mjs|css)|\.(js|mjs|css|ts)\.map|_pb2(_grpc)?\.pyi?|\.pb\.(go|cc|h))"
    r"|.*\.generated\.\w+"
)
_GENERATED_HEADER = re.compile(
    rb"@generated\b|DO NOT EDIT|(?i:generated\b.{0,80}\bdo not (edit|modify))"
)


class Unmergeable(Exception):
    """The file cannot be merged hunk by hunk."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason  # for the model, such as "it is binary"


def why_not_text(data: bytes) -> str | None:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "it is UTF-16 text"
    if b"\0" in data:
        return "it is binary"
    return None


def why_not_handwritten(path: str, data: bytes) -> str | None:
    name = PurePosixPath(path).name
    if _LOCK_FILE.fullmatch(name):
        return "it is a lock file"
    if _GENERATED_FILE.fullmatch(name) or _has_generated_header(data):
        return "it is generated"
    average_line = len(data) / (data.count(b"\n") + 1)
    if name.endswith(_MINIFIABLE) and average_line > _MINIFIED_LINE_LENGTH:
        return "it is minified"
    return None


def _has_generated_header(data: bytes) -> bool:
    header = data.split(b"\n", _HEADER_LINES)[:_HEADER_LINES]
    return any(_GENERATED_HEADER.search(line[:200]) for line in header)
