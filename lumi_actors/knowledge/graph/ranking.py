"""The project map: the files that matter most to a question, within a budget of tokens."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.rows import AnswerRow, note, row
from lumi_actors.knowledge.graph.source import Symbol, is_test
from lumi_actors.messages.text import counted, some

BYTES_PER_TOKEN = 4
_MOST_TERMS = 20
_MOST_SYMBOLS = 8
_MOST_NEIGHBOURS = 4
_SEEDS = 5  # the best matches
_SHARE = 0.3  # of their score, which they pass to their neighbours
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_ENDING = re.compile(r"(?<=\w{4})(ing|ed|es|s|e)$")
_FILLER = re.compile(
    r"an|as|at|be|by|do|if|in|is|it|of|on|or|to|we|and|are|for|how|the|does|from|that|this|what"
    r"|when|with|where|which"
)


def project_map(
    graph: Graph, paths: list[str], query: str, symbol: str, tokens: int
) -> list[AnswerRow]:
    words = (word.lower() for word in _WORD.findall(query))
    stems = (_ENDING.sub("", word) for word in words if word[1:] and not _FILLER.fullmatch(word))
    terms = list(dict.fromkeys(stems))[:_MOST_TERMS]
    name = re.split(r"[.:#]", symbol.strip())[-1]
    name = name.removesuffix("()")
    relevance = _relevance(graph, paths, terms, name)
    rows = []
    room = tokens * BYTES_PER_TOKEN - 100
    if (query.strip() or name) and not relevance:
        rows.append(note("No path or definition matches; search the text. The most imported:"))
    scores = {
        path: score
        * (1 + math.log1p(len(graph.importers[path])) / 10)
        / (3 if is_test(path) else 1)
        for path, score in (relevance or dict.fromkeys(paths, 1.0)).items()
    }
    room -= sum(len(each.text) for each in rows)
    for shown, path in enumerate(sorted(scores, key=lambda path: (-scores[path], path))):
        forms = _forms(graph, path, terms, name)
        fitting = next((f for f in forms if len(f.text.encode()) < room), None)
        if not fitting:
            left = counted(len(scores) - shown, "more file")
            return [*rows, note(f"[{left}. Narrow the question, or allow more tokens.]")]
        rows.append(fitting)
        room -= len(fitting.text.encode()) + 1
    return rows or [note("There is no source file in a language that the graph knows.")]


def _relevance(graph: Graph, paths: list[str], terms: list[str], name: str) -> dict[str, float]:
    scores: dict[str, float] = {}
    names = {p: "\n".join(["", *(s.name for s in graph.source(p).symbols), ""]) for p in paths}
    lowered = {path: text.lower() for path, text in names.items()}
    for term in terms:
        weights = {path: _hit(term, path.lower(), lowered[path]) for path in paths}
        hits = {path: weight for path, weight in weights.items() if weight}
        for path, hit in hits.items():  # a rare word says more
            scores[path] = scores.get(path, 0) + hit * math.log(1 + len(paths) / len(hits))
    if name:
        best = max(scores.values(), default=1)
        exact = [p for p in paths if f"\n{name}\n" in names[p]]
        for path in exact or [path for path in paths if name.lower() in lowered[path]]:
            scores[path] = scores.get(path, 0) + 5 * best
    inside = set(paths)
    shares = dict[str, float]()
    for seed, score in Counter(scores).most_common(_SEEDS):
        for other in inside.intersection((*graph.imports[seed], *graph.importers[seed])):
            takes_it = graph.links(other).inner.get(seed)
            is_user = bool(name and takes_it and takes_it.name == name)
            weight = 1 if is_user else 0.5
            shares[other] = max(shares.get(other, 0), score * _SHARE * weight)
    return {path: scores.get(path, 0) + shares.get(path, 0) for path in scores | shares}


def _hit(term: str, path: str, names: str) -> float:
    in_path = 0
    if term in path.rpartition("/")[2]:
        in_path = 2
    elif term in path:
        in_path = 1
    in_names = min(2, math.log1p(names.count(term)))
    as_whole_name = 1 if f"\n{term}\n" in names else 0
    return in_path + in_names + as_whole_name


def _forms(graph: Graph, path: str, terms: list[str], name: str) -> Iterator[AnswerRow]:
    """The whole entry, and a short one for when the budget is nearly spent."""

    def rank(symbol: Symbol) -> tuple[object, ...]:
        hits = sum(term in symbol.name.lower() for term in (*terms, name.lower()) if term)
        return symbol.name != name, -hits, symbol.depth, symbol.name[0] == "_", -symbol.lines

    source = graph.source(path)
    imports = graph.imports[path]
    importers = graph.importers[path]
    symbols = sorted(source.symbols, key=rank)[:_MOST_SYMBOLS]
    central = sorted(imports, key=lambda other: -len(graph.importers[other]))
    parts = {
        "defines": ", ".join(f"{each.name}:{each.first}" for each in symbols),
        "imports": some(central, _MOST_NEIGHBOURS),
        "imported by": some(sorted(importers, key=is_test), _MOST_NEIGHBOURS),
    }
    head = f"{path} ({counted(source.lines, 'line')})"
    text = "\n".join([head, *(f"  {label} {part}" for label, part in parts.items() if part)])
    defined = [{"name": each.name, "line": each.first} for each in symbols]
    facts = {"path": path, "lines": source.lines, "symbols": defined}
    for form in (text, head):
        yield row("file", form, **facts, imports=imports, importers=importers)
