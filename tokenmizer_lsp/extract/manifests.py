"""Dependencies and runtime versions, from edits to manifests and from install commands.

An edit shows only part of a file, so lines are read one by one and not through a parser.
Entries are `dependency NAME [VERSION]`, `dropped NAME` and `runtime NAME VERSION`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tokenmizer_lsp.base.events import Hunk
from tokenmizer_lsp.checks.shell import ShellCommand

_MAX_LINES = 600
_VERSION = r"[\^~<>=!]{0,2}v?\d[\w.+*-]{0,60}"
_REQUIREMENT = rf"(?P<name>[A-Za-z][\w.-]*)(?:\[[\w,-]*\])? *(?P<version>(?=[<>=~!]){_VERSION})?"
_JSON = rf'\s*"(?P<name>[@\w][\w./-]*)": *"(?P<version>(?=.*\.){_VERSION})[^"]*"'
_TOML = rf'(?P<name>[\w-]+) *= *(?:\{{.*?version *= *)?"(?P<version>{_VERSION})"'
_PIN = rf'(?P<name>[a-z]+) *[= ] *"?(?P<version>{_VERSION})'

_LINES = {
    "package.json": (_JSON,),
    "composer.json": (_JSON,),
    "Cargo.toml": (_TOML,),
    "pyproject.toml": (
        rf'\s+"{_REQUIREMENT}(?:[,;][^"]*)?",?$',
        rf'requires-(?P<name>python) *= *"(?P<version>{_VERSION})',
        _TOML,
    ),
    "requirements.txt": (rf"{_REQUIREMENT} *(?:[,;#]|$)",),
    "go.mod": (
        r"(?:require |\t)(?P<name>\S+\.\S+) (?P<version>v\S+)$",
        r"(?P<name>go) (?P<version>\d\S+)",
    ),
    "Gemfile": (r"""\s*gem ["'](?P<name>[\w-]+)["'](?:, ["']\D{0,3}(?P<version>[\d.]+))?""",),
    "build.gradle": (r"""\s*\w+[ (]["'][\w.-]+:(?P<name>[\w.-]+):(?P<version>[\w.-]+)["']""",),
    "Dockerfile": (r"FROM (?P<name>[a-z]+):(?P<version>\d[\d.]*)",),
    ".tool-versions": (_PIN,),
    "mise.toml": (_PIN,),
    **dict.fromkeys((".nvmrc", ".node-version", ".python-version", ".ruby-version"), (
        r"(?P<name>)v?(?P<version>\d[\d.]*)$",
    )),
}  # fmt: skip
_RUNTIMES = {
    "python": "python", "node": "node", "nodejs": "node", "go": "go", "golang": "go",
    "rust": "rust", "rust-version": "rust", "ruby": "ruby", "java": "java", "php": "php",
    "bun": "bun", "deno": "deno", ".nvmrc": "node", ".node-version": "node",
    ".python-version": "python", ".ruby-version": "ruby",
}  # fmt: skip
_ONLY_RUNTIMES = frozenset({"Dockerfile", ".tool-versions", "mise.toml"})
_NOT_PACKAGES = frozenset({"version", "edition", "resolver", "vscode", "npm", "pnpm", "minversion"})
_INSTALLERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("add", "install", "i")),
    **dict.fromkeys(("uv", "poetry", "pdm", "cargo", "bundle"), ("add",)),
    "go": ("get",),
    "composer": ("require",),
}
"""Only those that also write the manifest: a `pip install` may be for one look at something."""


def _kind(path: str) -> str:
    name = posixpath.basename(path)
    if name.startswith("requirements") and name.endswith(".txt"):
        return "requirements.txt"
    return {"build.gradle.kts": "build.gradle", ".mise.toml": "mise.toml"}.get(name, name)


def is_manifest(path: str) -> bool:
    return _kind(path) in _LINES


def declared_in_manifest(path: str, hunks: Sequence[Hunk]) -> list[str]:
    kind = _kind(path)
    before = dict(pair for hunk in hunks[:50] for pair in _versions(kind, hunk.old))
    after = dict(pair for hunk in hunks[:50] for pair in _versions(kind, hunk.new))
    entries = []
    for name, version in after.items():
        if before.get(name) != version:
            if runtime := _RUNTIMES.get(name or kind):
                entries.append(f"runtime {runtime} {version}")
            elif kind not in _ONLY_RUNTIMES:
                entries.append(f"dependency {name} {version}".rstrip())
    gone = [name for name in before if name not in after and name not in _RUNTIMES and name]
    written = "".join(hunk.new for hunk in hunks[:50])
    return entries + [
        f"dropped {name}" for name in gone if kind not in _ONLY_RUNTIMES and name not in written
    ]


def _versions(kind: str, text: str) -> Iterator[tuple[str, str]]:
    table = key = ""
    for line in text.splitlines()[:_MAX_LINES]:
        line = line[:300].rstrip()
        if line.startswith("["):
            table, key = line, ""
        elif line.endswith(("[", "{")):
            key = line
        elif line.strip().rstrip(",") in ("]", "}"):
            key = ""
        if kind == "pyproject.toml" and (listed := re.match(r"\S*dependencies = \[(.+)\]$", line)):
            for item in re.findall(r'"[^"]+"', listed[1]):
                yield from _versions(kind, f"dependencies = [\n {item}")
        match = next(filter(None, (re.match(source, line) for source in _LINES[kind])), None)
        if match is None or match["name"] in _NOT_PACKAGES:
            continue
        is_listed = bool(re.search("(?i)dependenc|require(?!s)", table + key))
        # Out of sight of its heading, only a line with a version is surely a dependency.
        is_likely = not (table or key) and "." in (match["version"] or "")
        has_headings = kind.endswith((".toml", ".json"))
        if is_listed or is_likely or not has_headings or match["name"] in _RUNTIMES:
            yield match["name"], (match["version"] or "").removeprefix("==")


def installed_by(command: ShellCommand) -> list[str]:
    verbs, words = _INSTALLERS.get(command.program), command.argv[1:40]
    if not verbs or not words or not {"-g", "--global", "--no-save", "--dry-run"}.isdisjoint(words):
        return []
    is_removal = words[0] in ("remove", "uninstall", "rm")
    if words[0] not in verbs and not is_removal:
        return []
    valued = ("--features", "-F", "--group", "-G", "--filter", "-p", "-w", "-r", "--optional")
    entries = []
    for before, word in pairwise(words):
        package = re.fullmatch(
            rf"(@?[A-Za-z][\w./-]*)(?:\[[\w,-]*\])?(?:(?:@|(?=[<>=~]))({_VERSION})|@[\w-]+)?", word
        )
        if package and before not in valued and not word.endswith((".tgz", ".whl", "...")):
            version = (package[2] or "").removeprefix("==")
            entry = f"dropped {package[1]}" if is_removal else f"dependency {package[1]} {version}"
            entries.append(entry.rstrip())
    return entries
