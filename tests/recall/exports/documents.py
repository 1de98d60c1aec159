"""Made-up exports, for the cases that no short conversation gives: hostile text and sheer size."""

import random

from tokenmizer_lsp.base.display import iso
from tokenmizer_lsp.base.facts import Edge
from tokenmizer_lsp.recall.exports.document import graph_document

START = 1_778_660_000
HOSTILE = (
    "</script><script>window.broken = true</script>",
    '<!-- <script> <img src="x" onerror="window.broken = true">',
    "[run](command:workbench.action.quit) ![](http://127.0.0.1/x.png) <b>*bold*</b> `code` &amp;",
    '"]; click n0 call alert() %%{init: {"theme": "dark"}}%% fa:fa-bomb $$x$$ $library #quot;',
    "1. naïve 日本語 \\ _ends_ with a backslash \\",
)


def node(node_id, label, type="decision", status="active", *, at=START, quote=None, **fields):
    evidence = {
        "assistant": fields.pop("assistant", "codex"),
        "session": "0199c0de",
        "speaker": "user",
        "at": iso(at),
        "quote": label if quote is None else quote,
        "event": f"event-{node_id}",
        "branch": "main",
    }
    lists = ("rejected", "replaces", "replacedBy", "conflictsWith")
    return {
        "id": node_id,
        "type": type,
        "label": label,
        "status": status,
        "rationale": None,
        "files": [label] if type == "file" else [],
        "at": iso(at),
        "updatedAt": iso(at),
        "pinned": False,
        "rule": False,
        "grade": "confirmed" if type == "decision" else None,
        "code": None,
        "evidence": [evidence],
        **{name: [] for name in lists},
        **fields,
    }


def change(change_id, title, files, *, at=START, **fields):
    return {
        "id": change_id,
        "title": title,
        "request": title,
        "reason": None,
        "at": iso(at),
        "until": iso(at),
        "assistant": "codex",
        "session": "0199c0de",
        "event": f"event-{change_id}",
        "files": files,
        "fileReasons": [],
        "commits": [],
        "decisions": [],
        **fields,
    }


def hostile_document():
    nodes = [
        node(f"d{n}", text, rationale=text, rejected=[text], files=[text], quote=f"So: {text}")
        for n, text in enumerate(HOSTILE)
    ]
    return graph_document(nodes, [Edge("d0", "d1", "conflicts_with")])


def large_document(size):
    """Sessions of 25 nodes around a goal, each node linked to one or two of the session's files."""
    chance = random.Random(1)
    files = [
        node(f"f{n}", f"src/part{n % 40}/module{n}.py", "file", "edited", at=START + n * 15_000)
        for n in range(size // 5)
    ]
    nodes, edges = list(files), []
    kinds = [("decision", "active"), ("task", "completed"), ("error", "resolved")]
    for n in range(size - len(files)):
        if n % 25 == 0:
            (kind, status), goal = ("goal", "active"), f"n{n}"
            touched = [*files[n // 4 : n // 4 + 6], chance.choice(files)]
        else:
            kind, status = chance.choice(kinds)
            edges.append(Edge(f"n{n}", goal, "part_of"))
        label = f"The {kind} numbered {n} in a long history"
        about = chance.choices(touched, k=chance.randint(1, 2))
        paths = sorted({file["label"] for file in about})
        nodes.append(node(f"n{n}", label, kind, status, at=START + n * 3_700, files=paths))
        edges += [Edge(f"n{n}", file["id"], "related_to") for file in about]
    return graph_document(nodes, edges)


def changes_for(document):
    """A change for each decision."""
    return [
        change(f"c{each['id']}", f"Carry out {each['id']}", each["files"], decisions=[each["id"]])
        | {"at": each["at"], "until": each["at"]}
        for each in document["nodes"]
        if each["type"] == "decision"
    ]
