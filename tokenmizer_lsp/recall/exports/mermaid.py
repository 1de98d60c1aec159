"""The heart of the graph as a Mermaid flowchart, small enough for Mermaid to draw."""

from __future__ import annotations

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import RETIRED
from tokenmizer_lsp.recall.exports.document import Document, PublicNode, standing

# By default Mermaid refuses a diagram of over 500 edges or 50,000 characters.
MAX_NODES = 120
MAX_EDGES = 300
_MAX_NODE_CHARS = 30_000
_LABEL_CHARS = 80

_SHAPES = {"decision": '{{"%s"}}', "error": '>"%s"]', "file": '["%s"]', "goal": '(["%s"])'}
_FIRST = ("decision", "goal", "error", "task")


def to_mermaid(document: Document) -> str:
    lines, names, history, chars = ["flowchart LR"], dict[str, str](), [], 0
    for node in _by_priority(document)[:MAX_NODES]:
        name = f"n{len(names)}"
        line = f"  {name}" + _SHAPES.get(node["type"], '("%s")') % _caption(node)
        chars += len(line)
        if chars > _MAX_NODE_CHARS:
            break
        names[node["id"]] = name
        lines.append(line)
        if node["status"] in RETIRED:
            history.append(name)
    arrows = [
        f"  {names[edge['source']]} -->|{edge['type'].replace('_', ' ')}| {names[edge['target']]}"
        for edge in sorted(document["edges"], key=lambda edge: edge["type"] == "related_to")
        if edge["source"] in names and edge["target"] in names
    ][:MAX_EDGES]
    lines += arrows
    if history:
        lines.append("  classDef history stroke-dasharray:4 4,opacity:0.6")
        lines.append(f"  class {','.join(history)} history")
    nodes, edges = len(document["nodes"]), len(document["edges"])
    if not nodes:
        lines.append('  note["Nothing is remembered yet"]')
    elif len(names) < nodes or len(arrows) < edges:
        shown = f"{len(names):,} of {nodes:,} nodes and {len(arrows):,} of {edges:,} edges"
        lines.append(f'  note["Showing {shown}. The HTML export has them all."]')
    return "\n".join(lines) + "\n"


def _by_priority(document: Document) -> list[PublicNode]:
    """Each important node is followed by its neighbours, so that a cut leaves it connected."""
    nodes = {node["id"]: node for node in document["nodes"]}
    neighbours: dict[str, list[str]] = {node_id: [] for node_id in nodes}
    for edge in sorted(document["edges"], key=lambda edge: edge["type"] != "supersedes"):
        neighbours[edge["source"]].append(edge["target"])
        neighbours[edge["target"]].append(edge["source"])

    def rank(node: PublicNode) -> tuple[bool, bool, int]:
        kind = _FIRST.index(node["type"]) if node["type"] in _FIRST else len(_FIRST)
        return not node["pinned"], node["status"] in RETIRED, kind

    order = dict.fromkeys(
        node_id
        for node in sorted(nodes.values(), key=rank)
        for node_id in (node["id"], *neighbours[node["id"]][:3])
    )
    return [nodes[node_id] for node_id in order]


def _caption(node: PublicNode) -> str:
    # Mermaid reads HTML, Markdown, icons, formulas and directives in a label, but not in entities.
    label = "".join(
        char if char.isalnum() or char in " .,/-'?" else f"#{ord(char)};"
        for char in clip(node["label"], _LABEL_CHARS)
    )
    return f"{label}<br>({', '.join((node['type'], *standing(node)))})"
