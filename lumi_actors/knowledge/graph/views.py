"""The questions that can be asked of the graph, each about some of its files."""

from collections import Counter
from dataclasses import dataclass

from msgspec.structs import asdict

from lumi_actors.knowledge.graph.graph import Graph, unit
from lumi_actors.knowledge.graph.mermaid import mermaid
from lumi_actors.knowledge.graph.rows import AnswerRow, at_most, note, row
from lumi_actors.knowledge.graph.rules import LayerRules
from lumi_actors.knowledge.graph.source import Symbol, is_test
from lumi_actors.knowledge.history import GitHistory
from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import counted, some
from lumi_actors.substrate import graphs
from lumi_actors.substrate.fs.disk import parents

LONG_FILE = 1500
LONG_FUNCTION = 80
MANY_METHODS = 12
_IN_SUMMARY = 5


@dataclass
class Views:
    """Each of `VIEWS` is a method, which takes the most rows to give."""

    graph: Graph
    architecture: Architecture
    paths: list[str]

    def summary(self, limit: int) -> list[AnswerRow]:
        files = len(self.paths)
        imports = sum(len(self.graph.imports[p]) for p in self.paths)
        text = f"{counted(files, 'file')}, with {counted(imports, 'import')} inside the project."
        rows = [row("total", text, files=files, imports=imports)]
        for view in ("violations", "cycles", "hubs", "split", "unreachable"):
            rows += [row("view", f"\n{view}:", view=view)]
            rows += getattr(self, view)(min(limit, _IN_SUMMARY))
        return rows

    def importers(self, limit: int) -> list[AnswerRow]:
        if len(self.paths) == len(self.graph.paths) > 1:
            raise BadUsage("Give the path of the file or folder whose importers you want.")
        steps = graphs.distances(self.graph.importers, self.paths)
        reached = sorted(filter(steps.get, steps), key=lambda p: (steps[p], is_test(p), p))
        direct = sum(steps[p] == 1 for p in reached)
        tests = sum(map(is_test, reached))
        text = (
            f"Imported directly by {counted(direct, 'file')}. A change can reach {len(reached):,}"
            f" of {counted(len(self.graph.paths), 'file')}, with {counted(tests, 'test')}."
        )
        rows = (self._importer(path, steps) for path in reached)
        total = row("total", text, direct=direct, reached=len(reached), tests=tests)
        answer = [total, *at_most(limit, rows, "Nothing else imports it.")]
        if any(path.endswith(".go") for path in self.paths):
            answer.append(note("[The files of a Go package also use each other, with no import.]"))
        return answer

    def cycles(self, limit: int) -> list[AnswerRow]:
        eager = {
            path: [other for other in others if not self.graph.links(path).inner[other].is_late]
            for path, others in self.graph.imports.items()
        }
        rows = []
        wanted = set(self.paths)
        for group in (group for group in graphs.cyclic_groups(eager) if wanted.intersection(group)):
            loop = graphs.shortest_loop(eager, min(wanted.intersection(group)))
            shown = loop if len(loop) <= 12 else [*loop[:10], "…", loop[-1]]
            text = f"{len(group):,} files depend on each other: {' -> '.join(shown)}"
            rows.append(row("cycle", text, files=group, loop=loop))
        return at_most(limit, rows, "No cycles.")

    def hubs(self, limit: int) -> list[AnswerRow]:
        churn = GitHistory(self.graph.index.places.workspace).churn
        rows = []
        units: dict[str, list[str]] = {}
        for path in filter(self.graph.importers.get, self.paths):
            units.setdefault(unit(path), []).append(path)
        for name, paths in sorted(units.items(), key=lambda u: -len(self.graph.importers[u[1][0]])):
            into = len(self.graph.importers[paths[0]])
            commits = max(churn[p] for p in paths)
            out = len({unit(other) for path in paths for other in self.graph.imports[path]})
            text = f"{name}: {counted(into, 'importer')}, {counted(out, 'import')}"
            if commits:
                text += f", {counted(commits, 'commit')}"
            rows.append(row("hub", text, path=name, importers=into, imports=out, commits=commits))
        return at_most(limit, rows, "No file is imported.")

    def unreachable(self, limit: int) -> list[AnswerRow]:
        graph = self.graph
        entries = [
            p for p in graph.paths if graph.resolver.is_entry(p) or graph.source(p).is_program
        ]
        # Importing a Python module runs the packages above it.
        loads = {
            path: [*others, *graph.paths.intersection(f"{p}/__init__.py" for p in parents(path))]
            for path, others in graph.imports.items()
        }
        reached = graphs.distances(loads, entries)
        rows = [row("unreachable", p, path=p) for p in self.paths if p not in reached]
        caution = note("No entry point or test leads to these. One may still be loaded by name.")
        answer = at_most(limit, rows, "Every file is reached.")
        return [caution, *answer] if rows else answer

    def violations(self, limit: int) -> list[AnswerRow]:
        if not self.architecture.has_rules:
            return [note("The project declares no architecture rules.")]
        rules = LayerRules(self.architecture, self.graph)
        found = (each for path in self.paths for each in rules.forbidden_imports(path))
        rows = (row("violation", str(each), **asdict(each)) for each in found)
        used = {layer for path in self.graph.paths for layer in rules.layers(path)}
        empty = [layer for layer in self.architecture.layers if layer not in used]
        answer = at_most(limit, rows, "No violations.")
        if empty:
            answer.append(note(f"[No file matches these layers: {some(empty)}]"))
        return answer

    def mermaid(self, limit: int) -> list[AnswerRow]:
        return [mermaid(self.graph, self.paths, limit)]

    def split(self, limit: int) -> list[AnswerRow]:
        """Of one file, its largest definitions. Of several, all that is oversized."""
        is_alone = len(self.paths) == 1
        sized = []
        for path in self.paths:
            source = self.graph.source(path)
            if is_alone or source.lines > LONG_FILE:
                text = f"{path}: {counted(source.lines, 'line')}"
                sized.append((source.lines, row("size", text, path=path, lines=source.lines)))
            for symbol, members in _with_members(source.symbols):
                is_large = members > MANY_METHODS or (symbol.lines > LONG_FUNCTION and not members)
                if is_large or (is_alone and not symbol.depth):
                    sized.append((symbol.lines, _definition(path, symbol, members, is_large)))
        rows = (each for _, each in sorted(sized, key=lambda pair: -pair[0]))
        return at_most(limit, rows, "Nothing is oversized.")

    def _importer(self, path: str, steps: dict[str, int]) -> AnswerRow:
        links = self.graph.links(path).inner
        target = min(other for other in links if steps.get(other) == steps[path] - 1)
        line = links[target].line
        text = f"{'  ' * min(steps[path] - 1, 5)}{path}:{line} imports {unit(target)}"
        return row("importer", text, path=path, line=line, imports=target, distance=steps[path])


def _with_members(symbols: tuple[Symbol, ...]) -> list[tuple[Symbol, int]]:
    members = Counter[Symbol]()
    latest = dict[int, Symbol]()
    for symbol in symbols:
        holder = latest.get(symbol.depth - 1)
        if holder:
            members[holder] += 1
        if symbol.is_container:
            latest[symbol.depth] = symbol
    return [(symbol, members[symbol]) for symbol in symbols]


def _definition(path: str, symbol: Symbol, members: int, is_large: bool) -> AnswerRow:
    text = f"{path}:{symbol.first}-{symbol.last} {symbol.name}: {counted(symbol.lines, 'line')}"
    if members:
        text += f", {counted(members, 'member')}"
    if is_large:
        text += " (oversized)"
    facts = {"name": symbol.name, "line": symbol.first, "lines": symbol.lines}
    return row("definition", text, path=path, **facts, members=members, oversized=is_large)
