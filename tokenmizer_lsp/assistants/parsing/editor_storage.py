"""Where VS Code and the editors built on it keep their data."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.fields import under
from tokenmizer_lsp.assistants.parsing.reader import Machine
from tokenmizer_lsp.assistants.parsing.snapshots import side_file
from tokenmizer_lsp.assistants.parsing.streams import head_of
from tokenmizer_lsp.workspace.paths import from_uri

VS_CODE = ("Code", "Code - Insiders", "VSCodium")
REMOTE_SIDES = (".vscode-server/data/User", ".vscode-server-insiders/data/User")
_SERVERS = (*REMOTE_SIDES, ".local/share/code-server/User")


def user_folders(host: Machine, products: tuple[str, ...]) -> list[Path]:
    if sys.platform == "win32":
        base = Path(host.environ.get("APPDATA") or host.home / "AppData/Roaming")
    elif sys.platform == "darwin":
        base = host.home / "Library/Application Support"
    else:
        base = Path(host.environ.get("XDG_CONFIG_HOME") or host.home / ".config")
    servers = [host.home / server for server in _SERVERS] if "Code" in products else []
    return [base / product / "User" for product in products] + servers


def workspace_folder(storage: Path) -> str:
    """The folder of the window that owns this part of `workspaceStorage`, or its first one."""
    described = side_file(storage / "workspace.json")
    folder, workspace = described.get("folder"), described.get("workspace")
    if isinstance(folder, str):
        return from_uri(folder)
    if not isinstance(workspace, str):
        return ""
    file = Path(from_uri(workspace))
    try:
        # The file may have comments, so it is not parsed as JSON.
        listing = head_of(file, 1 << 16).decode("utf-8", "replace").partition('"folders"')[2]
    except (OSError, ValueError):
        return ""
    first = re.search(r'"(?:path|uri)"\s*:\s*"([^"]+)"', listing)
    return under(str(file.parent), first[1].replace("\\\\", "/")) if first else ""
