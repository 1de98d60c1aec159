"""The real program, driven as an editor and a shell drive it."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future

PROGRAM = [sys.executable, "-m", "tokenmizer_lsp"]
PATIENCE_S = 60
CAPABILITIES = {
    "textDocument": {"hover": {"contentFormat": ["markdown"]}, "publishDiagnostics": {}},
    "workspace": {"workspaceFolders": True},
    "window": {"workDoneProgress": True},
}


def eventually(probe, patience_s=PATIENCE_S):
    """The probe's first truthy value."""
    deadline = time.monotonic() + patience_s
    while not (value := probe()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def at_a_terminal(folder, typed, *words):
    """The exit status, and what the terminal showed."""
    ours, theirs = os.openpty()
    os.write(ours, typed)
    done = subprocess.run([*PROGRAM, *words], cwd=folder, stdin=theirs, stdout=theirs, timeout=60)
    shown = os.read(ours, 10_000).decode()
    for end in (ours, theirs):
        os.close(end)
    return done.returncode, shown


def cli(folder, *arguments, stdin=""):
    return subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_S * 2,
    )


class ServerError(Exception):
    """Its arguments are the message and the code."""


class Editor:
    """A blocking LSP client. `received` has every request and notification from the server."""

    def __init__(self, *folders, capabilities=CAPABILITIES, settings=None, **initialize):
        self.diagnostics = {}
        self.received = []
        self._waiting = {}
        self._lock = threading.Lock()
        self.process = subprocess.Popen(
            PROGRAM, cwd=folders[0], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        threading.Thread(target=self._read, daemon=True).start()
        hello = {
            "processId": os.getpid(),
            "rootUri": folders[0].as_uri(),
            "workspaceFolders": [{"uri": one.as_uri(), "name": one.name} for one in folders],
            "capabilities": capabilities,
            "initializationOptions": {"tokenmizer": settings or {}},
        }
        self.initialized = self.request("initialize", hello | initialize)
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.request("shutdown")
                self.notify("exit")
                self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()

    def command(self, name, /, **argument):
        params = {"command": f"tokenmizer.{name}", "arguments": [argument]}
        return self.request("workspace/executeCommand", params)

    def open(self, path, text=None):
        text = path.read_text(encoding="utf-8") if text is None else text
        item = {"uri": path.as_uri(), "languageId": "plaintext", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def hover(self, path, line=0, character=0):
        position = {"line": line, "character": character}
        params = {"textDocument": {"uri": path.as_uri()}, "position": position}
        found = self.request("textDocument/hover", params)
        return found["contents"]["value"] if found else ""

    def sent(self, method):
        """The parameters of each message of one method that the server has sent."""
        return [one.get("params") for one in list(self.received) if one["method"] == method]

    def request(self, method, params=None):
        with self._lock:
            number = len(self._waiting)
            waiting = self._waiting[number] = Future()
        self._send(id=number, method=method, params=params)
        reply = waiting.result(PATIENCE_S)
        if "error" in reply:
            raise ServerError(reply["error"]["message"], reply["error"]["code"])
        return reply["result"]

    def notify(self, method, params=None):
        self._send(method=method, params=params)

    def _send(self, **message):
        fields = {
            key: value for key, value in message.items() if key != "params" or value is not None
        }
        body = json.dumps({"jsonrpc": "2.0", **fields}).encode()
        with self._lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self):
        length = 0
        for line in self.process.stdout:
            if line.lower().startswith(b"content-length"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                self._dispatch(json.loads(self.process.stdout.read(length)))

    def _dispatch(self, message):
        method = message.get("method")
        if method is None:
            self._waiting[message["id"]].set_result(message)
            return
        if method == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        self.received.append(message)
        if "id" in message and not self.process.stdin.closed:
            result = {"success": True} if method == "window/showDocument" else None
            self._send(id=message["id"], result=result)
