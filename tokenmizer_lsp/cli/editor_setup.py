"""The editors on this machine, and putting our extension or plugin into each."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.workspace.paths import from_uri

_VS_CODES = {
    "code": "Visual Studio Code",
    "code-insiders": "Visual Studio Code - Insiders",
    "codium": "VSCodium",
    "cursor": "Cursor",
    "code-server": "code-server",
}
_VSIX = "editors/vscode/tokenmizer.vsix"
_INSTALL_TIMEOUT_S = 180


class SetupStep(NamedTuple):
    name: str
    changes: list[str]
    """What it would do. With no `apply`, why there is nothing to do."""
    apply: Callable[[], None] | None = None


def editor_steps() -> Iterator[SetupStep]:
    for command, name in _VS_CODES.items():
        if program := find_program(command, f"/Applications/{name}.app/Contents/Resources/app/bin"):
            yield _vs_code(name, program)
    if find_program("nvim"):
        yield _neovim()


def find_program(command: str, *more_folders: str) -> str | None:
    """Never from the current folder, which Windows would try first and may be anybody's."""
    folders = filter(os.path.isabs, (*os.get_exec_path(), *more_folders))
    endings = (".exe", ".cmd") if sys.platform == "win32" else ("",)
    paths = (os.path.join(folder, command + ending) for folder in folders for ending in endings)
    return next((path for path in paths if shutil.which(path)), None)


def _vs_code(name: str, program: str) -> SetupStep:
    candidates = [Path(locations.bundled(_VSIX)), *(folder / _VSIX for folder in _source_folder())]
    vsix = next((path for path in candidates if path.is_file()), None)
    if vsix is None:
        build = "npm --prefix editors/vscode ci && npm --prefix editors/vscode run vsix"
        return SetupStep(
            name, [f"the extension is not built; in the clone, run `{build}`, then `setup`"]
        )
    command = [program, "--install-extension", str(vsix), "--force"]
    return SetupStep(name, [f"install the extension {vsix}"], partial(_run, command))


def _source_folder() -> list[Path]:
    """The clone that pip installed us from, if it did."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(
            metadata.distribution("tokenmizer-lsp").read_text("direct_url.json") or ""
        )
        if origin["url"].startswith("file:"):
            return [Path(from_uri(origin["url"]))]
    return []


def _run(command: list[str]) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_INSTALL_TIMEOUT_S
        )
        said = (done.stderr or done.stdout).decode("utf-8", "replace")
        cause = (said.strip() or f"exit status {done.returncode}") if done.returncode else ""
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    if cause:
        remedy = f'in the editor, choose "Extensions: Install from VSIX" and pick {command[2]}'
        raise UserError(f"{command[0]} failed ({clip(cause, 300)}); {remedy}")


def _neovim() -> SetupStep:
    windows = sys.platform == "win32"
    usual = os.environ.get("LOCALAPPDATA") if windows else None
    base = Path(os.environ.get("XDG_DATA_HOME") or usual or Path.home() / ".local/share")
    data = base / ((os.environ.get("NVIM_APPNAME") or "nvim") + ("-data" if windows else ""))
    source, target = Path(locations.bundled("editors/nvim")), data / "site/pack/tokenmizer/start"
    target /= "tokenmizer"
    names = [str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()]
    if target.is_symlink() or filecmp.cmpfiles(source, target, names, shallow=False)[0] == names:
        return SetupStep("Neovim", ["already set up"])
    changes = [f"copy the plugin to {target}"]
    if (data / "lazy").is_dir():
        spec = f"{{ dir = {json.dumps(str(target), ensure_ascii=False)} }}"
        changes.append(f"lazy.nvim loads only its own list, so add {spec} to that yourself")
    return SetupStep("Neovim", changes, partial(_copy, source, target))


def _copy(source: Path, target: Path) -> None:
    try:
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target)
    except OSError as error:
        raise UserError(f"{target} could not be written: {error}") from None
