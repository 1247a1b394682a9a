"""The pytest fixture `lumi_project`. Nothing else in LUMI imports pytest.

To use it, put this in your top conftest.py: `pytest_plugins = ["lumi_actors.testing.plugin"]`.
"""

import os
import site
from pathlib import Path

import pytest

from lumi_actors.engine.setup.providers import key_variables
from lumi_actors.testing.project import Project

# Variables that would bring the person's own settings, rules or hooks into a test.
_PERSONAL = ("LUMI_", "DIETCODE_", "CLINE_", "XDG_CONFIG_HOME")


@pytest.fixture
def lumi_project(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Project:
    """An empty workspace, with a home folder of its own, no keys, and a scripted model."""
    scratch = tmp_path_factory.mktemp("lumi").resolve()
    _isolate(monkeypatch, scratch)
    return Project(scratch)


def _isolate(monkeypatch: pytest.MonkeyPatch, scratch: Path) -> None:
    keys = key_variables()
    for name in list(os.environ):
        if name.startswith(_PERSONAL) or name in keys:
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONUSERBASE", site.getuserbase())  # LUMI may be installed there
    (scratch / "home").mkdir()
    monkeypatch.setenv("HOME", str(scratch / "home"))
    monkeypatch.setenv("LUMI_HOME", str(scratch / "data"))
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"
    if unproxied != "*":
        monkeypatch.setenv("no_proxy", f"{unproxied},127.0.0.1")
