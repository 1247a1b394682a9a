"""The bridge from the event loop to a pykka actor."""

import asyncio
import threading

import pytest

from lumi_actors.runtime.thread_actor import ThreadActor, on_thread


class Notebook(ThreadActor):
    def __init__(self):
        super().__init__()
        self.lines = []
        self.has_begun = threading.Event()
        self.may_go_on = threading.Event()

    @on_thread
    def write(self, line):
        self.lines.append(line)
        return threading.current_thread()

    @on_thread
    def write_slowly(self, line):
        self.has_begun.set()
        self.may_go_on.wait()
        self.lines.append(line)

    @on_thread
    def fail(self):
        raise KeyError("no such page")


@pytest.fixture
def notebook():
    actor = Notebook()
    yield actor
    actor.may_go_on.set()
    actor.stop()


def test_calls_run_in_order_on_one_other_thread(notebook):
    async def write_all():
        return await asyncio.gather(*map(notebook.write, range(20)))

    (thread,) = set(asyncio.run(write_all()))
    assert thread is not threading.current_thread()
    assert notebook.lines == list(range(20))


def test_an_error_reaches_the_caller_and_the_actor_goes_on(notebook):
    with pytest.raises(KeyError, match="no such page"):
        asyncio.run(notebook.fail())
    asyncio.run(notebook.write("next"))
    assert notebook.lines == ["next"]


def test_a_cancelled_call_is_finished_only_if_it_has_begun(notebook):
    async def cancel_both():
        begun = asyncio.create_task(notebook.write_slowly("begun"))
        queued = asyncio.create_task(notebook.write("queued"))
        await asyncio.to_thread(notebook.has_begun.wait)
        begun.cancel()
        queued.cancel()
        notebook.may_go_on.set()
        await notebook.write("later")

    asyncio.run(cancel_both())
    assert notebook.lines == ["begun", "later"]
