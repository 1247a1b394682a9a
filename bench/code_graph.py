"""The code graph of real projects: its edges beside grimp's, and how long it takes to make.

Each project is installed into a temporary folder, and none of its code runs. CPU time includes
that of Git, which lists the files.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import grimp

from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.index import Index
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file

PROJECTS = {"sympy": "1.14.0", "django": "5.2"}
LEAST_AGREEMENT = 0.98
MOST_FIRST = 10.0
MOST_UPDATE = 0.1
EDITS = 21

Edge = tuple[str, str]
Times = tuple[float, float]  # wall and CPU, in seconds


def timed(work: Callable[[], object]) -> Times:
    def cpu() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    wall = time.perf_counter()
    used = cpu()
    work()
    return time.perf_counter() - wall, cpu() - used


def whole(index: Index) -> Graph:
    """All that an answer needs: the listing, the parsing, the cache and the edges both ways."""
    index.complete()
    graph = Graph(index)
    assert graph.importers
    return graph


def our_edges(graph: Graph, package: str) -> set[Edge]:
    """As the imports are written, since grimp follows no re-exports."""

    def module(path: str) -> str:
        return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    inside = {path for path in graph.paths if path.startswith(f"{package}/") and path[-3:] == ".py"}
    pairs = ((a, b) for a in inside for b in graph.written_links(a).inner)
    return {(module(a), module(b)) for a, b in pairs if b in inside}


def grimps_edges(folder: Path, package: str) -> set[Edge]:
    sys.path.insert(0, str(folder))
    graph = grimp.build_graph(package, cache_dir=None)
    sys.path.pop(0)
    pairs = ((a, b) for a in graph.modules for b in graph.find_modules_directly_imported_by(a))
    return {(a, b) for a, b in pairs if a != b}


def updates(index: Index, paths: list[Path]) -> list[Times]:
    """The edited files are spread evenly from the smallest to the largest."""
    paths.sort(key=lambda path: path.stat().st_size)
    times = []
    for step in range(EDITS):
        path = paths[step * (len(paths) - 1) // (EDITS - 1)]
        replace_file(path, path.read_bytes() + b"\nimport json\n")
        time.sleep(0.05)  # or the file would count as still changing, and be read once more
        times.append(timed(lambda: whole(index)))
    return times


def additions(index: Index, folder: Path) -> list[Times]:
    times = []
    for step in range(5):
        (folder / f"added_{step}.py").write_text("import json\n")
        time.sleep(0.05)
        times.append(timed(lambda: whole(index)))
    return times


def median(times: list[Times]) -> Times:
    walls, cpus = zip(*times, strict=True)
    return statistics.median(walls), statistics.median(cpus)


def shown(times: Times) -> str:
    return f"{times[0] * 1000:,.0f} ms (CPU {times[1] * 1000:,.0f} ms)"


def measure(scratch: Path, package: str, version: str) -> bool:
    places = Places(scratch / "project", scratch / "data")
    install = ("install", "--quiet", "--no-deps", "--no-compile", "--target", places.workspace)
    pip = [sys.executable, "-m", "pip", *map(str, install), f"{package}=={version}"]
    subprocess.run(pip, check=True)
    first = timed(lambda: whole(Index(places)))
    cached = timed(lambda: whole(Index(places)))
    index = Index(places)
    graph = whole(index)
    ours = our_edges(graph, package)
    theirs = grimps_edges(places.workspace, package)
    both = len(ours & theirs)
    files = [places.workspace / path for path in sorted(graph.paths) if path.endswith(".py")]
    times = updates(index, files)
    update = median(times)
    addition = median(additions(index, places.workspace / package))
    print(f"{package} {version}: {len(files):,} Python files")
    print(f"  our edges that grimp has: {both:,} of {len(ours):,} ({both / len(ours):.2%})")
    print(f"  grimp's edges that we have: {both:,} of {len(theirs):,} ({both / len(theirs):.2%})")
    print(f"  first index: {shown(first)}\n  from the cache: {shown(cached)}")
    print(f"  update after one edit: median {shown(update)}; largest file {shown(times[-1])}")
    print(f"  update after a new file: median {shown(addition)}")
    agrees = both >= LEAST_AGREEMENT * max(len(ours), len(theirs))
    return agrees and first[1] < MOST_FIRST and update[1] < MOST_UPDATE


def main() -> int:
    """The status goes by CPU time, which other work on the machine changes least."""
    met = []
    for package, version in PROJECTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            met.append(measure(Path(scratch).resolve(), package, version))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
