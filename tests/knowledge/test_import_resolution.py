import pytest

PYTHON = {
    "pyproject.toml": "[project]\nscripts = { shop = 'shop.cli:main' }\n",
    "src/shop/__init__.py": "from .cart import Cart\n",
    "src/shop/cart.py": "from . import prices, VERSION\nimport json, requests\n",
    "src/shop/json.py": '"""\nimport shop.cart\n"""\n',
    "src/shop/prices.py": "def f():\n try:\n  import shop.db.rows as r\n finally: pass\n",
    "src/shop/cli.py": b"\xef\xbb\xbffrom shop import (\r\n  cart as c,  # \xe9\r\n)\r\ndef (:\r\n",
    "src/shop/db/__init__.py": "",
    "src/shop/db/rows.py": "from ..cart import *\nfrom ....... import nothing\n",
    "src/spaced/part.py": "from shop.db import rows\n".encode("utf-16"),
    "tests/test_cart.py": "import fakes\nfrom spaced import part\n",
    "tests/fakes.py": "",
    "tests/fixtures/requests/__init__.py": "",
}
PYTHON_EDGES = """
src/shop/__init__.py src/shop/cart.py
src/shop/cart.py src/shop/__init__.py src/shop/prices.py
src/shop/prices.py src/shop/db/rows.py
src/shop/cli.py src/shop/cart.py
src/shop/db/rows.py src/shop/cart.py
src/spaced/part.py src/shop/db/rows.py
tests/test_cart.py src/spaced/part.py tests/fakes.py
"""
SCRIPT = {
    "tsconfig.base.json": """\ufeff{ // shared
        "compilerOptions": {"baseUrl": "app", /* see */ "paths": {
            "@/*": ["missing/*", "./*"], "@/deep/*": ["lib/*"],},},
    }""",
    "app/tsconfig.json": '{"extends": ["./tsconfig", "../tsconfig.base"]}',
    "app/package.json": '{"imports": {"#own/*": "./lib/*.js"}}',
    "app/main.ts": """import a from "./a.js"; import "./lib"; export * from "@/b";
        const c = await import(`./c`); import d = require("lib/d"); import(`./${a}`);
        import e from "@/deep/e"; import "react"; // import "./unused"
        import "@acme/ui"; import "@acme/ui/button"; import "#own/f"; load("./unused");""",
    "app/a.ts": "",
    "app/b.tsx": 'import type { T } from "./types"; export const B = () => <p/>;',
    "app/types.d.ts": "",
    "app/c.jsx": 'function f() { return require("./lib/") }',
    "app/lib.test.js": 'import "./unused.mjs"',
    "app/unused.mts": "",
    "app/lib/index.ts": 'export { d } from "./d"',
    "app/lib/d.ts": 'import "."',
    "app/lib/e.ts": "",
    "app/lib/f.ts": "",
    "ui/package.json": """{"name": "@acme/ui",
        "exports": {".": {"import": "./dist/all.js"}, "./*": "./dist/parts/*.js"}}""",
    "ui/src/all.ts": "",
    "ui/src/parts/button.tsx": "",
}
SCRIPT_EDGES = """
app/main.ts app/a.ts app/b.tsx app/c.jsx app/lib/d.ts app/lib/e.ts app/lib/f.ts app/lib/index.ts
app/main.ts ui/src/all.ts ui/src/parts/button.tsx
app/b.tsx app/types.d.ts
app/c.jsx app/lib/index.ts
app/lib.test.js app/unused.mts
app/lib/index.ts app/lib/d.ts
app/lib/d.ts app/lib/index.ts
"""
FRAMEWORKS = {
    "package.json": '{"name": "kit", "main": "lib/kit.js", "exports": {"./x": "./dist/b.mjs"}}',
    "lib/kit.js": 'require("./old"); require("./pad"); new URL("./job.js", import.meta.url)',
    **dict.fromkeys(("lib/old.js", "lib/old.d.ts", "lib/pad.ios.js", "lib/pad.web.tsx"), ""),
    **dict.fromkeys(("lib/job.js", "src/b.ts", "src/lib/c.ts"), ""),
    "lib/long.js": "+".join(['require("./job")'] * 3000),
    "video.ts": 'G@\0;import "./lib/job"',
    "test/kit.js": 'require(".."); require("kit/x")',
    "src/a.ts": 'import "../lib/old"; import "./App"',
    "src/App.vue": """<template><p>import "./a"</p></template><!-- <script>import "./a" -->
        <script setup lang="ts" generic="T extends A<B>">import "@/b"</script>""",
    "src/Row.svelte": '<script src="x" /><script>import "$lib/c"</script><p>{a}</p>',
    "src/Page.astro": '---\nimport Row from "./Row.svelte"\n---\n<Row />',
}
FRAMEWORKS_EDGES = """
lib/kit.js lib/job.js lib/old.js lib/pad.ios.js lib/pad.web.tsx
lib/long.js lib/job.js
test/kit.js lib/kit.js src/b.ts
src/a.ts lib/old.d.ts lib/old.js src/App.vue
src/App.vue src/b.ts
src/Row.svelte src/lib/c.ts
src/Page.astro src/Row.svelte
"""
GO = {
    "go.mod": "// ours\nmodule example.com/shop // too\n",
    "shop.go": "package shop\n",
    "cmd/main.go": """package main
        import (
            "fmt"; "example.com/shop"; "example.com/shopping/db"
            d "example.com/shop/db"
            _ "example.com/shop/tools/gen"
        )""",
    "db/a.go": "package db\n",
    "db/b.go": "package db\n",
    "db/a_test.go": "package db\n",
    "elsewhere/go.mod": 'module "example.com/shop/tools"\r\n',
    "elsewhere/gen/gen.go": "package gen\n",
}
GO_EDGES = "cmd/main.go db/a.go db/b.go elsewhere/gen/gen.go shop.go"
RUST = {
    "Cargo.toml": "[workspace]\nmembers = ['app', 'core']\n",
    "app/Cargo.toml": "[package]\nname = 'app'\n[dependencies]\nk = { package = 'shop-core' }\n",
    "app/src/main.rs": 'use k::net::Port;\nfn main() { println!("k::db", shop_core::f()); }\n',
    "core/Cargo.toml": "[package]\nname = 'shop-core'\nversion.workspace = true\n",
    "core/src/lib.rs": 'pub mod db; mod net; #[path = "odd_name.rs"] mod odd; mod a { mod b; }',
    "core/src/odd_name.rs": "use std::fs;",
    "core/src/a/b.rs": "fn f() { crate::db::rows::all(); }",
    "core/src/db.rs": "cfg_db! { pub(crate) mod rows; } mod tests { use super::*; }",
    "core/src/db/rows.rs": "use super::{Db, super::net::{self, tcp::*}};",
    "core/src/net/mod.rs": "mod tcp; use self::tcp::Tcp as T;",
    "core/src/net/tcp.rs": "mod tests { use super::super::Port; } use crate::Error;",
    "core/tests/it.rs": "mod common; mod util; use shop_core::db;",
    "core/tests/util.rs": '#[cfg_attr(unix, path = "os/a.rs")] mod os; include!("os/b.rs");',
    **dict.fromkeys(("core/tests/os/a.rs", "core/tests/os/b.rs", "core/tests/os/mod.rs"), ""),
    "core/tests/common/mod.rs": "",
}
RUST_EDGES = """
app/src/main.rs core/src/lib.rs core/src/net/mod.rs
core/src/lib.rs core/src/a/b.rs core/src/db.rs core/src/net/mod.rs core/src/odd_name.rs
core/src/a/b.rs core/src/db/rows.rs
core/src/db.rs core/src/db/rows.rs
core/src/db/rows.rs core/src/db.rs core/src/net/mod.rs core/src/net/tcp.rs
core/src/net/mod.rs core/src/net/tcp.rs
core/src/net/tcp.rs core/src/lib.rs core/src/net/mod.rs
core/tests/it.rs core/src/db.rs core/tests/common/mod.rs core/tests/util.rs
core/tests/util.rs core/tests/os/a.rs core/tests/os/b.rs core/tests/os/mod.rs
"""


