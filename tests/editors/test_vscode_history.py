"""From the .vsix alone, with no server installed, through four months of history.

The tests share one window.
"""

import json
import re
from types import SimpleNamespace

import pytest

from tests.editors.browser import WAIT_MS, expect, screenshot
from tests.editors.code_server import vscode_window
from tests.editors.packages import only_from, stock_libraries
from tests.support.long_history import GIFT_CARDS, HOSTILE_FILE, REMOVED
from tests.support.server import eventually
from tokenmizer_lsp.rpc.client import call

pytestmark = pytest.mark.xdist_group("vscode-history")

SPENDING = "Spend a gift card at checkout"
ISSUING = "Let customers buy gift cards"


@pytest.fixture(scope="module")
def scene(tmp_path_factory, long_history):
    home = tmp_path_factory.mktemp("home")
    shop = long_history(home)
    with vscode_window(home, shop, only_from(home / "libraries"), trusted=True) as window:
        try:
            expect(window.status).to_be_visible(timeout=3 * WAIT_MS)
            window.press("Install Server", in_message="TokenMizer needs its server")
            failure = "The server was not installed"
            expect(window.message(failure)).to_contain_text("the connection", timeout=3 * WAIT_MS)
            stock_libraries(home / "libraries")
            window.press("Install Server", in_message=failure)
            # Installing is many steps, and each may take the usual time.
            expect(window.status).to_contain_text(re.compile(r"\d{3}"), timeout=3 * WAIT_MS)
            window.press("Take the Tour", in_message="TokenMizer read 57 sessions")
        finally:
            screenshot(window.page, "vscode-tour")
        assert list(home.glob("code-server/User/globalStorage/*/server/bin/tokenmizer-lsp"))
        yield SimpleNamespace(window=window, home=home, shop=shop)


@pytest.fixture
def window(scene, monkeypatch, request):
    monkeypatch.setenv("HOME", str(scene.home))
    window = scene.window
    window.tidy()
    try:
        window.status.click()
        yield window
    finally:
        screenshot(window.page, request.node.name)


def count(scene, **argument):
    return call(str(scene.shop), "decisions", {"limit": 0, **argument})["total"]


def filter_decisions(window, words, kind="All current"):
    window.run("TokenMizer: Filter Decisions…")
    expect(window.choice(kind)).to_be_visible()
    window.input.fill(words)
    window.choice(kind).click()


def test_the_first_message_leads_to_the_tour(scene):
    expect(scene.window.page.get_by_text("See why a line is there").first).to_be_visible()


def test_the_installed_server_tells_a_lines_story(window):
    window.open(GIFT_CARDS)
    window.editor.get_by_text("min").click()
    window.expect_decoration(f"{SPENDING} · Claude Code, 13 May")
    window.hover("taken", holding="two tabs could spend one balance")

    window.run("TokenMizer: Toggle Line Note")
    window.expect_decoration(SPENDING, shown=False)
    window.run("TokenMizer: Toggle Line Note")
    window.expect_decoration(SPENDING)
    window.run("TokenMizer: Toggle File Annotations")
    window.expect_decoration(ISSUING)
    screenshot(window.page, "vscode-annotations")
    window.run("TokenMizer: Toggle File Annotations")
    window.expect_decoration(ISSUING, shown=False)


def test_a_comment_on_the_failing_line_leaves_all_three_counts_alike(window):
    window.open(GIFT_CARDS)
    window.editor.get_by_text("lock").click()
    window.page.keyboard.press("End")
    window.page.keyboard.type("  # why?")
    try:
        # The note is drawn from the server's answer about the changed text.
        window.editor.get_by_text("min").click()
        window.expect_decoration(SPENDING)
        expect(window.page.locator('[id="status.problems"]')).to_contain_text(re.compile(r"1\s+0"))
        expect(window.status.get_by_role("button")).to_have_attribute(
            "aria-label", re.compile("2 open tasks, 1 open error")
        )
        expect(window.pane("Open Work")).to_contain_text("1 error, 2 tasks")
    finally:
        window.run("File: Revert File")


def test_a_review_opens_each_change_beside_its_diff_and_leads_through_the_session(window):
    story = window.webview()
    window.run("TokenMizer: Review This Branch")
    expect(window.pane("Review")).to_contain_text("2 changes")
    window.row(SPENDING, "Review").click()
    expect(window.page.locator(".monaco-diff-editor .line-insert").first).to_be_attached()
    expect(story.locator("main")).to_contain_text("two tabs could spend one balance")
    screenshot(window.page, "vscode-review")

    story.get_by_role("button", name="Conversation").click()
    story.get_by_role("button", name="Previous turn").click()
    expect(story.locator("main")).to_contain_text("people read them over the phone")
    expect(story.get_by_role("button", name="Previous turn")).to_be_disabled()
    expect(window.page.locator(".editor-group-container")).to_have_count(2)
    expect(window.at(".tab", "13 May")).to_have_count(1)
    screenshot(window.page, "vscode-turn")
    story.get_by_role("button", name="Whole session").click()
    expect(story.locator("main")).to_contain_text("Accept codes typed in lower case")

    window.reload()
    expect(window.status).to_contain_text(re.compile(r"\d{3}"), timeout=3 * WAIT_MS)
    expect(story.locator("main")).to_contain_text("Accept codes typed in lower case")
    story.get_by_role("button", name="Reopen in the assistant").click()
    expect(window.page.locator(".xterm-rows")).to_contain_text(re.compile(r"claude\s--resume"))
    window.run("Terminal: Kill All Terminals")
    window.run("TokenMizer: Copy Review as Markdown")
    eventually(lambda: f"### {SPENDING}" in window.clipboard())


