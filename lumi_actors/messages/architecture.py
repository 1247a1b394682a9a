"""A project's architecture rules, as its settings give them, and what is said of a breach."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

CHECK_SECONDS = 120
JOY_ZONING = {
    "domain": ("infrastructure", "ui"),
    "core": ("ui",),
    "infrastructure": ("ui",),
    "ui": ("infrastructure",),
    "plumbing": ("domain", "core", "infrastructure", "ui"),
}
ADVICE = (
    "Do without that import: move the code to a layer that may use it, or have the caller pass in"
    " what is needed. Do not change the rules or a file's layer to get round them."
)
_MOST_SHOWN = 10


class Architecture(Struct, frozen=True, kw_only=True):
    mode: Literal["warn", "block"] = "warn"
    joy_zoning: bool = False
    layers: dict[str, tuple[str, ...]] = {}  # patterns of each layer's files
    forbid: dict[str, tuple[str, ...]] = {}  # the layers that each must not import
    forbid_modules: dict[str, tuple[str, ...]] = {}  # likewise, as imports name them

    @property
    def has_rules(self) -> bool:
        return self.joy_zoning or any((*self.forbid.values(), *self.forbid_modules.values()))

    @property
    def blocks(self) -> bool:
        return self.mode == "block"

    @property
    def names(self) -> list[str]:
        return list(self.layers | (JOY_ZONING if self.joy_zoning else {}))


class ForbiddenImport(Struct, frozen=True, order=True):
    """An import that a rule forbids."""

    path: str
    line: int
    target: str  # a file, a Go package's folder, or a module from outside
    rule: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} imports {self.target}, but {self.rule}"


def listed(forbidden_imports: Sequence[ForbiddenImport]) -> str:
    shown = "; ".join(map(str, forbidden_imports[:_MOST_SHOWN]))
    more = len(forbidden_imports) - _MOST_SHOWN
    return f"{shown}; and {more:,} more" if more > 0 else shown


def unchecked(cause: Exception) -> str:
    why = str(cause) or f"it took over {CHECK_SECONDS} seconds."
    return f"The architecture rules could not be checked: {why}"
