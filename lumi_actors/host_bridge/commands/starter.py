"""Starts commands, and remembers how to find what they leave running."""

import asyncio
import time

from lumi_actors.execution.command import MARK, Command, Running
from lumi_actors.execution.printout import Printout
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.commands.editor_command import EditorCommand
from lumi_actors.host_bridge.protection.censor import Censor
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.process_tree import ProcessMark, end_process_tree


class CommandStarter:
    def __init__(
        self, spec: RunSpec, censor: Censor, port: int, editor: Mailbox | None = None
    ) -> None:
        """With an `editor`, commands that need no sandbox run in its terminal."""
        self.spec = spec
        self.port = port
        self._censor = censor
        self._editor = editor
        self._marks: set[ProcessMark] = set()  # of commands that may leave strays
        self._opened = time.time()

    def uses_editor(self, site: Site) -> bool:
        return self._editor is not None and not site.sandbox.confines

    async def printout(self, text: str, page: int) -> Printout:
        """For a command that is about to start, here or elsewhere."""
        if "\0" in text:
            raise Refused("A command cannot hold a NUL character.")
        is_protecting = await asyncio.to_thread(self._censor.prepare, text)
        return Printout(self.spec, page, self._censor.of_output if is_protecting else None)

    async def start(self, site: Site, text: str, timeout: float, page: int) -> Running:
        printout = await self.printout(text, page)
        command: Running = Command(self.spec, site, printout)
        if self._editor and self.uses_editor(site):
            command = EditorCommand(self.spec, self._editor, site, printout)
        try:
            await command.start(text, self.port, timeout)
        except OSError as error:
            raise Refused(f"The command could not be started: {error.strerror}.") from None
        if not site.sandbox.ends_processes:
            self._marks.add(ProcessMark(MARK, command.mark))
        return command

    async def end_strays(self) -> None:
        if self._marks:
            await asyncio.to_thread(end_process_tree, None, self._marks, self._opened)
