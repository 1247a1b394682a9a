import hashlib
import json
import subprocess
import sys

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.engine.stored import prepare
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.governance.leases.overlap import overlap
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.patterns import outside, rooted
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.fencing import check_fence
from lumi_actors.substrate.db.lease_rows import LeaseRows
from lumi_actors.substrate.fs.locks import try_lock

FILE = Claim(paths=("src/a.py",))


@pytest.fixture
def places(tmp_path):
    places = Places(tmp_path / "workspace", tmp_path / "data")
    prepare(places).close()
    return places


def living(places, task):
    places.task(task).mkdir(parents=True)
    return Leases(places, task), try_lock(places.task_lock(task))


def patterns(*written):
    return Claim(patterns=tuple(map(rooted, written)))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("log.txt", "*.txt", True),
        ("src", "src/parser/**", True),
        ("*.py", "src/", True),
        ("src/*_test.py", "src/a*", True),
        ("a.txt", "b.txt", False),
        ("README.md", "src/**", False),
        ("*.md", "*.py", False),
        ("src/a/**", "src/b/**", False),
    ],
)
def test_which_write_sets_take_turns(one, other, expected):
    assert overlap(patterns(one), patterns(other)) == expected
    assert overlap(patterns(other), patterns(one)) == expected


globs = st.lists(
    st.sampled_from(["a", "b", "*", "**", "?", "[ab]", "*.c", "a.*"]), min_size=1, max_size=3
)


@given(globs, globs, st.lists(st.sampled_from("ab"), max_size=2), st.sampled_from(["a", "a.c"]))
def test_write_sets_that_share_a_file_overlap(one, other, folders, name):
    claims = [patterns("/".join(parts)) for parts in (one, other)]
    if not any(outside(claim.patterns, ["/".join([*folders, name])]) for claim in claims):
        assert overlap(*claims)


def test_a_living_owner_is_waited_for_and_a_dead_one_is_replaced(places):
    (first, life) = living(places, "first")
    (second, other_life) = living(places, "second")
    old = first.acquire("lane", patterns("src/**"))
    assert second.acquire("lane", FILE) is None
    life.close()
    new = second.acquire("lane", patterns("src/**"))
    assert int(new[0].token) > int(old[0].token)
    first.release(old)
    check_fence(connect(places.database), new, FILE.paths)
    with pytest.raises(Failed, match="FENCING_TOKEN_REJECTED"):
        check_fence(connect(places.database), old, FILE.paths)
    other_life.close()


def test_tokens_have_no_upper_bound_and_cover_only_their_paths(places):
    leases = Leases(places, "task")
    database = connect(places.database)
    leases.release(leases.acquire("lane", FILE))
    database.execute("UPDATE swarm_lock_generations SET fencingToken = ?", (str(2**64),))
    lease = leases.acquire("lane", FILE)
    assert lease[0].token == str(2**64 + 1)
    with pytest.raises(Failed, match="No lease covers"):
        check_fence(database, lease, ["src/b.py"])


def test_an_outage_grants_and_deletes_nothing(places):
    leases = Leases(places, "task")
    database = connect(places.database)
    lease = leases.acquire("lane", FILE)
    copies = sorted(places.data.glob("governed/*/*"))
    database.execute("ALTER TABLE swarm_claims RENAME TO gone")
    for attempt in (lambda: leases.acquire("other", patterns("b")), lambda: leases.release(lease)):
        with pytest.raises(apsw.Error):
            attempt()
    assert sorted(places.data.glob("governed/*/*")) == copies
    assert len(copies) == 2
    assert [row.grant for row in LeaseRows(database).rows().values()] == list(lease)


def test_a_lease_whose_copy_cannot_be_written_is_given_back(places):
    (places.data / "governed").write_text("")
    with pytest.raises(Failed, match="cannot be recorded"):
        Leases(places, "task").acquire("lane", FILE)
    assert not LeaseRows(connect(places.database)).rows()


@pytest.mark.parametrize(
    ("change", "is_mended"),
    [
        (None, True),
        ("", True),
        ({"fencingToken": "1"}, True),
        ({"fencingToken": "3"}, False),
        ({"ownerId": "other/lane"}, False),
        ({"fencingToken": 2}, False),
        ({"resource": "path:other"}, False),
        ("{", False),
    ],
)
def test_copies_are_reconciled_at_admission(places, change, is_mended):
    (first, life) = living(places, "first")
    second = Leases(places, "second")
    first.release(first.acquire("lane", FILE))
    first.acquire("lane", FILE)
    (copy,) = places.data.glob("governed/locks/*.lock")
    assert copy.stem == hashlib.sha256(b"path:src/a.py").hexdigest()
    sound = copy.read_text()
    if change is None:
        copy.unlink()
    else:
        copy.write_text(
            change if isinstance(change, str) else json.dumps(json.loads(sound) | change)
        )
    if is_mended:
        assert second.acquire("lane", FILE) is None
        assert copy.read_text() == sound
    else:
        with pytest.raises(Failed, match="COORDINATION_STATE_CORRUPT"):
            second.acquire("lane", FILE)
        assert copy.read_text() != sound
    life.close()


RACER = """
import sys
from pathlib import Path
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.run_spec import Places
from lumi_actors.substrate.fs.locks import try_lock

places, task = Places(Path(sys.argv[1]), Path(sys.argv[2])), sys.argv[3]
places.task(task).mkdir(parents=True)
life, leases, won = try_lock(places.task_lock(task)), Leases(places, task), 0
while won < 25:
    if lease := leases.acquire("lane", Claim(names=("prize",))):
        (places.home / "inside").mkdir()
        with (places.home / "tokens").open("a") as tokens:
            print(lease[0].token, file=tokens)
        (places.home / "inside").rmdir()
        won += leases.release(lease) == ["released"]
"""


def test_racing_processes_get_one_owner_at_a_time(places):
    words = [sys.executable, "-c", RACER, places.workspace, places.home]
    racers = [subprocess.Popen([*words, name]) for name in "abc"]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert (places.home / "tokens").read_text().split() == [str(n) for n in range(1, 76)]
