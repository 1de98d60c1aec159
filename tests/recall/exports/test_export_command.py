import json
import re

from tests.editors.shop_story import make_shop
from tests.support.memory import ask
from tests.support.transcripts import Claude, git, make_repository

FORMATS = ("json", "markdown", "mermaid", "html")


def test_edges_join_exported_nodes_and_tell_what_replaced_what(home):
    exported = ask(make_shop(home / "shop"), "export")
    labels = {node["id"]: node["label"] for node in exported["nodes"]}
    edges = [(labels[e["source"]], e["type"], labels[e["target"]]) for e in exported["edges"]]
    new, old = "SQLite instead of Redis for the cart store", "Redis for the cart store"
    assert (new, "supersedes", old) in edges


def test_a_file_edited_under_two_names_is_exported_once(home):
    code = "def total(items):\n    return sum(items)\n"
    shop = make_repository(home / "shop", {"basket.py": code})
    session = Claude(shop).user("Add a total").write("basket.py", code)
    git(shop, "mv", "basket.py", "cart.py")
    git(shop, "commit", "-qm", "Rename")
    session.user("Round it").edit("cart.py", "sum(items)", "round(sum(items))")
    [file] = [node for node in ask(shop, "export")["nodes"] if node["type"] == "file"]
    assert (file["label"], len(file["evidence"])) == ("cart.py", 2)


def test_no_format_holds_a_forgotten_decision_or_the_checkouts_path(home):
    shop = make_shop(home / "shop")
    decision = ask(shop, "remember", text="Ship on Fridays")

    def exports():
        return [json.dumps(ask(shop, "export", format=format)) for format in FORMATS]

    assert all("Ship on Fridays" in text and str(home) not in text for text in exports())
    ask(shop, "forget", id=decision["id"])
    assert not any("Ship on Fridays" in text for text in exports())


def test_the_page_leaves_out_changes_to_files_that_were_excluded_later(home):
    shop = make_repository(home / "shop", {"cart.py": "TAX = 20\n", "pay/rates.py": "RATE = 9\n"})
    Claude(shop).user("Set the tax to twenty").write("cart.py", "TAX = 20\n")
    Claude(shop, days=1).user("Raise the hourly rate").write("pay/rates.py", "RATE = 9\n")

    def changes():
        data = re.search('application/json">(.*?)<', ask(shop, "export", format="html")["text"])
        return [(each["request"], each["files"]) for each in json.loads(data[1])["changes"]]

    assert len(changes()) == 2
    (shop / ".tokenmizer.toml").write_text('excludePaths = ["pay/"]\n')
    assert changes() == [("Set the tax to twenty", ["cart.py"])]
