import os
import shutil

import pytest

from lumi_actors.messages.places import Places
from lumi_actors.substrate.workspaces import is_gone, locate, remember
from lumi_actors.testing.scripted_model import shell, write


@pytest.fixture
def first(tmp_path):
    """A project that has data."""
    places = locate(new_project(tmp_path / "first", 1), tmp_path / "home")
    remember(places)
    return places


def new_project(folder, time):
    folder.mkdir()
    (folder / "README").write_text("")
    os.utime(folder / "README", (time, time))
    return folder


def has_the_data(folder, places):
    found = locate(folder, places.home)
    remember(found)
    return found.data == places.data


def test_a_new_project_at_the_old_path_does_not_take_the_data(first, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    moved = first.workspace.rename(tmp_path / "elsewhere/moved")
    (moved / "README").write_text("changed")
    assert not has_the_data(new_project(first.workspace, 2), first)
    newcomer = locate(first.workspace, first.home)
    remember(first)  # as a conversation that was left open would
    assert has_the_data(moved, first)
    assert has_the_data(first.workspace, newcomer)


def test_a_new_project_with_a_deleted_one_s_inode_does_not_take_the_data(first, tmp_path):
    shutil.rmtree(first.workspace)
    assert not has_the_data(new_project(tmp_path / "second", 2), first)


def test_a_copy_does_not_take_the_data(first, tmp_path):
    assert not has_the_data(shutil.copytree(first.workspace, tmp_path / "copy"), first)
    assert has_the_data(first.workspace, first)


@pytest.mark.parametrize("name", ["first", "copy"])
def test_a_copy_of_a_renamed_project_does_not_take_the_data(first, tmp_path, name):
    renamed = first.workspace.rename(tmp_path / "renamed")
    assert not is_gone(first)
    assert not has_the_data(shutil.copytree(renamed, tmp_path / name), first)
    assert has_the_data(renamed, first)


def test_the_data_follows_a_move_to_another_disk_and_back(first, tmp_path):
    for old, new in (("first", "moved"), ("moved", "first")):
        shutil.copytree(tmp_path / old, tmp_path / new)
        shutil.rmtree(tmp_path / old)
        assert has_the_data(tmp_path / new, first)


def test_a_project_that_is_put_back_from_a_backup_keeps_the_data(first, tmp_path):
    backup = shutil.copytree(first.workspace, tmp_path / "backup")
    shutil.rmtree(first.workspace)
    assert is_gone(first)
    assert has_the_data(backup.rename(first.workspace), first)


def test_the_data_of_an_older_release_is_found_and_then_follows(tmp_path):
    old = Places(new_project(tmp_path / "first", 1), tmp_path / "home")
    old.data.mkdir(parents=True)
    (old.data / "workspace").write_bytes(bytes(old.workspace))
    assert locate(old.workspace, old.home).data == old.data
    assert has_the_data(old.workspace.rename(tmp_path / "renamed"), old)


def test_a_moved_project_goes_on_with_its_lanes_and_its_checkpoints(project, model):
    project["f"] = "old"
    project.commit()
    model.play(
        "a", write("g", ""), shell("git commit -qam mine --allow-empty"), shell("git log; pwd")
    )
    approved = ["--allow-command", "git commit *"]
    assert project.run(*approved, *project.job(a={})).code == 3
    project.root = project.root.rename(project.scratch / "renamed")
    assert project.command("resume", "--yes").code == 0
    assert "first commit" in model.told("a")[-1]
    assert "g" in project
    assert project.restore(project.checkpoints()[0], "--only", "files").code == 0
    assert "g" not in project
