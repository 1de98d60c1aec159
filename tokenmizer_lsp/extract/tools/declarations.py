"""What edits and commands declared: interfaces, dependencies and the environment."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import cast

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Command, Event, edits_in
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, Evidence, Fact, Link, NodeType
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.checks.shell import commands
from tokenmizer_lsp.extract.manifests import installed_by

_MAX_INTERFACES = 8
_INSTALL_WORDS = (" add ", " install ", " i ", " get ", " require ", " remove ", " uninstall ")


def declared_facts(window: Window) -> list[Fact]:
    facts: dict[tuple[str, str], Fact] = {}
    for event in window.turn.events:
        for fact in _from_event(event):
            facts[fact.type, fact.key] = fact
    surplus = [key for key in facts if key[0] == "api"][_MAX_INTERFACES:]
    return [fact for key, fact in facts.items() if key not in surplus]


def _from_event(event: Event) -> Iterator[Fact]:
    body = event.body
    for edit in edits_in(event):
        path = edit.final_path
        yield from (
            _fact(event, entry, entry, path) for entry in edit.outline if entry[:6] != "import"
        )
    if isinstance(body, Command) and body.exit_code == 0 and not event.cwd.startswith(".."):
        if any(word in body.command for word in _INSTALL_WORDS):
            for command in commands(body.command):
                if not command.cwd.startswith(("/", "~", "$", "..")):
                    for entry in installed_by(command):
                        yield _fact(event, entry, entry.split()[1], "")
        yield from _working_commands(event, body)


def _working_commands(event: Event, body: Command) -> Iterator[Fact]:
    """How the whole test suite is run, once that has been seen to work."""
    for run in body.runs[:1]:
        check = run.check
        is_whole = not check.targets and check.filters in (
            (),
            ("task=npm test",),
            ("task=make test",),
        )
        if run.passed and is_whole and "test" in check.command and check.command in body.command:
            where = f" in {check.cwd}" if check.cwd else ""
            yield Fact(
                "environment",
                f"tests {check.cwd} {check.tool}",
                clip(f"Tests{where} run with {check.command}", MAX_LABEL_CHARS),
                Evidence.of(event, "tool", check.command),
            )


def _fact(event: Event, entry: str, quote: str, path: str) -> Fact:
    kind, _, rest = entry.partition(" ")
    name, _, version = rest.partition(" ")
    evidence = Evidence.of(event, "tool", quote)
    files = (path,) if path else ()
    if kind == "dropped":
        return Fact("dependency", name.lower(), name, evidence, "superseded", files=files)
    if kind in ("dependency", "runtime"):
        return Fact(
            "dependency" if kind == "dependency" else "environment",
            name.lower(),
            clip(rest, MAX_LABEL_CHARS),
            evidence,
            files=files,
            subject=f"{name.lower()} version" if version else "",
            value=version,
        )
    if kind == "variable":
        return Fact("environment", name, f"Environment variable {name}", evidence, files=files)
    # Two modules may well export the same name; a route or a table is the project's one.
    key, label = (
        (f"{path} {rest}", f"{rest} in {posixpath.basename(path)}")
        if kind == "api"
        else (rest, rest)
    )
    links = (Link("part_of", "file", path),)
    return Fact(
        cast(NodeType, kind), key, clip(label, MAX_LABEL_CHARS), evidence, files=files, links=links
    )
