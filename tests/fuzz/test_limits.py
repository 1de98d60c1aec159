"""Input past each stated limit is refused with its cause, by a process with little room."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import zstandard

from tests.support.server import PATIENCE_S, PROGRAM, Editor, ServerError, eventually
from tokenmizer_lsp.base import jsonrpc
from tokenmizer_lsp.lsp import framing
from tokenmizer_lsp.rpc import client, listener

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

DATA_BYTES, CPU_SECONDS = 400 << 20, 20
DEEP = "[" * 100_000 + "]" * 100_000
PROMPT = b'{"role": "user", "content": "Use SQLite for the session store."}'


def cap(process_id=0):
    import resource

    resource.prlimit(process_id, resource.RLIMIT_DATA, (DATA_BYTES, DATA_BYTES))
    resource.prlimit(process_id, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def said(folder, *arguments):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=2 * PATIENCE_S,
        preexec_fn=cap,
    )
    assert done.returncode >= 0 and "Traceback" not in done.stderr
    return done.stdout + done.stderr


def sparse(path, opening, size, ending=b""):
    """A large file that takes no room on the disk."""
    with path.open("wb") as file:
        file.write(opening)
        file.seek(size)
        file.write(ending or b" ")


def test_transcripts_past_a_limit_are_named_and_the_rest_is_read(shop, tmp_path):
    folder = tmp_path / "chats"
    folder.mkdir()
    chat = b'{"messages": [' + PROMPT
    sparse(folder / "line.jsonl", PROMPT + b"\n", 500 << 20, b"\n" + PROMPT.replace(b"Use", b"Try"))
    sparse(folder / "large.json", chat, 1 << 30)
    blank = zstandard.compress(b" " * (10 << 20))
    (folder / "packed.json").write_bytes(zstandard.compress(chat) + blank * 200)
    (folder / "values.json").write_bytes(chat + b",[]" * 7_000_000 + b"]}")
    (folder / "values.jsonl").write_bytes(PROMPT + b'\n{"a": [' + b"[]," * 5_000_000 + b"0]}\n")
    (folder / "deep.json").write_bytes(chat + b"," + DEEP.encode() + b"]}")
    (folder / "lines.md").write_bytes(b"# aider chat started at 2026-05-13" + b"\n" * 5_000_000)
    report = json.loads(said(shop, "ingest", "--json", *sorted(folder.iterdir())))
    assert sorted(problem.removeprefix(f"{folder}/") for problem in report["problems"]) == [
        "deep.json: nested too deeply",
        "large.json: larger than 64 MB",
        "line.jsonl: line 2: longer than 16 MB",
        "lines.md: more than 4,000,000 values or lines",
        "packed.json: larger than 64 MB",
        "values.json: more than 4,000,000 values or lines",
        "values.jsonl: line 2: more than 4,000,000 values or lines",
    ]
    assert report["events"] == 3


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: sparse(path, b"", 1 << 30), "larger than 100,000 bytes"),
        (lambda path: path.write_text("a = " + "[" * 90_000), "nested too deeply"),
        (lambda path: path.write_text("a." * 40_000 + "a = 1"), "nested too deeply"),
        (lambda path: path.write_text("'a' . \"b\"." * 9_000 + "a = 1"), "nested too deeply"),
        (lambda path: os.mkfifo(path), "not a regular file"),
    ],
    ids=["large", "deep-list", "deep-key", "deep-quoted-key", "pipe"],
)
def test_a_settings_file_past_a_limit_is_named(write, cause, shop):
    write(shop / ".tokenmizer.toml")
    assert f".tokenmizer.toml: {cause}" in said(shop, "status")


def test_rule_files_past_a_limit_are_named(shop):
    folder = shop / ".tokenjuice" / "rules"
    folder.mkdir(parents=True)
    sparse(folder / "large.json", b"{  ", 1 << 30)
    (folder / "deep.json").write_text("[" * 90_000)
    for name, pattern in {"long": "a" * 3_000, "repeats": "((a{999}){999}){999}"}.items():
        rule = {"id": name, "family": "x", "match": {}, "filters": {"skipPatterns": [pattern]}}
        (folder / f"{name}.json").write_text(json.dumps(rule))
    report = said(shop, "rules", "verify")
    assert "large.json: the file is larger than 100,000 bytes" in report
    assert "deep.json: the JSON is nested too deeply" in report
    assert "long.json: filters.skipPatterns[0] is longer than 2,000 characters" in report
    assert "repeats.json: filters.skipPatterns[0] repeats too much" in report


class RawEditor(Editor):
    """Sends `pieces` in place of the parameters "RAW", with the id before or after them."""

    def raw(self, pieces, *, id_first):
        self.pieces, self.id_first = pieces, id_first
        with pytest.raises(ServerError) as refusal:
            self.request("textDocument/hover", "RAW")
        return refusal.value.args

    def _send(self, **message):
        if message.get("params") != "RAW":
            return super()._send(**message)
        keys = ["jsonrpc", *(("id", "params") if self.id_first else ("params", "id")), "method"]
        text = json.dumps({key: message.get(key, "2.0") for key in keys})
        before, after = text.encode().split(b'"RAW"')
        pieces = [before, *self.pieces, after]
        with self._lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n" % sum(map(len, pieces)))
            self.process.stdin.writelines(pieces)
            return self.process.stdin.flush()


def over_the_socket(shop, pieces):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE_S)
        connection.connect(client.socket_path(str(shop)))
        for piece in pieces:
            connection.sendall(piece)
        return json.loads(connection.makefile("rb").readline())["error"]["message"]


def test_the_server_refuses_a_request_past_a_limit_and_goes_on(shop):
    huge = [b'{"id": 99, "a": "', *[b"x" * 1_000_000] * 500, b'"}']
    with RawEditor(shop) as editor:
        cap(editor.process.pid)
        for id_first in (True, False):
            assert editor.raw(huge, id_first=id_first) == (
                "the message is over 64,000,000 bytes",
                jsonrpc.INVALID_REQUEST,
            )
        assert "nested too deeply" in editor.raw([DEEP.encode()], id_first=True)[0]
        assert "not JSON" in editor.raw([b"{oops}"], id_first=False)[0]
        assert editor.raw([b'{"position": 1}'], id_first=True)[1] == jsonrpc.BAD_ARGUMENT

        eventually(Path(client.socket_path(str(shop))).exists)
        over = [b"x" * (listener.MAX_REQUEST_BYTES + 1)]
        assert over_the_socket(shop, over) == "over 64,000,000 bytes"
        assert over_the_socket(shop, [DEEP.encode(), b"\n"]) == "nested too deeply"

        with pytest.raises(ServerError, match=r"query.*10,000"):
            editor.command("why", query="x" * 10_001)
        with pytest.raises(ServerError, match=r"output.*16,000,000"):
            editor.command("compact", command="make", output="x" * 16_000_001)
        assert editor.command("why", query="Kafka")["answers"] == []


@pytest.mark.parametrize(
    "header",
    [b"Content-Length: %d\r\n\r\n{}" % 10**17, b"Content-Length: " + b"9" * 9_000 + b"\r\n\r\n"],
    ids=["huge", "endless"],
)
def test_a_length_that_is_never_sent_reserves_nothing(header, tmp_path):
    (tmp_path / "pipe").write_bytes(header)
    with (tmp_path / "pipe").open("rb") as stream:
        assert framing.read_message(stream) is None
