"""A session in which the assistant reads the history adds nothing to the memory."""

import pytest

from tests.support.memory import ask, statuses
from tests.support.transcripts import Claude, Codex
from tokenmizer_lsp.assistants.parsing.reading_turns import OPENING

REPEATED = "Decision: Kafka for the events, because it replays."
TOOL = "mcp__tokenmizer-lsp__unread"
SLASH = "<command-name>/mcp__tokenmizer-lsp__read</command-name><command-args>3</command-args>"
ASKED = "Please go through the old sessions for the memory."
CODEX_CALL = {"server": "tokenmizer-lsp", "tool": "unread"}

WAYS = {
    "slash command": lambda shop: Claude(shop, days=1).user(SLASH).say(REPEATED).tool(TOOL, {}),
    "expanded prompt": lambda shop: Claude(shop, days=1).user(f"{OPENING} Five.").tool(TOOL, {}),
    "own words": lambda shop: Claude(shop, days=1).user(ASKED).say(REPEATED).tool(TOOL, {}),
    "shell": lambda shop: Claude(shop, days=1).user(ASKED).run("tokenmizer-lsp unread", REPEATED),
    "codex": lambda shop: (
        Codex(shop, days=1)
        .user(ASKED)
        .item("event_msg", type="mcp_tool_call_end", call_id="1", invocation=CODEX_CALL)
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_reading_adds_nothing_and_later_work_counts(shop, earlier, way):
    def remembered():
        known = statuses(shop, "decision", "task", "goal", "file", "concept")
        return known, ask(shop, "resume")["text"], ask(shop, "summary")["unread"]

    before = remembered()
    session = WAYS[way](shop).say(REPEATED)
    assert remembered() == before
    session.user("Decision: gzip for backups, because it is everywhere.")
    assert len(statuses(shop, "decision")) == 2


def test_work_before_a_reading_in_the_same_turn_stays(shop):
    session = Claude(shop).user("Decision: gzip for backups, because it is everywhere.")
    session.write("shop/backup.py", "import gzip\n").tool(TOOL, {}).say(REPEATED)
    [label] = statuses(shop, "decision")
    assert "for backups" in label
