import pytest

from tests.support.memory import ask, nodes
from tests.support.server import Editor, eventually
from tests.support.transcripts import DISCOUNT, Claude, git, key_error
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.recall import cards
from tokenmizer_lsp.recall.hover import card_at

FILE = "shop/discount.py"
SIGNATURE = "def apply_discount(total_cents, code):\n"
NORMALISED = SIGNATURE + "    code = normalise_code(code).upper()\n"
FIXED = DISCOUNT.replace(SIGNATURE, NORMALISED)
HEADING = "Add discount codes to the cart total · Claude Code, 13 May"


@pytest.fixture
def session(shop):
    (shop / FILE).write_text(FIXED)
    return (
        Claude(shop)
        .user("Add discount codes to the cart total.")
        .run("python3 check.py", key_error(shop), 1)
        .say("Found it! The code arrives in lower case, so it is normalised. Let me run the check.")
        .edit(FILE, SIGNATURE, NORMALISED)
        .run("python3 check.py", "ok")
    )


def card(root, path, marked, mode="change"):
    """The plain hover at `$0` in a file of this text."""
    before = marked.partition("$0")[0].split("\n")
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(marked.replace("$0", ""))
    memory = Memory(root)
    memory.ingest([], False)
    lookup = memory.lookup()
    found = card_at(lookup, path, len(before) - 1, len(before[-1]), mode)
    return cards.render(found, cards.Style(lookup.newest_at))


def test_why_tells_the_story_of_a_line(shop, session):
    answer = ask(shop, "why", uri=FILE, line=4)
    origin, (change,) = answer["origin"], answer["changes"]
    assert answer["text"].startswith(HEADING)
    assert answer["text"].endswith("Fixed: KeyError: 'save10'")
    assert answer["text"].count("discount codes") == 1
    assert origin["request"].startswith("Add discount codes to the cart total")
    assert (origin["session"], origin["commit"]) == (session.session, None)
    assert (origin["change"], origin["title"]) == (change["id"], change["title"])
    assert ask(shop, "why", uri=FILE, line=3)["origin"] is None


def test_the_story_survives_a_rename_in_git_and_the_loss_of_the_transcript(shop, session):
    ask(shop, "status")
    session.path.unlink()
    git(shop, "commit", "-am", "Fix")
    git(shop, "mv", FILE, "shop/pricing.py")
    git(shop, "commit", "-m", "Rename")
    (shop / "shop/pricing.py").write_text("import os\n\n" + FIXED, "utf-16", newline="\r\n")
    answer = ask(shop, "why", uri="shop/pricing.py", line=6)
    assert answer["text"].startswith(HEADING)
    document = ask(shop, "turn", id=answer["origin"]["event"])
    assert document["title"].startswith("Claude Code, 13 May: Add discount codes to the cart")
    for part in ("## You", "KeyError: 'save10'", "This step**\n\n- Edited shop/discount.py"):
        assert part in document["text"]


def test_the_story_follows_the_assistants_own_move(shop, session):
    session.run(f"mv {FILE} shop/pricing.py")
    (shop / FILE).rename(shop / "shop/pricing.py")
    assert ask(shop, "why", uri="shop/pricing.py", line=4)["text"].startswith(HEADING)


def test_a_name_and_a_date_alone_are_no_hover(shop):
    Claude(shop).edit(FILE, SIGNATURE, NORMALISED)
    assert card(shop, FILE, FIXED.replace("upper", "$0upper")) == ""
    assert ask(shop, "why", uri=FILE, line=4)["origin"]["assistant"] == "claude-code"


def test_a_line_shows_the_decisions_of_its_own_change_and_the_first_line_the_files(shop):
    rounding = "    total_cents = round_to_nearest_cent(total_cents)\n"
    chat = Claude(shop).user("Make the voucher codes case-insensitive.")
    chat.say("Decision: store vouchers in upper case, because printed cards use capitals.")
    chat.edit(FILE, SIGNATURE, NORMALISED).say("Done.")
    chat = Claude(shop, days=1).user("Totals are sometimes a cent out. Please round them.")
    chat.say("Decision: round before the discount, because the tax office requires it.")
    chat.edit(FILE, NORMALISED, NORMALISED + rounding).say("Done.")
    text = FIXED.replace(NORMALISED, NORMALISED + rounding)

    def shown(marked, mode="change"):
        hover = card(shop, FILE, marked, mode).lower()
        return ["store vouchers" in hover, "round before" in hover]

    assert shown(text.replace("upper", "$0upper")) == [True, False]
    assert shown(text.replace("nearest", "$0nearest")) == [False, True]
    assert shown(text.replace("return", "$0return")) == [False, False]
    assert shown(text.replace("return", "$0return"), "file") == [True, True]
    assert shown("$0" + text) == [True, True]
    assert shown("$0" + text, "line") == [False, False]
    assert shown("$0" + FIXED) == [True, False]


@pytest.mark.parametrize(
    ("uri", "line", "message"),
    [
        ("../secret.py", 0, "outside the workspace"),
        (FILE, 99, "has only 6 lines"),
        ("shop/gone.py", 0, "shop/gone.py is missing"),
    ],
)
def test_a_wrong_place_is_named(shop, session, uri, line, message):
    with pytest.raises(UserError, match=message):
        ask(shop, "why", uri=uri, line=line)


