"""What the engine shows and asks, passed on to the screen and the person."""

import asyncio
from functools import partial

from lumi_actors.cli.chat.choices import answer_choice
from lumi_actors.cli.chat.person import Person
from lumi_actors.cli.chat.screen import Screen
from lumi_actors.engine.frontend import Frontend
from lumi_actors.messages.events import Answer, Event, LaneUpdated, Question, Result
from lumi_actors.messages.frontend import ShowWords
from lumi_actors.messages.run_spec import FrontendAbilities, RunSpec
from lumi_actors.messages.task_state import TaskState


class ChatFrontend(Frontend):
    def __init__(self, person: Person) -> None:
        self.abilities = FrontendAbilities(
            can_ask=person.can_answer, is_conversation=True, streams=True
        )
        self._person = person
        self.screen = self._new_screen(TaskState())  # of the latest run
        self.is_running = False
        self.has_got_going = asyncio.Event()  # before that, a run cannot be steered

    async def run_began(self, spec: RunSpec, state: TaskState) -> None:
        self.screen = self._new_screen(state)
        self.is_running = True

    async def show_event(self, event: Event) -> None:
        self.screen.show_event(event)
        if isinstance(event, LaneUpdated) and event.status == "running":
            self.has_got_going.set()

    async def show_step(self, lane: str, step: str) -> None:
        self.screen.show_step(lane, step)

    async def show_words(self, words: ShowWords) -> None:
        self.screen.show_words(words)

    async def ask(self, question: Question) -> Answer | None:
        screen = self.screen
        try:
            return await self._person.choose(
                answer_choice(question), partial(screen.pose, question)
            )
        finally:
            screen.withdraw(question)

    async def run_ended(self, result: Result) -> None:
        self.is_running = False
        self.screen.finish(result)

    def _new_screen(self, state: TaskState) -> Screen:
        person = self._person
        return Screen(person.console, state, person.can_answer, person.echo)
