"""A snapshot that follows the watcher must be the one that a scan would give."""

import contextlib
import math
import mmap
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lumi_actors.engine.stored import prepare
from lumi_actors.host_bridge.checkouts import checkout as checkout_module
from lumi_actors.host_bridge.checkouts import clean_mark
from lumi_actors.host_bridge.checkouts.checkout import Checkout
from lumi_actors.host_bridge.merging.target import WorkspaceTarget
from lumi_actors.host_bridge.workspace import live_survey
from lumi_actors.host_bridge.workspace import workspace as workspace_module
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs import disk, inotify, mounts
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change, Entry
from lumi_actors.testing.scripted_model import read, shell

from harness import needs_inotify, settle

FILES = {
    ".gitignore": "out/\n*.log\n",
    "f": "f",
    "a/f": "a/f",
    "a/b/f": "a/b/f",
    "out/b/f": "tracked, and ignored",
    "x.log": "tracked, and ignored",
}


def run(folder, command):
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def opened(root, home):
    places = Places(root, home)
    with prepare(places), contextlib.closing(Workspace(places)) as workspace:
        yield workspace


@contextlib.contextmanager
def started(scratch):
    root = scratch / "project"
    for path, text in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    run(root, "git init -q && git add -f .")
    settle(root)
    with opened(root, scratch / "data") as workspace:
        workspace.snapshot()
        yield workspace


def scanned(workspace):
    with contextlib.closing(Workspace(workspace.places)) as fresh:
        fresh._survey.stop()
        fresh._scanner._memory = workspace.places.data / "other-stamps"
        fresh._scanner._memory.unlink(missing_ok=True)
        return state_of(fresh)


def state_of(workspace):
    files = files_of(workspace, workspace.snapshot())
    empty = {each for each in workspace.empty_folders if is_empty(workspace.root / each)}
    return files, workspace.left_out, workspace.extras, workspace.repositories, empty


def is_empty(folder):
    return disk.is_folder(folder) and not os.listdir(folder)


def files_of(workspace, tree):
    changes = workspace.trees.changes(EMPTY_TREE, tree)
    return {path: (new.mode, workspace.trees.objects.read(new.id)) for path, _, new in changes}


@pytest.fixture
def workspace(tmp_path):
    with started(tmp_path) as workspace:
        yield workspace


@pytest.fixture
def surveys(workspace, monkeypatch):
    """The folders that are surveyed whole from now on."""
    made = []
    survey = live_survey.survey

    def counted(places, folder):
        made.append(folder)
        return survey(places, folder)

    monkeypatch.setattr(live_survey, "survey", counted)
    return made


def write(place, other):
    place.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(place, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK), "w") as file:
        file.write(other.name)


def write_through_a_map(place, other):
    with place.open("r+b", 0) as file, mmap.mmap(file.fileno(), 1) as mapped:
        mapped[0] = len(other.name)


def move(place, other):
    other.parent.mkdir(parents=True, exist_ok=True)
    place.rename(other)


def remove(place, other):
    shutil.rmtree(place) if disk.is_folder(place) else place.unlink()


def replace_with_a_folder(place, other):
    remove(place, other)
    write(place / other.name, other)


def replace_with_a_link(place, other):
    remove(place, other)
    place.symlink_to(other)


def make_folder(place, other):
    place.mkdir(parents=True)


def change_mode(place, other):
    place.chmod(place.stat().st_mode ^ 0o010)


def ignore(place, other):
    (place.parent / ".gitignore").write_text(f"{other.name}\n")


def track(place, other):
    subprocess.run(["git", "add", "-f", place], cwd=place.parent, capture_output=True)


OPERATIONS = [
    *[write, move] * 3,
    *(write_through_a_map, remove, replace_with_a_folder, replace_with_a_link),
    *(make_folder, change_mode, ignore, track),
]
FOLDERS = st.sampled_from(["", "", "a/", "a/b/", "out/", "out/b/", "b/", "b/out/"])
NAMES = st.sampled_from(["f", "f", "a", "b", "out", "x.log", ":[é]*"])
PATHS = st.builds(str.__add__, FOLDERS, NAMES)
STEPS = st.lists(st.tuples(st.sampled_from(OPERATIONS), PATHS, PATHS), min_size=1, max_size=4)
ROUNDS = st.lists(STEPS, min_size=3, max_size=6)
EXAMPLES = settings(max_examples=25)


def perform(folder, steps):
    for operation, path, other in steps:
        with contextlib.suppress(OSError, ValueError):
            operation(folder / path, folder / other)


@seed(1)
@EXAMPLES
@given(ROUNDS)
def test_a_snapshot_after_any_changes_is_that_of_a_scan(rounds):
    with tempfile.TemporaryDirectory() as scratch, started(Path(scratch).resolve()) as workspace:
        for steps in rounds:
            perform(workspace.root, steps)
            assert state_of(workspace) == scanned(workspace)


