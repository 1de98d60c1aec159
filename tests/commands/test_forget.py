"""`forget` erases what it names, everywhere, and nothing else."""

import os
import sys
from contextlib import closing

import pytest

from tests.support.memory import ask, everything_stored, nodes
from tests.support.server import at_a_terminal
from tests.support.transcripts import Claude
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.compact import originals

ZEPHYR = "Decision: Zephyrine for the billing export, because Quillfeather asked for it."
GZIP = "Decision: gzip for backups, because it is everywhere."
TOTALS = "def invoice_total(lines):\n    return round_half_even(sum(one.cents for one in lines))\n"


def decision(shop, word):
    (found,) = (
        node["id"] for node in nodes(shop, "decision") if word.lower() in node["label"].lower()
    )
    return found


def lose_database(shop):
    for path in Memory(shop).folder.glob("memory.db*"):
        path.unlink()


def test_a_checkpoint_loses_only_the_forgotten_words(shop, tmp_path):
    Claude(shop).user("Tidy up the reports").say(f"{ZEPHYR}\n\n{GZIP}")
    for word in ("Zephyrine", "gzip"):
        ask(shop, "pin", id=decision(shop, word))
    taken = ask(shop, "checkpoint")
    assert "Zephyrine" in taken["resume"]["full"]
    ask(shop, "backup", path=str(tmp_path / "backup"))

    ask(shop, "forget", id=decision(shop, "Zephyrine"))
    ask(shop, "restore", path=str(tmp_path / "backup"))

    left = ask(shop, "checkpoints", id=taken["id"])
    assert "gzip for backups" in left["resume"]["full"].lower()
    assert "zephyrin" not in everything_stored() and "quillfeather" not in everything_stored()
    assert [node["id"] for node in nodes(shop, "decision")] == [decision(shop, "gzip")]


def test_a_dry_run_says_what_will_go_and_changes_nothing(shop):
    Claude(shop).user("Tidy up the reports").say(f"{ZEPHYR}\n\n{GZIP}")
    ask(shop, "checkpoint")
    graph, doomed = ask(shop, "export"), decision(shop, "Zephyrine")
    for argument in ({"id": doomed}, {"text": "zephyrine"}, {"all": True}):
        ask(shop, "forget", dryRun=True, **argument)
    said = ask(shop, "forget", id=doomed, dryRun=True)
    assert ask(shop, "export") == graph
    assert "Quillfeather asked" in said["text"] and "1 checkpoint" in said["text"]
    done = ask(shop, "forget", id=doomed)
    assert said["changed"] == done["changed"] == [doomed]
    assert "Zephyrine" not in done["text"]
    assert ask(shop, "forget", id=doomed)["changed"] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("reply", "left"), [(b"\n", 1), (b"y\n", 0)])
def test_at_a_terminal_the_user_is_shown_it_and_asked(shop, reply, left):
    Claude(shop).user(ZEPHYR)
    status, shown = at_a_terminal(shop, reply, "forget", decision(shop, "Zephyrine"))
    assert "Quillfeather asked" in shown
    assert (status, len(nodes(shop, "decision"))) == (left, left)


def test_a_decision_with_the_same_reason_keeps_it(shop):
    reason = "because the archive accepts nothing else."
    Claude(shop).user(f"Decision: PDF for invoices, {reason}\n\nDecision: TIFF for scans, {reason}")
    ask(shop, "forget", id=decision(shop, "TIFF"))
    ask(shop, "ingest", rebuild=True)
    assert [(node["label"], node["rationale"]) for node in nodes(shop, "decision")] == [
        ("PDF for invoices", "the archive accepts nothing else")
    ]


def test_lines_of_an_erased_prompt_go_to_no_earlier_one(shop):
    session = Claude(shop).user("Reword the footer of the invoice page").say("Reworded.")
    session.user("Round the Zephyrine invoice totals like a banker").write("totals.py", TOTALS)
    (shop / "totals.py").write_text(TOTALS)
    ask(shop, "ingest")
    with closing(Memory(shop).store) as store:
        prompt = store.last_turns(session.session, 1)[0].events[0]
    ask(shop, "forget", id=prompt.id)
    for _ in range(2):
        assert "footer" not in ask(shop, "why", uri="totals.py", line=1)["text"]
        assert "zephyrin" not in everything_stored()
        lose_database(shop)


