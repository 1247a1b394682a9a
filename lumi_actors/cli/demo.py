"""`lumi-swarm demo`: the real command, on a sample project, against a scripted model."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from lumi_actors.messages.text import readable
from lumi_actors.substrate.git.isolated import git
from lumi_actors.testing.demo import story
from lumi_actors.testing.scripted_model import ScriptedModel

_INTRODUCTION = """\
The model is SCRIPTED: its replies were written in advance. The processes, files, merges
and test runs are real. Three lanes add to one changelog and one test class, and LUMI
joins those. Two rewrite the same line, and one must repair that. Each lands as a commit.
"""
_GIT_SETTINGS = {
    "user.name": "LUMI demo",
    "user.email": "demo@lumi.invalid",
    "commit.gpgsign": "false",
}


@click.command()
def demo() -> int:
    """Watch four lanes change a sample project. It needs no key, and touches none of your files."""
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
    git("init", "--quiet", "--initial-branch=main", cwd=project)
    for key, value in _GIT_SETTINGS.items():
        git("config", key, value, cwd=project)
    git("add", "--all", cwd=project)
    git("commit", "--quiet", "--message", "Open the shop", cwd=project)
    return project


def _run_job(project: Path, scratch: Path) -> int:
    job = scratch / "job.toml"
    job.write_text(story.job(os.path.realpath(sys.executable)))
    variables = {"LUMI_HOME": str(scratch / "data"), "LUMI_API_KEY": "", "no_proxy": "*"}
    with ScriptedModel() as model:
        story.cast(model, lambda: b"10% off" in git("log", "--all", "--format=%s", cwd=project))
        words = ["run", "--job", str(job), "--branch", story.BRANCH, "-C", str(project)]
        words += ["--base-url", model.url, "--yes"]
        signal.signal(signal.SIGINT, lambda *_: None)  # the run gets it too, and stops itself
        command = [sys.executable, "-P", "-m", "lumi_actors", *words]
        return subprocess.call(command, env=os.environ | variables)


def _show_branch(project: Path) -> int:
    click.secho(f"\nThe branch {story.BRANCH}:", bold=True)
    click.echo(readable(git("log", "--oneline", "--decorate", story.BRANCH, cwd=project)), nl=False)
    git("checkout", "--quiet", story.BRANCH, cwd=project)
    click.secho("\nThe project's tests, on that branch:", bold=True)
    tests = [sys.executable, *story.TESTS, "--verbose"]
    return subprocess.call(tests, cwd=project, stderr=subprocess.STDOUT)
