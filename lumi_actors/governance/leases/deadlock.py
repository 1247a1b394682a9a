"""Finds lanes that wait for each other for ever. No I/O happens here.

A strongly connected part of the wait-for graph is a deadlock, unless something can still free it:

1. one of its lanes has a timer that has yet to fire;
2. a lease that it waits for is no longer renewed, and so will lapse;
3. a resource that it waits for is held by an owner outside it; or
4. a slot of a pool that it waits for is held by a lane outside it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lumi_actors.messages.waits import Edge, Node
from lumi_actors.substrate.graphs import cyclic_groups


def deadlocks(edges: Sequence[Edge], now: float) -> Iterator[list[Edge]]:
    """For each deadlock, one of its cycles."""
    leaving = defaultdict[Node, list[Edge]](list)
    waits_for: dict[Node, list[Node]] = {}
    for edge in edges:
        leaving[edge.source].append(edge)
        if edge.kind != "timer":
            waits_for.setdefault(edge.source, []).append(edge.target)
            waits_for.setdefault(edge.target, [])
    for group in cyclic_groups(waits_for):
        members = set(group)
        own = [edge for node in members for edge in leaving[node]]
        if not any(_is_escape(edge, members, now) for edge in own):
            yield _loop_to_report(members, leaving)


def _is_escape(edge: Edge, members: set[Node], now: float) -> bool:
    if edge.kind == "timer":
        return edge.fires > now
    return edge.kind == "owned_by" and (not edge.is_renewed or edge.target not in members)


def _loop_to_report(members: set[Node], leaving: Mapping[Node, list[Edge]]) -> list[Edge]:
    path: dict[Node, Edge] = {}
    node = min(members)
    while node not in path:
        path[node] = next(e for e in leaving[node] if e.kind != "timer" and e.target in members)
        node = path[node].target
    return list(path.values())[list(path).index(node) :]
