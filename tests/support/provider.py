"""A model provider on loopback that speaks OpenAI's API and does what a test has scripted."""

import json
import os
import select
import sys
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import PATIENCE_S

KEY = "zq81-provider-key-of-no-known-shape"

_FENCED_IN = """
import runpy, sys
port, log = int(sys.argv.pop(1)), sys.argv.pop(1)
def refuse(event, given):
    if event in ("socket.connect", "socket.getaddrinfo"):
        place = given[1] if event == "socket.connect" else given[:2]
        if isinstance(place, tuple) and (place[0], str(place[1])) != ("127.0.0.1", str(port)):
            with open(log, "a") as file:
                print(place, file=file)
            raise OSError("only the scripted provider may be called")
sys.addaudithook(refuse)
runpy.run_module("tokenmizer_lsp", run_name="__main__")
"""


def fenced_in(provider, log):
    """The program, which can reach only this provider. Its other attempts are written to `log`."""
    log.touch()
    return [sys.executable, "-c", _FENCED_IN, str(provider.server_port), str(log)]


def clean_environment(home, **more):
    """What the `home` fixture leaves, for a process that outlives one test."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return {**kept, "HOME": str(home), "USERPROFILE": str(home), "LANG": "C.UTF-8", **more}


def call(call_id, name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": call_id, "type": "function", "function": function}


def says(text, *, calls=(), finish=None, usage=(100, 20)):
    """A reply, whole or streamed as the request asks."""
    finish = finish or ("tool_calls" if calls else "stop")
    counts = usage and {
        "prompt_tokens": usage[0],
        "completion_tokens": usage[1],
        "total_tokens": sum(usage),
    }

    def act(handler, body):
        if not body.get("stream"):
            message = {"role": "assistant", "content": text}
            message |= {"tool_calls": list(calls)} if calls else {}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            whole = handler.envelope("chat.completion", choices=[choice], usage=counts)
            return handler.reply(200, whole)
        handler.begin_stream()
        for at in range(0, len(text or ""), 5):
            handler.delta({"content": text[at : at + 5]})
        for index, one in enumerate(calls):
            name, arguments = one["function"]["name"], one["function"]["arguments"]
            opening = {**one, "index": index, "function": {"name": name, "arguments": ""}}
            handler.delta({"tool_calls": [opening]})
            for piece in (arguments[:7], arguments[7:]):
                handler.delta({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        handler.delta({}, finish)
        if counts and (body.get("stream_options") or {}).get("include_usage"):
            handler.event(handler.envelope("chat.completion.chunk", choices=[], usage=counts))
        return handler.wfile.write(b"data: [DONE]\n\n")

    return act


def fails(status, message, headers=None, **fields):
    body = {"error": {"message": message, "type": "scripted", "param": None, **fields}}
    return lambda handler, _: handler.reply(status, body, headers)


def hangs(handler, body):
    """Write a first chunk at most, and wait for the caller to hang up."""
    if body.get("stream"):
        handler.begin_stream()
        handler.delta({"content": "Decision: half a"})
    if select.select([handler.connection], [], [], PATIENCE_S)[0]:
        handler.server.hung_up.set()


class Provider(ThreadingHTTPServer):
    """Each request takes the next act of the script, or else `otherwise`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/v1"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.script, self.otherwise = deque(), says("Done.")
        self.requests, self.headers, self.paths = [], [], []
        self.hung_up = threading.Event()

    def will(self, *acts):
        self.script.extend(acts)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self.body)
        self.do_GET()

    def do_GET(self):
        provider = self.server
        provider.headers.append(self.headers)
        provider.paths.append(self.path)
        act = provider.script.popleft() if provider.script else provider.otherwise
        act(self, getattr(self, "body", {}))

    def envelope(self, kind, **fields):
        model = self.body.get("model")
        return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": model, **fields}

    def reply(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def begin_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.delta({"role": "assistant", "content": ""})

    def delta(self, delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        self.event(self.envelope("chat.completion.chunk", choices=[choice]))

    def event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *_):
        pass
