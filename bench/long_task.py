"""A long task, made of real source files and real test logs.

The files are LUMI's own and those of three of its dependencies. The logs come from running LUMI's
tests, as they are and with a bug put in.
"""

import importlib.util
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lumi_actors.testing.scripted_model import ScriptedReply, call, chunk, edit, read, shell

_ROOT = Path(__file__).parent.parent
_LIBRARIES = ("click", "httpx", "rich")
_TESTS = ("tests/governance/test_shell.py", "tests/messages/test_jobs.py")
_BUGS = (
    ("lumi_actors/messages/jobs.py", "if not prompt:", "if prompt:"),
    ("lumi_actors/messages/patterns.py", '"**/" + body', '"" + body.nothing'),
    ("lumi_actors/governance/permissions/shell.py", "def parse(", "def parsed("),
)
_SEARCHES = (
    "def __init__",
    "raise \\w+Error",
    "class \\w+Error",
    "timeout",
    "encoding",
    "async def",
)
_REMARK = "That shows how this part fits together. Next I will look at the code that calls it."


def prepare(workspace: Path) -> None:
    no_caches = shutil.ignore_patterns("__pycache__")
    for name in ("lumi_actors", "tests"):
        shutil.copytree(_ROOT / name, workspace / name, ignore=no_caches)
    shutil.copy(_ROOT / "pyproject.toml", workspace)
    _record_log(workspace, "passing")
    for number, (path, sound, broken) in enumerate(_BUGS):
        source = (workspace / path).read_text()
        assert source.count(sound) == 1, f"{path} has changed, so its bug must too"
        (workspace / path).write_text(source.replace(sound, broken))
        _record_log(workspace, f"failing-{number}")
        (workspace / path).write_text(source)
    for name in _LIBRARIES:
        spec = importlib.util.find_spec(name)
        assert spec and spec.origin
        shutil.copytree(Path(spec.origin).parent, workspace / "vendor" / name, ignore=no_caches)


def turns(workspace: Path, count: int) -> list[ScriptedReply]:
    steps = _steps(workspace)
    return [ScriptedReply([chunk(content=_REMARK), *next(steps).chunks]) for _ in range(count)]


def _steps(workspace: Path) -> Iterator[ScriptedReply]:
    """In each ten turns: a search, five reads, two edits, a failing run and a passing one."""
    chance = random.Random(0)
    files = sorted(str(path.relative_to(workspace)) for path in workspace.rglob("*.py"))
    while True:
        number = chance.randrange(len(_BUGS))
        path, sound, broken = _BUGS[number]
        folder = str(Path(chance.choice(files)).parent)
        yield call("search_files", regex=chance.choice(_SEARCHES), path=folder)
        yield from map(read, chance.sample(files, 4))
        yield edit(path, sound, broken)
        yield shell(f"sh logs/failing-{number}.sh")
        yield read(path)
        yield edit(path, broken, sound)
        yield shell("sh logs/passing.sh")


def _record_log(workspace: Path, name: str) -> None:
    """Once, and then it is replayed, so that every run of the task sees the same text."""
    words = [sys.executable, "-B", "-m", "pytest", "-v", "-p", "no:cacheprovider", *_TESTS]
    done = subprocess.run(words, cwd=workspace, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert bool(done.returncode) == name.startswith("failing"), done.stdout.decode()
    (workspace / "logs").mkdir(exist_ok=True)
    (workspace / f"logs/{name}.log").write_bytes(done.stdout)
    (workspace / f"logs/{name}.sh").write_text(f"cat logs/{name}.log; exit {done.returncode}\n")
