"""Measure speed, memory and size against their targets, under a scratch home folder. Linux only."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import measures, processes
from tests.support import server

MEASURES = measures.MEASURES | processes.MEASURES

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("--only", action="append", choices=MEASURES)
parser.add_argument(
    "--transcripts",
    type=lambda name: Path(name).resolve(),
    help="a folder of real .jsonl transcripts to import",
)
parser.add_argument(
    "--world",
    type=lambda name: Path(name).resolve(),
    help="a folder with a checkout, `project`, and a `home` that has its real history",
)
parser.add_argument("--scale", type=float, default=1, help="0.1 for a quick look")
given = parser.parse_args()
if given.transcripts and not any(given.transcripts.rglob("*.jsonl")):
    parser.error(f"{given.transcripts} has no .jsonl transcript")
if given.world and not all((given.world / name).is_dir() for name in ("project", "home")):
    parser.error(f"{given.world} lacks `project` or `home`")

server.PATIENCE_S = 3600
path = os.environ["PATH"]
print("| Work | Measured | Target |\n| --- | --- | --- |")
for name in given.only or MEASURES:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(PATH=path, HOME=os.path.join(scratch, "home"), LANG="C.UTF-8")
        for row in MEASURES[name](Path(scratch), given):
            print(f"| {' | '.join(row)} |", flush=True)
    print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
