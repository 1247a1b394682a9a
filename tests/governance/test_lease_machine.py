"""The real lease code, on a real database, against a dictionary."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, multiple, rule

from lumi_actors.engine.stored import prepare
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.governance.leases.projections import Projections
from lumi_actors.messages.errors import Fenced
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.fencing import check_fence
from lumi_actors.substrate.db.lease_rows import LeaseRows
from lumi_actors.substrate.fs.locks import try_lock

LIFETIME = 30
FIRST_TOKEN = 2**64 - 2
tasks = st.sampled_from(["s", "t"])
lanes = st.sampled_from("ab")
claims = st.lists(st.sampled_from("xyz"), min_size=1, max_size=2, unique=True)


class LeaseMachine(RuleBasedStateMachine):
    leases = Bundle("leases")

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.places = Places(self.folder / "workspace", self.folder / "data")
        prepare(self.places).close()
        self.database = connect(self.places.database)
        self.now = 0
        self.real = {}
        self.lives = {}
        self.rows = {}  # resource: [grant, expiry]
        self.renewed = set()  # the grants that a living process still renews
        self.tokens = {f"name:{name}": FIRST_TOKEN for name in "xyz"}
        for resource in self.tokens:
            LeaseRows(self.database).set_counters(resource, "0", str(FIRST_TOKEN))

    def teardown(self):
        for life in self.lives.values():
            life.close()
        shutil.rmtree(self.folder)

    def process(self, task):
        if task not in self.lives:
            self.places.task(task).mkdir(parents=True, exist_ok=True)
            self.lives[task] = try_lock(self.places.task_lock(task))
            self.real[task] = Leases(self.places, task, LIFETIME, lambda: self.now)
        return self.real[task]

    def is_live(self, grant, expiry, asker):
        if grant.task == asker:
            return grant in self.renewed
        return grant.task in self.lives and expiry > self.now

    @rule(target=leases, task=tasks, lane=lanes, names=claims)
    def acquire(self, task, lane, names):
        lease = self.process(task).acquire(lane, Claim(names=tuple(names)))
        wanted = {f"name:{name}" for name in names}
        rivals = {self.rows[r][0].owner for r in wanted & self.rows.keys()} - {f"{task}/{lane}"}
        theirs = [row for row in self.rows.values() if row[0].owner in rivals]
        assert (lease is None) == any(self.is_live(*row, task) for row in theirs)
        if lease is None:
            return multiple()
        for grant, _ in theirs:
            del self.rows[grant.resource]
        for grant in lease:
            self.tokens[grant.resource] += 1
            assert grant.token == str(self.tokens[grant.resource])
            self.rows[grant.resource] = [grant, self.now + LIFETIME]
        assert {grant.resource for grant in lease} == wanted
        self.renewed.update(lease)
        return lease

    @rule(lease=leases)
    def release(self, lease):
        for grant, outcome in zip(lease, self.process(lease[0].task).release(lease), strict=True):
            holder = self.rows.get(grant.resource, [None])[0]
            assert outcome == {None: "already_gone", grant: "released"}.get(holder, "not_owner")
            if holder == grant:
                del self.rows[grant.resource]
        self.renewed -= set(lease)

    @rule(task=tasks)
    def renew(self, task):
        current = {grant for grant, _ in self.rows.values()}
        lost = {grant for grant in self.renewed - current if grant.task == task}
        assert set(self.process(task).renew()) == lost
        self.renewed -= lost
        for row in self.rows.values():
            if row[0].task == task and row[0] in self.renewed:
                row[1] = self.now + LIFETIME

    @rule(lease=leases)
    def write(self, lease):
        if all(self.rows.get(grant.resource, [None])[0] == grant for grant in lease):
            check_fence(self.database, lease, ())
        else:
            with pytest.raises(Fenced):
                check_fence(self.database, lease, ())

    @rule(seconds=st.sampled_from([10, 25, 40]))
    def time_passes(self, seconds):
        self.now += seconds

    @rule(task=tasks)
    def die(self, task):
        if task in self.lives:
            self.lives.pop(task).close()
            self.renewed = {grant for grant in self.renewed if grant.task != task}

    @rule(task=tasks)
    def sweep(self, task):
        self.process(task).sweep()
        for grant, _ in list(self.rows.values()):
            if grant.task not in self.lives or (grant.task == task and grant not in self.renewed):
                del self.rows[grant.resource]

    @invariant()
    def the_database_and_the_copies_agree_with_the_model(self):
        assert {r: list(row) for r, row in LeaseRows(self.database).rows().items()} == self.rows
        for resource in self.tokens:
            holder = self.rows.get(resource, [None])[0]
            assert Projections(self.places).read(resource) == [holder, holder]


TestLeases = LeaseMachine.TestCase
TestLeases.settings = settings(max_examples=60, stateful_step_count=40)
