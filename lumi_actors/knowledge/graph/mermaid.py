"""The graph as a Mermaid flowchart, with files folded into folders until it can be read."""

import re
from collections import Counter

from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.rows import AnswerRow, row

MAX_ARROWS = 300  # Mermaid draws no more than 500


def mermaid(graph: Graph, paths: list[str], limit: int) -> AnswerRow:
    if len(paths) == 1:  # one file is drawn among its neighbours
        paths = sorted({*paths, *graph.imports[paths[0]], *graph.importers[paths[0]]})
    box = _boxes(paths, limit)
    pairs = ((box[a], box[b]) for a in paths for b in graph.imports[a] if b in box)
    arrows = Counter(pair for pair in pairs if pair[0] != pair[1])
    weights = Counter(dict.fromkeys(box.values(), 0))
    for pair, count in arrows.items():
        weights.update(dict.fromkeys(pair, count))
    ids = {name: f"n{number}" for number, (name, _) in enumerate(weights.most_common(limit))}
    drawn = [(a, b, n) for (a, b), n in arrows.most_common() if a in ids and b in ids][:MAX_ARROWS]
    lines = ["flowchart LR", *(f'  {ids[name]}["{_escaped(name)}"]' for name in ids)]
    for start, end, count in drawn:
        label = f"|{count}|" if count > 1 else ""
        lines.append(f"  {ids[start]} -->{label} {ids[end]}")
    if len(ids) < len(weights) or len(drawn) < len(arrows):
        lines.append(
            f"  %% Left out: {len(weights) - len(ids)} boxes and {len(arrows) - len(drawn)} arrows."
        )
    text = "\n".join(lines)
    return row("mermaid", text, text=text)


def _boxes(paths: list[str], limit: int) -> dict[str, str]:
    """The deepest folding that fits, unless that would show next to nothing."""
    chosen: dict[str, str] = {}
    for depth in range(1, max((path.count("/") for path in paths), default=0) + 2):
        box = {path: _folded(path, depth) for path in paths}
        count = len(set(box.values()))
        last = len({b for b in chosen.values() if b[-1] == "/"})
        if count > limit and last > 2:
            break
        chosen = box
        if count > limit:
            break
    return chosen


def _folded(path: str, depth: int) -> str:
    parts = path.split("/")
    shown = "/".join(parts[:depth])
    return f"{shown}/" if len(parts) > depth else shown


def _escaped(name: str) -> str:
    return re.sub(r'["#&<>`]', lambda found: f"#{ord(found[0])};", name)
