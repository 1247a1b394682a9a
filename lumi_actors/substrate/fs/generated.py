"""Ignored paths that a tool can make again, told by their names."""

import os

from lumi_actors.substrate.fs.survey import CACHES, DEPENDENCIES

_FOLDERS = {
    *CACHES,
    *DEPENDENCIES,
    *("venv", "vendor", "site-packages", ".nox", ".pixi", ".yarn", "Pods", "bower_components"),
    *("build", "_build", ".build", "dist", "out", "obj", "target", "DerivedData"),
    *(".next", ".nuxt", ".output", ".svelte-kit", ".turbo", ".parcel-cache", ".gradle", ".cache"),
    *("coverage", "htmlcov", ".git"),
}
_SUFFIXES = (
    *(".log", ".pid", ".pyc", ".o", ".a", ".so", ".dylib", ".class", ".tsbuildinfo"),
    *(".egg-info", ".swp", "-shm"),
)


def is_generated(path: str) -> bool:
    return any(name in _FOLDERS or name.endswith(_SUFFIXES) for name in path.split("/"))


def is_generated_folder(folder: os.PathLike[str]) -> bool:
    """Whatever its name: a Python environment, or a tool's cache."""
    marks = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    return any(os.path.lexists(os.path.join(folder, mark)) for mark in marks)
