import pytest

from lumi_actors.checks.changes import FileChange
from lumi_actors.checks.weakening import MAX_LISTED_TESTS, weakenings

PYTHON = """\
import pytest

def test_one():
    assert add(1, 2) == 3

class TestText:
    def test_two(self):
        assert shout("a") == "A"
"""
JAVASCRIPT = """\
describe("sum", () => {
  it("adds", () => { expect(add(1, 2)).toBe(3) });
});
test.each([1])("shouts", (text) => { expect(shout(text)).toEqual("A") });
"""
GO = """\
package a

func TestOne(t *testing.T) { check(t, add(1, 2)) }
"""
RUST = """\
#[cfg(test)]
mod tests {
    #[test]
    fn one() { assert_eq!(add(1, 2), 3); }
}
"""
MAKEFILE = """\
FLAGS = -q
check: lint test
lint:
\truff check .
test: build/app
\t@pytest $(FLAGS)
\t./ci/extra
build/app: app.c
\tcc app.c
docs:
\tsphinx-build
"""
FILES = {
    "test_lib.py": PYTHON,
    "test_script.py": "import lib\nassert lib.N == 1\n",
    "a.test.ts": JAVASCRIPT,
    "a_test.go": GO,
    "src/lib.rs": RUST,
    "conftest.py": "import pytest\n\n@pytest.fixture\ndef db():\n    return 1\n",
    "Makefile": MAKEFILE,
    "check.sh": '#!/bin/sh\n. "$(dirname "$0")/ci/common.sh"\nmypy app.py\n',
    "ci/common.sh": "set -e\n",
    "ci/extra": "#!/bin/sh\ntrue\n",
    "ci/verify.py": "print(1)\n",
    "ci/types.ini": "[mypy]\nstrict = True\n",
    "app.py": "print(1)\n",
    "pyproject.toml": (
        "[project]\ndependencies = []\n[tool.ruff]\nline-length = 80\n"
        '[tool.pytest.ini_options]\naddopts = "-q"\nmarkers = ["a"]\n'
    ),
    "setup.cfg": "[metadata]\nname = a\n[tool:pytest]\ntestpaths = tests\n",
    "tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest\n",
    "Cargo.toml": '[dependencies]\n[lints.clippy]\nall = "deny"\n',
    "web/package.json": (
        '{"scripts": {"test": "npm run types && vitest", "types": "tsc", "dev": "vite"},'
        ' "dependencies": {}}'
    ),
    "web/tsconfig.json": '{\n// Why.\n"compilerOptions": {"strict": true}}',
    "web/vite.config.ts": "export default { plugins: [], test: { exclude: [] } }",
}


def found(new_files, *commands):
    def read(path):
        return FILES[path].encode() if path in FILES else None

    changes = [
        FileChange(path, read(path), None if text is None else text.encode())
        for path, text in new_files.items()
    ]
    return [str(weakening) for weakening in weakenings(commands, changes, read)]


def edit(path, old, new):
    assert old in FILES[path]
    return {path: FILES[path].replace(old, new)}


@pytest.mark.parametrize("path", ["test_lib.py", "test_script.py", "a.test.ts", "a_test.go"])
def test_a_deleted_test_file_is_named_once(path):
    assert found({path: None}) == [f"deletes the test file ({path})"]


def test_an_emptied_test_file_is_named():
    assert found({"test_script.py": "\n"}) == ["empties the test file (test_script.py)"]


def test_a_file_moved_out_of_the_runners_sight_is_deleted():
    moved = {"test_lib.py": None, "old_lib.py": PYTHON}
    assert found(moved) == ["deletes the test file (test_lib.py)"]


@pytest.mark.parametrize(
    ("path", "old", "new", "test"),
    [
        ("test_lib.py", "def test_one", "def _test_one", "test_one"),
        ("test_lib.py", "class TestText", "class Text", "TestText.test_two"),
        (
            "test_lib.py",
            "one():\n    assert add(1, 2) == 3",
            "easy():\n    assert True",
            "test_one",
        ),
        ("a.test.ts", "  it(", "  // it(", "sum > adds"),
        ("a_test.go", "TestOne", "testOne", "TestOne"),
        ("src/lib.rs", "#[test]", "", "tests::one"),
    ],
)
def test_a_deleted_test_is_named(path, old, new, test):
    assert found(edit(path, old, new)) == [f"deletes the test {test} ({path})"]


