"""Points editable installs at a lane's checkout, where it cannot take the workspace's path.

Any Python that a lane starts imports this, so it keeps to what old versions understand.
"""

import importlib
import os
import sys


def _repoint() -> None:
    workspace = os.environ["LUMI_WORKSPACE"]
    checkout = os.environ["LUMI_CHECKOUT"]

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


def _give_way() -> None:
    """Python imports one `sitecustomize`, and the project or the system may have its own."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if "LUMI_CHECKOUT" in os.environ:
    _repoint()
_give_way()
