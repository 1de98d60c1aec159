"""What the text under the cursor names: a file, by path or by import, or a dependency."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from tokenmizer_lsp.workspace import paths
from tokenmizer_lsp.workspace.tree import Tree

_MAX_LINE_CHARS = 1000
_TOKEN = re.compile(r"[\w@./\\-]+")
_FILE_NAME = re.compile(r"[\w-]\.[A-Za-z]\w{0,7}$")
_QUOTED = re.compile(r"""["'<]([^"'<>]+)["'>]""")
_PYTHON_IMPORT = re.compile(r"\s*(?:from\s+([\w.]+)\s+)?import\s")
_QUOTED_IMPORT = re.compile(r"\b(?:import|from|require|require_relative|include)\b")
_GO_IMPORT = re.compile(r'\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w.-]+\.\w+/[\w./-]+)"\s*$')
_RUST_IMPORT = re.compile(r"\s*(?:pub(?:\(\w+\))?\s+)?(use|mod)\s+([\w:]+)")
_JVM_IMPORT = re.compile(r"\s*import\s+(?:static\s+)?([\w.]+)")
_MANIFEST = re.compile(
    r"package\.json|pyproject\.toml|requirements.*\.(?:txt|in)|go\.mod|Cargo\.toml|Gemfile"
    r"|pom\.xml|build\.gradle(?:\.kts)?|composer\.json|setup\.(?:py|cfg)|Pipfile"
)
_MANIFEST_KEYS = frozenset({"version", "name", "edition", "go", "require", "gem", "module"})
_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".rb")
_NODE_MODULES = frozenset(
    {"fs", "path", "os", "url", "util", "http", "https", "crypto", "events", "stream", "assert"}
)
_RUST_ROOTS = ("crate", "self", "super", "std", "core", "alloc")


class Reference(NamedTuple):
    path: str = ""
    dependency: str = ""


def reference_at(tree: Tree, path: str, line: str, column: int) -> Reference:
    if len(line) > _MAX_LINE_CHARS:
        return Reference()
    tokens = (found for found in _TOKEN.finditer(line) if found.start() <= column < found.end())
    token = next((found[0].replace("\\", "/").rstrip(".") for found in tokens), "")
    if not token:
        return Reference()
    folder, base_name = posixpath.split(path)
    imported, dependency = _imported(base_name, line, token)
    for candidate in imported:
        if found := _file(tree, folder, candidate, by_suffix="/" in candidate):
            return Reference(path=found)
    for quoted in _QUOTED.finditer(line):
        if quoted.start() < column < quoted.end() and " " in quoted[1]:
            if found := _file(tree, folder, quoted[1], by_suffix=False):
                return Reference(path=found)
            break
    if _FILE_NAME.search(token) and (found := _file(tree, folder, token, by_suffix=True)):
        return Reference(path=found)
    if (
        _MANIFEST.fullmatch(base_name)
        and token not in _MANIFEST_KEYS
        and token[0] not in "0123456789"
    ):
        dependency = _package(token)
    return Reference(dependency=dependency)


def _file(tree: Tree, folder: str, name: str, *, by_suffix: bool) -> str | None:
    explicit = name.startswith(".")
    for start in (folder,) if explicit else (folder, "", "src"):
        candidate = paths.relative(name, start, ())
        if candidate and tree.exists(candidate):
            return candidate
    return tree.locate(name) if by_suffix and not explicit else None


def _imported(base_name: str, line: str, token: str) -> tuple[list[str], str]:
    """The files that an import may mean, likeliest first, and the package that it may mean."""
    suffix = posixpath.splitext(base_name)[1]
    if suffix in (".py", ".pyi"):
        found = _PYTHON_IMPORT.match(line)
        if not found or (not found[1] and token == "import"):
            return [], ""
        module = found[1] or token
        top = module.partition(".")[0]
        modules = [f"{module.removesuffix('.')}.{token}", module] if found[1] else [module]
        files = [name for each in modules for name in _python_files(each)]
        return files, "" if top in sys.stdlib_module_names else top
    if suffix == ".go":
        found = _GO_IMPORT.match(line)
        return [], _package(found[1]) if found else ""
    if suffix == ".rs" and (found := _RUST_IMPORT.match(line)):
        parts = found[2].strip(":").split("::")
        inner = [part for part in parts if part not in _RUST_ROOTS]
        stems = ("/".join(inner[:end]) for end in range(len(inner), 0, -1))
        files = [name for stem in stems for name in (f"{stem}.rs", f"{stem}/mod.rs")]
        return files, "" if found[1] == "mod" or parts[0] in _RUST_ROOTS else parts[0]
    if suffix in (".java", ".kt", ".scala") and (found := _JVM_IMPORT.match(line)):
        return [found[1].replace(".", "/") + suffix], ""
    if _QUOTED_IMPORT.search(line) and (found := _QUOTED.search(line)):
        name = found[1]
        stem = re.sub(r"^[@~]/|\.js$", "", name)
        files = [name, *(stem + end for end in _SCRIPT_SUFFIXES)]
        files += [f"{stem}/index{end}" for end in _SCRIPT_SUFFIXES[:4]]
        is_package = suffix in _SCRIPT_SUFFIXES and not name.startswith((".", "@/", "~", "node:"))
        return files, _package(name) if is_package and name not in _NODE_MODULES else ""
    return [], ""


def _python_files(module: str) -> Iterator[str]:
    name = module.lstrip(".")
    dots = len(module) - len(name)
    stem = ("./" + "../" * (dots - 1) if dots else "") + name.replace(".", "/")
    yield f"{stem}.py"
    yield posixpath.join(stem, "__init__.py")


def _package(name: str) -> str:
    """What people call a package: `chi` for `github.com/go-chi/chi/v5`, `react` for `react/jsx`."""
    parts = name.split("/")
    if len(parts) > 1 and "." in parts[0]:
        return parts[min(2, len(parts) - 1)]
    return "/".join(parts[:2]) if name.startswith("@") else parts[0]
