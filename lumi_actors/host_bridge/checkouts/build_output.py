"""Keeping ignored build output from standing in for the source that a check is to test.

Two rules do it. Output that a changed source file may have been built into is withheld. And all
source is dated later than the rest, so that a tool that goes by times builds it again.
"""

import contextlib
import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from lumi_actors.host_bridge.dependencies.folders import holds_dependencies
from lumi_actors.substrate.fs import disk

MARGIN = 2_000_000_000  # nanoseconds; some tools compare whole seconds

_BUILD_FOLDERS = {
    *("build", "_build", ".build", "builddir", "dist", "out", "output", ".output", "bin", "obj"),
    *("lib", "target", "classes", "esm", "cjs", ".next", ".nuxt", ".svelte-kit"),
}
_NATIVE_SOURCE = {
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".m", ".mm", ".s", ".cu", ".f90"),
    *(".rs", ".go", ".zig", ".swift", ".pyx", ".pxd", ".hs", ".ml", ".cs"),
}
_NATIVE_OUTPUT = {".o", ".obj", ".a", ".so", ".dylib", ".dll", ".node", ".wasm", ".out"}
_JVM_SOURCE = {".java", ".kt", ".scala", ".groovy"}
_JVM_OUTPUT = {".class", ".jar"}
_WEB_SOURCE = {".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte"}
_WEB_OUTPUT = {".js", ".mjs", ".cjs", ".tsbuildinfo"}
_SCRIPTS = {".py", ".sh", ".rb", ".pl", ".lua", ".php"}
_TEMPLATES = {".in", ".m4", ".proto", ".y", ".l", ".coffee", ".scss", ".less"}
_SOURCE = _NATIVE_SOURCE | _JVM_SOURCE | _WEB_SOURCE | _SCRIPTS | _TEMPLATES
_OUTPUT = _SOURCE | _NATIVE_OUTPUT | _JVM_OUTPUT | {"", ".css"}


@dataclass
class BuildOutput:
    """Of the workspace's ignored paths."""

    stale: list[str] = field(default_factory=list)
    postdated: list[str] = field(default_factory=list)  # no source could be dated after these
    newest: int | None = None  # the time of the latest other file


def find(root: Path, ignored: Iterable[str], changed: Sequence[str]) -> BuildOutput:
    """`changed` are the files that may differ from those that the output was built from."""
    sources = [PurePath(path) for path in changed if PurePath(path).suffix.lower() in _SOURCE]
    found = BuildOutput()
    latest = time.time_ns() - MARGIN
    for top in sorted(ignored):
        if holds_dependencies(root, top) or _is_settings_file(root, top):
            continue
        # A cache is its tool's to keep right, and a rebuild of all of it takes minutes.
        is_cache = os.path.exists(root / top / "CACHEDIR.TAG")
        origins = _Origins([] if is_cache else sources, top)
        for path, status in _files(root, top):
            if origins.may_have_built(path, _is_program(root, path, status)):
                found.stale.append(path)
            elif status.st_mtime_ns > latest:
                found.postdated.append(path)
            found.newest = max(found.newest or 0, min(status.st_mtime_ns, latest))
    return found


def date_after(newest: int, folder: Path, files: Iterable[str]) -> list[str]:
    """Makes these files later than `newest`, and returns those that were not."""
    now = time.time_ns()
    dated = []
    for path in files:
        status = disk.status(folder / path)
        if status and status.st_mtime_ns < newest + MARGIN:
            os.utime(folder / path, ns=(now, now), follow_symlinks=False)
            dated.append(path)
    return dated


class _Origins:
    """The changed source files, as far as they bear on one ignored path."""

    def __init__(self, sources: Sequence[PurePath], top: str) -> None:
        self._suffixes_by_stem: dict[str, set[str]] = {}
        for source in sources:
            self._suffixes_by_stem.setdefault(_stem(source.name), set()).add(source.suffix)
        # In a monorepo, one package's source says nothing of another's output.
        package = PurePath(top).parent
        self._near = {each.suffix.lower() for each in sources if each.is_relative_to(package)}

    def may_have_built(self, path: str, is_program: bool) -> bool:
        if not self._suffixes_by_stem:
            return False
        *folders, name = path.split("/")
        suffix = os.path.splitext(name)[1].lower()
        is_in_build_folder = not _BUILD_FOLDERS.isdisjoint(folders)
        namesakes = self._suffixes_by_stem.get(_stem(name), set())
        # Elsewhere, a file with the very same name is more likely the person's local version.
        if suffix in _OUTPUT and namesakes and (is_in_build_folder or namesakes != {suffix}):
            return True
        if suffix in _NATIVE_OUTPUT or is_program:
            return not self._near.isdisjoint(_NATIVE_SOURCE)
        if suffix in _JVM_OUTPUT and is_in_build_folder:
            return not self._near.isdisjoint(_JVM_SOURCE)
        if suffix in _WEB_OUTPUT and is_in_build_folder:
            return not self._near.isdisjoint(_WEB_SOURCE)
        return False


def _is_program(root: Path, path: str, status: os.stat_result) -> bool:
    """A compiled one, and not a script."""
    is_runnable = stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IXUSR
    if not is_runnable or os.path.splitext(path)[1]:
        return False
    with contextlib.suppress(OSError), open(root / path, "rb") as file:
        return file.read(2) != b"#!"
    return False


def _stem(name: str) -> str:
    return name.partition(".")[0].removesuffix("_pb2") or name


def _is_settings_file(root: Path, path: str) -> bool:
    return os.path.basename(path).startswith(".env") and not disk.is_folder(root / path)


def _files(root: Path, top: str) -> Iterator[tuple[str, os.stat_result]]:
    paths = [top]
    while paths:
        path = paths.pop()
        try:
            status = os.lstat(f"{root}/{path}")
            if not stat.S_ISDIR(status.st_mode):
                yield path, status
            elif os.path.basename(path) not in ("node_modules", "site-packages"):
                paths += [f"{path}/{name}" for name in os.listdir(f"{root}/{path}")]
        except OSError:  # what cannot be read here cannot be used by the check either
            continue
