"""Chromium, and any server that it visits, in a network namespace that has only loopback."""

import os
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress

from tests.support.programs import require, require_module, unavailable

WAIT_MS = 1000 * int(os.environ.get("TOKENMIZER_TEST_WAIT_S", "90"))


def clean_environment(home):
    """For fixtures that outlive one test, and so start before its scratch HOME is set."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC"}


@contextmanager
def running(command, **options):
    """A process that is ended, with its children, on leaving the block."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def loopback_only():
    """The words to put before a command for it to run in one new namespace."""
    as_user = os.geteuid() != 0
    unshare, nsenter, ip = require("unshare"), require("nsenter"), require("ip")
    hold = f"{shlex.quote(ip)} link set lo up && echo ready && exec cat"
    command = [unshare, "-rn" if as_user else "-n", "sh", "-c", hold]
    with running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline() != b"ready\n":
            unavailable("a network namespace cannot be made here")
        user = ["-U", "--preserve-credentials"] if as_user else []
        yield [nsenter, "-t", str(holder.pid), "-n", *user]


@contextmanager
def chromium(isolated, home):
    program = require("chromium", "chromium-browser", "google-chrome")
    api = require_module("playwright.sync_api")
    api.expect.set_options(timeout=WAIT_MS)
    # Playwright talks to the browser through a pipe, so it can stay outside the namespace.
    launcher = home / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*isolated, program])} "$@"\n')
    launcher.chmod(0o755)
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=launcher, env=clean_environment(home))
        try:
            yield browser
        finally:
            browser.close()


def expect(locator):
    return require_module("playwright.sync_api").expect(locator)


def screenshot(page, name):
    """Save a picture into the folder that TOKENMIZER_TEST_SCREENSHOTS names, if it is set."""
    if folder := os.environ.get("TOKENMIZER_TEST_SCREENSHOTS"):
        page.wait_for_timeout(1000)
        page.screenshot(path=os.path.join(folder, f"{name}.png"))
