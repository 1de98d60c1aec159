"""A team's memory, through git."""

import pytest

from tests.support.memory import ask, nodes, statuses
from tests.support.reader import read_next
from tests.support.server import Editor, eventually
from tests.support.transcripts import DISCOUNT, Claude, git
from tokenmizer_lsp.base.errors import UserError

NYGARD = """# 2. Use PostgreSQL for orders

Date: 2024-03-01

## Status

{status}

## Context

Orders need transactions. We looked at three databases.

## Decision

We will keep orders in PostgreSQL, through `shop/discount.py`.
"""
MADR = """---
status: "accepted"
---
# Queue for background jobs

## Context and Problem Statement

Which queue?

## Decision Outcome

Chosen option: "RabbitMQ", because the team
already runs it.
"""


def test_two_clones_share_a_decision_through_a_push_and_a_pull(shop, tmp_path):
    origin, theirs = tmp_path / "origin.git", tmp_path / "theirs"
    git(tmp_path, "clone", "-q", "--bare", shop, origin)
    git(tmp_path, "clone", "-q", origin, theirs)

    def publish(node):
        (written,) = ask(shop, "share", ids=[node["id"]])["written"]
        git(shop, "add", "-A")
        git(shop, "commit", "-q", "-m", "Share a decision")
        git(shop, "push", "-q", origin, "main")
        git(theirs, "pull", "-q")
        return (shop / written).read_text()

    session = Claude(shop).user("My manager is hopeless, but add discount codes")
    session.say("Decision: integer cents <b>for</b> total_cents, because floats drift.")
    session.write("shop/discount.py", DISCOUNT)
    (ours,) = (node for node in nodes(shop, "decision") if node["grade"] == "confirmed")
    assert git(shop, "status", "--porcelain") == ""

    file = theirs / "shop/discount.py"
    with Editor(theirs) as editor:
        editor.open(file)
        assert editor.hover(file) == ""
        record = publish(ours)
        assert "manager" not in record and "<b>" not in record
        assert "floats drift" in eventually(lambda: editor.hover(file))
    for clone in (shop, theirs):
        sure = (node for node in nodes(clone, "decision") if node["grade"] == "confirmed")
        assert [(n["label"], n["rationale"]) for n in sure] == [(ours["label"], "floats drift")]
    assert ask(shop, "share", ids=[ours["id"]])["written"] == []

    publish(ask(shop, "remember", text="Decimal objects everywhere", replaces=ours["id"]))
    assert statuses(theirs, "decision") == {
        "Decimal objects everywhere": "active",
        ours["label"]: "superseded",
    }


def test_a_decision_in_a_models_words_is_one_node_with_its_record(shop):
    said = "The ledger lives in one parquet file per month, and not in CSV."
    Claude(shop).user("Export the ledger").say(said).write("shop/discount.py", DISCOUNT)
    read_next(shop, {"statement": "Monthly parquet files hold the ledger", "best": said})
    (node,) = nodes(shop, "decision")
    ask(shop, "share", ids=[node["id"]])
    (shared,) = nodes(shop, "decision")
    assert {one["assistant"] for one in shared["evidence"]} == {"claude-code", "record"}


@pytest.mark.parametrize("by", ["id", "text", "session"])
def test_forget_names_the_records_that_will_keep_the_words(shop, by):
    session = Claude(shop).user("Decision: Zephyrine_v2 for the ledger, because it is audited.")
    Claude(shop, days=1).user("Decision: TIFF for scans, because the archive wants it.")
    ids = {node["label"][:4]: node["id"] for node in nodes(shop, "decision")}
    holding, other = ask(shop, "share", ids=[ids["Zeph"], ids["TIFF"]])["written"]
    about = {by: {"id": ids["Zeph"], "text": "zephyrine_V2", "session": session.session}[by]}
    said = ask(shop, "forget", dryRun=True, **about)["text"]
    assert holding in said and other not in said
    done = ask(shop, "forget", **about)["text"]
    assert "1 decision record" in done and "docs/decisions" in done
    assert "zephyrine" not in done.lower() and (shop / holding).exists()


def test_existing_records_are_read_as_they_stand(shop):
    folder = shop / "doc/adr"
    folder.mkdir(parents=True)
    nygard = folder / "0002-postgres.md"
    nygard.write_bytes(NYGARD.format(status="Accepted").replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "0003-queue.md").write_text(MADR)
    (folder / "adr-template.md").write_text(MADR.replace("RabbitMQ", "{option 1}"))
    (folder / "README.md").write_text("# Decisions\n\nOne file each.\n")
    queue, orders = nodes(shop, "decision")
    assert (queue["label"], queue["rationale"]) == (
        "Queue for background jobs: RabbitMQ",
        "the team already runs it",
    )
    assert (orders["label"], orders["rationale"]) == (
        "Use PostgreSQL for orders",
        "Orders need transactions",
    )
    assert (orders["at"][:10], orders["files"][0]) == ("2024-03-01", "shop/discount.py")

    (folder / "0003-queue.md").unlink()
    nygard.write_text(NYGARD.format(status="Superseded by [5](0005.md)"))
    assert statuses(shop, "decision") == {"Use PostgreSQL for orders": "superseded"}
    nygard.write_text(NYGARD.format(status="Proposed"))
    assert nodes(shop, "decision") == []


def test_share_stays_inside_the_repository(shop, tmp_path):
    note = ask(shop, "remember", text="Prices are integer cents")
    with pytest.raises(UserError, match="folder must be"):
        ask(shop, "share", ids=[note["id"]], folder="../elsewhere")
    (shop / "docs").symlink_to(tmp_path, target_is_directory=True)
    with pytest.raises(UserError, match="leads out of the repository"):
        ask(shop, "share", ids=[note["id"]])