@seed(1)
@EXAMPLES
@given(ROUNDS, st.lists(PATHS, min_size=6, max_size=6))
def test_a_look_at_a_checkout_after_any_changes_is_that_of_a_scan(rounds, edited):
    with tempfile.TemporaryDirectory() as scratch, started(Path(scratch).resolve()) as workspace:
        start = workspace.snapshot()
        watched = Checkout.borrow(workspace, start, is_watched=True)
        unwatched = Checkout.borrow(workspace, start, is_watched=False)
        edit = Entry(disk.NEW_FILE, workspace.trees.objects.write(b"edit"))
        for steps, path in zip(rounds, edited, strict=False):
            for checkout in (watched, unwatched):
                perform(checkout.folder, [step for step in steps if step[0] is not track])
                checkout.tree = checkout.look()
            assert contents(workspace, watched) == contents(workspace, unwatched)
            assert watched.dropped() == unwatched.dropped()
            for checkout in (watched, unwatched):
                if not workspace.trees.folder(checkout.tree, path):
                    checkout.put([Change(path, None, edit)])
        watched.release()
        with mock.patch.object(checkout_module, "MANY_FILES", 0):
            again = Checkout.borrow(workspace, start, is_watched=True)
        on_disk = {str(file.relative_to(again.folder)) for file in disk.walk(again.folder)}
        assert on_disk == set(FILES)
        assert {path: (again.folder / path).read_text() for path in FILES} == FILES
        again.release()
        unwatched.release()


def contents(workspace, checkout):
    """Links lead into the checkout's own folder."""
    files = files_of(workspace, checkout.tree).items()
    return {path: (mode, data.removeprefix(bytes(checkout.folder))) for path, (mode, data) in files}


@needs_inotify
@pytest.mark.parametrize(
    "command",
    [
        "true",
        "echo more >> a/f; echo new > a/new; rm f; echo more >> out/b/f",
        "mkdir -p new/deep out/more a/__pycache__; touch new/deep/f out/more/f a/y.log",
        "mv a moved; echo more >> moved/b/f",
        "touch f; git status",
    ],
)
def test_ordinary_changes_need_no_scan(workspace, surveys, command):
    run(workspace.root, command)
    found = state_of(workspace)
    assert not surveys
    assert found == scanned(workspace)


@pytest.mark.parametrize(
    "commands",
    [
        ["echo f > a/.gitignore; git rm -q --cached a/f", "rm a/.gitignore"],
        ["touch y.log", "git add -f y.log", "echo more >> y.log", "git rm -qf --cached y.log"],
        ["touch a/y.log", "git init -q a", "touch a/z.log", "rm a/.git/HEAD", "rm -r a/.git"],
        ["git init -q n; touch n/y.pyc", "git -C n add -f y.pyc", "mv n m", "touch m/f"],
        ["ln f twin; echo more >> twin", "echo more >> f", "rm twin", "echo more >> f"],
        ["ln f y.log; echo more >> y.log", "mv y.log ../outside", "echo more >> ../outside"],
        ["mkdir many; cd many; seq 250 | xargs touch", "cd a; seq 250 | xargs touch"],
        ["chmod 300 a", "echo more >> a/b/f; touch a/new", "chmod 755 a", "echo more >> a/b/f"],
        ["chmod 0 f; mkdir -m 0 shut", "chmod 644 f; chmod 755 shut", "touch shut/f"],
        ["truncate -s 101M f", "echo small > f"],
        [f"mkdir -p {'d/' * 101}", f"touch {'d/' * 101}f"],
        ["cp -a ../project ../copy; mv ../project ../old; mv ../copy ../project", "rm f"],
    ],
)
def test_what_no_report_tells_is_still_found(workspace, commands):
    for command in commands:
        run(workspace.root, command)
        assert state_of(workspace) == scanned(workspace)
        settle(workspace.root)
        workspace.snapshot()


@needs_inotify
def test_an_overflow_of_the_queue_loses_no_change_in_any_folder(workspace):
    checkout = Checkout.borrow(workspace, workspace.snapshot(), is_watched=True)
    for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
        os.utime(workspace.root / "f")
        os.utime(workspace.root / "a/f")
    (checkout.folder / "late").write_text("late")
    (workspace.root / "late").write_text("late")
    assert "late" in files_of(workspace, workspace.snapshot())
    assert "late" in files_of(workspace, checkout.look())
    checkout.release()


