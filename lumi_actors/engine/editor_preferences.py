"""The options of a prompt: from the files, the editor's settings, and the flags of `serve`."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from lumi_actors.config import settings
from lumi_actors.engine.options import overlaid, with_trust_pinned
from lumi_actors.messages.options import Options, Route
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.providers.catalog import pinned

_ROUTING = (*Route.__struct_fields__, "plan", "act")
_APPROVING = ("approve", "allow_command", "allow_mcp", "allow_private")


class EditorPreferences:
    def __init__(self, flags: dict[str, Any], first: Places) -> None:
        """`first` is the workspace that `serve` was started in."""
        self._flags = flags
        self._flags_by_workspace: dict[Path, dict[str, Any]] = {}
        self._flags_in(first)
        self.editor: settings.Table = {}

    def settings(self, places: Places) -> settings.Settings:
        """The editor's approvals are given one by one, so that they can end in mid-turn."""
        lasting = [kind for kind in self.editor.get("approve", ()) if kind == "outside"]
        own: settings.Table = {"approve": lasting} if "approve" in self.editor else {}
        if "edit" in self.editor.get("approve", ()):  # an offered roadmap would land unasked
            own["roadmap"] = self.editor.get("roadmap", {}) | {"auto_bootstrap": False}
        return settings.load(places, self.editor | own)

    def options(self, places: Places, mode: str | None = None) -> Options:
        """For a new task."""
        chosen = pinned(self.settings(places).options, places.home)
        return self._under_the_flags(chosen, places, mode)

    def renewed(self, places: Places, mode: str, saved: Options, state: TaskState) -> Options:
        """A task follows what the person has set since, and keeps what nothing speaks of."""
        now = asdict(self.options(places, mode))
        usual = asdict(Options())
        said = asdict(self._under_the_flags(self.settings(places).options, places, mode))
        names = {name for name in said if said[name] != usual[name]}
        names |= {"mode", "roadmap", *_APPROVING}
        if "master_of_design" in self.editor:
            names.add("master_of_design")
        if names & {"provider", "base_url", "model", "plan", "act"}:
            names.update(_ROUTING)
        options = replace(saved, **{name: now[name] for name in names})
        for question, answer in state.answers.items():
            if answer.choice == "always":
                options = question.granted(options)
        return options

    def _under_the_flags(self, options: Options, places: Places, mode: str | None) -> Options:
        return overlaid(options, self._flags_in(places) | ({"mode": mode} if mode else {}), places)

    def _flags_in(self, places: Places) -> dict[str, Any]:
        """`--trust` covers a workspace as it was first seen."""
        if places.workspace not in self._flags_by_workspace:
            self._flags_by_workspace[places.workspace] = with_trust_pinned(self._flags, places)
        return self._flags_by_workspace[places.workspace]
