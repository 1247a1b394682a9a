import os

import pytest

from lumi_actors.engine.stored import prepare
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.host import REGULAR
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.checkpoints import Cause
from lumi_actors.substrate.git.trees import Change, Entry

BEFORE = {"gone": "old", "a": "old", "b": "old"}
AFTER = {"a": "new", "b": "new", "c": "new"}


class PowerCut(BaseException):
    """Passes every handler, as the death of the process would."""


@pytest.fixture
def workspace(project):
    for path, text in BEFORE.items():
        project[path] = text
    places = Places(project.root, project.data)
    prepare(places).close()
    return Workspace(places)


def apply(workspace, meanwhile=lambda leases, lease: None):
    new = Entry(REGULAR, workspace.trees.objects.write(b"new"))
    changes = [
        Change(path, workspace.writes.current(path), new if path in AFTER else None)
        for path in BEFORE | AFTER
    ]
    leases = Leases(workspace.places, "task")
    lease = leases.acquire("lane", Claim(paths=tuple(BEFORE | AFTER)))
    meanwhile(leases, lease)
    with workspace.held():
        return workspace.writes.apply(Cause("task", "edit", "lane", ""), "key", changes, lease)


def files(project):
    return {name: project[name] for name in os.listdir(project.root)}


def break_rename(monkeypatch, name, error):
    rename = os.replace

    def failing(source, target):
        if os.path.basename(target) == name:
            monkeypatch.undo()
            raise error
        rename(source, target)

    monkeypatch.setattr(os, "replace", failing)


def test_a_stale_lease_writes_nothing(project, workspace):
    with pytest.raises(Failed, match="FENCING_TOKEN_REJECTED"):
        apply(workspace, lambda leases, lease: leases.release(lease))
    assert files(project) == BEFORE


def test_one_changed_file_stops_them_all(project, workspace):
    assert not apply(workspace, lambda *_: project.__setitem__("b", "theirs"))
    assert files(project) == BEFORE | {"b": "theirs"}


@pytest.mark.parametrize("name", AFTER)
def test_an_error_midway_undoes_the_rest(project, workspace, monkeypatch, name):
    break_rename(monkeypatch, name, OSError("No space left"))
    with pytest.raises(OSError, match="No space"):
        apply(workspace)
    assert files(project) == BEFORE


@pytest.mark.parametrize("name", AFTER)
@pytest.mark.parametrize("edited", [False, True])
def test_a_crash_midway_is_settled_by_the_next_process(
    project, workspace, monkeypatch, name, edited
):
    break_rename(monkeypatch, name, PowerCut())
    with pytest.raises(PowerCut):
        apply(workspace)
    if edited:
        project["c"] = "theirs"
    with Workspace(workspace.places).held():
        assert files(project) == (BEFORE | {"c": "theirs"} if edited else AFTER)


@pytest.mark.parametrize(("error", "folder"), [(PowerCut(), "new"), (OSError(), "old")])
def test_leftovers_end_up_where_their_folder_does(project, workspace, monkeypatch, error, folder):
    project["old/code"] = "code"
    project["old/.git/HEAD"] = "head"
    code = workspace.current("old/code")
    changes = [Change("old/code", code, None), Change("new/code", None, code)]
    lease = Leases(workspace.places, "task").acquire("lane", Claim(paths=("old/code", "new/code")))
    break_rename(monkeypatch, "code", error)
    with pytest.raises(type(error)), workspace.held():
        moves = workspace.leftovers(changes).moves
        workspace.apply(Cause("task", "merge", "lane", ""), "key", changes, lease, moves)
    with Workspace(workspace.places).held():
        assert set(project.files()) == {*BEFORE, f"{folder}/code", f"{folder}/.git/HEAD"}


@pytest.mark.parametrize(("found", "expected"), [("nld", AFTER), ("mine", BEFORE | {"a": "mine"})])
def test_a_hard_linked_file_that_a_crash_left_half_written(
    project, workspace, monkeypatch, found, expected
):
    os.link(project.root / "a", project.scratch / "link")
    break_rename(monkeypatch, "b", PowerCut())
    with pytest.raises(PowerCut):
        apply(workspace)
    project["a"] = found
    with workspace.held():
        assert files(project) == expected
    assert (project.scratch / "link").read_text() == expected["a"]
