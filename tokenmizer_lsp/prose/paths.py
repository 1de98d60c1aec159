"""The file paths that a piece of prose names."""

from __future__ import annotations

import re

_EXTENSIONS = frozenset(
    """adoc astro avsc bash bat bazel bib bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts
    cu cxx dart db dockerfile ejs elm entitlements env erb erl ex exs fish fs gemspec go gql gradle
    graphql groovy h hbs hcl hpp hs htm html ini ipynb j2 java jinja jl js json jsonc jsonl jsx kt
    kts less lkml lock lua m md mdx mjs mk ml mm mod mts nix parquet pbxproj php pl plist prisma
    properties proto ps1 py pyi pyx r rake rb rego rmd rs rst sass sbt scala scss sh sln sol sql
    sqlite storyboard sty sum svelte svg swift tex tf tfvars tmpl toml tpl ts tsv tsx txt vim vue
    xaml xcconfig xml yaml yml zig zsh""".split()  # noqa: SIM905
)
# Alone, `a.m` and `process.env` are no files. Inside a folder they are.
_NEED_A_FOLDER = frozenset({"env", "m", "r", "sum", "properties", "less", "fs"})
_BARE_NAMES = frozenset(
    """BUILD Brewfile CODEOWNERS Caddyfile Cartfile Containerfile Dockerfile Fastfile Gemfile
    Jenkinsfile Justfile Makefile Pipfile Podfile Procfile Rakefile Tiltfile Vagrantfile
    go.sum""".split()  # noqa: SIM905
)
_DOTFILE = re.compile(r"\.(?:env(?:\.\w+)?|\w+(?:rc|ignore|config|attributes)|[a-z]+-versions?)")
_LIBRARY = re.compile(
    r"(?:node|next|nuxt|vue|react|express|nest|three|chart|d3|ember|backbone|angular|alpine|solid"
    r"|moment|day|video|pdf|p5|socket|highlight|auth|nextauth|transformers|tensorflow)\.js",
    re.IGNORECASE,
)
_HINT = re.compile(r"\.[A-Za-z]|file\b|BUILD|CODEOWNERS")
_PLACE = re.compile(r"(?::\d+(?:[-:–]\d+)*|#L\d+(?:-L?\d+)?|::\w+|['’]s)$")
_PATH = re.compile(r"(?:[A-Za-z]:)?[\w./\\@+~\[\]()-]+")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai|co|app)/")
# Web frameworks name folders `[slug]`, `[...rest]` and `(group)`.
_WORD = re.compile(r"(?:\([\w-]{1,40}\)(?=/)|[^\s`*\"“”(),;<>|])+")
_BRACKETED = re.compile(r"\[[\w.-]+\]+(?:/|\.\w)")
MAX_PATH_CHARS = 160


def paths_in(text: str) -> list[str]:
    """Each path once, in order, as written but with forward slashes and no line number."""
    if not _HINT.search(text):
        return []
    found = (as_path(word) for word in _WORD.findall(text) if "." in word or not word.islower())
    return list(dict.fromkeys(path for path in found if path))


def as_path(word: str) -> str:
    """The path that this word is, or nothing."""
    if len(word) > MAX_PATH_CHARS:
        return ""
    word = word.lstrip("'‘@" if _BRACKETED.match(word) else "'‘[@")
    word = _PLACE.sub("", word.rstrip(".:!?'’]…"))
    if not _PATH.fullmatch(word) or _HOST.match(word) or "..." in word.replace("[...", ""):
        return ""
    path = word.replace("\\", "/").removeprefix("./")
    *folders, name = path.split("/")
    if any(folder.rpartition(".")[2] in _EXTENSIONS and "." in folder[1:] for folder in folders):
        return ""
    if name in _BARE_NAMES or name.startswith("Dockerfile.") or _DOTFILE.fullmatch(name):
        return path
    base, _, extension = name.rpartition(".")
    if not base or (extension not in _EXTENSIONS and extension not in ("R", "Rmd")):
        return ""
    if folders:
        return path
    if extension in _NEED_A_FOLDER or _LIBRARY.fullmatch(name) or base[0] in "-.":
        return "" if base[0] != "." or len(base) < 4 else path
    return path