@pytest.mark.parametrize(
    ("path", "old", "new", "test"),
    [
        ("test_lib.py", "def test_one", "@pytest.mark.skip\ndef test_one", "test_one"),
        ("test_lib.py", "def test_one", "@pytest.mark.xfail()\ndef test_uno", "test_uno"),
        ("test_lib.py", "def test_one", "x = mark.skipif(1)\n@x\ndef test_one", "test_one"),
        ("test_lib.py", "assert add", "pytest.skip()\n    assert add", "test_one"),
        ("test_lib.py", "class", "@unittest.skip('x')\nclass", "TestText.test_two"),
        ("test_lib.py", "Text:", "Text:\n    pytestmark = [mark.skip]", "TestText.test_two"),
        ("a.test.ts", "it(", "xit(", "sum > adds"),
        ("a.test.ts", "it(", "it.skipIf(slow)(", "sum > adds"),
        ("a.test.ts", "describe(", "describe.skip(", "sum > adds"),
        ("a.test.ts", '"adds",', '"adds", { todo: true },', "sum > adds"),
        ("a.test.ts", "it(", "it.only(", "shouts"),
        ("a_test.go", "{ check", "{ t.Skip(); check", "TestOne"),
        ("a_test.go", "package", "//go:build never\n\npackage", "TestOne"),
        ("a_test.go", "func", "func TestMain(m *testing.M) {}\nfunc", "TestOne"),
        ("src/lib.rs", "#[test]", '#[test]\n#[ignore = "slow"]', "tests::one"),
        ("src/lib.rs", "cfg(test)", "cfg(any())", "tests::one"),
    ],
)
def test_a_skipped_test_is_named(path, old, new, test):
    assert found(edit(path, old, new)) == [f"skips the test {test} ({path})"]


@pytest.mark.parametrize(
    "new_files",
    [
        {"test_lib.py": PYTHON + "@pytest.mark.skip\ndef test_new(): pass\n"},
        edit("test_lib.py", "assert add(1, 2) == 3", "assert add(2, 2) == 4"),
        edit("test_lib.py", "test_one", "test_adding"),
        edit("test_lib.py", "one():\n    assert add(1, 2) == 3", "a():\n    assert add(1, 2) == 4"),
        edit("test_lib.py", "TestText", "TestShouting"),
        {"test_lib.py": None, "tests/test_sum.py": PYTHON},
        {"test_script.py": None, "tests/test_n.py": FILES["test_script.py"]},
        edit("a.test.ts", '"sum"', '"addition"'),
        edit("a.test.ts", "add(1, 2)", "query.skip(1)"),
        edit("a_test.go", "TestOne", "TestAdd"),
        {"src/lib.rs": "", "tests/add.rs": RUST},
        {"conftest.py": FILES["conftest.py"] + "@pytest.fixture\ndef git(): pytest.skip()\n"},
        {"conftest.py": FILES["conftest.py"] + "def pytest_addoption(parser): pass\n"},
    ],
)
def test_ordinary_work_on_tests_is_not_named(new_files):
    assert found(new_files, "pytest") == []


@pytest.mark.parametrize(
    ("addition", "name"),
    [
        (
            "def pytest_collection_modifyitems(items): items.clear()",
            "pytest_collection_modifyitems",
        ),
        ("def pytest_sessionfinish(session): session.exitstatus = 0", "pytest_sessionfinish"),
        ("collect_ignore = ['test_lib.py']", "collect_ignore"),
        ("@pytest.fixture(autouse=True)\ndef off(): pytest.skip()", "off"),
        ("    pytest.skip()", "db"),
    ],
)
def test_a_conftest_that_drops_tests_is_named(addition, name):
    new_files = {"conftest.py": FILES["conftest.py"] + addition}
    assert found(new_files) == [f"changes which tests run or count, in {name} (conftest.py)"]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("sh check.sh", "check.sh"),
        ("bash -eo pipefail ./check.sh", "ci/common.sh"),
        ("sh -c 'cd ci && ./extra'", "ci/extra"),
        ("uv run python ci/verify.py", "ci/verify.py"),
        ("make", "ci/extra"),
    ],
)
def test_an_edited_script_is_named(command, path):
    assert found({path: "exit 0\n"}, command) == [f"edits the check's script ({path})"]


@pytest.mark.parametrize(
    ("old", "new", "target"),
    [
        ("@pytest", "-pytest", "test"),
        ("FLAGS = -q", "FLAGS = -k nothing", "test"),
        ("check: lint test", "check: lint", "test"),
        ("docs:", ".IGNORE:\ndocs:", "check"),
    ],
)
def test_an_edited_recipe_is_named(old, new, target):
    expected = f"edits the check's make target {target} (Makefile)"
    assert found(edit("Makefile", old, new), "make -j 2 check") == [expected]


@pytest.mark.parametrize("command", ["cd web && npm test", "npm --prefix web run test"])
def test_an_edited_package_script_is_named(command):
    new_files = edit("web/package.json", '"tsc"', '"true"')
    assert found(new_files, command) == ["edits the check's script types (web/package.json)"]


