"""How long the installed hook takes: `python -m tests.hooks.timing`. It is not a test."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.history import Project
from tests.support.server import Editor
from tests.support.transcripts import make_repository
from tokenmizer_lsp.base import locations

RUNS = 15
HOOK = [*locations.own_program(), "hook", "claude-code"]


def measure(state, root, command=HOOK, before=lambda: None):
    start = json.dumps({"cwd": str(root), "hook_event_name": "SessionStart", "source": "startup"})
    wall_ms, processor_ms, blocks = [], [], 0
    for _ in range(RUNS):
        before()
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        started = time.perf_counter()
        done = subprocess.run(command, input=start, capture_output=True, text=True, check=True)
        wall_ms.append(1000 * (time.perf_counter() - started))
        processor_ms.append(1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used))
        blocks += "<tokenmizer-memory>" in done.stdout
    print(
        f"{state}: median {statistics.median(wall_ms):.0f} ms, worst {max(wall_ms):.0f} ms, "
        f"processor {statistics.median(processor_ms):.0f} ms, {blocks} of {RUNS} with a block",
        flush=True,
    )


def main(scratch):
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(scratch / "home"), LANG="C.UTF-8")
    project = Project(root := make_repository(scratch / "project"))
    sessions = [project.session(day) for day in range(20)]
    project.write_files()

    measure("python -c pass", root, [sys.executable, "-c", "pass"])
    with Editor(root) as editor:
        editor.command("ingest")
        editor.command("resume")
        measure("With a server", root)
    measure("No server, nothing unread", root)
    add_turn = partial(project.turn, sessions[-1], 3000)
    measure("No server, one turn unread", root, before=add_turn)
    measure("The same, with no deadline", root, [*HOOK, "--deadline", "600"], add_turn)
    for day in range(20, 320):
        project.session(day)
    measure("No server, 300 sessions unread", root)
    project.session(320, turns=500, output_chars=50_000)
    measure("No server, and a 25 MB session unread too", root)
    data = locations.data_folder()
    measure("The same, with nothing stored", root, before=lambda: shutil.rmtree(data))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
