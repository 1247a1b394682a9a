"""What a person sets up: providers and keys, settings, rules, trust and MCP servers."""
