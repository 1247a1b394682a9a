import ast
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from lumi_actors.knowledge.graph import reading
from lumi_actors.knowledge.graph.layout import ProjectLayout
from lumi_actors.knowledge.graph.resolver import Resolver
from lumi_actors.substrate import graphs

NODES = "abcdefg"
random_graphs = st.fixed_dictionaries(
    dict.fromkeys(NODES, st.lists(st.sampled_from(NODES), max_size=3))
)
WORDS = """import from . .. * , ( ) { } ; :: " ' a b use mod crate super self require export as"""
code = st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=20).map(" ".join)


@settings(max_examples=60)
@given(random_graphs)
def test_a_cyclic_group_is_all_the_nodes_that_reach_each_other(edges):
    reach = {node: graphs.distances(edges, [node]) for node in edges}
    groups = {tuple(b for b in NODES if b in reach[a] and a in reach[b]) for a in NODES}
    found = graphs.cyclic_groups(edges)
    assert sorted(map(tuple, found)) == sorted(group for group in groups if len(group) > 1)
    for start, *_ in found:
        loop = graphs.shortest_loop(edges, start)
        assert loop[0] == loop[-1] == start
        assert all(b in edges[a] for a, b in pairwise(loop))
        assert len(loop) == 2 + min(far for n, far in reach[start].items() if start in edges[n])


def test_depth_overflows_nothing():
    ring = {str(number): [str((number + 1) % 5000)] for number in range(5000)}
    assert [len(group) for group in graphs.cyclic_groups(ring)] == [5000]
    assert len(graphs.shortest_loop(ring, "0")) == 5001
    nested = "[" * 2000 + '"import"' + "]" * 2000
    for path, text in {
        "a.py": f"x = {nested}\nimport b",
        "a.ts": f"let x = {nested}; import 'b'",
        "a.rs": f"const X: T = {nested}; use {'{' * 2000}b{'}' * 2000};",
    }.items():
        assert [each.module for each in reading.read(path, text.encode()).imports] == ["b"]


@settings(max_examples=100)
@given(code)
def test_broken_code_and_manifests_lead_only_to_files_that_exist(text):
    paths = frozenset(f"{stem}.{end}" for stem in ("a", "b/a") for end in ("py", "ts", "go", "rs"))
    names = ("tsconfig.json", "package.json", "go.mod", "Cargo.toml", "pyproject.toml")
    resolver = Resolver(ProjectLayout("project", paths, dict.fromkeys(names, text)))
    for path in paths:
        links = resolver.links(path, reading.read(path, text.encode()))
        assert set(links.inner) <= paths - {path}


BODY_LINES = [
    *("x = 1", "import a", "y = '#' # it's", "z = [\n1]", "w = 1 + \\\n2", "s = 'a\\\nimport b'"),
    *('"""\ndef no():\nimport c\n"""', "r'''\\''''", "def inner():\n        pass", "\n    x()"),
]
bodies = st.lists(st.sampled_from(BODY_LINES), min_size=1, max_size=4).map("\n    ".join)


@settings(max_examples=100)
@given(st.lists(bodies, min_size=1, max_size=3))
def test_skipping_function_bodies_loses_no_import_or_line(parts):
    text = "".join(f"def f():\n    {body}\n\nimport m{n}\n" for n, body in enumerate(parts))
    tree = ast.parse(text)
    source = reading.read("a.py", text.encode())
    imported = {node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)}
    assert {each.module for each in source.imports} == imported
    spans = [(n.lineno, n.end_lineno) for n in tree.body if isinstance(n, ast.FunctionDef)]
    assert [(each.first, each.last) for each in source.symbols] == spans