def test_at_most_three_current_decisions_are_shown_the_lines_own_first(shop):
    def remember(text, **more):
        return ask(shop, "remember", text=text, uri=FILE, **more)["id"]

    old = remember("Floats for money")
    remember("Percent rates live in one table", line=0)
    remember("Integer cents for money", because="rounding would drift", replaces=old)
    for text in ("Unknown vouchers raise", "Only one voucher per basket", "Expiry is in UTC"):
        remember(text)
    assert card(shop, FILE, "$0" + DISCOUNT, "file").startswith("Percent rates")
    assert card(shop, FILE, "\n\n$0" + DISCOUNT).startswith("Percent rates")
    assert card(shop, FILE, DISCOUNT + "$0", "line") == ""
    assert "Percent rates" not in card(shop, FILE, DISCOUNT + "$0")
    assert "Expiry is in UTC" in card(shop, FILE, DISCOUNT + "$0")
    lines = card(shop, FILE, DISCOUNT.replace("RATES[", "$0x["), "file").split("\n")
    assert lines[0].startswith("Integer cents for money: rounding would drift. ")
    assert lines[3:] == ["2 more"]
    assert "Floats" not in ask(shop, "file", uri=FILE)["text"]
    assert [each["path"] for each in ask(shop, "files")["files"]] == [FILE]


@pytest.mark.parametrize(
    ("path", "marked", "named"),
    [
        ("check.py", "from shop.$0discount import apply_discount", FILE),
        ("shop/cart.py", "from . import $0discount", FILE),
        ("docs/a.md", "See `$0discount.py`, or ask.", FILE),
        ("docs/a.md", "[rates](../shop/$0discount.py)", FILE),
        ("web/app.ts", "import { x } from './$0api.js'", "web/api.ts"),
        ("web/app.ts", "import dayjs from '$0dayjs/plugin/utc'", "dayjs"),
        ("package.json", '"$0dayjs": "^1.11"', "dayjs"),
        ("check.py", "$0discount = 3", None),
        ("check.py", "from shop import $0cart", None),
        ("check.py", "import $0requests", None),
        ("docs/a.md", "We like $0dayjs.", None),
    ],
)
def test_a_name_with_decisions_has_a_hover(shop, session, path, marked, named):
    (shop / "web").mkdir()
    (shop / "web/api.ts").write_text("export {}\n")
    ask(shop, "remember", text="Retry failed requests twice", uri="web/api.ts")
    ask(shop, "remember", text="Codes are single-use", uri=FILE)
    ask(shop, "remember", text="Use dayjs for dates", because="it is small")
    shown = card(shop, path, marked)
    assert shown.partition("\n")[0].partition(":")[0] == (named or "")


def test_the_hover_follows_an_unsaved_buffer_and_the_setting(shop, session):
    path = shop / FILE
    with Editor(shop, capabilities={}) as editor:
        editor.open(path, "# \f page one\r\n" + FIXED)
        story = eventually(lambda: "Fixed" in editor.hover(path, 5) and editor.hover(path, 5))
        assert story.startswith(HEADING)
        start = {"line": 1, "character": 0}
        change = {"range": {"start": start, "end": start}, "text": "import os\r\n"}
        document = {"uri": path.as_uri(), "version": 2}
        editor.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
        )
        assert (editor.hover(path, 5), editor.hover(path, 6)) == ("", story)
        assert editor.command("why", uri=path.as_uri(), line=6)["text"].startswith(HEADING)
        editor.command("remember", text="Integer cents for money", uri=path.as_uri())
        for setting, shown in (
            ("change", [True, True]),
            ("file", [True, True]),
            ("line", [False, True]),
            ("off", [False] * 2),
        ):
            settings = {"settings": {"tokenmizer": {"hover": setting}}}
            editor.notify("workspace/didChangeConfiguration", settings)
            assert [bool(editor.hover(path, line)) for line in (0, 6)] == shown


def test_remembered_text_stays_text_and_only_our_links_are_links(shop):
    from markdown_it import MarkdownIt

    hostile = "Use ![x](http://example.com/x) <img src=x> [go](command:evil) ``` now"
    Claude(shop).user(hostile).say(f"{hostile} because it is so.").edit(FILE, SIGNATURE, NORMALISED)
    (shop / FILE).write_text(FIXED)
    ask(shop, "remember", text=hostile, because=hostile + "!", uri=FILE)
    with Editor(shop, initializationOptions={"commandLinks": True}) as editor:
        html = MarkdownIt().render(eventually(lambda: editor.hover(shop / FILE, 4)))
    assert "<img" not in html
    assert html.count("<a ") == html.count('<a href="command:tokenmizer.ui.openTurn?') > 1
    for node in nodes(shop, "decision", "file"):
        html = MarkdownIt().render(ask(shop, "turn", id=node["id"])["text"])
        assert "&lt;img" in html
        assert "<img" not in html
        assert "<a " not in html


def test_a_reason_that_a_shown_decision_repeats_is_given_once(shop):
    said = "Decision: normalise codes in shop/discount.py, because they arrive in lower case."
    Claude(shop).user("Add discount codes.").say(said).edit(FILE, SIGNATURE, NORMALISED)
    shown = card(shop, FILE, FIXED.replace("upper", "$0upper"))
    assert shown.count("they arrive in lower case") == 1
