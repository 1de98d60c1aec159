"""The verbs that are not in the command table, and the exit statuses of all."""

EXIT_NOTHING_FOUND, EXIT_USAGE, EXIT_FAILED, EXIT_INTERRUPTED = 1, 2, 3, 130

VERBS = {
    "serve": "speak LSP on stdio (the default), or serve the socket alone",
    "setup": "install into the assistants and editors here, and read this repository",
    "demo": "run the whole pipeline on a small bundled project",
    "doctor": "say what was found, what was skipped and why",
    "shell-init": "print the plugin for bash, zsh, fish or powershell",
    "wrap": "run a command and compact its output",
    "rules": "list, verify or explain the compaction rules",
    "mcp": "serve the memory to an assistant over MCP",
    "hook": "answer an assistant's hook",
    "install": "set up the hooks and MCP in an assistant",
    "uninstall": "remove them again",
    "enrich": "have the configured model read old history",
    "proxy": "serve an OpenAI-compatible proxy that remembers",
}
"""Each is the `main` of a module of its name in this package."""
