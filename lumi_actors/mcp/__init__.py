"""MCP servers. `launch`, `relay` and `registry` do without the SDK, which is slow to import."""
