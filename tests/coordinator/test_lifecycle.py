import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.coordinator.lifecycle import TERMINAL, advance
from lumi_actors.engine.stored import prepare
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.lifecycle import Lifecycle, LifecycleStore, completion_resource
from lumi_actors.testing.scripted_model import shell

from harness import Running, until

INTENTS = ["activate", "suspend", "request_cancel", "cancel", "complete", "fail", "time_out"]


@given(st.lists(st.sampled_from(INTENTS), max_size=12))
def test_each_generation_has_one_outcome_and_a_cancellation_fences_it(intents):
    life = Lifecycle()
    outcomes = {}
    cancelled = set()
    for intent in intents:
        try:
            new = advance(life, intent)
        except Failed:
            continue
        assert new.revision == life.revision + 1
        life = new
        cancelled |= {life.generation} if intent == "request_cancel" else set()
        if life.state in TERMINAL:
            assert life.generation not in outcomes
            outcomes[life.generation] = life.state
    assert all(outcomes.get(generation, "cancelled") == "cancelled" for generation in cancelled)


def test_a_live_lane_blocks_completion():
    with pytest.raises(Failed, match="parent_constraint"):
        advance(Lifecycle(state="active"), "complete", has_live_lanes=True)


def test_completion_needs_the_live_lease_and_the_current_state(tmp_path):
    places = Places(tmp_path / "workspace", tmp_path / "data")
    prepare(places).close()
    database = connect(places.database)
    leases = Leases(places, "task")
    lives = LifecycleStore(database)
    claim = Claim(names=(completion_resource("task"),))
    active = advance(Lifecycle(), "activate")
    lives.swap("task", Lifecycle(), active, "activate")
    done = advance(active, "complete")
    leases.release(stale := leases.acquire("root", claim))
    live = leases.acquire("root", claim)
    for old, lease, said in [
        (active, stale, "FENCING"),
        (active, (), "lease"),
        (Lifecycle(), live, "swap"),
    ]:
        with pytest.raises(Failed, match=said):
            lives.complete("task", old, done, "decision", lease)
    assert not database.execute("SELECT * FROM task_completions").get
    lives.complete("task", active, done, "decision", live)
    assert lives.of("task").state == "completed"


def test_the_life_of_a_task(project, model):
    model.play("agent", shell("touch started; sleep 999"))
    assert project.run("Work.").code == 3
    run = Running(project, ["resume", "--yes"])
    until(lambda: "started" in project)
    run.process.send_signal(signal.SIGINT)
    assert run.wait().code == 130
    for words in ([], [], ["--message", "More."]):
        assert project.command("resume", *words).code == 0
    database = project.database()
    steps = database.execute(
        "SELECT generation, intent FROM task_lifecycle_events ORDER BY revision"
    )
    assert [f"{generation} {intent}" for generation, intent in steps] == [
        *("1 activate", "1 suspend", "1 activate", "1 request_cancel", "1 cancel"),
        *("2 activate", "2 complete", "3 activate", "3 complete"),
    ]
    assert list(database.execute("SELECT generation FROM task_completions")) == [(2,), (3,)]
