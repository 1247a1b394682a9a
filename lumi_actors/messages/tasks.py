"""A task as it is saved, apart from its journal."""

from msgspec import Struct

from lumi_actors.messages.options import Options


class Task(Struct, frozen=True):
    id: str
    began: float
    options: Options
    favourite: bool = False
