"""The files that declare MCP servers."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from lumi_actors.messages.customization import McpServer
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.locks import locked
from lumi_actors.substrate.fs.user_text import read_text

Json = dict[str, Any]

MAX_SERVERS = 100
_TRANSPORTS: dict[str, Literal["stdio", "sse", "streamableHttp"]] = {
    "stdio": "stdio",
    "sse": "sse",
    **dict.fromkeys(("http", "streamablehttp", "streamable-http"), "streamableHttp"),
}


class _Entry(Struct, rename="camel"):
    """Other programs share these files, so keys that we do not know are passed over."""

    type: str | None = None
    transport_type: str | None = None
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    auto_approve: tuple[str, ...] = ()
    timeout: Annotated[float, Meta(ge=1, le=86_400)] = 60


def files(places: Places) -> dict[str, Path]:
    """By level; the later one wins. Each is the first of its names that exists."""
    choices = {
        "user": [
            places.home / "settings" / f"{n}_mcp_settings.json" for n in ("dietcode", "cline")
        ],
        "workspace": [places.workspace / name for name in (".dietcode/mcp.json", ".mcp.json")],
    }
    return {level: next(filter(Path.exists, paths), paths[0]) for level, paths in choices.items()}


def document(file: Path) -> Json:
    """The whole file. It always has `mcpServers`."""
    text = read_text(file) if file.exists() else ""
    try:
        found = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise BadUsage(f"{file}, line {error.lineno}: {error.msg}") from None
    except RecursionError:
        raise BadUsage(f"{file}: it is nested too deeply") from None
    is_fit = isinstance(found, dict) and (not found or isinstance(found.get("mcpServers"), dict))
    if not is_fit:
        raise BadUsage(f'{file}, line 1: it must be like {{"mcpServers": {{"NAME": {{...}}}}}}')
    return dict(found or {"mcpServers": {}})


def servers(file: Path) -> dict[str, McpServer]:
    entries = document(file)["mcpServers"]
    found = {}
    if len(entries) > MAX_SERVERS:
        raise BadUsage(f"{file}: it has more than {MAX_SERVERS} servers")
    for name, entry in entries.items():
        try:
            found[name] = server(entry)
        except BadUsage as error:
            text = read_text(file)
            quoted = re.escape(json.dumps(name, ensure_ascii=False))
            key = re.search(rf"{quoted}\s*:", text)
            line = text.count("\n", 0, key.start() if key else 0) + 1
            raise BadUsage(f"{file}, line {line}: the server {name}: {error}") from None
    return found


def server(given: object) -> McpServer:
    try:
        entry = msgspec.convert(given, _Entry)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadUsage(str(error).replace("`$.", "`")) from None
    fields = msgspec.structs.asdict(entry)
    named = fields.pop("type")
    older = fields.pop("transport_type")
    kind = named or older or ("sse" if entry.url and not entry.command else "stdio")
    transport = _TRANSPORTS.get(kind.strip().lower())
    if not transport:
        raise BadUsage(f"its type is stdio, sse or streamableHttp, not {kind!r}")
    if not (entry.command if transport == "stdio" else entry.url).strip():
        raise BadUsage(f"it needs a {'command' if transport == 'stdio' else 'url'}")
    return McpServer(transport=transport, **fields)


@contextlib.contextmanager
def editing(places: Places, level: str) -> Iterator[Json]:
    """Gives the entries to change. All else in the file is kept, and a broken one is left alone."""
    file = files(places)[level]
    target = Path(os.path.realpath(file))
    if level == "workspace" and not target.is_relative_to(places.workspace):
        raise BadUsage(f"{file} leads out of the workspace, so it is not written")
    places.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with locked(places.home / "mcp.lock"):
        whole = document(file)
        yield whole["mcpServers"]
        text = json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
        shared = target.stat().st_mode if target.exists() else 0o666
        mode = 0o600 if level == "user" else shared
        replace_file(target, text.encode(errors="backslashreplace"), mode, durable=True)
