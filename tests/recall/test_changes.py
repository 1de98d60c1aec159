"""Changes tied to git: commits, blame, review, log, sessions, and the code as referee."""

import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from tests.support.memory import ask, nodes
from tests.support.server import Editor, eventually
from tests.support.transcripts import MAY, Claude, git, key_error
from tokenmizer_lsp.base.errors import BadArgument, UserError

CHART = """def draw_chart(order_totals):
    library = import_lazily("chart_library")
    figure = library.Figure(title="Orders by week")
    figure.add_series(order_totals, smooth=True)
    return figure.render_to_html()
"""
EAGER = """def draw_chart(order_totals):
    return SERVER_TEMPLATES["bars"].format_map(vars(order_totals))
"""
STOCK = """def is_nearly_out_of_stock(item):
    return item.quantity_on_hand <= LOW_STOCK_THRESHOLD
"""
HEADER = "# Reports for the back office\n"
LAZY = "Decision: lazy-load the chart library, because it halves the first download."


def writes(session, path, text):
    target = os.path.join(session.cwd, path)
    with open(target, "w", encoding="utf-8") as file:
        file.write(text)
    return session.write(path, text)


def commit(root, subject, *options):
    git(root, "add", "-A")
    git(root, "commit", "-qm", subject, *options)
    return git(root, "rev-parse", "HEAD").strip()


def chart_session(root, **more):
    session = Claude(root, **more).user("Add a chart of the weekly order totals to the reports.")
    return writes(session.say(LAZY), "chart.py", HEADER + CHART)


def stock_session(root, **more):
    session = Claude(root, **more).user("Warn on the basket page when an item is low on stock.")
    return writes(session, "stock.py", STOCK)


def decision(root):
    (found,) = [node for node in nodes(root, "decision") if "chart library" in node["label"]]
    return found


@pytest.mark.parametrize("seconds_later", [0, 60])
def test_a_commit_made_by_hand_is_found_through_an_amend_a_squash_and_a_rename(
    shop, monkeypatch, seconds_later
):
    started_at = int(git(shop, "log", "-1", "--format=%ct"))
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{started_at + seconds_later} +0000")
    git(shop, "checkout", "-qb", "charts")
    chart_session(shop, branch="charts")
    assert ask(shop, "why", uri="chart.py", line=2)["origin"]["commit"] is None
    commit(shop, "wip")
    amended = commit(shop, "Draw the weekly orders", "--amend")
    assert ask(shop, "why", uri="chart.py", line=2)["origin"]["commit"] == amended
    git(shop, "checkout", "-q", "main")
    git(shop, "merge", "--squash", "charts")
    squashed = commit(shop, "Charts for the back office")
    git(shop, "mv", "chart.py", "graphs é.py")
    commit(shop, "Rename")
    answer = ask(shop, "why", query="graphs é.py:3")
    assert answer["origin"]["commit"] == squashed
    assert squashed[:7] in answer["text"].partition("\n")[0]
    for name in (squashed, amended[:7], "HEAD~1", answer["origin"]["change"]):
        (change,) = ask(shop, "why", query=name)["changes"]
        assert (change["commits"], change["files"]) == ([squashed, amended], ["graphs é.py"])


def test_a_printed_commit_leads_to_its_change_though_git_has_lost_it(shop):
    chart_session(shop).run('git commit -am "Draw the orders"', "[main 4be1c09] Draw the orders")
    answer = ask(shop, "why", query="4be1c09")
    assert [change["files"] for change in answer["changes"]] == [["chart.py"]]


def test_a_commit_with_no_session_behind_it_gets_no_other_answer(shop):
    chart_session(shop)
    commit(shop, "Chart")
    (shop / "notes.txt").write_text("A chart of the weekly order totals, by hand\n")
    answer = ask(shop, "why", query=commit(shop, "Add a chart of the weekly order totals"))
    assert (answer["changes"], answer["answers"]) == ([], [])
    assert answer["text"].startswith("No record")