@pytest.mark.parametrize(
    ("files", "edges"),
    [
        *((PYTHON, PYTHON_EDGES), (SCRIPT, SCRIPT_EDGES), (FRAMEWORKS, FRAMEWORKS_EDGES)),
        *((GO, GO_EDGES), (RUST, RUST_EDGES)),
    ],
    ids=["python", "script", "frameworks", "go", "rust"],
)
def test_imports_lead_where_the_language_says(project, files, edges):
    for path, content in files.items():
        project[path] = content
    rows = project.command("structure", "map", "--json", "--limit", "99999").events()
    assert {row["type"] for row in rows} == {"file"}
    lines = map(str.split, edges.strip().splitlines())
    expected = {(path, target) for path, *targets in lines for target in targets}
    assert {(row["path"], target) for row in rows for target in row["imports"]} == expected


def test_an_import_that_is_not_needed_to_load_makes_no_cycle(project):
    project["all.ts"] = 'import "./types"; import "./lazy"; import "./shape"; import "./mixed"'
    project["types.ts"] = 'import { type A, type B as C } from "./all"'
    project["lazy.js"] = 'module.exports = { get all() { return require("./all") } }'
    project["shape.d.ts"] = 'import { A } from "./all"'
    project["mixed.ts"] = 'import { type A, b } from "./all"'
    project["go.mod"] = "module m"
    project["a/a.go"] = 'package a\nimport "m/b"'
    project["b/gen.go"] = '//go:build ignore\n\npackage main\nimport "m/a"'
    cycles = project.command("structure", "cycles", "--json").events("cycle")
    assert [row["files"] for row in cycles] == [["all.ts", "mixed.ts"]]
