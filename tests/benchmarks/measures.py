"""Each measure yields rows of what was measured, the figure, and the target."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import psutil

from tests.benchmarks.history import Project, copy_as_other_session
from tests.support import server
from tests.support.memory import ask
from tests.support.server import PROGRAM, Editor, eventually
from tests.support.transcripts import Claude, git, make_repository

EMPTY_SERVER = [
    sys.executable, "-c",
    "from pygls.lsp.server import LanguageServer as S; s = S('empty', '1');"
    "s.feature('textDocument/hover')(lambda params: None); s.start_io()",
]  # fmt: skip
BARE_PASS = (
    "import json, sys, time\nstart = time.process_time()\nfor name in sys.argv[1:]:\n"
    "    for line in open(name, 'rb'): json.loads(line)\nprint(time.process_time() - start)"
)
MB = 1e6


def spent(command, cwd):
    """A process's CPU seconds and its peak resident megabytes."""
    process = psutil.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    while process.poll() is None:
        peak = max(peak, _resident_with_children(process))
        time.sleep(0.05)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert process.returncode == 0
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def _resident_with_children(process):
    try:
        return sum(map(_resident, (process, *process.children())))
    except psutil.Error:
        return 0


def _resident(process):
    try:
        return process.memory_info().rss / MB
    except psutil.Error:
        return 0


def bare_pass(files):
    """The least CPU seconds in which `json.loads` takes their lines."""
    command = [sys.executable, "-c", BARE_PASS, *files]
    return min(float(subprocess.check_output(command)) for _ in range(3))


