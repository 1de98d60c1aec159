"""Looking at the processes that a test started."""

import shutil
import subprocess

import pytest


def _processes():
    if not shutil.which("ps"):
        pytest.skip("needs ps")
    listing = subprocess.check_output(
        ["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="], text=True
    )
    rows = (line.split(None, 3) for line in listing.splitlines())
    return [(int(row[0]), int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")]


def children_of(parent, holding=""):
    return [pid for pid, ppid, command in _processes() if ppid == parent and holding in command]


def running(pids):
    return sorted(set(pids) & {pid for pid, _, _ in _processes()})
