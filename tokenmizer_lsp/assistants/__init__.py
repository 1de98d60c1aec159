"""Hooks, MCP and their installation in each assistant."""
