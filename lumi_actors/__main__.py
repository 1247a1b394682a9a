"""Starts the `lumi-swarm` command, and joins it to the editor's server and the demo."""

import gc
import os
import sys
from pathlib import Path
from typing import Any

_COMMANDS_THAT_RUN = ("run", "resume", "retry")


def main() -> None:
    gc.disable()  # imports leave no garbage, and looking for it takes a tenth of their time
    _fill_closed_streams()
    runs_a_task = len(sys.argv) > 1 and sys.argv[1] in _COMMANDS_THAT_RUN
    try:
        status = _run_beside_supervisor() if runs_a_task else _run_command()
    except KeyboardInterrupt:  # during the imports, before click is there to catch it
        from lumi_actors.cli.exit_status import EXIT

        status = EXIT["interrupted"]
    sys.stdout.flush()
    os._exit(status)  # all is saved and every process has ended; tearing down modules is slow


def _fill_closed_streams() -> None:
    """Or a socket would get such a number, and be read as input or be replaced by the log."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)  # the lowest that is free
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def _run_beside_supervisor() -> int:
    """It is forked first, so that its imports and the command's own take a core each."""
    from lumi_actors.engine.supervisors import supervisor_of_command

    supervisor = supervisor_of_command()
    try:
        return _run_command()
    finally:
        supervisor.end()


def _run_command() -> int:
    from lumi_actors.cli.main import run
    from lumi_actors.cli.other_frontends import OtherFrontends

    gc.freeze()
    gc.enable()
    return run(OtherFrontends(_serve_editor, _show_demo))


def _serve_editor(folder: Path, flags: dict[str, Any]) -> None:
    from lumi_actors.acp.stdio import serve_editor  # it takes a second, which no other should pay

    serve_editor(folder, flags)


def _show_demo() -> int:
    from lumi_actors.testing.demo.show import show_demo

    return show_demo()


if __name__ == "__main__":
    main()
