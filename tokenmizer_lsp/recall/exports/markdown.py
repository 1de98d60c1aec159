"""The memory as a document to read: what is current first, then the history."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime

from tokenmizer_lsp.base.display import assistant_name, day, markdown_text, one_line
from tokenmizer_lsp.base.facts import RETIRED
from tokenmizer_lsp.recall.exports.document import TYPE_HEADINGS, Document, PublicNode, standing

_MAX_FILES = 5
_WORD = re.compile(r"\w+")


def to_markdown(document: Document, project: str) -> str:
    nodes = {node["id"]: node for node in document["nodes"]}
    sections: dict[str, list[PublicNode]] = {"Rules": []}
    sections |= {heading: [] for heading in (*TYPE_HEADINGS.values(), "History")}
    for node in nodes.values():
        sections[_heading(node)].append(node)
    lines = [f"# Memory of {_text(project)}"]
    if not nodes:
        lines += ["", "Nothing is remembered yet."]
    for heading, members in sections.items():
        if heading == TYPE_HEADINGS["file"]:
            members.sort(key=lambda node: node["label"])
        if members:
            lines += ["", f"## {heading}", ""]
            lines += (line for node in members for line in _entry(node, nodes))
    return "\n".join(lines) + "\n"


def _heading(node: PublicNode) -> str:
    if node["status"] in RETIRED:
        return "History"
    return "Rules" if node["rule"] else TYPE_HEADINGS[node["type"]]


def _entry(node: PublicNode, nodes: dict[str, PublicNode]) -> Iterator[str]:
    kind = [node["type"]] if node["status"] in RETIRED else []
    notes = [", ".join((*kind, *standing(node)))]
    # A decision dates from when it was made; anything else, from when it reached its status.
    cited = node["evidence"][:1] if node["type"] == "decision" else node["evidence"][-1:]
    notes += ["pinned" if node["pinned"] else "", *map(_source, cited)]
    # The label is never first on its line, where "1." would start a list.
    yield f"- **{_text(node['label'])}** ({'; '.join(filter(None, notes))})"
    if node["type"] == "file":
        return
    if node["rationale"]:
        yield f"  - Why: {_text(node['rationale'])}"
    if node["rejected"]:
        yield f"  - Instead of: {_text(', '.join(node['rejected']))}"
    for word, key in (
        ("Replaces", "replaces"),
        ("Replaced by", "replacedBy"),
        ("Conflicts with", "conflictsWith"),
    ):
        yield from (f"  - {word}: {_text(nodes[i]['label'])}" for i in node[key] if i in nodes)
    if files := node["files"]:
        more = f" and {len(files) - _MAX_FILES} more" if len(files) > _MAX_FILES else ""
        yield f"  - Files: {_text(', '.join(files[:_MAX_FILES]))}{more}"
    if node["type"] == "decision" and node["evidence"]:
        said = _closest_to_label(node)
        if one_line(said["quote"]).rstrip(".") not in ("", node["label"].rstrip(".")):
            yield f"  - The {said['speaker']} said: “{_text(said['quote'])}”"


def _closest_to_label(node: PublicNode) -> dict[str, str]:
    """The earliest evidence may be only the request that led to the decision."""
    label = set(_WORD.findall(node["label"].lower()))
    evidence: list[dict[str, str]] = node["evidence"]
    return max(evidence, key=lambda item: len(label & set(_WORD.findall(item["quote"].lower()))))


def _source(evidence: dict[str, str]) -> str:
    then = datetime.fromisoformat(evidence["at"]).astimezone()
    return f"{_text(assistant_name(evidence['assistant']))}, {day(then.timestamp())} {then.year}"


def _text(text: str) -> str:
    return markdown_text(one_line(text))
