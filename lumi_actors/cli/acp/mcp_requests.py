"""The editor's requests about MCP servers."""

from lumi_actors.cli.acp.extension import Extension

REQUESTS: tuple[type[Extension], ...] = ()