def timed_ms(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def empty_server(root):
    with mock.patch.object(server, "PROGRAM", EMPTY_SERVER):
        return Editor(root)


def first_import(scratch, given):
    if given.transcripts:
        files = sorted(given.transcripts.rglob("*.jsonl"))
    else:
        project = Project(scratch / "elsewhere")
        paths = [scratch / f"once/{day}.jsonl" for day in range(24)]
        files = [project.session(day, 20, 70_000, path).path for day, path in enumerate(paths)]
    copies = [scratch / f"tenfold/{n}-{i}.jsonl" for n in range(10) for i in range(len(files))]
    for at, copy in enumerate(copies):
        copy_as_other_session(files[at % len(files)], copy, at // len(files))
    size = sum(file.stat().st_size for file in files)
    bare, once = [], []
    for attempt in range(2):
        root = make_repository(scratch / f"once-{attempt}")
        bare.append(bare_pass(files))
        once.append(spent([*PROGRAM, "ingest", *files], root)[0])
    status = json.loads(server.cli(root, "status", "--json").stdout)
    stored = Path(status["data"], "memory.db").stat().st_size
    ratio = min(once) / min(bare)
    yield (
        f"First import of {size / MB:.0f} MB, CPU",
        f"{min(once):.1f} s, {ratio:.1f}× a `json.loads` pass",
        "10×",
    )
    yield "The store", f"{stored / size:.1%} of the transcripts", "15%"
    cpu, peak = spent([*PROGRAM, "ingest", scratch / "tenfold"], make_repository(scratch / "ten"))
    yield "Ten times that history", f"{cpu / min(once):.1f}× the time, {peak:.0f} MB", "10×, 200 MB"


def append(scratch, given):
    project = Project(make_repository(scratch / "long"))
    session = project.session(0, round(1400 * given.scale), 70_000)
    with Editor(project.root) as editor:
        editor.command("ingest")
        (worker,) = psutil.Process(editor.process.pid).children()
        time.sleep(2)
        delays, read = [], worker.io_counters().read_chars
        for word in project.words[-10:]:
            seen, start = len(editor.sent("tokenmizer/didChangeMemory")), time.perf_counter()
            session.say(f"Decision: {word} for the {word}-{word} export, because it is simple.")
            while len(editor.sent("tokenmizer/didChangeMemory")) == seen:
                time.sleep(0.001)
            assert editor.command("search", query=word)["nodes"]
            delays.append((time.perf_counter() - start) * 1000)
            time.sleep(0.3)
        read = (worker.io_counters().read_chars - read) / len(delays)
    what = f"A line appended to {session.path.stat().st_size / MB:.0f} MB, until it shows"
    figure = f"median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms"
    yield what, f"{figure}; {read / 1000:.0f} kB read, the store's pages included", "300 ms"


def huge_transcript(scratch, given):
    root = make_repository(scratch / "huge")
    session = Claude(root).user("Tidy the reports").run("cat big.log", "x" * 50_000_000)
    while session.path.stat().st_size < 1000 * MB * given.scale:
        session.compact("The work so far. " * 30_000).user("Carry on").say("Carrying on.")
    _, peak = spent([*PROGRAM, "ingest"], root)
    yield (
        f"A {session.path.stat().st_size / MB:,.0f} MB transcript with a 50 MB line",
        f"{peak:.0f} MB",
        "200 MB",
    )


def large_graph(scratch, given):
    project = Project(make_repository(scratch / "large"))
    for number in range(round(1000 * given.scale)):
        project.session(number / 3, turns=14, output_chars=300)
    project.write_files()
    busiest = sorted(project.files, key=lambda path: -len(project.files[path]))[:5]
    files = [project.root / path for path in busiest]

    def hovers(editor, count):
        for number in range(count):
            time.sleep(0.005)
            yield timed_ms(lambda: editor.hover(files[number % 5], number % 40, 6))  # noqa: B023

    with empty_server(project.root) as editor:
        empty = statistics.median(hovers(editor, 500))
    with Editor(project.root) as editor:
        for file in files:
            editor.open(file)
        eventually(lambda: editor.sent("$/progress"))
        during = []
        while editor.sent("$/progress")[-1]["value"]["kind"] != "end":
            during += hovers(editor, 200)
        status = editor.command("status")
        size = f"{status['sessions']:,} sessions and {sum(status['nodes'].values()):,} nodes"
        assert editor.hover(files[0], 1, 6)
        for what, times in (
            (f"Hover at {size}", list(hovers(editor, 1000))),
            ("Hover during their import", during),
        ):
            median = statistics.median(times)
            figure = f"p50 {median:.1f} ms, {median / empty:.1f}× an empty server's"
            yield what, f"{figure}; p99 {percentile(times, 0.99):.1f} ms", "3×; 20 ms"
        editor.command("resume")
        questions = [
            f"Why did we choose {a} for the {b} {c}?"
            for a, b, c in (project.some(3) for _ in range(100))
        ]
        resumes = [timed_ms(lambda: editor.command("resume")) for _ in range(100)]
        whys = [timed_ms(lambda q=q: editor.command("why", query=q)) for q in questions]
        figure = f"p95 {percentile(resumes, 0.95):.0f} ms and {percentile(whys, 0.95):.0f} ms"
        yield "`resume` and `why` at that size", figure, "50 ms"
        yield from _calls(project.root)
        yield from _idle(editor)


def _calls(root):
    def best_ms(*command, stdin=b""):
        def run():
            subprocess.run(command, cwd=root, input=stdin, capture_output=True, check=True)

        return min(timed_ms(run) for _ in range(20))

    program = Path(sys.executable).with_name("tokenmizer-lsp")
    start = json.dumps({"cwd": str(root), "hook_event_name": "SessionStart", "source": "startup"})
    bare = best_ms(sys.executable, "-c", "pass")
    for what, took in (
        ("`tokenmizer-lsp resume`", best_ms(program, "resume")),
        ("A hook", best_ms(program, "hook", "claude-code", stdin=start.encode())),
    ):
        yield (
            f"{what} with a server running",
            f"{took:.0f} ms, {took / bare:.1f}× `python -c pass`",
            "5×",
        )


def _idle(editor, seconds=65):
    family = [psutil.Process(editor.process.pid)]
    family += family[0].children(recursive=True)
    before = sum(sum(one.cpu_times()[:2]) for one in family)
    time.sleep(seconds)
    share = (sum(sum(one.cpu_times()[:2]) for one in family) - before) / seconds
    yield (
        "Idle after all that",
        f"{share:.2%} of a core, {sum(map(_resident, family)):.0f} MB",
        "0.5%, 220 MB",
    )


def start_up(scratch, given):
    root = make_repository(scratch / "web", {".gitignore": "node_modules/\n"})
    for number in range(round(50_000 * given.scale)):
        os.makedirs(root / f"node_modules/package-{number // 50}/lib/{number % 50}")
    for number in range(round(1000 * given.scale)):
        # Sparse, so that five gigabytes cost no disk. Only the first line is ever to be read.
        os.truncate(Claude(scratch / f"other-{number // 20}").user("Hello").path, 5_000_000)

    def until_initialized_ms(start):
        began = time.perf_counter()
        with start(root):
            return (time.perf_counter() - began) * 1000

    pairs = [(until_initialized_ms(Editor), until_initialized_ms(empty_server)) for _ in range(8)]
    ours, empty = map(min, zip(*pairs, strict=True))
    yield (
        "Start to the `initialize` reply",
        f"{ours:.0f} ms, {ours / empty:.2f}× an empty server's",
        "1.3×",
    )


def minified_file(scratch, given):
    root = make_repository(scratch / "bundle")
    Claude(root).user("Say hello").say("Hello.")
    top = {"line": 0, "character": 0}
    space = {"range": {"start": top, "end": top}, "text": " "}

    def keystroke_ms(editor, path, separator):
        path.write_text(
            "".join(f"function a{n}(b){{return b+{n}}}{separator}" for n in range(50_000))
        )
        editor.open(path)
        editor.hover(path, 0, 0)
        time.sleep(1)
        process = psutil.Process(editor.process.pid)
        before = sum(process.cpu_times()[:2])
        for version in range(2, 52):
            document = {"uri": path.as_uri(), "version": version}
            editor.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [space]}
            )
        editor.hover(path, 0, 0)
        time.sleep(1)
        return (sum(process.cpu_times()[:2]) - before) * 1000 / 50

    with Editor(root) as editor:
        editor.command("ingest")
        lines = keystroke_ms(editor, root / "app.js", "\n")
        minified = keystroke_ms(editor, root / "app.min.js", ";")
    figure = f"{minified:.1f} ms, and {lines:.1f} ms for the same text in lines"
    yield "A keystroke in a 1.7 MB minified file, CPU", figure, "the same"


