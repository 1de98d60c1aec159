"""Writing chosen decisions into the repository, one Markdown record each."""

from __future__ import annotations

import re
from pathlib import Path

from tokenmizer_lsp.assistants.records import FOLDERS
from tokenmizer_lsp.base.display import iso, markdown_text
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.store.corrections import holding

_NAME_WORDS = 7


def share(
    memory: Memory, *, ids: list[str] | None = None, pinned: bool = False, folder: str = ""
) -> Result:
    if not ids and not pinned:
        raise BadArgument("share: give the ids of decisions, or pinned")
    chosen = [memory.node(node_id) for node_id in ids or ()]
    for node in chosen:
        if node.type != "decision" or not node.current:
            raise BadArgument(f"share: {node.id} is not a current decision")
    chosen += [n for n in memory.store.nodes(["decision"], pinned=True) if pinned and n.current]
    target = _folder(memory, folder)
    written, lines = [], []
    for node in {node.id: memory.present(node) for node in chosen}.values():
        path = target / _file_name(node)
        name = path.relative_to(memory.root).as_posix()
        if _is_shared(node) or path.is_symlink() or path.exists():
            lines.append(f"Already shared: {node.label}")
            continue
        target.mkdir(parents=True, exist_ok=True)
        path.write_text(_record(memory, node), encoding="utf-8", newline="\n")
        # Held in these words, it stays one node with its record, however it is read later.
        memory.corrections.add([holding(memory.node(node.id))])
        written.append(name)
        lines.append(f"Wrote {name}")
    return {"text": "\n".join(lines) or "No decision is pinned.", "written": written}


def _folder(memory: Memory, asked: str) -> Path:
    name = Path(asked).as_posix() if asked else None
    if name and name not in FOLDERS:
        raise BadArgument(f"share: folder must be one that is read: {', '.join(FOLDERS)}")
    name = name or next(
        (one for one in FOLDERS if any(memory.root.glob(f"{one}/*.md"))), FOLDERS[0]
    )
    if not (memory.root / name).resolve().is_relative_to(memory.root):
        raise BadArgument(f"share: the folder {name} leads out of the repository")
    return memory.root / name


def _is_shared(node: Node) -> bool:
    return any(evidence.assistant == "record" for evidence in node.evidence)


def _file_name(node: Node) -> str:
    """Dated and not numbered, so that two branches never claim the same name."""
    words = re.findall("[a-z0-9]+", mask(node.label).lower())[:_NAME_WORDS]
    return "-".join([iso(node.updated_at)[:10], *words, node.id[:4]]) + ".md"


def _record(memory: Memory, node: Node) -> str:
    def text(words: str) -> str:
        return markdown_text(mask(words))

    label = text(node.label)
    reason = f", because {text(node.rationale).removesuffix('.')}" if node.rationale else ""
    replaced = filter(None, map(memory.store.node, node.replaces))
    files = [path for path in node.files if memory.tree.exists(path) and "`" not in path]
    lines = [
        f"# {label}",
        "",
        "* Status: accepted",
        f"* Date: {iso(node.updated_at)}",
        *(f"* Supersedes: {text(old.label)}" for old in replaced if _is_shared(old)),
        "",
        "## Decision Outcome",
        "",
        f'Chosen option: "{label}"{reason}.',
        *(["", "## Files", "", *(f"* `{path}`" for path in files)] if files else []),
    ]
    return "\n".join(lines) + "\n"
