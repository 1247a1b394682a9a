"""`serve` and `demo` hand over to packages that `cli` may not import. `__main__` supplies them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class OtherFrontends(NamedTuple):
    serve_editor: Callable[[Path, dict[str, Any]], None]  # takes the workspace and the options
    show_demo: Callable[[], int]
