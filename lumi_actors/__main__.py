"""Starts the `lumi-swarm` command, and joins it to the editor's server and the demo."""

import gc
from pathlib import Path
from typing import Any


def main() -> None:
    gc.disable()  # imports leave no garbage, and looking for it takes a tenth of their time
    from lumi_actors.cli.main import run
    from lumi_actors.cli.other_frontends import OtherFrontends

    gc.freeze()
    gc.enable()
    run(OtherFrontends(_serve_editor, _show_demo))


def _serve_editor(folder: Path, flags: dict[str, Any]) -> None:
    from lumi_actors.acp.stdio import serve_editor  # it takes a second, which no other should pay

    serve_editor(folder, flags)


def _show_demo() -> int:
    from lumi_actors.testing.demo.show import show_demo

    return show_demo()


if __name__ == "__main__":
    main()