def test_a_decision_lives_on_its_lines_until_they_are_removed(shop):
    chart_session(shop)
    commit(shop, "Chart")
    (shop / "chart.py").write_text("\n\n" + HEADER + CHART)
    assert [decision(shop)[key] for key in ("code", "line")] == ["present", 4]
    assert "chart library" in ask(shop, "resume")["text"]
    (shop / "chart.py").write_text(HEADER + EAGER)
    assert decision(shop)["code"] == "gone"
    removal = commit(shop, "Render charts on the server")
    for question in ("why lazy-load the chart library?", "Did we try lazy-loading the chart?"):
        first = ask(shop, "why", query=question)["text"].partition("\n")[0]
        assert f"no longer in the code: removed by {removal[:7]}" in first
    story = ask(shop, "why", query="Did we try lazy-loading the chart?")["text"]
    assert "Render charts on the server" in story.partition("In order:")[2]
    assert ask(shop, "file", uri="chart.py")["decisions"] == []
    assert "chart library" not in ask(shop, "resume")["text"]
    assert "chart library" in ask(shop, "why", query=removal)["text"]


@pytest.mark.parametrize("in_git", [True, False])
def test_the_change_that_undid_a_decision_is_named(shop, tmp_path, in_git):
    root = shop if in_git else tmp_path
    chart_session(root)
    Claude(root, days=1).user("The charts broke server rendering.").edit("chart.py", CHART, EAGER)
    (root / "chart.py").write_text(HEADER + EAGER)
    undoing = ask(root, "log")["changes"][0]["id"]
    assert decision(root)["codeNote"] == f"removed by change {undoing}, 14 May"


@pytest.mark.parametrize("git_has", ["everything", "the first draft", "nothing", "no repository"])
@pytest.mark.parametrize(
    ("files", "home"),
    [
        ({"chart.py": HEADER, "drawing.py": "import os\n\n" + CHART}, "drawing.py"),
        ({"chart.py": CHART.replace("(", "(\n    ").replace('"', "'")}, "chart.py"),
    ],
    ids=["moved", "formatted"],
)
def test_moved_or_formatted_code_is_still_present(shop, tmp_path, git_has, files, home):
    root = tmp_path / "plain" if git_has == "no repository" else shop
    root.mkdir(exist_ok=True)
    chart_session(root)
    if git_has in ("everything", "the first draft"):
        commit(root, "Chart")
    for name, text in files.items():
        (root / name).write_text(text)
    if git_has == "everything":
        commit(root, "Tidy")
    assert (decision(root)["code"], decision(root)["files"][0]) == ("present", home)


def test_code_whose_names_changed_is_still_present(shop):
    writes(Claude(shop).user("Add a chart of the weekly totals.").say(LAZY), "chart.py", CHART)
    commit(shop, "Chart")
    text = CHART
    for old, new in (("order_totals", "sums"), ("figure", "plot"), ("library", "charts")):
        (shop / "chart.py").write_text(text := text.replace(old, new))
        commit(shop, f"Rename {old}")
    assert decision(shop)["code"] == "present"


def test_work_on_another_branch_is_elsewhere_until_it_is_merged(shop):
    git(shop, "checkout", "-qb", "charts")
    chart_session(shop, branch="charts")
    commit(shop, "Chart")
    git(shop, "checkout", "-q", "main")
    assert (decision(shop)["code"], decision(shop)["codeNote"]) == ("elsewhere", "on charts")
    git(shop, "merge", "-q", "charts")
    assert decision(shop)["code"] == "present"


def test_blame_and_a_range_of_lines(shop):
    chart_session(shop)
    Claude(shop, days=1).user("Warn when an item is low on stock.").edit("chart.py", "", STOCK)
    (shop / "chart.py").write_text(HEADER + CHART + "\nwritten_by_hand = True\n\n" + STOCK)
    blamed = ask(shop, "blame", uri="chart.py")
    chart, stock = (change["id"] for change in blamed["changes"])
    assert blamed["ranges"] == [
        {"start": 0, "end": 5, "change": chart},
        {"start": 9, "end": 10, "change": stock},
    ]
    for lines, expected in (("2-3", [chart]), ("6-10", [chart, stock]), ("7-9", [])):
        found = ask(shop, "why", query=f"chart.py:{lines}")["changes"]
        assert [change["id"] for change in found] == expected


