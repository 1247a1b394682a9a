"""Starts the lanes' process of a local server, which must not get round the merge gate."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lumi_actors.execution.choice import find_sandbox
from lumi_actors.execution.policy import Policy
from lumi_actors.execution.sandbox import Launch, Process, Unconfined


def start_confined(words: list[str], workspace: str) -> Process:
    """It can do all that the user can, but write the workspace and its repository."""
    sandbox = find_sandbox(Path(tempfile.gettempdir()).resolve())
    if isinstance(sandbox, Unconfined):
        sys.exit(f"A lane's server must run in a sandbox: {sandbox.reason}.")
    root = Path(workspace)
    around = [folder / ".git" for folder in root.parents if os.path.exists(folder / ".git")]
    launch = Launch(
        words=words,
        folder=Path.cwd(),
        variables=os.environ,
        stdin=subprocess.PIPE,
        stderr=None,
        has_own_session=False,
    )
    return sandbox.start(launch, Policy(workspace=root, read_only=(root, *around[:1])))
