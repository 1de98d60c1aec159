"""The public interface as a set of lines, each a thing that a user's program may rely on."""

import io
import json
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

from tests.compatibility.story import live_through, node_id
from tests.support.server import Editor
from tokenmizer_lsp.base.facts import EDGE_TYPES, NODE_TYPES
from tokenmizer_lsp.base.settings import schemas
from tokenmizer_lsp.cli import command
from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.commands.table import COMMANDS
from tokenmizer_lsp.mcp.tools import TOOLS

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("interface.txt")


def interface(shop):
    return {*_declared(), *_flags(), *_served(shop), *_clients()}


def _declared():
    for kind, table in (("command", COMMANDS), ("mcp", TOOLS)):
        for name, spec in table.items():
            # A line that changes when a parameter becomes required, or a required one is added.
            yield f"{kind} {name} requires {[one.name for one in spec.parameters if one.required]}"
            for one in spec.parameters:
                yield f"{kind} {name} takes {one.name}: {one.kind.__name__}"
                yield from (f"{kind} {name} takes {one.name} = {value}" for value in one.choices)
                if one.positional and kind == "command":
                    yield f"cli {name} positional {one.name}"
    for name, schema in schemas().items():
        yield f"setting {name}: {schema['type']}"
        yield from (f"setting {name} = {value}" for value in schema.get("enum", ()))
    yield from (f"node type {name}" for name in NODE_TYPES)
    yield from (f"edge type {name}" for name in EDGE_TYPES)


def _flags():
    for verb in (*COMMANDS, *VERBS):
        with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
            if verb in VERBS:
                import_module(f"tokenmizer_lsp.cli.{verb.replace('-', '_')}").main(["--help"])
            else:
                command.main(verb, ["--help"])
        usage = printed.getvalue().partition("\n\n")[0]
        yield from (f"cli {verb} {flag}" for flag in re.findall(r"--[a-z-]+", usage))
        for choices in re.findall(r"\{(\S+)\}", usage) if verb in VERBS else ():
            yield from (f"cli {verb} {choice}" for choice in choices.split(","))


def _served(shop):
    live_through(shop)
    file, decision = (shop / "shop/discount.py").as_uri(), node_id(shop, "integer cents")
    log = "".join(f"tests/test_{number}.py::test_it PASSED\n" for number in range(300))
    arguments = {
        "why": {"uri": file, "line": 4},
        "file": {"uri": file},
        "blame": {"uri": file},
        "revision": {"uri": file, "commit": "HEAD"},
        "turn": {"id": decision},
        "session": {"id": decision},
        "remember": {"text": "UTC for timestamps"},
        "forget": {"id": node_id(shop, "gzip")},
        "pin": {"id": decision},
        "confirm": {"ids": [decision]},
        "retire": {"ids": [node_id(shop, "Apply a percentage")]},
        "resolve": {"id": node_id(shop, "Reject expired")},
        "passed": {"command": "python3 check.py"},
        "compact": {"command": "pytest -v", "output": log, "exitCode": 0},
        "share": {"ids": [decision]},
        "backup": {"path": str(shop.parent / "backup")},
        "restore": {"path": str(shop.parent / "backup")},
    }
    with Editor(shop) as editor:
        yield from (f"lsp {name}" for name in editor.initialized["capabilities"])
        for name in COMMANDS:
            result = editor.command(name, **arguments.get(name, {}))
            if name == "compact":
                arguments["original"] = {"id": result["original"]}
            elif name == "unread":
                answer = {"decisions": [], "changes": []}
                arguments["annotate"] = {"id": result["id"], "answer": answer}
            yield from _fields(f"result {name}", result)


def _fields(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(f"{path}.{key}", inner)
    elif isinstance(value, list):
        yield f"{path}: list"
        for inner in value:
            yield from _fields(f"{path}[]", inner)
    else:
        yield path
        if value is not None:
            is_number = type(value) in (int, float)
            yield f"{path}: {'number' if is_number else type(value).__name__}"


def _clients():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    yield from (f"vscode {one['command']}" for one in manifest["contributes"]["commands"])
    proxy = (ROOT / "tokenmizer_lsp/proxy/server.py").read_text(encoding="utf-8")
    yield from (f"proxy {verb} {path}" for verb, path in re.findall(r'add_(\w+)\("(/.*?)"', proxy))