def test_review_explains_a_branch_with_its_uncommitted_work(shop):
    stock_session(shop, days=-1)
    base = commit(shop, "Stock")
    git(shop, "checkout", "-qb", "charts")
    chart_session(shop, branch="charts")
    head = commit(shop, "Chart")
    session = Claude(shop, days=1, branch="charts")
    session.user("Take out the table of rates.").edit(
        "shop/discount.py", "RATES = {'SAVE10': 10}", ""
    )
    session.run("python3 check.py", key_error(shop), 1)
    discount = shop / "shop/discount.py"
    discount.write_text(discount.read_text().partition("\n")[2])
    (shop / "stock.py").write_text(STOCK + "\nLOW_STOCK_THRESHOLD = 5\n")
    whole = ask(shop, "review")
    assert (whole["base"], whole["head"]) == (base, None)
    assert [change["ranges"] for change in whole["changes"]] == [
        [{"path": "chart.py", "start": 0, "end": 5}],
        [{"path": "shop/discount.py", "start": 0, "end": 0}],
    ]
    assert whole["unexplained"] == [{"path": "stock.py", "start": 3, "end": 3}]
    told, _, rest = whole["text"].partition("## Still failing")
    assert "halves the first download" in told
    assert "KeyError" in rest
    assert "`stock.py:4`" in rest
    committed = ask(shop, "review", range="main..HEAD")
    assert (committed["head"], committed["unexplained"]) == (head, [])
    assert [change["files"] for change in committed["changes"]] == [["chart.py"]]


def test_a_commit_is_told_once_with_the_request_that_bears_on_it(shop):
    chart_session(shop)
    chore = Claude(shop, days=1).user("Run the tidying skill on the last thing, then commit.")
    writes(chore, "stock.py", STOCK * 9).run("python3 -m pytest", "3 passed in 0.1s")
    writes(Claude(shop, days=1, session="third").user("Go on"), "eager.py", EAGER)
    made = commit(shop, "feat: draw order totals by week for the back office")[:7]
    (shop / "notes.txt").write_text("Typed without any assistant at all\n")
    by_hand = commit(shop, "Keep some notes")[:7]
    told, _, rest = ask(shop, "review", range="HEAD~2..HEAD")["text"].partition("## Checks")
    title = "Draw order totals by week for the back office"
    assert [line for line in told.splitlines() if "###" in line] == [f"### {title} ({made})"]
    assert '"Add a chart of the weekly' in told and "tidying" not in told
    assert told.count("lazy-load the chart") == told.count("halves the first download") == 1
    assert "pytest`" in rest and f"- Keep some notes ({by_hand})" in rest and made not in rest
    today = ask(shop, "log", limit=2)["text"]
    assert today.splitlines()[2:] == [f"- {title} (2 files, {made})"]


def test_log_goes_by_day_and_by_file(shop):
    today = (datetime.now(UTC) - MAY).days
    chart_session(shop, days=today - 5)
    stock_session(shop, days=today)

    def files(**argument):
        return [change["files"][0] for change in ask(shop, "log", **argument)["changes"]]

    assert files() == ["stock.py", "chart.py"]
    assert files(since="yesterday") == files(since="3 days ago") == files(limit=1) == ["stock.py"]
    assert files(until="3 days ago") == files(uri="chart.py") == ["chart.py"]
    assert files(uri="shop") == []
    assert ask(shop, "log")["text"].count("## ") == 2


def test_a_session_is_read_whole_or_turn_by_turn(shop):
    session = chart_session(shop).user("What does it cost?").say("Little.").user("Thanks.")
    whole = ask(shop, "session", id=session.session[:8])
    assert whole["reopen"] == f"claude --resume {session.session}"
    assert "What does it cost?" in whole["text"]
    first = ask(shop, "turn", id=ask(shop, "log")["changes"][0]["id"])
    second = ask(shop, "turn", id=first["next"])
    assert (first["previous"], second["session"]) == (None, session.session)
    assert [second["previous"], first["next"], second["next"]] == [t["id"] for t in whole["turns"]]
    assert ask(shop, "turn", id=second["next"])["next"] is None


