"""MCP servers. `launch`, `relay` and `roster` do without the SDK, which is slow to import."""
