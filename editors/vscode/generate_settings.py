"""Writes the server's settings into package.json: `python editors/vscode/generate_settings.py`."""

import json
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base.settings import schemas

MANIFEST = Path(__file__).with_name("package.json")

SERVER_PATH = {
    "type": "string",
    "default": "",
    "scope": "machine",
    "markdownDescription": "The full path of `tokenmizer-lsp`. When this is empty, the extension "
    "uses the server that it installed, or else looks on `PATH` and in `~/.local/bin`.",
}
LINE_NOTE = {
    "type": "boolean",
    "default": True,
    "scope": "window",
    "markdownDescription": "Show the title of the current line's change at the end of the line.",
}


def setting(schema: dict[str, Any]) -> dict[str, Any]:
    # A machine-scoped setting is ignored in a repository's .vscode/settings.json.
    scope = "machine" if schema["userOnly"] else "window"
    kept = {key: schema[key] for key in schema if key not in ("description", "userOnly")}
    return {**kept, "scope": scope, "markdownDescription": schema["description"]}


def configuration() -> dict[str, Any]:
    settings = {"serverPath": SERVER_PATH, "lineNote": LINE_NOTE}
    settings |= {name: setting(one) for name, one in schemas().items()}
    return {
        "title": "TokenMizer",
        "properties": {
            f"tokenmizer.{name}": {**schema, "order": order}
            for order, (name, schema) in enumerate(settings.items())
        },
    }


if __name__ == "__main__":
    manifest = json.loads(MANIFEST.read_text(encoding="utf-8"))
    manifest["contributes"]["configuration"] = configuration()
    text = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
    MANIFEST.write_text(text, encoding="utf-8", newline="\n")
