"""One offline web page of areas, changes and decisions. Its sources are in `web/`."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from functools import cache
from importlib import resources
from string import Template
from typing import Any

from tokenmizer_lsp.base.display import assistant_name, one_line
from tokenmizer_lsp.base.facts import RETIRED
from tokenmizer_lsp.recall.areas import areas_of
from tokenmizer_lsp.recall.exports.document import TYPE_HEADINGS, Document

_SCRIPTS = ("memory.js", "elements.js", "activity.js", "views.js", "panel.js", "main.js")


def to_page(document: Document, changes: Sequence[dict[str, Any]], project: str) -> str:
    """Remembered text is only in a JSON block, and the policy admits only our own script.

    A change is in its public form, but with its decisions' ids, its commits' subjects, and the
    reason given for each file's edit.
    """
    style = _source("page.css")
    script = '"use strict";\n' + "\n".join(map(_source, _SCRIPTS))
    nodes = document["nodes"]
    sources = (*changes, *(evidence for node in nodes for evidence in node["evidence"]))
    assistants = sorted({source["assistant"] for source in sources})
    data = {
        **document,
        "changes": changes,
        "areas": areas_of([path for item in (*changes, *nodes) for path in item["files"]]),
        "types": TYPE_HEADINGS,
        "retired": sorted(RETIRED),
        "assistants": {name: assistant_name(name) for name in assistants},
    }
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; "
        f"style-src {_allowed(style)}; base-uri 'none'; form-action 'none'"
    )
    return Template(_source("page.html")).substitute(
        policy=policy,
        project=html.escape(one_line(project)),
        style=style,
        # Without a `<`, the block can neither be closed nor open a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
    )


def _allowed(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


@cache
def _source(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text(encoding="utf-8")
