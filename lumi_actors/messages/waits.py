"""The wait-for graph of a swarm."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct


class Node(NamedTuple):
    kind: Literal["lane", "resource", "pool"]
    name: str

    def __str__(self) -> str:
        return {"lane": f"lane {self.name}", "pool": "a slot"}.get(self.kind, self.name)


class Edge(Struct, frozen=True, array_like=True):
    """`source` cannot go on before `target` does. A timer leads from a lane to itself."""

    kind: Literal["lane_dependency", "resource_ownership", "owned_by", "capacity", "timer"]
    source: Node
    target: Node
    fires: float = 0  # when a timer does, on the monotonic clock
    is_renewed: bool = True  # the lease of an `owned_by`


def named(cycle: Sequence[Edge]) -> str:
    return "; ".join(
        f"{edge.source} {'is held by' if edge.kind == 'owned_by' else 'waits for'} {edge.target}"
        for edge in cycle
    )
