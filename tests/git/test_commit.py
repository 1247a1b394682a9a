import subprocess

from lumi_actors.testing.scripted_model import call, finish, shell, write

from harness import LINES, until
from roadmaps import NAME, roadmap


def sed(script, path="f.txt"):
    return shell(f"sed -i.old '{script}' {path} && rm {path}.old")


def subjects(project, revisions="main"):
    return project.git("log", "--reverse", "--format=%s", revisions).splitlines()[1:]


def changed_lines(project, *words):
    lines = project.git("diff", "--unified=0", *words).splitlines()
    return [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]


def test_lanes_are_committed_once_and_staged_and_unstaged_work_stays(repository, land):
    project = repository
    project["f.txt"] = LINES.replace("line 3.", "staged")
    project.git("add", "f.txt")
    project["f.txt"] = project["f.txt"].replace("line 5.", "unstaged")
    project["notes.txt"] = "untracked\n"
    project.hook("reference-transaction", "touch hook-ran", folder=".git/hooks")
    land(
        a=[sed("s/line 4[.]/from a/"), write("out.log", "noise\n"), finish("It \x1b[1mworks.")],
        b=[sed("s/line 30[.]/from b/"), shell("printf x > ':o*dd \"é'; chmod +x :o*")],
    )

    committed = project.command("commit")

    assert "Git ignores them: out.log" in committed.out
    assert subjects(project) == ["Add the feature a", "Add the feature b"]
    assert project.git("log", "-1", "--format=%an: %b", "HEAD^").strip() == "Ada: It works."
    assert changed_lines(project, "HEAD~2", "HEAD^") == ["-line 4.", "+from a"]
    assert changed_lines(project, "--cached") == ["-line 3.", "+staged"]
    assert changed_lines(project) == ["-line 5.", "+unstaged"]
    assert project.git("status", "--porcelain") == "MM f.txt\n?? notes.txt\n"
    assert "100755" in project.git("ls-tree", "HEAD")
    assert "Nothing to commit" in project.command("commit").out

    project.git("commit", "--amend", "--quiet", "--no-edit")
    assert "Nothing to commit" in project.command("commit").out


def test_a_signed_branch_from_a_subfolder_with_crlf_leaves_the_checkout_alone(repository, land):
    project = repository
    key = project.scratch / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = project.at_home("signers", f"ada@example.com {key.with_suffix('.pub').read_text()}")
    project["app/dos.txt"] = "one\r\ntwo\r\n"
    project["app/unix.txt"] = "one\ntwo\n"
    project.git("config", "core.autocrlf", "true")
    project.git("config", "core.safecrlf", "false")
    project.commit()
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},app/vendor")
    project.git("commit", "-qm", "Add a submodule")
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.format", "ssh")
    project.git("config", "gpg.ssh.allowedSignersFile", str(signers))
    edits = [sed("s/two/2/", "dos.txt"), sed("s/two/2/", "unix.txt"), write("vendor/x", "x\n")]
    land("-C", "app", a=edits)
    index = (project.root / ".git/index").read_bytes()
    head = project.git("rev-parse", "HEAD")

    project.git("config", "user.signingkey", str(project.scratch / "missing"))
    unsigned = project.command("commit", "-C", "app", "--branch", "work")
    assert unsigned.code == 1
    assert "could not sign" in unsigned.err
    assert project.git("branch", "--list", "work") == ""

    project.git("config", "user.signingkey", str(key))
    project.env |= {"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": str(project.root / ".git/index")}
    signed = project.command("commit", "-C", "app", "--branch", "work")
    del project.env["GIT_DIR"], project.env["GIT_INDEX_FILE"]
    assert "another repository: vendor/x" in signed.out
    assert project.git("log", "-1", "--format=%G?", "work") == "G\n"
    numbers = project.git("diff", "--numstat", "HEAD", "work")
    assert numbers == "1\t1\tapp/dos.txt\n1\t1\tapp/unix.txt\n"
    assert project.git("cat-file", "-s", "work:app/dos.txt") == "6\n"
    assert (project.root / ".git/index").read_bytes() == index
    assert project.git("rev-parse", "HEAD") == head


