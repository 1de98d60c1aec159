"""CPU time of the HTML page's main thread in Chromium, on a made-up memory of 5,000 nodes.

python -m tests.benchmarks.page
"""

import tempfile
from pathlib import Path

from tests.editors.browser import chromium, loopback_only
from tests.recall.exports.documents import changes_for, large_document
from tokenmizer_lsp.recall.exports.page import to_page


def measure(page, address):
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_s():
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def click(selector):
        page.evaluate("selector => document.querySelector(selector).click()", selector)

    def search():
        page.get_by_role("searchbox").fill("numbered 127")
        page.wait_for_url("**q=*")

    page.goto(address)
    print(f"open: {busy_s():.2f} s")
    steps = {
        "an area": lambda: click(".area"),
        "the whole history": lambda: click("nav a:last-child"),
        "a decision": lambda: click("#view .decision.row"),
        "1,000 more entries": lambda: click("#view a.more"),
        "search": search,
    }
    for name, step in steps.items():
        before = busy_s()
        step()
        print(f"{name}: {busy_s() - before:.2f} s")


if __name__ == "__main__":
    document = large_document(5000)
    changes = changes_for(document)
    with tempfile.TemporaryDirectory() as scratch, loopback_only() as isolated:
        file = Path(scratch, "memory.html")
        file.write_text(to_page(document, changes, "large"), encoding="utf-8")
        print(f"5,000 nodes and {len(changes):,} changes: {file.stat().st_size / 1e6:.1f} MB")
        with chromium(isolated, Path(scratch)) as browser:
            measure(browser.new_page(), file.as_uri())
