"""Finds lanes that wait for each other for ever. No I/O happens here.

A strongly connected part of the wait-for graph is a deadlock, unless something can still free it:

1. one of its lanes has a timer that has yet to fire;
2. a lease that it waits for is no longer renewed, and so will lapse;
3. a resource that it waits for is held by an owner outside it; or
4. a slot of a pool that it waits for is held by a lane outside it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lumi_actors.messages.waits import Edge, Node


def deadlocks(edges: Sequence[Edge], now: float) -> Iterator[list[Edge]]:
    """For each deadlock, one of its cycles."""
    leaving = defaultdict[Node, list[Edge]](list)
    for edge in edges:
        leaving[edge.source].append(edge)
    for members in _components([edge for edge in edges if edge.kind != "timer"]):
        own = [edge for node in members for edge in leaving[node]]
        if len(members) > 1 and not any(_is_escape(edge, members, now) for edge in own):
            yield _cycle(members, leaving)


def _is_escape(edge: Edge, members: set[Node], now: float) -> bool:
    if edge.kind == "timer":
        return edge.fires > now
    return edge.kind == "owned_by" and (not edge.is_renewed or edge.target not in members)


def _components(edges: Sequence[Edge]) -> Iterator[set[Node]]:
    """Kosaraju's algorithm."""
    forward = defaultdict[Node, list[Node]](list)
    backward = defaultdict[Node, list[Node]](list)
    for edge in edges:
        forward[edge.source].append(edge.target)
        backward[edge.target].append(edge.source)
    seen: set[Node] = set()
    finished = list(_finishing(list(forward), forward, set()))
    for node in reversed(finished):
        members = set(_finishing([node], backward, seen))
        if members:
            yield members


def _finishing(
    starts: Iterable[Node], after: Mapping[Node, list[Node]], seen: set[Node]
) -> Iterator[Node]:
    """Depth first, without recursion, since a chain can have a thousand lanes."""
    stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(starts))]
    while stack:
        node, rest = stack[-1]
        following = next((each for each in rest if each not in seen), None)
        if following is not None:
            seen.add(following)
            stack.append((following, iter(after.get(following, ()))))
        else:
            stack.pop()
            if node:
                yield node


def _cycle(members: set[Node], leaving: Mapping[Node, list[Edge]]) -> list[Edge]:
    path: dict[Node, Edge] = {}
    node = min(members)
    while node not in path:
        path[node] = next(e for e in leaving[node] if e.kind != "timer" and e.target in members)
        node = path[node].target
    return list(path.values())[list(path).index(node) :]