@needs_inotify
@pytest.mark.parametrize("obstacle", ["few watches", "no queue", "network disk", "mount inside"])
def test_where_no_watcher_works_a_scan_does(tmp_path, monkeypatch, obstacle):
    limit = tmp_path / "limit"
    table = tmp_path / "table"
    rows = ["1 0 8:1 / / rw - ext4 disk rw"]
    if obstacle == "network disk":
        rows.append(f"2 1 0:9 / {tmp_path} rw shared:1 - nfs4 server rw")
    if obstacle == "mount inside":
        rows.append(f"2 1 8:2 / {tmp_path}/project/a rw - ext4 other rw")
    if obstacle != "no queue":
        limit.write_text("4" if obstacle == "few watches" else "1000")
    table.write_text("\n".join(rows))
    monkeypatch.setattr(inotify, "_LIMIT_FILE", limit)
    monkeypatch.setattr(mounts, "_TABLE", table)
    with started(tmp_path) as workspace:
        assert not workspace._survey.is_watching
        run(workspace.root, "echo more >> a/b/f; echo more >> out/b/f")
        assert state_of(workspace) == scanned(workspace)


def test_a_change_is_found_again_if_it_could_not_be_saved(workspace, monkeypatch):
    def fail(*arguments):
        raise OSError("The disk is full")

    (workspace.root / "f").write_text("changed")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(workspace.trees, "edit", fail)
        workspace.snapshot()
    assert state_of(workspace) == scanned(workspace)


@pytest.mark.parametrize("event", ["none", "crash", "restart", "cleaner"])
def test_a_checkout_is_swept_unless_it_is_known_to_be_clean(workspace, monkeypatch, event):
    monkeypatch.setattr(checkout_module, "MANY_FILES", len(FILES))
    tree = workspace.snapshot()
    first = Checkout.borrow(workspace, tree, is_watched=True)
    run(first.folder, "echo more >> a/f; touch a/left")
    first._lock.close() if event == "crash" else first.release()
    if event == "restart":
        monkeypatch.setattr(clean_mark, "_booted_at", lambda: 0)
    if event == "cleaner":
        settle(first.folder)
        (first.folder / "a/b/f").unlink()
    sweeps = []
    sweep = Checkout._sweep
    monkeypatch.setattr(Checkout, "_sweep", lambda *given: sweeps.append(1) or sweep(*given))
    second = Checkout.borrow(workspace, tree, is_watched=True)
    assert second.folder == first.folder
    assert bool(sweeps) == (event != "none")
    assert {path: (second.folder / path).read_text() for path in FILES} == FILES
    assert not (second.folder / "a/left").exists()
    second.release()


def test_a_check_sees_what_the_person_wrote_unreported(workspace, monkeypatch):
    monkeypatch.setattr(workspace_module, "RECHECK_NANOSECONDS_PER_FILE", math.inf)
    target = WorkspaceTarget(workspace, "task", on_users_word=False)
    with (workspace.root / "a/f").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:] = b"new"
        _, content = files_of(workspace, target.snapshot())["a/f"]
    assert content == b"new"


@pytest.mark.parametrize("borrower", ["check in a large project", "lane"])
def test_a_file_that_was_rewritten_in_the_pool_is_put_right(workspace, monkeypatch, borrower):
    if borrower != "lane":
        monkeypatch.setattr(checkout_module, "MANY_FILES", len(FILES))
    tree = workspace.snapshot()
    first = Checkout.borrow(workspace, tree, is_watched=True)
    (first.folder / "out/more").mkdir()
    workspace.extras |= {"out/more"}
    first.release()
    (first.folder / "a/f").write_text("stray")
    second = Checkout.borrow(workspace, tree, is_watched=borrower == "lane")
    assert (second.folder / "a/f").read_text() == "a/f"
    assert second.spare("out/more").is_dir()
    second.release()


def test_an_edit_of_an_idle_checkout_is_not_the_next_lanes_work(project, model):
    for number in range(checkout_module.MANY_FILES):
        project[f"many/{number}"] = ""
    project["left"] = "old\n"
    project["added to"] = "old\n"
    model.play("first", shell("true"))
    assert project.run("--yes", *project.job(first={})).code == 0
    for name in ("left", "added to"):
        (file,) = project.data.rglob(name)
        file.write_text("stray\n")
    model.play("next", shell("echo own > many/0"), read("many/0"), shell("echo own >> 'added to'"))
    assert project.run("--yes", *project.job(next={})).code == 0
    assert project["left"] == "old\n"
    assert project["added to"] == "old\nown\n"
    assert project["many/0"] == "own\n"


def test_such_an_edit_is_still_told_from_the_lanes_work_after_a_crash(workspace, monkeypatch):
    monkeypatch.setattr(checkout_module, "MANY_FILES", len(FILES))
    tree = workspace.snapshot()
    first = Checkout.borrow(workspace, tree, is_watched=True)
    first.release()
    settle(first.scratch)
    (first.folder / "a/f").write_text("stray")
    settle(first.folder)
    second = Checkout.borrow(workspace, tree, is_watched=True)
    second.reserve("lane")
    (second.folder / "f").write_text("own")
    second._lock.close()
    recovered = Checkout.reserved_for(workspace, "lane")
    changes = workspace.trees.changes(tree, recovered.look())
    assert [change.path for change in changes] == ["f"]
    recovered.release()
