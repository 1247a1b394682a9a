"""The options of a prompt: from the files, the editor's settings, and the flags of `serve`."""

from typing import Any

from msgspec.structs import asdict, replace

from lumi_actors.cli import settings
from lumi_actors.cli.options import overlaid
from lumi_actors.coordinator.state import TaskState
from lumi_actors.messages.options import Options, Route
from lumi_actors.messages.session import Places
from lumi_actors.providers.catalog import pinned

_ROUTING = (*Route.__struct_fields__, "plan", "act")
_APPROVING = ("approve", "allow_command")


class Preferences:
    def __init__(self, flags: dict[str, Any]) -> None:
        self._flags = flags
        self.editor: settings.Table = {}

    def settings(self, places: Places) -> settings.Settings:
        return settings.load(places, self.editor)

    def options(self, places: Places, mode: str | None = None) -> Options:
        """For a new task."""
        return pinned(self._present(places, mode), places.home)

    def renewed(self, places: Places, mode: str, saved: Options, state: TaskState) -> Options:
        """A task follows what the person has set since, and keeps what nothing speaks of."""
        now, usual = asdict(self._present(places, mode)), asdict(Options())
        changes = {name: value for name, value in now.items() if value != usual[name]}
        names = _APPROVING + _ROUTING * any(
            name in changes for name in ("provider", "base_url", "plan", "act")
        )
        options = replace(saved, **changes | {name: now[name] for name in (*names, "mode")})
        for question, answer in state.answers.items():
            options = question.granted(options) if answer.choice == "always" else options
        return pinned(options, places.home)

    def _present(self, places: Places, mode: str | None) -> Options:
        return overlaid(
            self.settings(places).options, self._flags | ({"mode": mode} if mode else {})
        )
