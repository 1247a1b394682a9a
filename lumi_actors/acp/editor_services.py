"""The editor's files, diagnostics and terminals, as the actors ask for them."""

import asyncio
import contextlib

import msgspec
from acp import schema
from msgspec.structs import replace

from lumi_actors.acp.client import Client, refusals
from lumi_actors.acp.feed import Feed
from lumi_actors.engine.frontend import Frontend, visible_diagnostics
from lumi_actors.messages import editor
from lumi_actors.messages.errors import LOOK_FIRST, CutOff, Refused
from lumi_actors.messages.places import Places
from lumi_actors.messages.request import handles
from lumi_actors.messages.text import plain

TERMINAL_BYTES = 10_000_000
RELEASE_SECONDS = 10
_PERHAPS_STARTED = "The editor went away as the command was starting, so its outcome is unknown."


class EditorServices(Frontend):
    def __init__(self, places: Places, client: Client) -> None:
        self.abilities = client.front
        self.places = places
        self.client = client
        self._feed = Feed(places, client)
        self._editor = client.connection
        self._task = client.session
        self._terminals: dict[str, bool] = {}  # and whether each outlasts its run
        self._openings: set[asyncio.Task[str]] = set()

    async def watch_lane(self, lane: str | None) -> None:
        await self._feed.watch(lane)

    async def session_ended(self) -> None:
        await self._release_terminals(of_jobs_too=True)

    async def _release_terminals(self, of_jobs_too: bool) -> None:
        with contextlib.suppress(Refused, TimeoutError), refusals():
            async with asyncio.timeout(RELEASE_SECONDS):
                await asyncio.gather(*self._openings, return_exceptions=True)
                for terminal, is_a_jobs in list(self._terminals.items()):
                    if of_jobs_too or not is_a_jobs:
                        self._terminals.pop(terminal, None)
                        await self._editor.release_terminal(self._task, terminal)

    @handles
    async def read_text(self, request: editor.ReadText) -> str | None:
        with contextlib.suppress(Refused), refusals():
            path = self.client.outward(request.path)
            return plain((await self._editor.read_text_file(self._task, path)).content)
        return None

    @handles
    async def write_text(self, request: editor.WriteText) -> None:
        path = self.client.outward(request.path)
        marks = {"expected": request.expected}
        with refusals():
            await self._editor.write_text_file(self._task, path, request.text, lumi=marks)

    @handles
    async def list_unsaved(self, request: editor.ListUnsaved) -> list[str]:
        return await self.client.unsaved()

    @handles
    async def list_open(self, request: editor.ListOpen) -> list[str]:
        with contextlib.suppress(Refused):
            return await self.client.listed("lumi/open")
        return []

    @handles
    async def read_users_terminal(self, request: editor.ReadUsersTerminal) -> str:
        return plain(str((await self.client.ask("lumi/terminal")).get("text") or ""))

    @handles
    async def diagnose(self, request: editor.Diagnose) -> list[editor.EditorDiagnostic]:
        """They are advice, so an edit does not fail for want of them."""
        with contextlib.suppress(Refused, msgspec.ValidationError):
            paths = request.paths and list(map(self.client.outward, request.paths))
            said = await self.client.ask("lumi/diagnostics", paths=paths, settle=request.settle)
            found = msgspec.convert(said.get("diagnostics"), list[editor.EditorDiagnostic])
            found = [replace(each, path=self.client.inward(each.path)) for each in found]
            return visible_diagnostics(self.places, found)
        return []

    @handles
    async def install_extra(self, request: editor.InstallExtra) -> None:
        await self.client.ask("lumi/install_extra", extra=request.extra)

    @handles
    async def open_terminal(self, request: editor.OpenTerminal) -> str:
        """A cancel must not lose the id of a terminal that the editor has started."""
        await self._feed.catch_up()
        self._openings.add(opening := asyncio.create_task(self._open(request)))
        opening.add_done_callback(self._openings.discard)
        return await asyncio.shield(opening)

    async def _open(self, request: editor.OpenTerminal) -> str:
        program, *words = request.words
        variables = [schema.EnvVariable(name=k, value=v) for k, v in request.variables.items()]
        with refusals():
            try:
                made = await self._editor.create_terminal(
                    self._task, program, words, variables, str(self.client.cwd), TERMINAL_BYTES
                )
            except ConnectionError:
                raise CutOff(f"{_PERHAPS_STARTED} {LOOK_FIRST}") from None
        self._terminals[made.terminal_id] = request.outlasts_run
        call = self._feed.updates.current_call
        if call:
            shown = [{"type": "terminal", "terminalId": made.terminal_id}]
            update = {"sessionUpdate": "tool_call_update", "toolCallId": call, "content": shown}
            with contextlib.suppress(ConnectionError):  # it has started all the same
                await self._feed.send([update])
        return made.terminal_id

    @handles
    async def await_exit(self, request: editor.AwaitExit) -> int | None:
        """None if a signal ended it, as closing the terminal does."""
        with refusals():
            ended = await self._editor.wait_for_terminal_exit(self._task, request.terminal)
        return ended.exit_code

    @handles
    async def read_terminal(self, request: editor.ReadTerminal) -> str:
        with refusals():
            printed = await self._editor.terminal_output(self._task, request.terminal)
        text = plain(printed.output)
        return f"[The start is left out.]\n{text}" if printed.truncated else text

    @handles
    async def kill_terminal(self, request: editor.KillTerminal) -> None:
        with refusals():
            await self._editor.kill_terminal(self._task, request.terminal)

    @handles
    async def release_terminal(self, request: editor.ReleaseTerminal) -> None:
        with contextlib.suppress(Refused), refusals():
            await self._editor.release_terminal(self._task, request.terminal)
        self._terminals.pop(request.terminal, None)
