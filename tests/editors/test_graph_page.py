"""The HTML export, opened from a file in Chromium."""

import re
import subprocess
from datetime import datetime
from urllib.parse import urlencode

import pytest

from tests.editors.browser import (
    WAIT_MS,
    chromium,
    clean_environment,
    expect,
    loopback_only,
    screenshot,
)
from tests.editors.shop_story import make_shop
from tests.recall.exports.documents import (
    HOSTILE,
    START,
    change,
    changes_for,
    hostile_document,
    large_document,
    node,
)
from tests.support import long_history as history
from tests.support.memory import ask
from tests.support.server import PROGRAM
from tokenmizer_lsp.base.display import iso
from tokenmizer_lsp.base.facts import Edge
from tokenmizer_lsp.recall.exports.document import graph_document
from tokenmizer_lsp.recall.exports.page import to_page

pytestmark = pytest.mark.xdist_group("graph_page")

DAY_S = 86400
INVOICES = "src/billing/invoices.py"
CACHING = "Cache invoices for an hour"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with loopback_only() as isolated, chromium(isolated, tmp_path_factory.mktemp("home")) as opened:
        yield opened


@pytest.fixture(scope="module")
def long_page(long_history, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    command = [*PROGRAM, "export", "--format", "html"]
    shop = long_history(home)
    return subprocess.check_output(command, cwd=shop, env=clean_environment(home)).decode()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. Any script error, policy violation or request fails the test."""
    context = browser.new_context(locale="en-US")
    file, faults = tmp_path / "mémoire du projet.html", []

    def opened(html, address=None, *, width=1280, color_scheme="light"):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_default_timeout(WAIT_MS)
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=color_scheme)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))
        page.goto(f"{file.as_uri()}#{urlencode(address or {})}")
        return page

    yield opened
    context.close()
    assert faults == []


def labels(page, kind=""):
    return page.locator(f"#view .row{kind} .label")


def section(page, heading):
    return page.locator("#panel section", has=page.get_by_role("heading", name=heading))


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    expect(page.locator("#view h2")).to_have_text(f"Search: {query}")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_an_area_leads_to_a_files_whole_history_in_order(visit, long_page):
    page = visit(long_page)
    expect(page.locator(".area b")).to_have_count(len(history.AREAS))
    screenshot(page, "graph-overview")
    page.locator(".area", has_text="src/billing").click()
    expect(page.get_by_role("status")).to_have_text("25 changes · 50 decisions")
    page.get_by_role("link", name=INVOICES, exact=True).click()
    page.get_by_label("Order").select_option("oldest")
    requests = {request.format("invoices") for request, *_ in history.WORK}
    expect(labels(page, ".change")).to_have_count(len(requests))
    assert set(labels(page, ".change").all_inner_texts()) == requests
    expect(page.locator(".under .decision")).to_have_count(2 * len(requests))
    days = page.locator(".day").all_inner_texts()
    assert days == sorted(days, key=lambda day: datetime.strptime(day, "%b %d, %Y"))


def test_a_change_tells_its_request_its_commit_and_its_decisions(visit, long_page):
    page = visit(long_page, {"file": INVOICES})
    labels(page).get_by_text("Speed up the listing of invoices").click()
    expect(page.locator("#panel")).to_contain_text("Asked: Speed up the listing of invoices")
    expect(section(page, "Commits")).to_contain_text(re.compile("[0-9a-f]{7} Speed up the listing"))
    section(page, "Decided").get_by_text(CACHING).click()
    expect(page.locator("#panel .key")).to_have_text("decision confirmed")
    expect(section(page, "Evidence")).to_contain_text("because they are read often")
    screenshot(page, "graph")
    page.locator(".graph a", has_text="Carried out by").click()
    expect(page.locator("#panel h2")).to_have_text("Speed up the listing of invoices")


def test_decisions_whose_code_is_gone_say_so(visit, long_page):
    page = visit(long_page)
    page.get_by_role("link", name="All decisions").click()
    page.get_by_label("State").select_option("gone")
    expect(page.locator("#view .row .gone")).to_have_count(10)
    expect(page.locator("#panel .file-line a")).to_have_text([history.REMOVED])
    labels(page).first.click()
    expect(page.locator(".fate")).to_contain_text("No longer in the code: removed by")


def test_every_decision_can_be_reached_and_back_and_reload_keep_the_place(visit, long_page):
    page = visit(long_page, {"kind": "decision"})
    page.get_by_role("link", name="Show more").click()
    assert labels(page).count() > 550
    expect(page.get_by_role("link", name="Show more")).to_have_count(0)
    row = page.locator("#view .row").nth(400)
    row.click()
    opened, title = page.url, page.locator("#panel h2").inner_text()
    page.locator("#panel .file-line a").click()
    expect(page.locator("#view h2")).to_contain_text(".py")
    for step in (page.go_back, page.reload):
        step()
        expect(page.locator("#panel h2")).to_have_text(title)
        expect(row).to_be_in_viewport()
        expect(row).to_have_attribute("aria-current", "true")
        assert page.url == opened
    page.get_by_label("State").select_option("confirmed")
    expect(page.locator("#panel h2")).to_have_text(title)
    expect(page.get_by_label("Kind")).to_have_value("decision")


def test_a_file_name_comes_first_and_a_quoted_phrase_matches_whole(visit, long_page):
    page = visit(long_page)
    search(page, "Invoices.py")
    expect(labels(page).first).to_have_text(INVOICES)
    search(page, "hour an for invoices")
    expect(labels(page, ".decision")).to_have_text([CACHING])
    search(page, '"hour an" invoices')
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    search(page, '"invoices  for an" cache')
    expect(labels(page, ".decision")).to_have_text([CACHING])
    page.go_back()
    expect(page.locator("#view h2")).to_have_text("Overview")
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_the_keyboard_reaches_a_file_a_decision_and_a_period(visit, long_page):
    page = visit(long_page)
    page.keyboard.type("/invoices.py\n")
    expect(page.locator("#view h2")).to_have_text(INVOICES)
    for key in ("j", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    second = page.locator("#view .row").nth(1)
    expect(page.locator("#panel h2")).to_have_text(second.locator(".label").inner_text())
    expect(page.locator("#panel h2")).to_be_focused()
    page.keyboard.press("Escape")
    expect(second).to_be_focused()
    page.locator("#view h2").focus()
    for key in ("Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("From", exact=True)).not_to_have_value("")
    assert 0 < labels(page, ".change").count() < 5
    page.get_by_label("From", exact=True).focus()
    page.keyboard.type("01022026")
    expect(page).to_have_url(re.compile("from=2026-01-02"))


def test_a_phone_gives_the_text_its_whole_width(visit, long_page):
    page = visit(long_page, width=375)
    screenshot(page, "graph-narrow")
    assert not overflows(page)
    page.locator(".area", has_text="src/billing").click()
    row = page.locator("#view .row.decision").nth(30)
    assert row.bounding_box()["width"] > 300 and not overflows(page)
    row.click()
    expect(page.locator("#panel h2")).to_be_in_viewport()
    assert page.locator("#panel h2").bounding_box()["width"] > 300 and not overflows(page)
    page.go_back()
    expect(row).to_be_in_viewport()


def test_the_theme_follows_the_system_and_can_be_switched(visit, long_page):
    page = visit(long_page, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 29)")
    screenshot(page, "graph-dark")
    page.get_by_label("Light or dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_replaced_decision_keeps_its_own_evidence(visit, home):
    page = visit(ask(make_shop(home / "shop"), "export", format="html")["text"])
    page.locator("#panel .row", has_text="SQLite instead of Redis").click()
    expect(page.locator(".quotation", has_text="no server to run")).to_contain_text("Codex")
    page.locator(".graph a", has_text="Replaces").click()
    expect(page.locator("#panel .key")).to_contain_text("superseded")
    expect(page.locator(".quotation", has_text="carts expire")).to_contain_text("Claude Code")


def test_a_chain_leaves_out_what_else_its_replacement_replaced(visit):
    names = ["Files", "Redis", "Memcached", "SQLite"]
    nodes = [node(name, name, at=START + n) for n, name in enumerate(names)]
    pairs = [("Redis", "Files"), ("SQLite", "Redis"), ("SQLite", "Memcached")]
    document = graph_document(nodes, [Edge(new, old, "supersedes") for new, old in pairs])
    page = visit(to_page(document, [], "shop"), {"id": "Redis"})
    chain = section(page, "How it changed").locator(".label")
    expect(chain).to_have_text(["Files", "Redis", "SQLite"])


def test_a_date_range_holds_all_that_came_up_in_it(visit):
    error = node("e", "KeyError", "error", "open", updatedAt=iso(START + 9 * DAY_S))
    error["evidence"] += node("e", "KeyError", at=START + 5 * DAY_S)["evidence"]
    nodes = [error, node("d", "Only early"), node("f", "cart.py", "file", "edited")]
    changes = [change("c", "Round totals", ["cart.py"], at=START + 4 * DAY_S)]
    page = visit(to_page(graph_document(nodes, []), changes, "shop"), {"view": "history"})
    page.get_by_label("From", exact=True).fill("2026-05-17")
    page.get_by_label("To", exact=True).fill("2026-05-18")
    expect(labels(page)).to_have_text(["KeyError", "Round totals"])
    expect(page.locator("#view .error")).to_contain_text("since May 13, 2026")
    page.get_by_label("Kind").select_option("file")
    expect(labels(page)).to_have_text(["cart.py"])
    page.get_by_label("To", exact=True).fill("2026-05-01")
    expect(page.get_by_text("The range ends before it starts.")).to_be_visible()


def test_a_files_history_gives_the_reason_for_that_files_edit(visit):
    reasons = {"reason": "Totals drift", "fileReasons": [["a/cart.py", "The sum is a float"]]}
    changes = [change("c", "Count in cart.py cents", ["a/cart.py", "a/tax.py"], **reasons)]
    page = visit(to_page(graph_document([], []), changes, "shop"))
    expect(page.locator(".row q")).to_have_text("Totals drift")
    search(page, "cart.py")
    labels(page).first.click()
    expect(page.locator(".row q")).to_have_text("The sum is a float")


def test_hostile_text_stays_text_everywhere(visit):
    changes = [
        change(f"c{n}", text, [text, "__proto__"], reason=text, decisions=[f"d{n}"], branch=text)
        | {"commits": [{"hash": "abc1234", "subject": text}]}
        for n, text in enumerate(HOSTILE)
    ]
    page = visit(to_page(hostile_document(), changes, HOSTILE[0]), width=800)
    expect(page.locator("h1")).to_have_text(HOSTILE[0])
    page.get_by_role("link", name="History", exact=True).click()
    for text in HOSTILE:
        labels(page, ".change").get_by_text(text, exact=True).click()
        expect(section(page, "Commits")).to_contain_text(text)
        section(page, "Decided").locator(".row").click()
        expect(page.locator("#panel q")).to_have_text(f"So: {text}")
        page.locator("#panel .file-line a").click()
        expect(page.locator("#view h2")).to_have_text(text)
        search(page, text)
        page.get_by_role("link", name="History", exact=True).click()
    assert page.evaluate("[window.broken, document.images.length]") == [None, 0]


def test_an_address_that_is_stale_or_damaged_still_opens(visit):
    address = {"id": "forgotten", "from": "2026-02-31", "to": "%", "only": "x", "shown": "-"}
    page = visit(to_page(hostile_document(), [], "shop"), address)
    expect(page.locator("#panel h2")).to_have_text("This is not in the page.")
    expect(labels(page)).to_have_count(len(HOSTILE))


def test_an_empty_memory_gives_a_next_step(visit):
    page = visit(to_page(graph_document([], []), [], "shop"))
    expect(page.get_by_text("Nothing is remembered yet.")).to_be_visible()
    expect(page.get_by_text("tokenmizer-lsp doctor")).to_be_visible()
    screenshot(page, "graph-empty")


def test_one_node_among_5000_can_be_found_and_followed(visit):
    document = large_document(5000)
    page = visit(to_page(document, changes_for(document), "large"))
    screenshot(page, "graph-5000")
    page.get_by_role("button", name="Show all 40").click()
    expect(page.locator(".area")).to_have_count(40)
    search(page, '"numbered 1275"')
    labels(page).click()
    expect(page.locator(".graph a")).to_have_count(8)
    page.locator(".graph a", has_text="module").first.click()
    expect(page.locator("#view h2")).to_contain_text("module")
    expect(labels(page, ".goal").get_by_text("numbered 1275")).to_be_visible()
