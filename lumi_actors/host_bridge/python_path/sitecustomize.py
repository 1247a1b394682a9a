"""Points editable installs at a lane's checkout, when commands run with no sandbox.

Any Python that a lane starts imports this, so it keeps to what old versions understand.
"""

import os
import sys


def _repoint() -> None:
    workspace, checkout = os.environ["LUMI_WORKSPACE"], os.environ["LUMI_CHECKOUT"]

    def moved(path: str) -> str:
        inside = (path + "/").startswith(workspace + "/")
        inside = inside and not (path + "/").startswith(checkout + "/")
        there = checkout + path[len(workspace) :]
        return there if inside and os.path.exists(os.path.dirname(there)) else path

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools' import hooks
            packages = getattr(module, "MAPPING", {})
            packages.update({package: moved(path) for package, path in packages.items()})


if "LUMI_CHECKOUT" in os.environ:
    _repoint()