def test_the_log_goes_by_day_and_its_text_stays_text(window):
    window.run("TokenMizer: Work Log")
    expect(window.row("13 May", "Work Log").first).to_contain_text("2 changes")
    expect(window.row_at(10, "Work Log")).to_be_in_viewport()
    row = window.row("<b>now</b>", "Work Log")
    expect(row).to_contain_text("$(bug)")
    row.click()
    expect(window.tab).to_contain_text(re.compile(r"notes\.py \(\w{7}\)"))
    expect(window.webview().locator("main")).to_contain_text("<b>now</b> $(bug) %{1+1} '\"\\")
    expect(window.webview().locator("a, b")).to_have_count(0)
    screenshot(window.page, "vscode-log")
    window.tidy()
    window.open(HOSTILE_FILE)
    window.expect_decoration("<b>now")


def test_every_decision_can_be_reached_and_open_work_stays_in_sight(scene, window):
    decisions, total = window.pane("Decisions"), count(scene)
    assert total >= 500
    expect(decisions).to_contain_text(str(total))
    window.row("src/billing", "Decisions").click()
    expect(window.row("disputes", "Decisions").first).to_be_visible()
    expect(window.row("KeyError", "Open Work")).to_be_in_viewport()
    expect(window.row("", "Sessions").first).to_be_in_viewport()

    for grouping, first in (("Change", SPENDING), ("File", "disputes.py"), ("None", "Normalise")):
        window.run("TokenMizer: Group Decisions By…")
        window.choice(grouping).first.click()
        expect(window.row_at(0, "Decisions")).to_contain_text(first)
    for shown in (100, 200):
        more = window.row(f"{total - shown} left", "Decisions")
        eventually(lambda more=more: window.scroll("Decisions") or more.count())
        more.click()

    filter_decisions(window, "", "Gone")
    expect(decisions).to_contain_text(f"{count(scene, query=REMOVED)} gone")
    expect(window.row("widgets", "Decisions").first).to_contain_text("gone")
    screenshot(window.page, "vscode-gone")
    window.run("TokenMizer: Clear Filter")


def test_several_decisions_are_retired_with_one_key_and_come_back(scene, window):
    top, before = window.row_at(0, "Decisions"), count(scene, query="refunds")
    filter_decisions(window, "refunds")
    expect(window.pane("Decisions")).to_contain_text(f"{before} with")
    expect(top).to_have_attribute("aria-setsize", str(before))
    first = top.locator(".label-name").inner_text()
    top.click()
    expect(window.tab).to_contain_text("refunds.py")
    window.row_at(2, "Decisions").click(modifiers=["Shift"])
    window.page.keyboard.press("r")
    expect(window.message("Retired 3 decisions")).to_be_visible()
    expect(window.row(first, "Decisions")).to_have_count(0)
    assert count(scene, query="refunds") == before - 3
    window.page.keyboard.press("u")
    expect(window.row(first, "Decisions")).to_be_visible()
    assert count(scene, query="refunds") == before

    filter_decisions(window, "normalise", "Inferred")
    window.row("Normalise codes", "Decisions").click()
    window.page.keyboard.press("c")
    expect(window.pane("Decisions")).to_contain_text("No decision matches")
    window.run("TokenMizer: Clear Filter")


def test_why_answers_what_was_typed_at_its_line_and_offers_the_same_actions(scene, window):
    window.run("TokenMizer: Why…")
    expect(window.choice("Lock the card's row")).to_be_visible()
    window.input.fill("checksum uploaded parcels")
    window.input.press("Enter")
    expect(window.tab).to_contain_text("parcels.py")
    lines = (scene.shop / "src/fulfilment/parcels.py").read_text().splitlines()
    line = next(number for number, text in enumerate(lines) if "checksum" in text)
    position = window.page.locator('[id="status.editor.selection"]')
    expect(position).to_contain_text(re.compile(rf"Ln ({line - 3}|{line + 1}|{line + 2}),"))

    before = count(scene)
    window.run("TokenMizer: Why…")
    window.choice("Lock the card's row").hover()
    window.choice("Lock the card's row").get_by_label("Retire").click()
    expect(window.choice("Lock the card's row")).to_have_count(0)
    window.press("Undo", in_message="Retired")
    eventually(lambda: count(scene) == before)


def test_a_model_reads_with_consent_mends_a_refused_answer_and_can_be_cancelled(scene, window):
    def unread():
        return call(str(scene.shop), "summary", {})["unread"]["stretches"]

    requests, before = scene.home / "model-requests.jsonl", unread()
    expect(window.pane("Sessions")).to_contain_text(f"{before} stretches unread")
    window.run("TokenMizer: Read Sessions with a Language Model…")
    dialog = window.page.get_by_role("dialog").filter(has_text="Have Stand-in read")
    expect(dialog).to_contain_text(re.compile(rf"{before} stretches of conversation, about [\d,]+"))
    screenshot(window.page, "vscode-consent")
    assert not requests.exists()
    dialog.get_by_role("button", name="Read 10").click()

    expect(window.message("2 of 10")).to_be_visible()
    eventually(lambda: requests.read_text().count("\n") == 3)
    window.press("Cancel", in_message="Stand-in is reading")
    expect(window.message("Cancelled. Read 1 stretch")).to_contain_text(f"{before - 1} stretches")
    first, second, third = map(json.loads, requests.read_text().splitlines())
    assert second[0] == first[0] != third[0] and "9999" in second[2]
    assert count(scene, query="Found by the stand-in", only="confirmed") == 1
    assert call(str(scene.shop), "unread", {})["text"] == third[0]
