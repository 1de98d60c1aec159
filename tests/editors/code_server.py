"""Builds the real .vsix, installs it in code-server, and works the window as a user would."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote
from zipfile import ZipFile

from tests.editors.browser import (
    WAIT_MS,
    chromium,
    clean_environment,
    expect,
    loopback_only,
    running,
)
from tests.editors.packages import PROJECT, build_wheel
from tests.support.programs import require, require_module, unavailable
from tests.support.server import eventually

EXTENSION = PROJECT / "editors" / "vscode"
ADDRESS = "127.0.0.1:8123"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    # A tooltip under the resting pointer would cover what is to be clicked next.
    "workbench.hover.delay": 3_600_000,
    "workbench.reduceMotion": "on",
    "workbench.quickOpen.closeOnFocusLost": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.hover.above": False,
    "editor.cursorBlinking": "solid",
    "editor.fontSize": 15,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "always",
    "terminal.integrated.gpuAcceleration": "off",
    "window.title": "${rootName}",
}


def run_in_extension(*command):
    if not (EXTENSION / "node_modules").is_dir():
        unavailable("`npm ci` has not been run in editors/vscode")
    fcntl = require_module("fcntl")
    # Two test processes would otherwise write the same bundle at once.
    with (EXTENSION / "build.mjs").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(command, cwd=EXTENSION, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def path_without_server(tools):
    """A PATH that starts with `tools`, has a Python, and leads to no tokenmizer-lsp."""
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    folders = [path for path in os.get_exec_path() if not Path(path, "tokenmizer-lsp").exists()]
    return os.pathsep.join([str(tools), *folders])


class Installation:
    """The server program in ~/.local/bin, where `uv tool install` would put it."""

    def __init__(self, home):
        self.path = home / ".local" / "bin" / "tokenmizer-lsp"
        self.path.parent.mkdir(parents=True)

    def script(self, body):
        self.path.write_text(f'#!/bin/sh\necho $$ > "$0.pid"\n{body}\n')
        self.path.chmod(0o755)

    def real(self, first="pass"):
        program = f"{first}; from tokenmizer_lsp.cli.main import main; raise SystemExit(main())"
        command = ["env", f"PYTHONPATH={PROJECT}", sys.executable, "-c", program]
        self.script(f'exec {shlex.join(command)} "$@"')

    def has_run(self):
        return Path(f"{self.path}.pid").exists()

    def process_id(self):
        return int(Path(f"{self.path}.pid").read_text())


class Window:
    def __init__(self, page):
        self.page = page
        self.messages = page.locator(".notifications-toasts .notification-list-item")
        self.editor = page.locator(".editor-group-container.active .view-lines")
        self.tab = page.locator(".editor-group-container.active .tab.active")
        self.status = page.locator('[id="tokenmizer-lsp.tokenmizer.summary"]')
        self.sidebar = page.locator(".part.sidebar")
        self.input = page.locator(".quick-input-box input")

    def at(self, selector, text, within=None):
        # VS Code renders some spaces as no-break spaces.
        pattern = re.compile(r"\s".join(map(re.escape, text.split(" "))))
        return (within or self.page).locator(selector, has_text=pattern).filter(visible=True)

    def choice(self, text):
        return self.at(".quick-input-list .monaco-list-row", text)

    def pane(self, title):
        heading = self.page.locator("h3.title", has_text=re.compile(f"^{title}$"))
        return self.page.locator(".part.sidebar .pane", has=heading)

    def row(self, text, pane=None):
        return self.at(".monaco-list-row", text, self.pane(pane) if pane else self.sidebar)

    def row_at(self, index, pane):
        """By its place in the whole list, of which the page holds only the rows in sight."""
        return self.pane(pane).locator(f'.monaco-list-row[data-index="{index}"]')

    def collapse(self, pane):
        self.pane(pane).locator(".pane-header .twisty-container").click()

    def scroll(self, pane):
        self.pane(pane).locator(".monaco-list").press("End")

    def expect_decoration(self, text, *, shown=True):
        """Text that the extension draws before or after a line, which only CSS holds."""
        self.page.wait_for_function(
            """([text, shown]) => shown === [...document.querySelectorAll(".view-line span")].some(
                (span) => ["::before", "::after"].some(
                    (side) => getComputedStyle(span, side).content.includes(text)))""",
            arg=[text, shown],
            polling=200,
        )

    def message(self, text):
        return self.messages.filter(has_text=text)

    def press(self, button, *, in_message):
        self.message(in_message).get_by_role("button", name=button, exact=True).click()

    def run(self, command):
        self.page.locator(".command-center-quick-pick").first.click()
        self.input.fill(f">{command}")
        self.page.locator(".quick-input-list .label-name").get_by_text(command, exact=True).click()

    def answer(self, prompt, text):
        expect(self.at(".quick-input-message", prompt)).to_be_visible()
        self.input.fill(text)
        self.input.press("Enter")

    def open(self, path):
        self.page.locator(".command-center-quick-pick").first.click()
        self.input.fill(path)
        self.choice(Path(path).name).first.click()
        expect(self.tab).to_contain_text(Path(path).name)
        expect(self.editor.locator(".view-line").first).to_be_visible()

    def hover(self, word, *, holding):
        """Points at the word again until the hover is up: a lens that arrives moves the line."""
        hover = self.page.locator(".monaco-hover", has_text=holding).filter(visible=True)

        def shown():
            self.page.mouse.move(0, 0)
            for x in (10, 14):
                self.editor.get_by_text(word).last.hover(position={"x": x, "y": 8})
            with suppress(require_module("playwright.sync_api").TimeoutError):
                hover.wait_for(timeout=5000)
            return hover.count()

        eventually(shown, WAIT_MS / 1000)
        return hover

    def trust(self):
        self.run("Workspaces: Manage Workspace Trust")
        self.page.get_by_role("button", name=re.compile("^Trust")).first.click()
        expect(self.status).to_be_attached()
        # The trust editor is modal, and a click beside it closes it.
        self.page.mouse.click(20, 550)
        expect(self.page.locator(".monaco-modal-editor-block")).to_have_count(0)

    def reload(self):
        # The browser's own reload would lose the last few seconds of the window's state.
        with self.page.expect_event("load", timeout=3 * WAIT_MS):
            self.run("Developer: Reload Window")

    def menu(self, text):
        # A menu ignores a click that comes the instant it opens.
        self.page.get_by_role("menuitem", name=text).click(delay=300)

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def webview(self):
        return self.page.frame_locator("iframe.webview:visible").frame_locator("#active-frame")

    def tidy(self):
        self.page.keyboard.press("Escape")
        self.run("Notifications: Clear All Notifications")
        self.run("View: Close All Editor Groups")


@contextmanager
def vscode_window(home, folder, variables=None, *, trusted=False):
    """A window on a folder, with the extension and a stand-in language model."""
    program, node = require("code-server"), require("node")
    vsix, data = home / "tokenmizer.vsix", home / "code-server"
    run_in_extension(node, "build.mjs", vsix, build_wheel(home / "wheel"))
    with ZipFile(model := home / "model.vsix", "w") as packed:
        for file in Path(__file__).with_name("stand_in_model").iterdir():
            packed.write(file, f"extension/{file.name}")
    (data / "User").mkdir(parents=True)
    (data / "User" / "settings.json").write_text(json.dumps(SETTINGS))

    # The extension must find only the server that the test installs, and conda's code-server
    # needs the node that stands beside it.
    tools = home / "tools"
    tools.mkdir()
    beside = Path(program).with_name("node")
    (tools / "node").symlink_to(beside if beside.exists() else node)
    environment = clean_environment(home) | {
        **(variables or {}),
        "PATH": path_without_server(tools),
        "EXTENSIONS_GALLERY": "{}",
        "VSCODE_CLI": "1",  # Keeps a login shell from replacing that PATH.
    }
    with loopback_only() as isolated:
        command = [*isolated, program, "--user-data-dir", data, "--extensions-dir", data / "ext"]
        installing = ["--install-extension", vsix, "--install-extension", model]
        subprocess.run([*command, *installing], env=environment, check=True)
        command += ["--auth", "none", "--bind-addr", ADDRESS]
        command += ["--disable-telemetry", "--disable-update-check"]
        command += ["--disable-workspace-trust"] if trusted else []
        options = {"env": environment, "cwd": home, "stdout": subprocess.PIPE}
        with running(command, **options) as server, chromium(isolated, home) as browser:
            assert any(b"listening on http" in line for line in server.stdout)
            context = browser.new_context(
                viewport={"width": 1280, "height": 760},
                permissions=["clipboard-read", "clipboard-write"],
            )
            page = context.new_page()
            page.set_default_timeout(WAIT_MS)
            page.goto(f"http://{ADDRESS}/?folder={quote(str(folder))}", timeout=3 * WAIT_MS)
            yield Window(page)
