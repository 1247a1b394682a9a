import json
import os
import subprocess

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lumi_actors.messages.host import REGULAR
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect, migrate
from lumi_actors.substrate.db.schema import MIGRATIONS
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.patches import diff
from lumi_actors.substrate.git.trees import Change, Entry, Trees

paths = st.lists(st.sampled_from(["a", "a.b", "a-", "é", "\udcff"]), min_size=1, max_size=3)
file_sets = st.dictionaries(
    paths.map("/".join),
    st.tuples(st.sampled_from([REGULAR, "100755", "100600"]), st.binary(max_size=2)),
).map(lambda d: {p: v for p, v in d.items() if not any(o.startswith(f"{p}/") for o in d)})


@settings(max_examples=50)
@given(file_sets, file_sets)
def test_trees_are_gits_own_and_changes_lead_from_one_to_another(tmp_path_factory, one, other):
    trees = Trees(tmp_path_factory.mktemp("trees") / "shadow.git")
    old, new = (
        trees.edit(EMPTY_TREE, {p: Entry(m, trees.objects.write(d)) for p, (m, d) in files.items()})
        for files in (one, other)
    )
    assert trees.edit(old, {path: after for path, _, after in trees.changes(old, new)}) == new
    git = ["git", "--git-dir", trees.objects.folder]
    subprocess.run([*git, "fsck"], check=True, capture_output=True)
    listed = subprocess.check_output([*git, "ls-tree", "-rz", "--name-only", new])
    assert set(os.fsdecode(listed).split("\0")[:-1]) == set(other)


texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"c\r\n", b"d"]), max_size=12).map(
    b"".join
)


@settings(max_examples=150)
@given(texts, texts, texts, texts)
def test_git_applies_every_diff(tmp_path_factory, start, old, new, end):
    folder = tmp_path_factory.mktemp("diff")
    trees = Trees(folder / "shadow.git")
    versions = (start + old + end, start + new + end)
    (folder / "f").write_bytes(versions[0])
    change = Change("f", *(Entry(REGULAR, trees.objects.write(data)) for data in versions))
    patch = diff(trees, [change])
    subprocess.run(["git", "apply", "--allow-empty"], input=patch, cwd=folder, check=True)
    assert (folder / "f").read_bytes() == versions[1]


def test_a_migration_keeps_the_data_and_is_all_or_nothing(tmp_path):
    path = tmp_path / "db"
    migrate(path)
    database = connect(path)
    database.execute("INSERT INTO tasks VALUES ('kept', 0, '{}', 0)")
    step = "ALTER TABLE tasks ADD COLUMN extra DEFAULT 7;"
    with pytest.raises(apsw.SQLError):
        migrate(path, [*MIGRATIONS, f"{step} SELECT nonsense"])
    assert database.pragma("user_version") == len(MIGRATIONS)
    migrate(path, [*MIGRATIONS, step])
    assert database.execute("SELECT id, extra FROM tasks").get == ("kept", 7)


def test_a_newer_or_damaged_database_is_left_alone(project):
    project.play()
    (path,) = project.data.rglob("dietcode.db")
    database = connect(path)
    database.pragma("user_version", 99)
    database.close()
    assert "newer LUMI" in project.run("Work.").err
    path.write_bytes(b"not a database" * 100)
    ended = project.run("Work.")
    assert ended.code == 2
    assert "database" in ended.err
    assert path.read_bytes() == b"not a database" * 100


def test_a_task_of_the_first_format_goes_on(project, model):
    places = Places(project.root, project.data)
    places.data.mkdir(parents=True)
    migrate(places.database, MIGRATIONS[:1])
    options = {"base_url": model.url, "model": "agent", "context_window": 128000, "timeout": None}
    usage = {"input_tokens": 5, "output_tokens": 1, "cost": None}
    reply = {"message": {"role": "assistant", "text": "Done."}, "usage": usage, "cut_short": False}
    lanes = [{"id": "a", "prompt": "A."}, {"id": "b", "prompt": "B.", "depends_on": ["a"]}]
    events = [
        {"type": "run_started", "task": "old", "run": "1", "workspace": "", "mode": "act"},
        {"type": "lanes_planned", "swarm": "job", "job": {"lanes": lanes}},
        {"type": "model_replied", "lane": "a", "id": "1", "reply": reply},
        {"type": "files_changed", "lane": "a", "paths": ["f"], "diff": ""},
        {"type": "lane_updated", "lane": "a", "status": "completed", "summary": "Done."},
    ]
    database = connect(places.database)
    database.execute("INSERT INTO tasks VALUES ('old', 0, ?, 0)", (json.dumps(options),))
    rows = [(event.get("lane"), json.dumps(event)) for event in events]
    database.executemany("INSERT INTO journal VALUES (NULL, 'old', ?, 0, ?)", rows)
    model.play("agent")
    ended = project.command("resume", "--json")
    assert ended.lanes == {"a": "completed", "b": "completed"}
    assert ended.verdict["sealed"]
