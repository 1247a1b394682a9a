import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.gitignore import GitIgnore, literal
from lumi_actors.testing.scripted_model import call, read, shell

FOLDERS = ["a", "a/a", "a/b", "a/b/a", "d.c", ".h"]
FILES = [f"{folder}/{name}".lstrip("/") for folder in ["", *FOLDERS] for name in ("x.c", "y", ".e")]
NAMES = ["a", "b", "y", "*", "**", "*.c", "?", "[ab]", "[!a]", "[[:alpha:]].c", ".*", r"\y"]

lines = st.builds(
    lambda start, names, end: start + "/".join(names) + end,
    st.sampled_from(["", "", "!", "!", "/", "!/"]),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " "]),
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("ignoring")
    subprocess.run(["git", "init", "-q", root], check=True)
    for path in FILES:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    return root


@settings(max_examples=150)
@given(st.lists(lines, min_size=1, max_size=4))
@example(["a/b/", "*", "!*/", "!*.c"])
@example(["/*", "!/a", "/a/*", "!/a/b"])
@example(["a/**", "!a/y"])
def test_patterns_mean_what_they_mean_to_git(repository, patterns):
    options = [f"--exclude={pattern.rstrip()}" for pattern in patterns]
    listed = subprocess.check_output(["git", "ls-files", "-o", *options], cwd=repository, text=True)
    rules = GitIgnore(patterns)
    assert {path for path in FILES if not rules.ignores(path)} == set(listed.split())


@pytest.mark.parametrize("path", ["a[1]", "*", "end ", "back\\slash", "!x", "#x", "two\nlines"])
def test_a_literal_matches_its_own_path_only(path):
    rules = GitIgnore([literal(path)])
    assert rules.ignores(path)
    assert not rules.ignores("a1")


def test_rules_above_the_repository_do_not_count_and_those_above_a_submodule_do(tmp_path):
    (tmp_path / "top/.git").mkdir(parents=True)
    (tmp_path / "top/module").mkdir()
    (tmp_path / "top/module/.git").write_text("gitdir: ../.git/modules/module\n")
    (tmp_path / ".dietcodeignore").write_text("outer\n")
    (tmp_path / "top/.dietcodeignore").write_text("inner\n")
    rules = IgnoreRules(tmp_path / "top/module")
    assert rules.hide("inner")
    assert not rules.hide("outer")


def test_in_a_subfolder_both_the_repositorys_allow_list_and_its_own_rules_hold(project):
    project[".clineignore"] = "*\n!*/\n!*.c\n/api/old/\n"
    project["api/.dietcodeignore"] = "!notes\nown.c\n"
    project["api/src/main.c"] = "needle shown\n"
    for path in ("notes", "api/notes", "api/src/notes", "api/old/a.c", "api/own.c"):
        project[path] = "needle hidden\n"
    project.commit()
    listing, found, *refused = project.play(
        call("list_files", path="src", recursive=True),
        call("search_files", regex="needle"),
        *map(read, ["notes", "old/a.c", "../notes", "../.clineignore"]),
        shell("cat ../notes"),
        read("own.c"),
        options=("--yes", "--approve", "outside", "-C", "api"),
    )
    assert listing == "src/main.c"
    assert found == "src/main.c\n1:needle shown"
    assert all("is protected by" in said for said in refused)
    assert "../.clineignore" in refused[0]
