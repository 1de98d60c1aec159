"""What a release promised still holds. `python -m tests.compatibility` records a release."""

import shutil

import pytest

from tests.compatibility.interface import RELEASED, interface
from tests.compatibility.story import STORES, node_id
from tests.support.memory import ask, nodes
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.store.schema import FORMAT


def test_nothing_has_left_the_public_interface(shop):
    released = set(RELEASED.read_text(encoding="utf-8").splitlines())
    assert sorted(released - interface(shop)) == []


@pytest.mark.parametrize("way", ["opened", "rebuilt", "restored"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_store_opens_whole_without_its_transcripts(shop, version, way):
    kept = STORES / f"format-{version}"
    if way == "restored":
        ask(shop, "restore", path=shutil.copy(kept / "backup", shop.parent))
    else:
        shutil.copytree(kept / "data", Memory(shop).folder)
    if way == "rebuilt":
        ask(shop, "ingest", rebuild=True)

    assert {
        node["label"].lower(): (node["status"], node["rationale"], node["pinned"])
        for node in nodes(shop, "decision")
    } == {
        "integer cents in shop/discount.py": ("active", "floats drift", True),
        "gzip for backups": ("superseded", "every machine has it", False),
        "zstd for backups": ("active", "it is faster", False),
    }
    statuses = {node["id"]: node["status"] for node in nodes(shop)}
    labels = ("KeyError", "F401", "Apply a percentage", "Reject expired")
    assert [statuses[node_id(shop, label)] for label in labels] == [
        "open", "resolved", "completed", "pending",
    ]  # fmt: skip
    origin = ask(shop, "why", uri="shop/discount.py", line=4)["origin"]
    assert origin["request"] == "Add discount codes to the cart total"
    assert "fails on a lower-case code" in ask(shop, "turn", id=origin["event"])["text"]
    assert ask(shop, "why", query="Klingon")["answers"] == []
    (checkpoint,) = ask(shop, "checkpoints")["checkpoints"]
    assert "Reject expired" in ask(shop, "checkpoints", id=checkpoint["id"])["resume"]["full"]
