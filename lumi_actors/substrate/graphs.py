"""Walks over a directed graph, none of them recursive. No I/O happens here."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

# A name, or a tuple of names, so that results can be sorted.
N = TypeVar("N", bound=str | tuple[str, ...])
Edges = Mapping[N, Sequence[N]]  # every node is a key


def distances(edges: Edges[N], starts: Iterable[N]) -> dict[N, int]:
    """Of all that can be reached, the nearest first."""
    found = dict.fromkeys(starts, 0)
    waiting = deque(found)
    while waiting:
        node = waiting.popleft()
        for other in edges[node]:
            if other not in found:
                found[other] = found[node] + 1
                waiting.append(other)
    return found


def cyclic_groups(edges: Edges[N]) -> list[list[N]]:
    """The groups in which each node reaches every other, the largest first (Kosaraju's way)."""
    backwards: dict[N, list[N]] = {node: [] for node in edges}
    for node, others in edges.items():
        for other in others:
            backwards[other].append(node)
    groups = []
    placed = set[N]()
    for start in reversed(_finishing_order(edges)):
        group = []
        waiting = [start]
        while waiting:
            node = waiting.pop()
            if node not in placed:
                placed.add(node)
                group.append(node)
                waiting += backwards[node]
        if len(group) > 1:
            groups.append(sorted(group))
    return sorted(groups, key=lambda group: (-len(group), group))


def shortest_loop(edges: Edges[N], start: N) -> list[N]:
    """From a node of a cyclic group back to itself."""
    came_from: dict[N, N] = {}
    waiting = deque([start])
    while start not in came_from:
        node = waiting.popleft()
        for other in edges[node]:
            if other not in came_from:
                came_from[other] = node
                waiting.append(other)
    loop = [start, came_from[start]]
    while loop[-1] != start:
        loop.append(came_from[loop[-1]])
    return loop[::-1]


def _finishing_order(edges: Edges[N]) -> list[N]:
    order = []
    seen = set[N]()
    waiting = [(node, False) for node in edges]
    while waiting:
        node, is_done = waiting.pop()
        if is_done:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            waiting += [(node, True), *((other, False) for other in edges[node])]
    return order
