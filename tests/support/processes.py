"""Looking at the processes that a test started."""

from contextlib import suppress

import psutil


def children_of(parent, holding=""):
    """At any depth, and not counting the launcher that a venv puts before Python on Windows."""
    found = {}
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error):
            if holding in " ".join(process.cmdline()):
                found[process.pid] = process.ppid()
    return running(set(found) - set(found.values()) if psutil.WINDOWS else found)


def python_of(pid):
    """The process that runs the code: itself, or the child of a venv's launcher on Windows."""
    process = psutil.Process(pid)
    children = process.children() if psutil.WINDOWS else []
    return next((one for one in children if one.cmdline()[1:] == process.cmdline()[1:]), process)


def running(pids):
    found = []
    for pid in sorted(pids):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found
