"""Which files have an outline."""

from pathlib import PurePosixPath

from lumi_actors.merge.outline.changelog import is_changelog, outline_changelog
from lumi_actors.merge.outline.code import Language, Outliner
from lumi_actors.merge.outline.data import Json, Toml, Yaml
from lumi_actors.merge.outline.go import Go
from lumi_actors.merge.outline.javascript import JavaScript
from lumi_actors.merge.outline.python import Python
from lumi_actors.merge.outline.requirements import is_requirements, outline_requirements
from lumi_actors.merge.outline.rust import Rust

_TYPESCRIPT = JavaScript("tree_sitter_typescript", "language_typescript")
_LANGUAGES: dict[str, Language] = {
    **dict.fromkeys((".py", ".pyi"), Python("tree_sitter_python")),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JavaScript("tree_sitter_javascript")),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": JavaScript("tree_sitter_typescript", "language_tsx"),
    ".go": Go("tree_sitter_go"),
    ".rs": Rust("tree_sitter_rust"),
    **dict.fromkeys((".json", ".jsonc"), Json("tree_sitter_json")),
    ".toml": Toml("tree_sitter_toml"),
    **dict.fromkeys((".yaml", ".yml"), Yaml("tree_sitter_yaml")),
}


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def has_outline(path: str) -> bool:
    return suffix_of(path) in _LANGUAGES or is_changelog(path) or is_requirements(path)


def outliner_for(path: str) -> Outliner:
    """The path must be one that `has_outline`."""
    language = _LANGUAGES.get(suffix_of(path))
    if language:
        return language.outliner()
    return outline_requirements if is_requirements(path) else outline_changelog
