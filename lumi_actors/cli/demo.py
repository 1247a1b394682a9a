"""`lumi-swarm demo`: the real command, on a sample project, against a scripted model."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import click


@click.command()
def demo() -> int:
    """Watch four lanes change a sample project. It needs no key, and touches none of your files."""
    # Imported here, so that no other command pays for an HTTP server.
    from lumi_actors.demo import story
    from lumi_actors.demo.scripted import ScriptedModel

    with tempfile.TemporaryDirectory(prefix="lumi-demo-") as name, ScriptedModel() as model:
        project, job = Path(name, "shop"), Path(name, "job.toml")
        shutil.copytree(story.SAMPLE, project, ignore=shutil.ignore_patterns("__pycache__"))
        job.write_text(story.job(os.path.realpath(sys.executable)))
        story.cast(model, project)
        click.secho("LUMI demo: four lanes change one small project at once.", bold=True)
        click.echo(
            "The model is SCRIPTED: its replies were written in advance. The processes, files,\n"
            "merges and test runs are real. Two lanes edit the same line, and one must repair it.\n"
        )
        run = ["run", "--job", str(job), "-C", str(project), "--base-url", model.url, "--yes"]
        variables = {"LUMI_HOME": str(Path(name, "data")), "LUMI_API_KEY": "", "no_proxy": "*"}
        signal.signal(signal.SIGINT, lambda *_: None)  # the run gets it too, and stops itself
        command = [sys.executable, "-P", "-m", "lumi_actors", *run]
        if status := subprocess.call(command, env=os.environ | variables):
            return status
        click.secho("\nThe project's tests, on the merged result:", bold=True)
        tests = [sys.executable, *story.TESTS, "--verbose"]
        status = subprocess.call(tests, cwd=project, stderr=subprocess.STDOUT)
    click.secho("\nTo do this on your own repository, with a real model:", bold=True)
    click.echo(
        "  export OPENROUTER_API_KEY=...\n"
        f"  {sys.argv[0] if sys.argv[0].endswith('lumi-swarm') else 'lumi-swarm'} run -C DIR"
        ' --lane "First task" --lane "Second task" --verify "pytest -q"'
    )
    return status
