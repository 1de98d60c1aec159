"""What the processes cost on a whole history: both cores, many windows, and a look-up alone."""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.benchmarks import hooks
from tests.benchmarks.history import Project
from tests.benchmarks.measures import MB, bare_pass, timed_ms
from tests.support.server import PROGRAM, Editor, eventually
from tests.support.transcripts import make_repository
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.ingest.freshness import nothing_unread
from tokenmizer_lsp.store.sources import stored_sources

MCP_OPENING = [
    {
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "benchmark", "version": "1"},
        },
    },
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": {"name": "resume_session", "arguments": {}}},
]


def history(scratch, given):
    """A repository whose history lies, unread, in the assistants' folders of the scratch home."""
    if given.world:
        Path.home().mkdir()
        for entry in (given.world / "home").iterdir():
            if entry.name not in (".local", ".config"):
                (Path.home() / entry.name).symlink_to(entry)
        return given.world / "project"
    project = Project(make_repository(scratch / "project"))
    for day in range(max(2, round(40 * given.scale))):
        project.session(day, 20, 70_000)
    project.write_files()
    return project.root


def ingest(root):
    """Wall and CPU seconds, the second process included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    wall_ms = timed_ms(lambda: run(root, *PROGRAM, "ingest"))
    return wall_ms / 1000, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def run(root, *command):
    subprocess.run(command, cwd=root, capture_output=True, check=True)


def both_cores(scratch, given):
    root = history(scratch, given)
    wall, cpu = ingest(root)
    files = [path for path in stored_sources(Memory(root).store) if path.endswith(".jsonl")]
    figure = f"{cpu:.1f} s, {cpu / bare_pass(files):.1f}× a `json.loads` pass"
    yield f"First import of a repository's {len(files)} transcripts, CPU", figure, "10×"
    figure = f"{wall:.1f} s, {wall / cpu:.2f} of its CPU time"
    yield f"A first import's wall time on {os.cpu_count()} cores", figure, "0.65"
    os.environ["TOKENMIZER_LSP_HOME"] = str(scratch / "second store")
    began = time.perf_counter()
    with Editor(root) as editor:
        eventually(lambda: editor.command("sessions", limit=1)["sessions"])
        figure = f"{time.perf_counter() - began:.1f} s"
        yield "From the server's start until the newest session is served", figure, "2 s"


def five_windows(scratch, given):
    root = history(scratch, given)
    with ExitStack() as stack:
        editors = [stack.enter_context(Editor(root)) for _ in range(5)]
        eventually(lambda: not editors[0].command("status")["unread"])
        for editor in editors:
            editor.command("files")
            editor.command("why", query="Why is it tested this way?")
        servers = [stack.enter_context(mcp_server(root)) for _ in range(5)]
        time.sleep(5)
        family = [psutil.Process(one.pid) for one in (*(e.process for e in editors), *servers)]
        family += [child for one in family for child in one.children(recursive=True)]
        importers = sum("tokenmizer_lsp.ingest.worker" in one.cmdline() for one in family)
        memory = [one.memory_full_info() for one in family]
        resident, shared_out = (sum(getattr(m, k) for m in memory) / MB for k in ("rss", "pss"))
    yield (
        "Five windows and five MCP servers",
        f"{len(family)} processes, {importers} importing; {resident:.0f} MB resident, "
        f"{shared_out:.0f} MB with shared pages counted once",
        "1 importing, 600 MB",
    )


def mcp_server(root):
    pipe = subprocess.PIPE
    server = subprocess.Popen([*PROGRAM, "mcp"], cwd=root, stdin=pipe, stdout=pipe, text=True)
    for message in MCP_OPENING:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        if "id" in message:
            assert "result" in json.loads(server.stdout.readline())
    return server


def no_server(scratch, given):
    root = history(scratch, given)
    eventually(lambda: ingest(root) and nothing_unread(Memory(root).checkout))
    label = Memory(root).store.nodes(["decision"], limit=1)[0].label
    program = Path(sys.executable).with_name("tokenmizer-lsp")
    commands = (sys.executable, "-c", "pass"), (program, "why", "--", label)
    pairs = [[timed_ms(lambda c=c: run(root, *c)) for c in commands] for _ in range(20)]
    bare, took = map(min, zip(*pairs, strict=True))
    figure = f"{took:.0f} ms, {took / bare:.1f}× `python -c pass`"
    yield "`why` in the shell with no server and nothing unread", figure, "15×"
    start = json.dumps(hooks.START | {"cwd": str(root), "session_id": "new"})
    took = min(hooks.timed(hooks.HOOK, start)[0] for _ in range(hooks.RUNS))
    figure = f"{took:.0f} ms, {took / bare:.1f}× `python -c pass`"
    yield "A session-start hook with no server and nothing unread", figure, "6×"
    with hooks.eight_busy_processes():
        told = sum(hooks.timed(hooks.HOOK, start)[2] for _ in range(hooks.RUNS))
    figure = f"the block in {told} runs of {hooks.RUNS}"
    yield "The same beside eight busy processes", figure, "all"


MEASURES = {one.__name__: one for one in (both_cores, five_windows, no_server)}
