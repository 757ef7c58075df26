"""Walks over a directed graph, without recursion: grammars can be thousands of rules deep."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(edges: Mapping[Vertex, Iterable[Vertex]], starts: Iterable[Vertex]) -> set[Vertex]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


def reverse(edges: Mapping[Vertex, Iterable[Vertex]]) -> dict[Vertex, list[Vertex]]:
    sources: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in edges}
    for vertex, targets in edges.items():
        for target in targets:
            sources.setdefault(target, []).append(vertex)
    return sources


def components(edges: Mapping[Vertex, Iterable[Vertex]]) -> list[list[Vertex]]:
    """The strongly connected components, each after all those that it leads to (Kosaraju's algorithm)."""
    seen: set[Vertex] = set()
    sources = reverse(edges)
    order = [vertex for start in sources for vertex in _postorder(sources, start, seen)]
    seen.clear()
    return [_postorder(edges, start, seen) for start in reversed(order) if start not in seen]


def cycles(edges: Mapping[Vertex, Iterable[Vertex]]) -> list[list[Vertex]]:
    """The components whose members lead back to themselves."""
    return [found for found in components(edges) if len(found) > 1 or found[0] in edges.get(found[0], ())]


def _postorder(edges: Mapping[Vertex, Iterable[Vertex]], start: Vertex, seen: set[Vertex]) -> list[Vertex]:
    if start in seen:
        return []
    seen.add(start)
    order, path = [], [(start, iter(edges.get(start, ())))]
    while path:
        for target in path[-1][1]:
            if target not in seen:
                seen.add(target)
                path.append((target, iter(edges.get(target, ()))))
                break
        else:
            order.append(path.pop()[0])
    return order
