"""The HTML export, opened from a file in Chromium."""

import os

import pytest

from tests.editors.browser import WAIT_MS, chromium, expect, loopback_only, screenshot
from tests.editors.shop_story import make_shop
from tests.recall.exports.documents import HOSTILE, hostile_document, large_document
from tests.support.memory import ask
from tokenmizer_lsp.recall.exports.document import graph_document
from tokenmizer_lsp.recall.exports.page import to_page

pytestmark = pytest.mark.xdist_group("graph_page")

REDIS, SQLITE = "Redis for the cart store", "SQLite instead of Redis"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with loopback_only() as isolated, chromium(isolated, tmp_path_factory.mktemp("home")) as opened:
        yield opened


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. Any script error, policy violation or request fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    file, faults = tmp_path / "mémoire du projet.html", []

    def opened(html, color_scheme="light"):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_default_timeout(WAIT_MS)
        page.emulate_media(color_scheme=color_scheme)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))
        page.goto(file.as_uri())
        return settled(page)

    yield opened
    context.close()
    assert faults == []


@pytest.fixture
def shop_page(home):
    return ask(make_shop(home / "shop"), "export", format="html")["text"]


def settled(page):
    expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")
    return page


def click_in_graph(page, label):
    place = "label => graph.mark(memory.nodes.find(node => node.label.startsWith(label)))"
    x, y = page.evaluate(f"label => (({{x, y}}) => [x, y])(({place})(label))", label)
    page.locator("#graph").click(position={"x": x, "y": y})


def background_and_colours(page):
    """The page's background, and how many colours the canvas holds."""
    return page.evaluate(
        """() => {
          const canvas = document.querySelector("canvas");
          // Chromium warns when one canvas is read twice, so a copy is read.
          const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
          copy.drawImage(canvas, 0, 0);
          const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
          const colours = new Set(new Uint32Array(data.buffer));
          return [getComputedStyle(document.body).backgroundColor, colours.size];
        }"""
    )


def test_a_click_on_a_decision_leads_to_its_evidence_and_along_its_chain(visit, shop_page):
    page = visit(shop_page)
    screenshot(page, "graph-overview")
    click_in_graph(page, SQLITE)
    panel = page.locator("#panel")
    expect(panel.locator("h2")).to_contain_text(SQLITE)
    expect(panel.locator("figure", has_text="there is no server to run")).to_contain_text("Codex")
    chain = panel.locator("h3:text('How it changed') + div .row")
    expect(chain).to_contain_text(["current", REDIS])
    screenshot(page, "graph")
    chain.last.click()
    expect(panel.locator(".kind")).to_contain_text("superseded")
    expect(panel.locator("figure", has_text="carts expire")).to_contain_text("Claude Code")


def test_search_and_filters_narrow_the_timeline(visit, shop_page):
    page = visit(shop_page)
    page.get_by_role("button", name="Timeline").click()
    screenshot(page, "graph-timeline")
    rows = page.locator("#timeline .row .label")
    page.get_by_role("button", name="Decisions").click()
    page.get_by_role("searchbox").fill("REDIS store")
    expect(rows).to_have_count(2)
    expect(rows).to_contain_text([SQLITE, REDIS])
    expect(page.locator("#timeline h2")).to_have_text(["May 12, 2026", "May 2, 2026"])
    page.locator("#activity button").first.click()
    expect(rows).to_have_text([REDIS])
    page.get_by_label("History").uncheck()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(SQLITE)
    page.get_by_role("searchbox").fill("cents")
    expect(rows).to_have_text(["Integer cents instead of floats"])
    page.get_by_label("Assistant").select_option("Codex")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_the_theme_follows_the_system_and_can_be_switched(visit, shop_page):
    page = visit(shop_page, "dark")
    dark, colours = background_and_colours(page)
    assert colours > 100
    screenshot(page, "graph-dark")
    page.get_by_label("Light or dark").click()
    assert (dark, background_and_colours(settled(page))[0]) == (
        "rgb(22, 24, 29)",
        "rgb(255, 255, 255)",
    )


def test_hostile_text_stays_text_everywhere(visit):
    page = visit(to_page(hostile_document(), HOSTILE[0]))
    expect(page.locator("h1")).to_contain_text(HOSTILE[0])
    page.get_by_role("button", name="Timeline").click()
    for text in HOSTILE:
        page.locator("#timeline .label").get_by_text(text, exact=True).click()
        expect(page.locator("#panel h2")).to_have_text(text)
        expect(page.locator("#panel q")).to_have_text(f"So: {text}")
    assert page.evaluate("[window.broken, document.images.length]") == [None, 0]


def test_an_empty_memory_says_so(visit):
    page = visit(to_page(graph_document([], []), "shop"))
    page.get_by_role("button", name="Timeline").click()
    expect(page.get_by_text("Nothing is remembered yet.")).to_be_visible()


def test_one_node_among_5000_can_be_found_and_followed(visit):
    page = visit(to_page(large_document(5000), "large"))
    screenshot(page, "graph-5000")
    assert page.evaluate("Object.keys(graph.network.getPositions()).length") == 5000
    page.get_by_role("searchbox").fill("numbered 1275")
    expect(page.locator("#count")).to_have_text("1 of 5,000 nodes")
    click_in_graph(settled(page), "The goal numbered 1275")
    page.get_by_role("button", name="Show only its neighbourhood").click()
    click_in_graph(settled(page), "src/part38/module318.py")
    expect(page.locator("#panel h2")).to_have_text("src/part38/module318.py")


@pytest.mark.skipif(not os.environ.get("TOKENMIZER_TEST_MEASURE"), reason="prints timings")
def test_measure_the_page_at_5000_nodes(visit):
    page = visit(html := to_page(large_document(5000), "large"))
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_s():
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def measure(name, action):
        before = busy_s()
        action()
        print(f"{name}: {busy_s() - before:.2f} s")

    def search(text, count):
        page.get_by_role("searchbox").fill(text)
        expect(page.locator("#count")).to_have_text(f"{count}5,000 nodes")

    print(f"\n{len(html) / 1e6:.1f} MB")
    page.reload()
    settled(page)
    print(f"open: {busy_s():.2f} s")
    measure("redraw with all in sight", lambda: page.evaluate("graph.network.redraw()"))
    measure("select", page.locator("#panel .row").first.click)
    measure("redraw zoomed in", lambda: page.evaluate("graph.network.redraw()"))
    measure("search", lambda: search("numbered 1275", "1 of "))
    measure("clear the search", lambda: search("", ""))
    measure("timeline", page.get_by_role("button", name="Timeline").click)