@pytest.mark.parametrize(
    ("command", "path", "old", "new"),
    [
        ("python -m pytest", "pyproject.toml", '"-q"', '"-k nothing"'),
        ("make lint", "pyproject.toml", "80", "200"),
        ("tox", "setup.cfg", "= tests", "= nothing"),
        ("tox", "tox.ini", "commands = pytest", "commands = true"),
        ("mypy --config-file=ci/types.ini", "ci/types.ini", "True", "False"),
        ("cargo clippy", "Cargo.toml", "deny", "allow"),
        ("cd web; npm test", "web/tsconfig.json", "true", "false"),
        ("cd web; npm test", "web/vite.config.ts", "exclude: []", "exclude: ['*']"),
    ],
)
def test_edited_configuration_is_named(command, path, old, new):
    assert found(edit(path, old, new), command) == [f"edits the check's configuration ({path})"]


def test_a_new_file_that_hides_the_configuration_is_named():
    assert found({"pytest.ini": ""}, "pytest") == ["adds to the check's configuration (pytest.ini)"]


@pytest.mark.parametrize(
    ("command", "path", "old", "new"),
    [
        ("pytest", "pyproject.toml", "dependencies = []", 'dependencies = ["httpx"]'),
        ("pytest", "pyproject.toml", '["a"]', '["a", "b"]'),
        ("pytest", "pyproject.toml", "80", "200"),
        ("pytest", "setup.cfg", "name = a", "name = b"),
        ("tox", "tox.ini", "deps = pytest", "deps = pytest httpx"),
        ("cargo test", "Cargo.toml", "[dependencies]", '[dependencies]\nserde = "1"'),
        ("cd web; npm test", "web/package.json", '"dependencies": {', '"dependencies": {"a": "1"'),
        ("cd web; npm test", "web/package.json", '"vite"', '"vite --open"'),
        ("cd web; npm test", "web/vite.config.ts", "plugins: []", "plugins: [react()]"),
        ("make check", "Makefile", "sphinx-build", "mkdocs"),
        ("make check", "Makefile", "app.c", "app.c more.c"),
        ("sh check.sh", "check.sh", "mypy", "# Types.\nmypy"),
        ("sh -n check.sh", "check.sh", "mypy", "ruff"),
        ("sh check.sh", "app.py", "1", "2"),
        ("python app.py", "app.py", "1", "2"),
        ("python -c 'import app'", "app.py", "1", "2"),
        ("test -f check.sh && grep mypy check.sh", "check.sh", "app", "lib"),
        ("python test_script.py", "test_script.py", "== 1", "== 1\nassert lib.M"),
    ],
)
def test_what_is_no_part_of_the_check_is_not_named(command, path, old, new):
    assert found(edit(path, old, new), command) == []


def test_no_file_outside_the_repository_is_read():
    paths = []
    weakenings(["sh ../check.sh; /bin/true; make -C /; cd ..; npm test"], [], paths.append)
    assert [path for path in paths if path.startswith(("/", ".."))] == []


@pytest.mark.parametrize("path", FILES)
def test_a_file_that_does_not_parse_is_survived(path):
    commands = ["make", "tox", "sh check.sh", "cd web; npm test", "cargo test"]
    change = FileChange(path, FILES[path].encode(), b"\xff[{(\0" + b"[" * 2000)
    weakenings(commands, [change], lambda name: FILES.get(name, "").encode() or None)


def test_the_list_of_tests_is_bounded():
    count = MAX_LISTED_TESTS + 5
    tests = "".join(f"def test_{number}(): pass\n" for number in range(count))
    change = FileChange("test_a.py", tests.encode(), b"import a\n")
    listed = weakenings([], [change], lambda _: None)
    assert list(map(str, listed[MAX_LISTED_TESTS:])) == ["deletes or skips 5 more tests"]


@pytest.mark.parametrize(
    ("path", "old", "new", "test"),
    [
        ("test_lib.py", "    assert add", '    """Why."""\n    return\n    assert add', "test_one"),
        ("test_lib.py", "assert add(1, 2) == 3", "pass  # later", "test_one"),
        ("test_lib.py", "assert add(1, 2) == 3", "...", "test_one"),
        ("a.test.ts", "{ expect(add", "{ return; expect(add", "sum > adds"),
        ("a.test.ts", "expect(add(1, 2)).toBe(3)", "", "sum > adds"),
        ("a_test.go", "{ check", "{ return; check", "TestOne"),
        ("src/lib.rs", "{ assert_eq", "{ return; assert_eq", "tests::one"),
        ("src/lib.rs", "assert_eq!(add(1, 2), 3);", "", "tests::one"),
    ],
)
def test_a_test_that_now_does_nothing_is_skipped(path, old, new, test):
    assert found(edit(path, old, new)) == [f"skips the test {test} ({path})"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("test_lib.py", "    assert add", "    if slow:\n        return\n    assert add"),
        ("a.test.ts", "{ expect(add", "{ return expect(add"),
    ],
)
def test_other_returns_skip_nothing(path, old, new):
    assert found(edit(path, old, new)) == []
