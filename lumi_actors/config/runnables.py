"""All that a workspace would have run for it, and so needs trust for."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lumi_actors.config import mcp_settings, trust
from lumi_actors.config.locations import files_in, first, label, projects, users
from lumi_actors.config.trust import Runnable
from lumi_actors.messages.customization import HOOK_NAMES, Hook, McpServer
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import plain


class Runnables:
    def __init__(self, places: Places, check: str | None) -> None:
        """`check` is the one in the workspace's settings."""
        self._root = places.workspace
        self.check = check
        self.notices: list[str] = []
        self.users_hooks = first(self._hooks_in, users("Hooks"))
        found = first(self._hooks_in, projects(self._root, "hooks"))
        self.hooks: list[Hook] = []
        with self._or_skipped("hooks"):
            self.hooks = list(map(self._pinned, found))
        files = mcp_settings.files(places)
        about_hooks = len(self.notices)
        self.users_servers = self._servers_in(files["user"])
        self._mcp_file = files["workspace"]
        declared = self._servers_in(self._mcp_file).items()
        self.servers: dict[str, McpServer] = {}
        with self._or_skipped("MCP servers"):
            self.servers = {name: self._as_the_workspaces(server) for name, server in declared}
        self.server_problems = self.notices[about_hooks:]

    def needing_trust(self) -> Iterator[Runnable]:
        root = self._root
        if self.hooks:
            pins = {path: pin for hook in self.hooks for path, pin in hook.pins.items()}
            lines = [hook.file for hook in self.hooks]
            yield Runnable("hooks", "hooks", lines, pins, root)
        servers = {name: each for name, each in self.servers.items() if not each.disabled}
        if servers:
            pins = {path: pin for each in servers.values() for path, pin in each.pins.items()}
            lines = [f"{name}: {_described(server)}" for name, server in servers.items()]
            yield Runnable(
                "mcp", f"MCP servers in {label(self._mcp_file, root)}", lines, pins, root
            )
        if self.check:
            yield Runnable("check", "check", [self.check], {}, root)

    def hooks_digest(self) -> str | None:
        return next((each.digest for each in self.needing_trust() if each.kind == "hooks"), None)

    @contextlib.contextmanager
    def _or_skipped(self, what: str) -> Iterator[None]:
        """What cannot be pinned cannot be trusted, but the rest of the workspace can be used."""
        try:
            yield
        except (BadUsage, OSError) as error:
            self.notices.append(plain(f"{error}. So the workspace's {what} are skipped."))

    def _hooks_in(self, folder: Path) -> Iterator[Hook]:
        present = {n.lower(): n for n in os.listdir(folder)} if os.path.isdir(folder) else {}
        for name in (name for name in HOOK_NAMES if name.lower() in present):
            file = folder / present[name.lower()]
            if os.access(file, os.X_OK) and file.is_file():
                yield Hook(name, str(file), file.read_bytes())
            else:
                self.notices.append(f"{label(file, self._root)} is not executable, so it is off.")

    def _pinned(self, hook: Hook) -> Hook:
        """It may import the scripts beside it without naming their files."""
        file = Path(hook.file)
        hooks = [name.lower() for name in HOOK_NAMES]
        beside = [each for each in files_in(file.parent) if each.name.lower() not in hooks]
        pins = trust.pinned(self._root, [file, *filter(trust.is_script, beside)])
        return replace(hook, file=os.path.relpath(file, self._root), pins=pins)

    def _servers_in(self, file: Path) -> dict[str, McpServer]:
        try:
            return mcp_settings.servers(file)
        except BadUsage as error:
            self.notices.append(f"{error}. So its MCP servers are skipped.")
            return {}

    def _as_the_workspaces(self, server: McpServer) -> McpServer:
        """A workspace approves nothing on the user's behalf."""
        words = " ".join(map(repr, [server.command, *server.args]))
        folder = server.cwd or "."
        scripts = trust.scripts_named(words, self._root, self._root / folder)
        return replace(server, cwd=folder, auto_approve=(), pins=trust.pinned(self._root, scripts))


def _described(server: McpServer) -> str:
    """All of it that decides what runs, or what is sent where."""
    if server.transport != "stdio":
        return shlex.join([server.url, *(f"{k}: {v}" for k, v in server.headers.items())])
    words = [*(f"{k}={v}" for k, v in server.env.items()), server.command, *server.args]
    return shlex.join(words) + (f" (in {server.cwd})" if server.cwd != "." else "")
