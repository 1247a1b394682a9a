"""Whether an action may happen: never, at once, or if a person agrees."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from lumi_actors.governance.permissions import policy, shell
from lumi_actors.governance.permissions.asking import Withdrawn, unless_withdrawn
from lumi_actors.messages.coordinator import Ask
from lumi_actors.messages.errors import Declined, Refused
from lumi_actors.messages.events import Answer, Question
from lumi_actors.messages.governance import PermitCommand, PermitEdit, PermitMcp, PermitWeb
from lumi_actors.messages.host import FindHidden, LacksSandbox
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import some
from lumi_actors.roadmap.gates import refuse_lane_edit
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.substrate.db.journal import options_in_force


class Permits:
    def __init__(self, spec: RunSpec, mailbox: Mailbox) -> None:
        self._options = options_in_force(spec)
        self._custom = spec.custom
        self._mailbox = mailbox
        self._workspace = spec.places.workspace
        self.has_inbox = spec.front.has_inbox
        self._one_at_a_time = contextlib.nullcontext() if self.has_inbox else asyncio.Lock()
        self._granted = asyncio.Event()
        self._is_sandbox_missing: bool | None = None  # until the first command of a lane

    @property
    def edits_are_approved(self) -> bool:
        return "edit" in self._options.approve

    def refuse_forbidden_edit(self, lane: Lane, paths: Sequence[str]) -> None:
        lane.refuse_forbidden_edit(paths, self._options.mode)

    async def edit(self, request: PermitEdit) -> dict[str, bytes]:
        lane = request.lane
        self.refuse_forbidden_edit(lane, request.paths)
        if not lane.is_root:  # its edits are private until it merges
            refuse_lane_edit(self._workspace, self._options, lane, request.paths)
            return {}
        question = Question(lane.id, request.key, "edit", request.diff, files=request.files)
        return await self.change_workspace(question)

    async def change_workspace(self, question: Question) -> dict[str, bytes]:
        """Returns the files that the person has amended."""
        needs_a_person = bool(question.review and question.review.needs_a_person)

        def is_allowed() -> bool:
            return self.edits_are_approved and not needs_a_person

        answer = await self._ask_unless(is_allowed, lambda: question)
        return answer.amended if answer else {}

    async def command(self, request: PermitCommand) -> None:
        lane = request.lane
        reason = lane.why_forbidden("command", self._options.mode)
        if reason:
            raise Refused(reason)
        parsed = shell.parse(request.command)
        reason = policy.objection(self._custom.policy, request.command)
        if reason:
            raise Refused(f"The user's command permissions forbid this: {reason}.")
        named = FindHidden(lane.id, tuple(parsed.files_read()), tuple(parsed.files_in_history()))
        hidden = await self._mailbox.ask(named) if named.words or named.in_history else []
        if hidden:
            raise Refused(f"{some(hidden)} is protected by .dietcodeignore, so this did not run.")
        by_pattern = parsed.certain and not request.risky
        lacks_sandbox = not lane.is_root and await self._lacks_sandbox()

        def is_command_allowed() -> bool:
            if "command" in self._options.approve:
                return True
            return by_pattern and not parsed.unmatched(self._options.allow_command)

        def question() -> Question:
            needs_patterns = by_pattern and not is_command_allowed()
            parts = parsed.unmatched(self._options.allow_command) if needs_patterns else []
            return Question(
                lane.id,
                request.key,
                "command",
                request.command,
                always=tuple(dict.fromkeys(map(shell.pattern_for, parts))),
                is_unconfined=self._must_ask_about_sandbox(lacks_sandbox),
            )

        await self._ask_unless(
            lambda: is_command_allowed() and not self._must_ask_about_sandbox(lacks_sandbox),
            question,
        )

    async def web(self, request: PermitWeb) -> None:
        lane = request.lane.id
        key = request.key
        address = request.private
        if not self._options.network:
            raise Refused("This task runs with no network.")
        if address is None:
            question = Question(lane, key, "web", request.subject)
            await self._ask_unless(lambda: "web" in self._options.approve, lambda: question)
        else:
            question = Question(lane, key, "private", request.subject, always=(_literal(address),))
            names = (address, address.rpartition(":")[0])
            await self._ask_unless(
                lambda: _covers(self._options.allow_private, names), lambda: question
            )

    async def mcp(self, request: PermitMcp) -> None:
        name = f"{request.server}/{request.tool}"
        server = self._custom.servers[request.server]
        is_local = server.transport == "stdio"
        lacks_sandbox = is_local and not request.lane.is_root and await self._lacks_sandbox()

        def is_tool_allowed() -> bool:
            is_listed = request.tool in server.auto_approve or "mcp" in self._options.approve
            return is_listed or _covers(self._options.allow_mcp, [name])

        def question() -> Question:
            return Question(
                request.lane.id,
                request.key,
                "mcp",
                request.subject,
                always=() if is_tool_allowed() else (_literal(name),),
                is_unconfined=self._must_ask_about_sandbox(lacks_sandbox),
            )

        await self._ask_unless(
            lambda: is_tool_allowed() and not self._must_ask_about_sandbox(lacks_sandbox), question
        )

    async def _lacks_sandbox(self) -> bool:
        if self._is_sandbox_missing is None:
            self._is_sandbox_missing = await self._mailbox.ask(LacksSandbox())
        return self._is_sandbox_missing

    def _must_ask_about_sandbox(self, lacks_sandbox: bool) -> bool:
        return lacks_sandbox and "unconfined" not in self._options.approve

    async def _ask_unless(
        self, is_allowed: Callable[[], bool], pose: Callable[[], Question]
    ) -> Answer | None:
        if is_allowed():
            return None
        async with self._one_at_a_time:
            if is_allowed():  # by an "always" given while this waited
                return None
            question = pose()
            try:
                answer = await self._ask(question, is_allowed)
            except Withdrawn:
                return None
            if answer.choice == "always":
                self._options = question.granted(self._options)
                self._granted.set()
                self._granted = asyncio.Event()
        if answer.choice == "no":
            feedback = f" They said: {answer.text}" if answer.text else ""
            what = question.kind if question.kind in ("edit", "command") else "request"
            raise Declined(f"The user declined this {what}.{feedback}")
        return answer

    async def _ask(self, question: Question, is_allowed: Callable[[], bool]) -> Answer:
        async def until_allowed() -> str:
            while not is_allowed():
                await self._granted.wait()
            return "You have allowed this for the whole task."

        asking = self._mailbox.ask(Ask(question))
        if not self.has_inbox or question.kind == "edit":  # which the person may be amending
            return await asking
        return await unless_withdrawn(self._mailbox, question, asking, until_allowed())


def _covers(patterns: Sequence[str], names: Sequence[str]) -> bool:
    return any(shell.matches(p.lower(), name.lower()) for p in patterns for name in names)


def _literal(name: str) -> str:
    return name.replace("*", "?")
