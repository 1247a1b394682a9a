import os

import pytest

import lumi_actors as lumi


@pytest.fixture
def options(project, model, monkeypatch):
    """For a session in the tests' own process, which gets the project's environment."""
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return {"workspace": project.root, "base_url": model.url, "model": "agent"}


@pytest.fixture
async def session(options):
    async with lumi.Session(yes=True, **options) as opened:
        yield opened
