"""Which ignored folders hold dependencies."""

import os
from pathlib import Path

from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.survey import DEPENDENCIES

ENVIRONMENT = "@environment"  # stands for the active Python environment outside the workspace

_NAMES = {
    *DEPENDENCIES,
    *("vendor", "deps", ".deps", "site-packages", "__pypackages__", ".nox", ".pixi"),
    *(".yarn", ".pnpm-store", "bower_components", ".bundle", "Pods", "lua_modules"),
}


def holds_dependencies(root: Path, path: str) -> bool:
    """Whether this ignored path is such a folder, or lies in one."""
    for folder in (*disk.parents(path), path):
        if os.path.basename(folder) in _NAMES or _is_environment(root / folder):
            return True
    return disk.is_folder(root / path) and any((root / path).glob("*.dist-info"))  # pip --target


def outside_environment(workspace: Path) -> Path | None:
    """The Python environment that `pip install` would write to, if it lies elsewhere."""
    named = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not named:
        return None
    folder = Path(named).resolve()
    is_apart = not (folder.is_relative_to(workspace) or workspace.is_relative_to(folder))
    return folder if is_apart and _is_environment(folder) else None


def shown_name(workspace: Path, folder: str) -> str:
    if folder == ENVIRONMENT:
        return plain(str(outside_environment(workspace) or "the Python environment"))
    return plain(folder)


def _is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")
