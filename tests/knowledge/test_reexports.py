import pytest

from lumi_actors.knowledge.graph.code_graph import CodeGraph
from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.places import Places
from lumi_actors.messages.structure import FileDraft, ReviewEdit

from harness import settle

PYTHON = {
    "shop/__init__.py": (
        "from .cart import Cart as Basket\nfrom .db import *\nfrom . import tax\nVERSION = 1\n"
        "from .loop import spin\n"
    ),
    "shop/cart.py": "class Cart: pass\n",
    "shop/tax.py": "from shop.cart import Cart\n",
    "shop/loop.py": "from shop import spin\n",
    "shop/db/__init__.py": "from .rows import *\nfrom .keys import *\n",
    "shop/db/rows.py": "from shop.db import *\ndef fetch(): pass\n",
    "shop/db/keys.py": "KEY = 1\n",
}
SCRIPT = {
    "ui/index.ts": """export * from "./parts"; export { default as Menu, a as b } from "./menu"
        export * as icons from "./icons"; import { Row } from "./row"; export { Row as Line }
        export type { Size } from "./size"; export default Row""",
    "ui/parts/index.ts": 'export * from "./button"; export * from "./shape"',
    "ui/parts/button.tsx": "export const Button = () => <p/>",
    "ui/parts/shape.ts": "export interface Shape {}\nexport type Side = 1\nexport enum Tone {}",
    **dict.fromkeys(("ui/menu.ts", "ui/icons.ts", "ui/row.ts", "ui/size.ts"), ""),
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"',
    "src/lib.rs": """mod cart; mod db; mod own; pub use cart::{Cart as Basket}; pub use self::db::*;
        use own::Hidden;""",
    "src/cart.rs": "pub struct Cart;",
    "src/own.rs": "pub struct Hidden;",
    "src/db/mod.rs": "mod rows; pub(crate) use rows::*;",
    "src/db/rows.rs": "pub fn fetch() {}\npub trait Row {}",
}
PROJECTS = {"py": PYTHON, "ts": SCRIPT, "rs": RUST}
ENTRIES = {"py": "shop/__init__.py", "ts": "ui/index.ts", "rs": "src/lib.rs"}


def code_graph(tmp_path, files, **rules):
    for path, text in files.items():
        (tmp_path / "work" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "work" / path).write_text(text)
    return CodeGraph(Places(tmp_path / "work", tmp_path / "home"), Architecture(**rules))


USES = {
    "py": {
        "from shop import Basket": "shop/cart.py",
        "from shop import KEY as K": "shop/db/keys.py",
        "import shop as s\ndef f():\n    return s.fetch()": "shop/db/rows.py",
        "from shop import VERSION, missing": "",
        "from shop import Cart": "",
        "from shop import spin": "",  # a loop
    },
    "ts": {
        'import { Button } from "./ui"': "ui/parts/button.tsx",
        'import type { Shape } from "./ui"': "ui/parts/shape.ts",
        'import { Side } from "./ui"': "ui/parts/shape.ts",
        'import { Tone } from "./ui"': "ui/parts/shape.ts",
        'import { Menu as M, Size } from "./ui"': "ui/menu.ts ui/size.ts",
        'import { icons, Line } from "./ui"': "ui/icons.ts ui/row.ts",
        'import Row from "./ui"': "ui/row.ts",
        'import * as ui from "./ui"; ui.b()': "ui/menu.ts",
        'import { a } from "./ui"': "",
    },
    "rs": {
        "use shop::Basket;": "src/cart.rs",
        "use shop::{Row as R};": "src/db/rows.rs",
        "fn f() { shop::fetch(); shop::Basket::new(); }": "src/cart.rs src/db/rows.rs",
        "use shop::Hidden;": "",
    },
}


@pytest.mark.parametrize("suffix", PROJECTS)
def test_a_user_of_a_name_depends_on_the_file_that_defines_it(tmp_path, suffix):
    users = {f"user{number}.{suffix}": text for number, text in enumerate(USES[suffix])}
    graph = code_graph(tmp_path, PROJECTS[suffix] | users).graph()
    found = {text: set(graph.imports[path]) for path, text in users.items()}
    assert found == {text: {ENTRIES[suffix], *to.split()} for text, to in USES[suffix].items()}


def test_a_change_to_the_file_in_between_moves_the_dependency(tmp_path):
    graphs = code_graph(tmp_path, PYTHON | {"user.py": "from shop import Basket"})
    graphs.graph().links("user.py")
    (tmp_path / "work/shop/__init__.py").write_text("from .db.keys import KEY as Basket")
    assert graphs.graph().imports["user.py"] == ["shop/__init__.py", "shop/db/keys.py"]


def test_only_a_layer_may_pass_on_what_a_rule_forbids(tmp_path):
    files = {
        "app.py": "from api import fetch\nfrom loose import fetch as get",
        "api.py": "from db import fetch",
        "loose.py": "def fetch(): pass",
        "db.py": "def fetch(): pass",
    }
    layers = {name: (f"{name}.py",) for name in ("app", "api", "db")}
    graphs = code_graph(tmp_path, files, layers=layers, forbid={"app": ("db",)})
    draft = FileDraft("loose.py", b"def fetch(): pass", b"from db import fetch")
    (breach,) = graphs.review_edit(ReviewEdit("lane", (draft,), ()))
    assert (breach.path, breach.line, breach.target) == ("app.py", 2, "db.py")


@pytest.mark.parametrize(
    ("path", "text", "definer"),
    [
        ("shop/db/rows.py", "from shop.cart import Cart as KEY\n", "shop/cart.py"),
        ("shop/db/keys.py", "from shop.cart import Cart as KEY\n", "shop/cart.py"),
        ("shop/__init__.py", "from .cart import Cart as KEY\n", "shop/cart.py"),
        ("app.py", "from shop import fetch\n", "shop/db/rows.py"),
    ],
    ids=["a dead end", "the definer", "the front", "the importer"],
)
def test_an_edit_anywhere_on_the_way_moves_the_edge(tmp_path, path, text, definer):
    code = code_graph(tmp_path, {**PYTHON, "app.py": "from shop import KEY\n"})
    settle(tmp_path / "work")
    assert code.graph().imports["app.py"] == ["shop/__init__.py", "shop/db/keys.py"]
    (tmp_path / "work" / path).write_text(text)
    assert code.graph().imports["app.py"] == ["shop/__init__.py", definer]
