import asyncio
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.coordinator.lane_queue import LaneQueue
from lumi_actors.governance.leases.deadlock import deadlocks
from lumi_actors.messages.governance import Acquire, Claim
from lumi_actors.messages.jobs import MODES, Lane
from lumi_actors.messages.request import Address
from lumi_actors.messages.waits import Edge, Node
from lumi_actors.runtime.mailbox import Mailbox

A, B, C = (Node("lane", name) for name in "abc")
X = Node("resource", "x")
POOL = Node("pool", "slots")
# Lane a has the only slot and waits for x, which b holds while it waits for a slot.
STUCK = [
    Edge("resource_ownership", A, X),
    Edge("owned_by", X, B),
    Edge("capacity", B, POOL),
    Edge("owned_by", POOL, A),
]


def test_a_cycle_is_a_deadlock():
    spent_timer = Edge("timer", A, A, fires=9)
    bystander = Edge("lane_dependency", C, A)
    assert list(deadlocks([bystander, *STUCK, spent_timer], now=10)) == [STUCK]


@pytest.mark.parametrize(
    "escape",
    [
        Edge("timer", B, B, fires=11),
        Edge("owned_by", X, B, is_renewed=False),
        Edge("owned_by", X, C),
        Edge("owned_by", POOL, C),
    ],
)
def test_each_escape_prevents_a_false_deadlock(escape):
    assert not list(deadlocks([*STUCK, escape], now=10))


def test_a_long_ring_is_found():
    ring = [Node("lane", str(number)) for number in range(3000)]
    edges = [Edge("lane_dependency", ring[at - 1], node) for at, node in enumerate(ring)]
    assert [len(cycle) for cycle in deadlocks(edges, 0)] == [3000]
    assert not list(deadlocks(edges[1:], 0))


@st.composite
def graphs(draw):
    lanes = []
    for number in range(draw(st.integers(1, 12))):
        earlier = st.sets(st.sampled_from([lane.id for lane in lanes] or [None]), max_size=3)
        needs = draw(earlier) - {None}
        held = draw(st.sets(st.sampled_from("xyz"), max_size=2))
        mode = draw(st.sampled_from(MODES))
        lanes.append(Lane(id=str(number), mode=mode, depends_on=(*needs,), resources=(*held,)))
    return draw(st.permutations(lanes))


@given(graphs(), st.integers(1, 4), st.randoms(use_true_random=False))
def test_every_graph_ends_with_no_false_deadlock(lanes, slots, chance):
    queue = LaneQueue(lanes, slots)
    now = 0
    ended = {}
    retries = 2 * len(lanes)

    def holders(lane):
        others = queue.running.values()
        return [(r, o.id) for o in others for r in lane.resources if r in o.resources]

    while queue:
        now += 1
        assert now < 20 * len(lanes)
        for lane in queue.ready(now):
            if not all(ended[need] for need in lane.depends_on):
                ended[lane.id] = False
                queue.end(lane.id)
            elif queue.has_room and not holders(lane):
                queue.start(lane.id)
        assert len(queue.running) <= slots
        edges = list(queue.edges(now))
        for lane in queue.pending.values():
            for resource, holder in holders(lane):
                wanted = Node("resource", resource)
                edges.append(Edge("resource_ownership", Node("lane", lane.id), wanted))
                edges.append(Edge("owned_by", wanted, Node("lane", holder)))
        assert not list(deadlocks(edges, now))
        if queue.running:
            name = chance.choice(sorted(queue.running))
            fate = chance.randrange(5)
            if fate == 0 and (retries := retries - 1) > 0:
                queue.put_back(name, now + 3)
            else:
                ended[name] = fate != 1
                queue.end(name)
    assert ended.keys() == {lane.id for lane in lanes}


def test_lanes_that_wait_for_each_other_fail_naming_the_cycle(project, model):
    pauses = [model.paused(name) for name in "ab"]
    model.play("c")
    lanes = {name: {"prompt": f"Go. [exclusive_resource:of-{name}]"} for name in "ab"}
    run = project.start(*project.job(**lanes, c={}))
    for pause in pauses:
        pause.reached()

    mailbox = Mailbox(
        next(project.data.rglob("tasks/*/sockets")).resolve(), Address("operator", "test")
    )

    async def each_wants_the_others():
        asking = [
            asyncio.create_task(mailbox.ask(Acquire(name, Claim(names=(wanted,)))))
            for name, wanted in (("a", "of-b"), ("b", "of-a"))
        ]
        ended = await asyncio.to_thread(run.wait)
        for request in asking:
            request.cancel()
        return ended

    with contextlib.closing(mailbox):
        ended = asyncio.run(each_wants_the_others())
    for pause in pauses:
        pause.release()
    assert ended.lanes == {"a": "failed", "b": "failed", "c": "completed"}
    said = ended.result["lanes"][0]["summary"]
    assert "lane a waits for name:of-b; name:of-b is held by lane b" in said
