"""How long the installed hooks take, against `python -c pass` in the same run.

    python -m tests.benchmarks.hooks [--busy] [--backlog] [--project DIR --home DIR]

By default on 20 generated sessions. `--home` is a scratch home with a project's real transcripts.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.benchmarks.history import Project
from tests.support.server import Editor, cli
from tests.support.transcripts import Claude, make_repository
from tokenmizer_lsp.base import locations

RUNS = 20
HOOK = [*locations.own_program(), "hook", "claude-code"]
LINE = "    return sum(line.price_cents for line in lines)"
START = {"hook_event_name": "SessionStart", "source": "startup"}


def timed(command, given):
    """Wall and processor time in milliseconds, and whether anything remembered was said."""
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    started = time.perf_counter()
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    wall = time.perf_counter() - started
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    told = "<tokenmizer-memory>" in done.stdout or "Decided earlier" in done.stdout
    return 1000 * wall, 1000 * processor, told


@contextmanager
def eight_busy_processes():
    with ExitStack() as stack:
        for _ in range(8):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 0"]))
            stack.callback(busy.kill)
        yield


def measure(state, root, call, before=lambda: None):
    command = HOOK if call is START else [*HOOK, "--remind"]
    runs, bare = [], []
    for _ in range(RUNS):
        before()
        bare.append(timed([sys.executable, "-c", "pass"], "")[1])
        given = call | {"cwd": str(root), "session_id": str(uuid.uuid4())}
        runs.append(timed(command, json.dumps(given)))
    wall, processor, told = zip(*runs, strict=True)
    ratio = statistics.median(processor) / statistics.median(bare)
    print(
        f"{state}: {ratio:.1f} times; processor {statistics.median(processor):.0f} ms, "
        f"wall {statistics.median(wall):.0f} ms (worst {max(wall):.0f}), "
        f"{sum(told)} of {RUNS} with an answer",
        flush=True,
    )


def tool_call(event, tool, **given):
    output = {"stdout": "tests/test_cart.py::test_total PASSED\n" * 200}
    return {
        "hook_event_name": event,
        "tool_name": tool,
        "tool_input": given,
        "tool_response": output,
    }


def main(scratch, options):
    path, home = os.environ["PATH"], options.home or scratch / "home"
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(home.resolve()), LANG="C.UTF-8")
    root = (options.project or make_repository(scratch / "project")).resolve()
    project = Project(root)
    if not options.project:
        for day in range(20):
            project.session(day)
        project.write_files()
    session = Claude(root, days=30).user("Add a total")
    session.say("Decision: integer cents for total_cents, because floats drift.")
    session.write("money.py", f"def total_cents(lines):\n{LINE}\n").say("Done.")
    cli(root, "ingest")

    measure("Start, no server, nothing unread", root, START)
    for state, old in (("with nothing to say", "import decimal"), ("with a reminder", LINE)):
        call = tool_call("PreToolUse", "Edit", file_path="money.py", old_string=old, new_string="")
        measure(f"Before an edit, {state}", root, call)
    measure("Before an install", root, tool_call("PreToolUse", "Bash", command="npm i left-pad"))
    measure("After a command", root, tool_call("PostToolUse", "Bash", command="pytest -v"))
    if options.busy:
        with eight_busy_processes():
            measure("Start, beside eight busy processes", root, START)
    if options.backlog:
        with Editor(root) as editor:
            editor.command("resume")
            measure("Start, with a server", root, START)
        measure("Start, one turn unread", root, START, lambda: project.turn(session, 3000))
        for day in range(31, 331):
            project.session(day)
        measure("Start, 300 sessions unread", root, START)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--busy", action="store_true", help="also beside eight busy processes")
    parser.add_argument(
        "--backlog", action="store_true", help="also with a server, and unread work"
    )
    parser.add_argument("--project", type=Path)
    parser.add_argument("--home", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), parser.parse_args())