def test_a_prompt_that_lost_a_sentence_says_so(shop):
    session = Claude(shop).user(f"Thanks. {ZEPHYR}")
    ask(shop, "forget", id=decision(shop, "Zephyrine"))
    with closing(Memory(shop).store) as store:
        prompt = store.last_turns(session.session, 1)[0].prompt
    assert (prompt.text.strip(), prompt.erased) == ("Thanks.", True)


def test_a_passage_is_forgotten_by_the_id_that_why_gives(shop):
    Claude(shop).user("Look at the reports").say(
        "The reports are slow.\n\nThe **Zephyrine** cluster of `Quillfeather` has no index."
    )
    (passage,) = ask(shop, "why", query="Zephyrine cluster")["answers"]
    assert passage["type"] == "passage"
    for _ in range(2):
        ask(shop, "forget", id=passage["id"])
    assert "quillfeather" not in everything_stored()
    assert "look at the reports" in everything_stored()


def test_a_change_a_checkpoint_and_a_session_are_forgotten_by_id(shop):
    first = Claude(shop).user(GZIP)
    second = Claude(shop, days=1).user("Add the Zephyrine totals to the invoice")
    second.write("totals.py", TOTALS)
    kept, doomed = (ask(shop, "checkpoint", session=second.session)["id"] for _ in range(2))
    with closing(Memory(shop).store) as store:
        (change,) = store.changes()
    for one in (change.id, doomed, first.session):
        ask(shop, "forget", id=one)
    assert [one["id"] for one in ask(shop, "checkpoints")["checkpoints"]] == [kept]
    assert [word for word in ("zephyrin", "totals.py", "gzip") if word in everything_stored()] == []
    with pytest.raises(UserError, match="there is no node"):
        ask(shop, "forget", id="0123456789ab")


def test_a_text_goes_from_everywhere_and_the_rest_stays(shop):
    word = "Quillfeather"
    session = Claude(shop).user(f"Ask {word.upper()} about the export").say(ZEPHYR)
    session.write("owners.py", f"def {word.lower()}():\n    return '{word}s'[:-1]\n")
    session.run(f'git commit -m "Thank {word}"', f"[main 1a2b3c4] Thank {word}")
    ask(shop, "remember", text=f"Send reports to {word} weekly", because="they asked")
    ask(shop, "confirm", ids=[decision(shop, "Zephyrine")])
    ask(shop, "checkpoint")
    folder = Memory(shop).folder
    for output in (f"logged in as {word}", "12 passed"):
        originals.save(folder, output, 24)
    (folder / "documents").mkdir()
    (folder / "documents/resume.txt").write_text(word)
    os.chmod(folder / "documents/resume.txt", 0o400)

    ask(shop, "forget", text=word)

    assert ask(shop, "original", id=originals.id_of("12 passed"))["text"] == "12 passed"
    assert len(ask(shop, "checkpoints")["checkpoints"]) == 1
    for _ in range(2):
        assert len(nodes(shop, "decision")) == 2
        assert word.lower() not in everything_stored()
        lose_database(shop)
    assert ask(shop, "forget", text="never said")["changed"] == []
    with pytest.raises(UserError, match="at least 4 characters"):
        ask(shop, "forget", text="a")


def test_a_forgotten_decision_can_be_made_and_pinned_again(shop):
    Claude(shop).user(GZIP)
    ask(shop, "pin", id=decision(shop, "gzip"))
    ask(shop, "forget", id=decision(shop, "gzip"))
    assert nodes(shop, "decision") == []
    Claude(shop, days=1).user(GZIP)
    assert ask(shop, "pin", id=decision(shop, "gzip"))["node"]["pinned"]
