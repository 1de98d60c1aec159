"""What the journal keeps of edits and commits that were made in the shell."""

import pytest

from tests.support.memory import ask, nodes
from tests.support.transcripts import Claude, make_repository
from tokenmizer_lsp.base.events import Command, Commit, Edit, Event, Hunk
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.ingest.digest import digest
from tokenmizer_lsp.ingest.placing import SessionPlace
from tokenmizer_lsp.workspace.authorship import Authorship

CART = "def cart_total(items):\n    return sum(item.price_cents for item in items)\n"
TAX = "def tax_rate(country):\n    return RATES_BY_COUNTRY[country.upper()]\n"


def digested(body):
    place = SessionPlace("/shop", ["/shop"], Settings().exclusions())
    return digest(
        Event("e", "claude-code", "s", 1, 1, body, cwd="/shop"), place, lambda *_: ""
    ).body


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [
        (f"cat > src/cart.py <<'END'\n{CART}END", 0),
        (f"cd src && cat <<-END >> cart.py\n{CART}END\n", None),
        (f"mkdir -p src && cat > src/cart.py <<END\n{CART}END\npytest", 1),
        (f"cat <<END | sudo tee src/cart.py >/dev/null\n{CART}END", 0),
        (f"tee -a src/cart.py <<END\n{CART}END\nsed -i s/a/a/ src/cart.py", 0),
        (f"echo '{CART}' > src/cart.py", 0),
        ("printf '%s\\n' '{}' '{}' > src/cart.py".format(*CART.splitlines()), 0),
        (f"@'\n{CART}'@ | Set-Content -Encoding utf8 src\\cart.py", 0),
        (f'Add-Content -Value @"\r\n{CART}"@ -Path src/cart.py', 0),
    ],
)
def test_text_written_by_a_command_is_digested_like_an_edit(command, exit_code):
    (edit,) = digested(Command(command, "", exit_code)).changes
    assert (edit.path, edit.hunks, edit.outline) == ("src/cart.py", (), ("api cart_total",))
    assert Authorship([edit.anchors]).attribute(CART) == {0: 0, 1: 0}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"pytest && cat > src/cart.py <<END\n{CART}END", "1 failed"),
        (f"cat > src/cart.py <<END\n{CART}END", "bash: src/cart.py: No such file or directory"),
        (f"python - > src/cart.py <<END\n{CART}END", ""),
    ],
)
def test_a_write_that_may_not_have_happened_is_no_edit(command, output):
    assert digested(Command(command, output, 1)).changes == ()


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        ("Remove-Item -Force a.py, b.py", [Edit("a.py", "delete"), Edit("b.py", "delete")]),
        ("Remove-Item a.py -WhatIf", []),
        ("Move-Item -Destination lib -Path src\\a.py", [Edit("src/a.py", moved_to="lib/a.py")]),
        ("Rename-Item src/a.py b.py", [Edit("src/a.py", moved_to="src/b.py")]),
        ("(Get-Content a.py) -replace 'x', 'y' | Set-Content a.py", [Edit("a.py")]),
    ],
)
def test_powershell_file_commands(command, edits):
    assert list(digested(Command(command, "", 0)).changes) == edits


def test_the_lines_of_two_here_documents_have_their_author(tmp_path):
    shop = make_repository(tmp_path / "shop", {"cart.py": CART, "tax.py": TAX})
    line = f"cat > cart.py <<A\n{CART}A\ncat > tax.py <<B\n{TAX}B"
    Claude(shop).user("Add up the cart and tax it by country").run(line)
    for name in ("cart.py", "tax.py"):
        origin = ask(shop, "why", uri=name, line=1)["origin"]
        assert origin["request"] == "Add up the cart and tax it by country"
    assert {node["label"].split()[0] for node in nodes(shop, "api")} == {"cart_total", "tax_rate"}


def test_words_are_the_added_lines_terms_without_keywords():
    new = (
        "keep_this = 1\n# Retry the upload\ndef retryUpload(): return retry(password='Zq7mrT2vXk')"
    )
    words = digested(Edit("a.py", hunks=(Hunk("keep_this = 1", new),))).words
    assert words[:2] == ("retry", "upload")
    assert set(words[2:]) == {"retryupload", "password"}


LONG = "Round once\n\n" + "Cents drifted. " * 400 + "End."


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "commits"),
    [
        (
            f"git commit -m \"$(cat <<'EOF'\n{LONG}\nEOF\n)\" && git push",
            "[main 4be1c09] Round once\n ! [rejected]",
            1,
            [Commit(LONG, "4be1c09", "main")],
        ),
        (
            "git commit -am One -m Why; git commit --amend --no-edit",
            "[a (root-commit) 1111111] One\n[a 2222222] One",
            0,
            [Commit("One\n\nWhy", "1111111", "a"), Commit("One", "2222222", "a", True)],
        ),
        (
            "git commit -qF - <<E\nOne\n\nWhy\nE\ngit log --oneline -2",
            "3333333 (HEAD -> a) One\n1111111 Start",
            0,
            [Commit("One\n\nWhy", "3333333")],
        ),
        ("git commit -qm One && git rev-parse HEAD", "4" * 40, 0, [Commit("One", "4" * 40)]),
        ("git commit -qm One | tail -1", "husky - pre-commit script failed", 0, []),
        ("git commit -m One", "nothing to commit, working tree clean", 1, []),
        ("git -C /elsewhere commit -m One", "[main 1111111] One", 0, []),
    ],
)
def test_a_commit_keeps_its_whole_message_and_hash(command, output, exit_code, commits):
    assert list(digested(Command(command, output, exit_code)).commits) == commits
