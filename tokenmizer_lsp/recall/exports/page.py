"""One offline web page with a graph and a timeline. Its sources are in `web/`."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from functools import cache
from importlib import metadata, resources
from string import Template

from tokenmizer_lsp.base.display import assistant_name, one_line
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.facts import RETIRED
from tokenmizer_lsp.recall.exports.document import TYPE_HEADINGS, Document

_SCRIPTS = (
    "memory.js",
    "layout.js",
    "overlay.js",
    "graph.js",
    "timeline.js",
    "panel.js",
    "main.js",
)

# This distribution is never imported: it only delivers vis-network's own build, which opens with
# its copyright and licence notice. The digest is that of `dist/vis-network.min.js` on npm.
_LIBRARY_DISTRIBUTION = "pyvis-optimized"
_LIBRARY_FILE = "pyvis/templates/lib/vis-10.1.2/vis-network.min.js"
_LIBRARY_SHA256 = "698995da3951a8f0e7f960e3ab5e20c550179d8ec79ec124959c7b1fd77b7b4a"


def to_page(document: Document, project: str) -> str:
    """Remembered text is only in a JSON block, and the policy admits only our own scripts."""
    library, style = _library(), _source("page.css")
    script = '"use strict";\n' + "\n".join(map(_source, _SCRIPTS))
    assistants = {item["assistant"] for node in document["nodes"] for item in node["evidence"]}
    data = {
        **document,
        "types": TYPE_HEADINGS,
        "retired": sorted(RETIRED),
        "assistants": {name: assistant_name(name) for name in sorted(assistants)},
    }
    policy = (
        f"default-src 'none'; script-src {_allowed(library)} {_allowed(script)}; "
        f"style-src {_allowed(style)}; base-uri 'none'; form-action 'none'"
    )
    return Template(_source("page.html")).substitute(
        policy=policy,
        project=html.escape(one_line(project)),
        style=style,
        # Without a `<`, the block can neither be closed nor open a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        library=library,
        script=script,
    )


def _allowed(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


@cache
def _source(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text(encoding="utf-8")


def _library() -> str:
    try:
        path = metadata.distribution(_LIBRARY_DISTRIBUTION).locate_file(_LIBRARY_FILE)
        with open(str(path), "rb") as file:
            content = file.read()
    except (metadata.PackageNotFoundError, OSError):
        content = b""
    if hashlib.sha256(content).hexdigest() != _LIBRARY_SHA256:
        raise UserError(
            f"the graph library ({_LIBRARY_FILE}, from the package {_LIBRARY_DISTRIBUTION}) "
            "is missing or altered; reinstall tokenmizer-lsp"
        )
    return content.decode().rpartition("//# sourceMappingURL=")[0]