def history_growth(scratch, given):
    """Processor time, once the commits are read, on a history and on one ten times as long."""

    def seconds(sessions):
        project = Project(make_repository(scratch / f"history-{sessions}"))
        for day in range(sessions):
            project.session(day / 10, turns=6, output_chars=100)
            project.write_files()
            git(project.root, "add", "-A")
            git(project.root, "commit", "-qm", f"Work of session {day}")
        busiest = max(project.files, key=lambda path: len(project.files[path]))
        ask(project.root, "log", limit=1)
        asked = {
            "review": {"range": f"HEAD~{sessions}..HEAD"},
            "log": {},
            "blame": {"uri": busiest},
        }
        for name, argument in asked.items():
            began = time.process_time()
            assert ask(project.root, name, **argument)["changes"]
            yield name, time.process_time() - began

    few = max(round(20 * given.scale), 2)
    for (name, short), (_, long) in zip(list(seconds(few)), seconds(10 * few), strict=True):
        figure = f"{short:.2f} s and {long:.2f} s, {long / short:.1f}×"
        yield f"`{name}` at {few} and {10 * few} sessions", figure, "10×"


MEASURES = {
    one.__name__: one
    for one in (
        first_import,
        append,
        huge_transcript,
        large_graph,
        start_up,
        minified_file,
        history_growth,
    )
}