@pytest.mark.parametrize(
    ("name", "argument", "named"),
    [
        ("why", {"query": "HEAD~40"}, "HEAD~40"),
        ("why", {"query": "chart.py:3-90"}, "line 90"),
        ("why", {"query": "chart.py:4-2"}, "4-2"),
        ("why", {"query": "chart.py:0-2"}, "chart.py:0-2"),
        ("why", {"query": "lost.py:1-2"}, "lost.py"),
        ("blame", {"uri": "lost.py"}, "lost.py"),
        ("review", {"range": "main..nowhere"}, "nowhere"),
        ("review", {"range": "--output=written"}, "--output=written"),
        ("review", {"range": "main..--output=written"}, "--output=written"),
        ("log", {"since": "the other day"}, "the other day"),
        ("log", {"since": "today", "until": "last week"}, "last week"),
        ("log", {"uri": "lost.py"}, "lost.py"),
        ("session", {"id": "nobody"}, "nobody"),
    ],
)
def test_bad_input_is_named(shop, name, argument, named):
    chart_session(shop)
    with pytest.raises((BadArgument, UserError), match=named):
        ask(shop, name, **argument)
    assert not (shop / "written").exists()


def test_remembered_text_and_file_names_stay_text(shop):
    hostile = "Draw ![x](http://example.com/x) <img src=x> [go](command:evil) ``` charts"
    session = Claude(shop).user(hostile).say(f"Decision: {hostile}, because {hostile}.")
    writes(session, "`<img src=x>`.py", CHART)
    commit(shop, hostile)
    for name, argument in (("review", {"range": "HEAD~1..HEAD"}), ("log", {})):
        html = MarkdownIt().render(ask(shop, name, **argument)["text"])
        assert "&lt;img" in html
        assert "<img" not in html
        assert "<a " not in html


@pytest.mark.parametrize(
    ("name", "argument"), [("review", {}), ("why", {"query": "chart library"})]
)
def test_an_answer_pasted_into_a_session_is_not_read_back(shop, name, argument):
    chart_session(shop)
    before = nodes(shop, "decision")
    Claude(shop, days=1).user("What happened here?").say(ask(shop, name, **argument)["text"])
    assert nodes(shop, "decision") == before


def test_a_damaged_cache_of_commits_is_made_again(shop, home):
    chart_session(shop)
    made = commit(shop, "Chart")
    ask(shop, "log")
    (cache,) = home.rglob("commits-*.db")
    cache.write_bytes(b"not a database" * 100)
    assert ask(shop, "log")["changes"][0]["commits"] == [made]


def test_a_hover_learns_of_a_commit_without_being_asked(shop):
    chart_session(shop)
    with Editor(shop) as editor:
        eventually(lambda: editor.hover(shop / "chart.py", 2))
        made = commit(shop, "Chart")
        eventually(lambda: made[:7] in editor.hover(shop / "chart.py", 2))


@pytest.mark.parametrize("coloured", [True, False])
def test_a_terminal_gets_colour_and_lines_that_fit(shop, coloured):
    chart_session(shop)
    base = git(shop, "rev-parse", "HEAD")
    commit(shop, "Chart")
    ours, theirs = os.openpty()
    more = {"COLUMNS": "40"} | ({} if coloured else {"NO_COLOR": "1"})
    command = [sys.executable, "-m", "tokenmizer_lsp", "review", "HEAD~1..HEAD"]
    subprocess.run(command, cwd=shop, env=os.environ | more, stdout=theirs, check=True)
    shown = os.read(ours, 100_000).decode()
    os.close(ours)
    os.close(theirs)
    assert (f"\x1b[33m{base[:7]}\x1b[0m" in shown) == coloured
    assert "**" not in shown
    assert coloured or max(map(len, shown.splitlines())) <= 40


def test_an_unknown_hash_is_named_and_has_no_answer(shop):
    result = ask(shop, "why", query="ab12cd3")
    assert "no commit, change or node 'ab12cd3'" in result["text"]
    assert (result["answers"], result["changes"]) == ([], [])
