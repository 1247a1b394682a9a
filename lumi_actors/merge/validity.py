"""Whether a merged file is still well formed."""

import json
import tomllib
import warnings
from collections.abc import Callable

from lumi_actors.merge.lines import Versions
from lumi_actors.merge.outline.items import OutlineItem
from lumi_actors.merge.outline.languages import outliner_for, suffix_of

DOES_NOT_PARSE = "the two changes do not parse together"


class Syntax:
    """Parses the versions of one file, each text once."""

    def __init__(self, path: str, sides: Versions[bytes]) -> None:
        self._path = path
        self._outliner = outliner_for(path)
        self._sides = (sides.current, sides.wanted)
        self._outlines: dict[bytes, OutlineItem | None] = {}
        self._verdicts: dict[bytes, bool] = {}

    def outline(self, text: bytes) -> OutlineItem | None:
        if text not in self._outlines:
            self._outlines[text] = self._outliner(text)
        return self._outlines[text]

    def is_broken(self, merged: bytes) -> bool:
        """Whether a parser that accepts both sides rejects the merged text."""
        if suffix_of(self._path) in _PARSERS:
            if self._is_accepted(merged):
                return False
            if all(self._is_accepted(side) for side in self._sides):
                return True
        return not self.outline(merged) and all(self.outline(side) for side in self._sides)

    def is_sound(self, joined: bytes) -> bool:
        """A join has to parse, even if a side does not."""
        return self.outline(joined) is not None and not self.is_broken(joined)

    def _is_accepted(self, text: bytes) -> bool:
        if text not in self._verdicts:
            try:
                _PARSERS[suffix_of(self._path)](text)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                self._verdicts[text] = False
            else:
                self._verdicts[text] = True
        return self._verdicts[text]


def _parse_python(text: bytes) -> None:
    with warnings.catch_warnings(action="ignore"):
        compile(text, "merged.py", "exec", dont_inherit=True)


def _parse_toml(text: bytes) -> None:
    tomllib.loads(text.decode(errors="replace"))


def _parse_yaml(text: bytes) -> None:
    """Only as far as events, so that no tag is looked up and no alias is expanded."""
    import yaml  # slow to import

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    anchors = set()
    try:
        for event in yaml.parse(text.decode(errors="replace"), loader):
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                raise ValueError(f"The anchor {event.anchor} is not defined.")
            if isinstance(event, yaml.NodeEvent):
                anchors.add(event.anchor)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error


# A language's own parser is stricter than its grammar, which accepts `def f(a, a)`.
_PARSERS: dict[str, Callable[[bytes], object]] = {
    **dict.fromkeys((".py", ".pyi"), _parse_python),
    **dict.fromkeys((".json", ".jsonc"), json.loads),
    **dict.fromkeys((".yaml", ".yml"), _parse_yaml),
    ".toml": _parse_toml,
}
