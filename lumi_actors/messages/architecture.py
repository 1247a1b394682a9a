"""A project's architecture rules, as its settings give them."""

from msgspec import Struct


class Architecture(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass
