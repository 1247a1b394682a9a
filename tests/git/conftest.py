import pytest

from harness import LINES


@pytest.fixture
def repository(project):
    """A project with one commit, and an identity to make more with."""
    project["f.txt"] = LINES
    project[".gitignore"] = "*.log\n"
    project.git("init", "-q", "--initial-branch=main")
    project.git("config", "user.name", "Ada")
    project.git("config", "user.email", "ada@example.com")
    project.commit()
    return project


@pytest.fixture
def land(project, model):
    """Runs lanes one after another. Each is given as its turns."""

    def run(*words, **lanes):
        job = {}
        for name, turns in lanes.items():
            model.play(name, *turns)
            job[name] = {"prompt": f"Add the feature {name}. Be brief.", "depends_on": [*job][-1:]}
        return project.run("--yes", "--sandbox", "off", *project.job(**job), *words)

    return run
