"""The files that a path, a folder, a pattern or a layer's name stands for."""

import difflib
import os
from pathlib import Path

from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.rules import LayerRules
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.patterns import matcher, rooted
from lumi_actors.substrate.fs.disk import is_among


def relative(workspace: Path, given: str) -> str:
    path = given.strip()
    return os.path.relpath(path, workspace) if Path(path).is_relative_to(workspace) else path


def scope(graph: Graph, rules: LayerRules, given: str) -> list[str]:
    name = relative(graph.index.places.workspace, given)
    paths = sorted(graph.paths)
    exact = os.path.normpath(name)
    if exact == ".":
        return paths
    # A name such as app/[id] is itself before it is a pattern.
    found = (
        [path for path in paths if is_among(path, {exact})]
        or list(filter(matcher((rooted(name),)).match_file, paths))
        or [path for path in paths if name in rules.layers(path)]
    )
    if found:
        return found
    near = [path for path in paths if path.endswith(f"/{exact}")]
    near = near or difflib.get_close_matches(exact, paths, 1, 0.8)
    hint = (
        f"Did you mean {near[0]}?"
        if near
        else "It has Python, TypeScript, JavaScript, Go and Rust."
    )
    raise BadUsage(f"The code graph has no file at {given}. {hint}")
