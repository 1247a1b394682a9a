"""Starts the `lumi-swarm` command."""

import gc


def main() -> None:
    gc.disable()  # imports leave no garbage, and looking for it takes a tenth of their time
    from lumi_actors.cli.main import run

    gc.freeze()
    gc.enable()
    run()


if __name__ == "__main__":
    main()
