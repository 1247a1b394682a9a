import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.cli.stored import prepare
from lumi_actors.governance.leases import Leases
from lumi_actors.governance.overlap import overlap
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.patterns import outside, rooted
from lumi_actors.messages.session import Places
from lumi_actors.substrate.database import connect
from lumi_actors.substrate.fencing import check_fence
from lumi_actors.substrate.locks import try_lock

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
    (first, life), (second, other_life) = living(places, "first"), living(places, "second")
    old = first.acquire("lane", patterns("src/**"))
    assert second.acquire("lane", FILE) is None and second.holder("lane", FILE) == "first/lane"
    life.close()
    new = second.acquire("lane", patterns("src/**"))
    assert int(new[0].token) > int(old[0].token)
    first.release(old)
    check_fence(connect(places.database), new, FILE.paths)
    with pytest.raises(Failed, match="FENCING_TOKEN_REJECTED"):
        check_fence(connect(places.database), old, FILE.paths)
    other_life.close()


def test_a_lease_that_is_not_renewed_lapses(places):
    (first, life), database = living(places, "first"), connect(places.database)
    second = Leases(places, "second")
    first.acquire("lane", FILE)
    database.execute("UPDATE swarm_locks SET expiresAt = 0")
    first.renew()
    assert second.acquire("lane", FILE) is None
    database.execute("UPDATE swarm_locks SET expiresAt = 0")
    assert second.acquire("lane", FILE)
    life.close()


def test_tokens_have_no_upper_bound_and_cover_only_their_paths(places):
    leases, database = Leases(places, "task"), connect(places.database)
    leases.release(leases.acquire("lane", FILE))
    database.execute("UPDATE swarm_lock_generations SET fencingToken = ?", (str(2**64),))
    lease = leases.acquire("lane", FILE)
    assert lease[0].token == str(2**64 + 1)
    with pytest.raises(Failed, match="No lease covers"):
        check_fence(database, lease, ["src/b.py"])
