"""A short history that leaves something in every part of a store."""

from pathlib import Path

from tests.support.memory import ask, nodes
from tests.support.transcripts import DISCOUNT, Claude, Codex, key_error

STORES = Path(__file__).parents[1] / "fixtures/stores"
"""What each released format stored of this story."""


def node_id(shop, label):
    (found,) = (
        n["id"]
        for n in nodes(shop, "decision", "error", "task")
        if label.lower() in n["label"].lower()
    )
    return found


def live_through(shop):
    """Two sessions, and one correction of each kind."""
    claude = Claude(shop, "11111111-1111-4111-8111-111111111111")
    claude.user("Add discount codes to the cart total")
    claude.todos({"Apply a percentage code": "completed", "Reject expired codes": "pending"})
    claude.say("Decision: integer cents in shop/discount.py, because floats drift.")
    claude.write("shop/discount.py", DISCOUNT).run("python3 check.py", key_error(shop), 1)
    claude.say("The look-up fails on a lower-case code.", tokens=12_000)
    codex = Codex(shop, "22222222-2222-4222-8222-222222222222", days=1)
    codex.user("Decision: gzip for backups, because every machine has it.")
    codex.user("Decision: Klingon for manuals, because it is terse.")
    codex.run("ruff check", "shop/discount.py:1:1: F401 `os` imported but unused", 1)
    ask(shop, "forget", id=node_id(shop, "Klingon"))
    ask(shop, "pin", id=node_id(shop, "integer cents"))
    ask(shop, "confirm", ids=[node_id(shop, "integer cents")])
    for undo in (False, True):
        ask(shop, "retire", ids=[node_id(shop, "Reject expired")], undo=undo)
    ask(shop, "resolve", id=node_id(shop, "F401"))
    replaced = node_id(shop, "gzip")
    ask(shop, "remember", text="zstd for backups", because="it is faster", replaces=replaced)
    ask(shop, "checkpoint", session=claude.session)
