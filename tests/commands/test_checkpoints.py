"""Checkpoints on request and at the context limit."""

from tests.support.memory import ask
from tests.support.server import Editor, eventually
from tests.support.transcripts import Claude, key_error
from tokenmizer_lsp.base.tokens import count_tokens


def test_a_checkpoint_holds_the_tiers_and_what_changed(shop):
    session = Claude(shop).user("Add discount codes").run("python3 check.py", key_error(shop), 1)
    first = ask(shop, "checkpoint")
    assert first["resume"]["full"] == ask(shop, "resume", level="full")["text"]
    assert 0 < count_tokens(first["resume"]["critical"]) <= 100

    session.run("python3 check.py", "ok").say(
        "Decision: gzip for backups, because it is everywhere."
    )
    second = ask(shop, "checkpoint", session=session.session[:8])
    assert "gzip for backups" in [change["label"].lower() for change in second["diff"]["added"]]
    assert ("error", "open", "resolved") in [
        (c["type"], c["was"], c["status"]) for c in second["diff"]["changed"]
    ]
    assert "Nothing has changed" in ask(shop, "checkpoint")["text"]

    ask(shop, "ingest", rebuild=True)
    assert [one["id"] for one in ask(shop, "checkpoints")["checkpoints"]][1:] == [
        second["id"],
        first["id"],
    ]
    assert ask(shop, "checkpoints", id=second["id"]) == second


def test_each_crossing_of_the_limit_takes_one_checkpoint(shop):
    (shop / ".tokenmizer.toml").write_text("contextWindow = 1000\ncheckpointAt = 0.8\n")
    session = Claude(shop).user("Add discount codes")
    counts = []
    for tokens in (500, 810, 900, 200, 850):
        session.say("Working on it.", tokens=tokens)
        counts.append(len(ask(shop, "checkpoints")["checkpoints"]))
    assert counts == [0, 1, 1, 1, 2]


def test_the_editor_hears_once_that_a_session_nears_its_limit(shop):
    session = Claude(shop).user("Add discount codes").say("Starting.", tokens=1000)
    with Editor(shop) as editor:
        editor.command("ingest")
        session.say("Still going.", tokens=175_000)
        eventually(lambda: editor.sent("window/showMessage"))
        session.say("And on.", tokens=180_000)
        editor.command("ingest")
        (message,) = editor.sent("window/showMessage")
        assert "88% of a 200,000-token context" in message["message"]
        assert [one["reason"] for one in editor.command("checkpoints")["checkpoints"]] == [
            "context"
        ]
