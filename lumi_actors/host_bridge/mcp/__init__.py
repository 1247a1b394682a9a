"""MCP servers. `launch` and `roster` do without the SDK, which takes over a second to import."""
