"""Commands in this process, for scenarios that need no server."""

from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory


def ask(folder, name, /, **argument):
    """Open the memory, catch up and run a command, as the CLI does when it is alone."""
    memory = Memory(folder)
    try:
        return dispatch.run(memory, name, argument, catch_up=True)
    finally:
        memory.store.close()


def nodes(folder, *types):
    found = ask(folder, "export")["nodes"]
    return [node for node in found if not types or node["type"] in types]


def statuses(folder, *types):
    return {node["label"]: node["status"] for node in nodes(folder, *types)}
