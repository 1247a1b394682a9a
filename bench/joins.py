"""Lanes that each add a changelog line, an import and a test to the same three files.

python bench/joins.py [LANES]
"""

import shlex
import sys
import threading
from functools import partial

from lumi_actors.testing.scripted_model import Script, block, finish, use

from rig import Rig, rigged

LANES = 64
_FILES = {
    "CHANGELOG.md": "# Changelog\n\n## Unreleased\n\n- The first entry.\n",
    "shop/__init__.py": "from shop.base import base\n",
    "shop/base.py": "def base():\n    return 0\n",
    "test_shop.py": "import shop\n\n\ndef test_base():\n    assert shop.base() == 0\n",
}


def feature(number: int, together: threading.Barrier) -> Script:
    name = f"feature{number}"
    additions = {
        "CHANGELOG.md": f"- Add {name}.",
        "shop/__init__.py": f"from shop.{name} import {name}",
        "test_shop.py": f"\n\ndef test_{name}():\n    assert shop.{name}() == {number}",
    }
    module = {"path": f"shop/{name}.py", "content": f"def {name}():\n    return {number}\n"}
    calls = [("write_to_file", module)]
    for path, text in additions.items():
        last = _FILES[path].splitlines()[-1]
        calls.append(("replace_in_file", {"path": path, "diff": block(last, f"{last}\n{text}")}))
    yield use(*calls)
    together.wait()  # so that all start from the same files, and meet at the gate
    yield finish(f"Added {name}.")


def measure(rig: Rig, count: int, *flags: str) -> str:
    for path, text in _FILES.items():
        (rig.root / path).parent.mkdir(exist_ok=True)
        (rig.root / path).write_text(text)
    for module in rig.root.glob("shop/feature*.py"):
        module.unlink()
    together = threading.Barrier(count, timeout=300)
    names = [f"feature{number}" for number in range(count)]
    for number, name in enumerate(names):
        rig.model.script(partial(feature, number, together), name)
    run = rig.job(names, *flags)
    for path in ("CHANGELOG.md", "shop/__init__.py", "test_shop.py"):
        lines = [line for line in (rig.root / path).read_text().splitlines() if "feature" in line]
        assert len(lines) == len(set(lines)) >= count, f"{path} lost or doubled a line"
    requests = sum(map(len, run.requests))
    return f"{run.seconds:.1f} s, {requests} model requests, {requests - 2 * count} for repairs"


def main(count: int = LANES) -> None:
    check = shlex.join([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"])
    print(f"{count} lanes add a changelog line, an import and a test to the same three files")
    with rigged(1) as rig:
        print(f"  with no check: {measure(rig, count)}")
        print(f"  with pytest on each merge: {measure(rig, count, '--verify', check)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
