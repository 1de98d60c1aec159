"""The JSON export, from which the other formats are drawn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypedDict

from tokenmizer_lsp.base.facts import Edge

PublicNode = dict[str, Any]

TYPE_HEADINGS = {
    "decision": "Decisions",
    "goal": "Goals",
    "task": "Tasks",
    "error": "Errors",
    "file": "Files",
    "test": "Tests",
    "dependency": "Dependencies",
    "endpoint": "Endpoints",
    "schema": "Schemas",
    "api": "APIs",
    "environment": "Environment",
    "concept": "Concepts",
    "project": "Projects",
    "agent": "Agents",
}
"""Every node type, in the order that exports list them."""


class PublicEdge(TypedDict):
    source: str
    target: str
    type: str


class Document(TypedDict):
    nodes: list[PublicNode]
    edges: list[PublicEdge]


def graph_document(nodes: Iterable[PublicNode], edges: Iterable[Edge]) -> Document:
    """The nodes, most recently updated first, with one node for all the names of a renamed file."""
    kept: dict[str, PublicNode] = {}
    kept_id: dict[str, str] = {}
    files: dict[str, list[PublicNode]] = {}
    for node in nodes:
        kept[node["id"]], kept_id[node["id"]] = node, node["id"]
        if node["type"] == "file":
            files.setdefault(_path(node), []).append(node)
    for names in files.values():
        if len(names) > 1:
            merged = _merged_file(names)
            for node in names:
                kept_id[node["id"]] = merged["id"]
                if node["id"] != merged["id"]:
                    del kept[node["id"]]
            kept[merged["id"]] = merged
    links = {
        (kept_id[edge.source], kept_id[edge.target], edge.type)
        for edge in edges
        if edge.source in kept_id and edge.target in kept_id
    }
    return Document(
        nodes=list(kept.values()),
        edges=[
            PublicEdge(source=source, target=target, type=kind)
            for source, target, kind in sorted(links)
            if source != target
        ],
    )


def standing(node: PublicNode) -> list[str]:
    """Its status unless that is plain, a decision's grade, and `gone` or `elsewhere`."""
    words = (node["status"].replace("_", " "), node["grade"], node["code"])
    return [word for word in words if word and word not in ("active", "present")]


def _path(file: PublicNode) -> str:
    return str((file["files"] or [file["label"]])[0])


def _merged_file(names: list[PublicNode]) -> PublicNode:
    # A rename leaves the old name "deleted", which says nothing about the file as it is today.
    statuses = ("edited", "read", "mentioned", "deleted")
    lead = min(names, key=lambda node: statuses.index(node["status"]))
    evidence = {
        (item["at"], item["event"], item["quote"]): item
        for node in names
        for item in node["evidence"]
    }
    return {
        **lead,
        "at": min(node["at"] for node in names),
        "updatedAt": max(node["updatedAt"] for node in names),
        "pinned": any(node["pinned"] for node in names),
        "evidence": [evidence[key] for key in sorted(evidence)],
    }
