"""What to say when an optional dependency is absent."""

import shlex
import sys

from lumi_actors.messages.errors import Refused


def missing(module: str | None, extra: str) -> Refused:
    """Names the interpreter, since the editor keeps LUMI in an environment of its own."""
    command = shlex.join([sys.executable, "-m", "pip", "install", f"lumi-actors[{extra}]"])
    return Refused(f"That needs the module {module}. The user must run: {command}")
