import base64
import hashlib
import json
import re
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.recall.exports.documents import HOSTILE, START, hostile_document, large_document, node
from tokenmizer_lsp.base.display import iso, one_line
from tokenmizer_lsp.base.facts import NODE_TYPES, Edge
from tokenmizer_lsp.recall.exports import page
from tokenmizer_lsp.recall.exports.document import TYPE_HEADINGS, graph_document
from tokenmizer_lsp.recall.exports.markdown import to_markdown
from tokenmizer_lsp.recall.exports.mermaid import to_mermaid

EMPTY = graph_document([], [])


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append({"tag": tag, "text": "", **dict(attrs)})

    def handle_data(self, data):
        if self.found:
            self.found[-1]["text"] += data

    def handle_endtag(self, tag):
        self.found.append({"tag": f"/{tag}", "text": ""})

    def named(self, tag):
        return [element for element in self.found if element["tag"] == tag]


def test_every_node_type_has_a_heading():
    assert sorted(TYPE_HEADINGS) == sorted(NODE_TYPES)


def test_the_names_of_a_renamed_file_become_one_node_with_all_their_edges():
    document = graph_document(
        [
            node("old", "cart.py", "file", "deleted", at=START),
            node("new", "cart.py", "file", "edited", at=START + 60),
            node("cents", "Integer cents"),
        ],
        [
            Edge("cents", "old", "related_to"),
            Edge("cents", "new", "related_to"),
            Edge("new", "old", "supersedes"),
            Edge("cents", "hidden", "related_to"),
        ],
    )
    file, _ = document["nodes"]
    assert (file["id"], file["status"], file["at"]) == ("new", "edited", iso(START))
    assert [item["event"] for item in file["evidence"]] == ["event-old", "event-new"]
    assert document["edges"] == [{"source": "cents", "target": "new", "type": "related_to"}]


def test_markdown_puts_rules_first_and_replaced_decisions_under_history():
    nodes = [
        node("new", "SQLite", rationale="no server", replaces=["old"], quote="Take SQLite."),
        node(
            "old", "Redis", status="superseded", replacedBy=["new"], grade="inferred", code="gone"
        ),
        node("rule", "No new dependencies", rule=True, pinned=True),
    ]
    assert to_markdown(graph_document(nodes, []), "shop") == (
        "# Memory of shop\n"
        "\n## Rules\n\n"
        "- **No new dependencies** (confirmed; pinned; Codex, 13 May 2026)\n"
        "\n## Decisions\n\n"
        "- **SQLite** (confirmed; Codex, 13 May 2026)\n"
        "  - Why: no server\n"
        "  - Replaces: Redis\n"
        "  - The user said: “Take SQLite.”\n"
        "\n## History\n\n"
        "- **Redis** (decision, superseded, inferred, gone; Codex, 13 May 2026)\n"
        "  - Replaced by: SQLite\n"
    )


def test_markdown_quotes_the_evidence_that_states_the_decision():
    decision = node("d", "Redis for carts", quote="Keep carts between visits.")
    decision["evidence"] += node("d", "Redis", quote="Take Redis for carts.")["evidence"]
    text = to_markdown(graph_document([decision], []), "shop")
    assert re.findall("“(.*)”", text) == ["Take Redis for carts."]


@given(st.sampled_from(HOSTILE) | st.text("ab1. \n\\*_`[]()<>!#&~|-\x1b").filter(one_line))
def test_remembered_text_renders_from_markdown_as_itself(text):
    document = graph_document([node("d", text, rationale=text, files=[text], quote="so")], [])
    rendered = Elements(MarkdownIt().enable("strikethrough").render(to_markdown(document, "shop")))
    assert {each["tag"].strip("/") for each in rendered.found} == {"h1", "h2", "ul", "li", "strong"}
    assert [each["text"] for each in rendered.named("strong")] == [one_line(text)]
    assert f"Why: {one_line(text)}" in [each["text"] for each in rendered.named("li")]


def test_mermaid_shows_a_replacement_and_fades_what_was_replaced():
    nodes = [node("old", "Redis", status="superseded"), node("new", "SQLite")]
    assert to_mermaid(graph_document(nodes, [Edge("new", "old", "supersedes")])).splitlines() == [
        "flowchart LR",
        '  n0{{"SQLite<br>(decision, confirmed)"}}',
        '  n1{{"Redis<br>(decision, superseded, confirmed)"}}',
        "  n0 -->|supersedes| n1",
        "  classDef history stroke-dasharray:4 4,opacity:0.6",
        "  class n1 history",
    ]


def test_mermaid_labels_hold_no_syntax_and_lose_no_text():
    labels = re.findall(
        r'\{\{"(.*)<br>\(decision, confirmed\)"\}\}', to_mermaid(hostile_document())
    )
    assert len(labels) == len(HOSTILE)
    assert all(re.fullmatch(r"(?:[\w .,/'?-]|#\d+;)+", label) for label in labels)
    assert HOSTILE[0] in [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), each) for each in labels]


def test_a_large_diagram_stays_within_mermaids_limits_and_says_what_it_left_out():
    document = large_document(5000)
    for each in document["nodes"]:
        each["label"] = "—" * 160
    diagram = to_mermaid(document)
    assert len(diagram) < 50_000
    assert 0 < diagram.count("-->") < 500
    assert "of 5,000 nodes" in diagram


def test_an_empty_memory_says_so():
    assert "Nothing is remembered yet" in to_markdown(EMPTY, "shop")
    assert "Nothing is remembered yet" in to_mermaid(EMPTY)


def test_the_page_holds_remembered_text_only_as_data_and_admits_only_its_own_code():
    document = hostile_document()
    parsed = Elements(page.to_page(document, [], HOSTILE[0]))
    data, *scripts = parsed.named("script")
    assert json.loads(data["text"])["nodes"] == document["nodes"]
    assert not any("window.broken" in script["text"] for script in scripts)
    assert not any("src" in each or each.get("href", "#")[0] != "#" for each in parsed.found)

    [policy] = [meta["content"] for meta in parsed.named("meta") if "http-equiv" in meta]
    inline = [each["text"].encode() for each in (*scripts, *parsed.named("style"))]
    hashes = {base64.b64encode(hashlib.sha256(text).digest()).decode() for text in inline}
    assert set(re.findall(r"'([^']+)'", policy)) == {"none", *(f"sha256-{h}" for h in hashes)}
    assert policy.startswith("default-src 'none'")
