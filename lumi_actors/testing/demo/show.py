"""`lumi-swarm demo`: the real command, on a sample project, against a scripted model."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from lumi_actors.testing.demo import story
from lumi_actors.testing.git import commit_all, git
from lumi_actors.testing.scripted_model import ScriptedModel

_INTRODUCTION = """\
The model is SCRIPTED: its replies were written in advance. The processes, files, merges
and test runs are real. Three lanes add to one changelog and one test class, and LUMI
joins those. Two rewrite the same line, and one must repair that. Each lands as a commit.
"""


def show_demo() -> int:
    """Returns the exit status."""
    with tempfile.TemporaryDirectory(prefix="lumi-demo-") as name:
        scratch = Path(name)
        project = _sample_repository(scratch / "shop")
        click.secho("LUMI demo: four lanes change one small project at once.", bold=True)
        click.echo(_INTRODUCTION)
        status = _run_job(project, scratch) or _show_branch(project)
    if status:
        return status
    click.secho("\nTo do this on your own repository, with a real model:", bold=True)
    click.echo(
        "  export OPENROUTER_API_KEY=...\n"
        f"  {sys.argv[0] if sys.argv[0].endswith('lumi-swarm') else 'lumi-swarm'} run -C DIR"
        ' --lane "First task" --lane "Second task" --verify "pytest -q" --branch features'
    )
    return 0


def _sample_repository(project: Path) -> Path:
    shutil.copytree(story.SAMPLE, project, ignore=shutil.ignore_patterns("__pycache__"))
    commit_all(project, "Open the shop", author="LUMI demo")
    return project


def _run_job(project: Path, scratch: Path) -> int:
    job = scratch / "job.toml"
    job.write_text(story.job(os.path.realpath(sys.executable)))
    variables = {"LUMI_HOME": str(scratch / "data"), "LUMI_API_KEY": "", "no_proxy": "*"}
    with ScriptedModel() as model:
        story.cast(model, lambda: "10% off" in git(project, "log", "--all", "--format=%s"))
        words = ["run", "--job", str(job), "--branch", story.BRANCH, "-C", str(project)]
        words += ["--base-url", model.url, "--yes"]
        signal.signal(signal.SIGINT, lambda *_: None)  # the run gets it too, and stops itself
        command = [sys.executable, "-P", "-m", "lumi_actors", *words]
        return subprocess.call(command, env=os.environ | variables)


def _show_branch(project: Path) -> int:
    click.secho(f"\nThe branch {story.BRANCH}:", bold=True)
    click.echo(git(project, "log", "--oneline", "--decorate", story.BRANCH), nl=False)
    git(project, "checkout", "--quiet", story.BRANCH)
    click.secho("\nThe project's tests, on that branch:", bold=True)
    tests = [sys.executable, *story.TESTS, "--verbose"]
    return subprocess.call(tests, cwd=project, stderr=subprocess.STDOUT)
