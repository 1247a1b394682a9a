"""The attendant in an editor: it passes the actors' requests on, and the answers back."""

import asyncio
import contextlib
from collections.abc import Callable, Collection

import msgspec
from acp import schema
from msgspec.structs import replace

from lumi_actors.acp import approval
from lumi_actors.acp.client import Client, refusals
from lumi_actors.acp.feed import Feed
from lumi_actors.engine.attendant import Attendant
from lumi_actors.engine.launch import Run
from lumi_actors.messages import editor, frontend
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Answer, Event
from lumi_actors.messages.text import plain
from lumi_actors.runtime.actor import handles
from lumi_actors.substrate.fs.ignore import IgnoreRules

TERMINAL_BYTES = 10_000_000
RELEASE_SECONDS = 10
_KILLED = 137


class Relay(Attendant):
    def __init__(
        self, run: Run, client: Client, feed: Feed, approved: Callable[[], Collection[str]]
    ) -> None:
        """`approved` gives the kinds that the person pre-approves at this moment."""
        super().__init__(run.spec, run.state)
        self._client = client
        self._feed = feed
        self._approved = approved
        self._editor = client.connection
        self._task = run.spec.task
        self._terminals: set[str] = set()
        self._openings: set[asyncio.Task[str]] = set()

    async def release_terminals(self) -> None:
        """Nothing outlives the turn."""
        with contextlib.suppress(Refused, TimeoutError), refusals():
            async with asyncio.timeout(RELEASE_SECONDS):
                await asyncio.gather(*self._openings, return_exceptions=True)
                while self._terminals:
                    await self._editor.release_terminal(self._task, self._terminals.pop())

    async def notice(self, event: Event) -> None:
        await asyncio.shield(self._feed.catch_up())

    @handles
    async def show_step(self, request: frontend.ShowStep) -> None:
        await self._feed.step(request.lane, request.step)

    @handles
    async def show_words(self, request: frontend.ShowWords) -> None:
        await asyncio.shield(self._feed.send(self._feed.updates.words(request)))

    @handles
    async def prompt(self, request: frontend.Prompt) -> Answer | None:
        """The model's own question is answered by the next prompt."""
        question = request.question
        await self._feed.catch_up()
        if question.kind == "question":
            return None
        if question.kind in self._approved():
            return Answer(question.lane, question.key, "yes")
        return await approval.ask(self.spec, self._client, self._feed.updates, question)

    @handles
    async def read_text(self, request: editor.ReadText) -> str | None:
        with contextlib.suppress(Refused), refusals():
            path = self._client.outward(request.path)
            return plain((await self._editor.read_text_file(self._task, path)).content)
        return None

    @handles
    async def write_text(self, request: editor.WriteText) -> None:
        path = self._client.outward(request.path)
        marks = {"expected": request.expected}
        with refusals():
            await self._editor.write_text_file(self._task, path, request.text, lumi=marks)

    @handles
    async def list_unsaved(self, request: editor.ListUnsaved) -> list[str]:
        return await self._client.unsaved()

    @handles
    async def list_open(self, request: editor.ListOpen) -> list[str]:
        with contextlib.suppress(Refused):
            return await self._client.listed("lumi/open")
        return []

    @handles
    async def read_users_terminal(self, request: editor.ReadUsersTerminal) -> str:
        return plain(str((await self._client.ask("lumi/terminal")).get("text") or ""))

    @handles
    async def diagnose(self, request: editor.Diagnose) -> list[editor.EditorDiagnostic]:
        """They are advice, so an edit does not fail for want of them."""
        with contextlib.suppress(Refused, msgspec.ValidationError):
            paths = request.paths and list(map(self._client.outward, request.paths))
            said = await self._client.ask("lumi/diagnostics", paths=paths, settle=request.settle)
            found = msgspec.convert(said.get("diagnostics"), list[editor.EditorDiagnostic])
            found = [replace(each, path=self._client.inward(each.path)) for each in found]
            rules = IgnoreRules(self.spec.places.workspace)
            return [each for each in found if not rules.hide(each.path)]
        return []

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
            made = await self._editor.create_terminal(
                self._task, program, words, variables, str(self._client.cwd), TERMINAL_BYTES
            )
        self._terminals.add(made.terminal_id)
        call = self._feed.updates.current_call
        if call:
            shown = [{"type": "terminal", "terminalId": made.terminal_id}]
            update = {"sessionUpdate": "tool_call_update", "toolCallId": call, "content": shown}
            await self._feed.send([update])
        return made.terminal_id

    @handles
    async def await_exit(self, request: editor.AwaitExit) -> int:
        with refusals():
            ended = await self._editor.wait_for_terminal_exit(self._task, request.terminal)
        return _KILLED if ended.exit_code is None else ended.exit_code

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
        self._terminals.discard(request.terminal)
