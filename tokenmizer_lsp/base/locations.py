"""Where the program keeps its own files. Hooks and prompts import this, so it stays light."""

import os
import sys

_NAME = "tokenmizer-lsp"


def _platform_folder(xdg_variable: str, xdg_default: str) -> str:
    if own := os.environ.get("TOKENMIZER_LSP_HOME"):
        return os.path.abspath(os.path.expanduser(own))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    elif sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = os.environ.get(xdg_variable) or os.path.expanduser(xdg_default)
    return os.path.join(base, _NAME)


def data_folder() -> str:
    return _platform_folder("XDG_DATA_HOME", "~/.local/share")


def settings_file() -> str:
    return os.path.join(_platform_folder("XDG_CONFIG_HOME", "~/.config"), "settings.toml")


def repository_folder(repository_id: str) -> str:
    """The folder that holds everything remembered about one repository."""
    return os.path.join(data_folder(), "repositories", repository_id)


def make_private(folder: str | os.PathLike[str]) -> None:
    """Create a folder, and any missing parents, for the owner alone."""
    folder = os.path.abspath(folder)
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates the file for the owner alone."""
    return os.open(path, flags, 0o600)


def own_program() -> list[str]:
    """The command line that runs this installation from any folder, whatever PATH holds."""
    # -P keeps the current folder, which may be anybody's repository, off the module path.
    return [sys.executable, "-P", "-m", "tokenmizer_lsp"]


def bundled(relative: str) -> str:
    """A top-level folder of the project, such as `rules`, in a wheel or in a checkout."""
    package = os.path.dirname(os.path.dirname(__file__))
    installed = os.path.join(package, "bundled", relative)
    return (
        installed if os.path.exists(installed) else os.path.join(os.path.dirname(package), relative)
    )
