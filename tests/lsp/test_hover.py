import pytest

from tests.support.memory import ask, nodes
from tests.support.server import Editor, eventually
from tests.support.transcripts import DISCOUNT, Claude, git, key_error
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Event, Statement
from tokenmizer_lsp.commands.handlers.code_lookup import Lookup
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.recall import cards

FILE = "shop/discount.py"
SIGNATURE = "def apply_discount(total_cents, code):\n"
NORMALISED = SIGNATURE + "    code = normalise_code(code).upper()\n"
FIXED = DISCOUNT.replace(SIGNATURE, NORMALISED)
STORY = """Written by Claude Code, 13 May, for "Add discount codes to the cart total"
The code arrives in lower case, so it is normalised. Fixed KeyError: 'save10'."""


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


def card(root, path, marked, whole_file=False):
    """The plain hover at `$0` in a file of this text."""
    before = marked.partition("$0")[0].split("\n")
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(marked.replace("$0", ""))
    memory = Memory(root)
    memory.ingest([], False)
    lookup = Lookup(memory)
    found = lookup.card(path, len(before) - 1, len(before[-1]), whole_file=whole_file)
    return cards.render(found, lookup.style())


def test_why_tells_the_story_of_a_line(shop, session):
    answer = ask(shop, "why", uri=FILE, line=4)
    assert answer["text"] == STORY
    assert answer["origin"] | {"event": None} == {
        "assistant": "claude-code",
        "session": session.session,
        "at": answer["origin"]["at"],
        "request": "Add discount codes to the cart total",
        "reason": "The code arrives in lower case, so it is normalised.",
        "event": None,
    }
    assert ask(shop, "why", uri=FILE, line=3)["origin"] is None


def test_the_story_survives_a_rename_in_git_and_the_loss_of_the_transcript(shop, session):
    ask(shop, "status")
    session.path.unlink()
    git(shop, "commit", "-am", "Fix")
    git(shop, "mv", FILE, "shop/pricing.py")
    git(shop, "commit", "-m", "Rename")
    (shop / "shop/pricing.py").write_text("import os\n\n" + FIXED, "utf-16", newline="\r\n")
    answer = ask(shop, "why", uri="shop/pricing.py", line=6)
    assert answer["text"] == STORY
    document = ask(shop, "turn", id=answer["origin"]["event"])
    assert document["title"] == "Claude Code, 13 May: Add discount codes to the cart total"
    for part in ("## You", "KeyError: 'save10'", "This step**\n\n- Edited shop/discount.py"):
        assert part in document["text"]


def test_the_story_follows_the_assistants_own_move(shop, session):
    session.run(f"mv {FILE} shop/pricing.py")
    (shop / FILE).rename(shop / "shop/pricing.py")
    assert ask(shop, "why", uri="shop/pricing.py", line=4)["text"] == STORY


def test_an_assent_stands_for_the_request_before_it_and_narration_is_no_reason(shop):
    Claude(shop).user("Make the codes case-insensitive.").say("Shall I start?").user(
        "ok, go ahead"
    ).say("Now let me update the function:").edit(FILE, SIGNATURE, NORMALISED).say(
        "I left README.md alone because it never mentions normalise_code."
    )
    assert card(shop, FILE, FIXED.replace("upper", "$0upper")).partition("\n---")[0] == (
        'Written by Claude Code, 13 May, for "Make the codes case-insensitive"'
    )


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
    assert card(shop, FILE, "$0" + DISCOUNT, whole_file=True).startswith("Percent rates")
    assert card(shop, FILE, "\n\n$0" + DISCOUNT).startswith("Percent rates")
    assert card(shop, FILE, DISCOUNT + "$0") == ""
    lines = card(shop, FILE, DISCOUNT.replace("RATES[", "$0x["), whole_file=True).split("\n")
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
        ("check.py", "import $0requests", None),
        ("docs/a.md", "We like $0dayjs.", None),
    ],
)
def test_a_name_with_a_history_has_a_hover(shop, session, path, marked, named):
    (shop / "web").mkdir()
    (shop / "web/api.ts").write_text("export {}\n")
    ask(shop, "remember", text="Retry failed requests twice", uri="web/api.ts")
    ask(shop, "remember", text="Use dayjs for dates", because="it is small")
    shown = card(shop, path, marked)
    assert shown.partition("\n")[0].partition(":")[0] == (named or "")


def test_the_hover_follows_an_unsaved_buffer_and_the_setting(shop, session):
    path = shop / FILE
    with Editor(shop, capabilities={}) as editor:
        editor.open(path, "# \f page one\r\n" + FIXED)
        assert (
            eventually(lambda: "Fixed" in editor.hover(path, 5) and editor.hover(path, 5)) == STORY
        )
        start = {"line": 1, "character": 0}
        change = {"range": {"start": start, "end": start}, "text": "import os\r\n"}
        document = {"uri": path.as_uri(), "version": 2}
        editor.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
        )
        assert (editor.hover(path, 5), editor.hover(path, 6)) == ("", STORY)
        assert editor.command("why", uri=path.as_uri(), line=6)["text"] == STORY
        editor.command("remember", text="Integer cents for money", uri=path.as_uri())
        for setting, shown in (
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
    assert shown.startswith("Written by")
    assert shown.count("they arrive in lower case") == 1


def test_a_less_sure_decision_is_left_to_why_until_it_is_pinned(shop):
    said = Statement("decision", "Rates in one table", "one table", confidence=0.55, files=(FILE,))

    Memory(shop).record([Event("e1", "record", "s1", 1_778_000_000, 0, said)])
    assert card(shop, FILE, f"$0{DISCOUNT}", whole_file=True) == ""
    (decision,) = ask(shop, "why", uri=FILE)["answers"]
    ask(shop, "pin", id=decision["id"])
    assert "one table" in card(shop, FILE, f"$0{DISCOUNT}", whole_file=True)
