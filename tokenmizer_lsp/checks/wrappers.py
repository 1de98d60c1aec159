"""Programs that only start another: `timeout 60 uv run python -m pytest` runs pytest."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

Argv = tuple[str, ...]

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")
SHELLS = frozenset({"busybox", "sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
_WINDOWS_SHELLS = frozenset({"powershell", "pwsh", "cmd"})
_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")


class _Wrapper(NamedTuple):
    verbs: str = ""
    """One of these words must follow the program's name."""
    valued: str = ""
    """Options that take the next word as their value."""
    folder: str = ""
    """Options whose value is the folder that the command runs in."""
    operands: int = 0
    """Words of the wrapper's own between its options and the command."""


_UV_OPTIONS = (
    "--with --with-editable --with-requirements --python -p --project --package --extra --group "
    "--only-group --no-group --env-file --from --index --cache-dir"
)
_CONDA = _Wrapper("run", "-n --name -p --prefix", "--cwd")
_WRAPPERS = {
    "env": _Wrapper(valued="-u --unset", folder="-C --chdir"),
    "sudo": _Wrapper(valued="-u -g -h -p --user --group", folder="-D --chdir"),
    "timeout": _Wrapper(valued="-k -s --kill-after --signal", operands=1),
    "gtimeout": _Wrapper(valued="-k -s --kill-after --signal", operands=1),
    "time": _Wrapper(valued="-f -o"),
    "nice": _Wrapper(valued="-n"),
    "stdbuf": _Wrapper(valued="-i -o -e"),
    "xvfb-run": _Wrapper(valued="-s -n"),
    "nohup": _Wrapper(),
    "exec": _Wrapper(),
    "command": _Wrapper(),
    "caffeinate": _Wrapper(),
    "cross-env": _Wrapper(),
    "corepack": _Wrapper(),
    "rtk": _Wrapper(),
    "npx": _Wrapper(valued="-p --package -w --workspace", folder="--prefix"),
    "bunx": _Wrapper(valued="-p --package"),
    "uvx": _Wrapper(valued=_UV_OPTIONS),
    "uv": _Wrapper("run", _UV_OPTIONS, "--directory"),
    "poetry": _Wrapper("run", folder="-C --directory"),
    "pipenv": _Wrapper("run"),
    "pipx": _Wrapper("run", "--spec"),
    "pdm": _Wrapper("run"),
    "hatch": _Wrapper("run"),
    "rye": _Wrapper("run"),
    "pixi": _Wrapper("run", "-e --environment"),
    "conda": _CONDA,
    "mamba": _CONDA,
    "micromamba": _CONDA,
    "npm": _Wrapper("exec x", "-w --workspace --package", "--prefix"),
    "pnpm": _Wrapper("exec dlx", "-F --filter --package", "-C --dir"),
    "yarn": _Wrapper("exec dlx", "-p", "--cwd"),
    "bun": _Wrapper("x", folder="--cwd"),
    "bundle": _Wrapper("exec"),
    "rbenv": _Wrapper("exec"),
    "pyenv": _Wrapper("exec"),
    "asdf": _Wrapper("exec"),
    "mise": _Wrapper("exec x", folder="-C --cd"),
    "direnv": _Wrapper("exec", operands=1),
    "tokenmizer-lsp": _Wrapper("wrap", "--workspace"),
}


@lru_cache(maxsize=512)
def program_name(word: str) -> str:
    """`pytest`, for `.venv/bin/pytest` or `C:\\venv\\Scripts\\pytest.exe`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name.lower().endswith(_WINDOWS_SUFFIXES) else name


def unwrapped(argv: Argv) -> tuple[Argv, list[str]]:
    """The command that really runs, and the folders that its wrappers move into on the way."""
    folders: list[str] = []
    # Bounded, since each round copies the words.
    for _ in range(16):
        first = next((at for at, word in enumerate(argv) if not _ASSIGNMENT.match(word)), None)
        if first is None:
            return (), folders
        argv = argv[first:]
        inner, folder = _inside(argv)
        if not inner:
            break
        argv = inner
        if folder:
            folders.append(folder)
    return argv, folders


def shell_body(argv: Argv) -> str | None:
    """The script of `bash -lc '…'`, `pwsh -Command …` or `cmd /c …`."""
    program = program_name(argv[0])
    for at, word in enumerate(argv[1:-1], 1):
        if program in SHELLS and word[:1] == "-" and word[1:].isalpha() and "c" in word:
            return argv[at + 1]
        if program in _WINDOWS_SHELLS and word.lower() in ("-command", "-c", "/c"):
            return " ".join(argv[at + 1 :])
    return None


def _inside(argv: Argv) -> tuple[Argv, str]:
    program = program_name(argv[0])
    if _PYTHON.fullmatch(program):
        return _module(argv), ""
    wrapper = _WRAPPERS.get(program)
    if wrapper is None or (program == "command" and argv[1:2] in (("-v",), ("-V",))):
        return (), ""
    verbs, operands, folder = wrapper.verbs.split(), wrapper.operands, ""
    at = 1
    while at < len(argv):
        word = argv[at]
        option, equals, value = word.partition("=")
        if option in wrapper.folder.split():
            folder = value if equals else "".join(argv[at + 1 : at + 2])
            at += not equals
        elif word in wrapper.valued.split():
            at += 1
        elif word.startswith("-"):
            pass
        elif verbs:
            if word not in verbs:
                return (), ""
            verbs = []
        elif operands:
            operands -= 1
        elif program == "mise" and "--" in argv[at:]:
            return argv[argv.index("--", at) + 1 :], folder
        elif not (program == "rtk" and word == "proxy"):
            # `npx eslint@9` names a version of the program.
            name = word.partition("@")[0] if program in ("npx", "bunx", "uvx", "pnpm") else word
            return (name or word, *argv[at + 1 :]), folder
        at += 1
    return (), ""


def _module(argv: Argv) -> Argv:
    for at, word in enumerate(argv[1:], 1):
        if word == "-m":
            return argv[at + 1 :]
        if word in ("-c", "-") or not (word.startswith("-") or argv[at - 1] in ("-W", "-X")):
            break
    return ()
