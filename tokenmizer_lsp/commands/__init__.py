"""The one table of commands behind LSP, the CLI, the socket and MCP."""