def test_what_cannot_be_committed_is_refused_by_name(repository, land):
    project = repository
    project["f.txt"] = LINES.replace("line 3.", "mine")
    land(a=[write("a.txt", "a\n")], b=[sed("s/mine/mine and more/")])
    project.git("branch", "team/x")
    project.git("worktree", "add", "-q", "-b", "elsewhere", str(project.scratch / "linked"))

    tangled = project.command("commit")
    assert tangled.code == 1
    assert "in f.txt, the work of lane b" in tangled.err
    assert subjects(project) == []

    for name, cause in {"team": "team/x", "a..b": "not a valid", "elsewhere": "linked"}.items():
        refused = project.command("commit", "--branch", name)
        assert refused.code == 2
        assert cause in refused.err
    project[".git/MERGE_HEAD"] = project.git("rev-parse", "HEAD")
    assert "middle of a merge" in project.command("commit").err
    project.git("config", "--unset", "user.email")
    assert "no identity" in project.command("commit").err


def test_a_single_agent_gets_a_commit_for_each_round_and_a_diff_of_its_own(repository, model):
    project = repository
    project.play(
        sed("s/line 3[.]/first/"), shell(r"printf '\0\1' > data"), finish("Did the first.")
    )
    assert project.command("commit").code == 0
    project["f.txt"] = project["f.txt"].replace("line 19.", "mine")
    model.play("agent", sed("s/line 20[.]/second/"), finish("Did the second."))
    assert project.command("resume", "--message", "Now change line twenty.").code == 0

    assert project.command("commit").code == 0
    assert subjects(project) == ["Did the first", "Now change line twenty"]
    assert changed_lines(project) == ["-line 19.", "+mine"]
    assert "- `data`" in project.command("report").out

    patch = project.at_home("task.patch", project.command("diff").out)
    project.git("checkout", "--quiet", "--force", "HEAD~2")
    project.git("apply", "--index", str(patch))
    assert project.git("diff", "main") == ""


def test_a_task_that_runs_or_has_no_checkpoints_is_refused(repository, model):
    project = repository
    pause = model.paused("agent", write("a.txt", "a\n"))
    running = project.start("Work.", "--yes", "--no-checkpoints")
    pause.reached()
    assert "still running" in project.command("commit").err
    pause.release()
    running.wait()
    assert "has no checkpoints" in project.command("commit").err


def test_a_crash_in_git_leaves_each_lane_committed_once(repository, land):
    project = repository
    land(a=[write("a.txt", "a\n")], b=[write("b.txt", "b\n")])
    path = project.env["PATH"]

    def crash_at(word, leaving):
        """A Git that is killed with LUMI, just after it has taken its lock."""
        body = f'case "$*" in *{word}*) {leaving}; kill -9 $PPID $$;; esac\nPATH="{path}" git "$@"'
        git = project.at_home("bin/git", f"#!/bin/sh\n{body}\n")
        git.chmod(0o755)
        project.env["PATH"] = f"{git.parent}:{path}"
        assert project.command("commit").code == -9
        until(lambda: not project.processes())
        project.env["PATH"] = path

    crash_at("update-ref", leaving="touch .git/refs/heads/main.lock .git/HEAD.lock")
    crash_at("--index-info", leaving="true")

    assert project.command("commit").code == 0
    assert subjects(project) == ["Add the feature a", "Add the feature b"]
    assert project.git("status", "--porcelain") == ""


def test_files_that_change_their_kind_and_marks_in_the_index(repository, land):
    project = repository
    project["folder/x"] = "x\n"
    project["file"] = "file\n"
    project.commit()
    project.git("update-index", "--skip-worktree", "f.txt")
    project["f.txt"] = f"mine\n{LINES}"
    swap = "rm -r folder file; echo a > folder; mkdir file; ln -s ../folder file/link"
    land(a=[shell(f"{swap}; echo a > new; echo a >> f.txt")], b=[shell("echo b >> new")])
    project.git("add", "--intent-to-add", "new")

    assert project.command("commit").code == 0

    assert project.git("status", "--porcelain") == ""
    assert project.git("show", "HEAD:f.txt") == f"{LINES}a\n"
    assert project.git("ls-files", "-v", "f.txt") == "S f.txt\n"


def test_the_agents_edits_and_the_roadmap_are_committed_around_its_lanes(repository, model):
    project = repository
    project[NAME] = roadmap()
    project.commit()
    model.play("a", write("a.txt", "a\n"))
    patch = "[propose_patch:attach_evidence:invoices:evidence=a.txt|rationale=It is a start]"
    lanes = [{"id": "a", "model": "a", "prompt": f"Add the feature a. {patch}"}]
    project.play(
        write("one.txt", "1\n"),
        shell("echo 2 > two.txt"),
        call("use_subagents", lanes=lanes),
        finish("Laid the ground for a."),
    )

    assert project.command("commit").code == 0

    expected = ["Laid the ground for a", "Add the feature a", "Update the roadmap"]
    assert subjects(project)[1:] == expected
    assert project.git("status", "--porcelain") == ""
