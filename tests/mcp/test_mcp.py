"""The MCP server, through the official SDK's client over stdio."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types

from tests.hooks.hosts import health
from tests.support.memory import ask, nodes, statuses
from tests.support.reader import answer
from tests.support.server import PATIENCE_S, PROGRAM, Editor, cli, eventually
from tests.support.transcripts import Claude, make_repository
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.hooks.hook_cache import saved_context
from tokenmizer_lsp.store import checkpoints


class Refused(Exception):
    pass


class Assistant:
    def __init__(self, portal, client):
        self.client, self._portal = client, portal

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def prompt(self, name, **arguments):
        (message,) = self._portal.call(self.client.get_prompt, name, arguments).messages
        return message.content.text

    def __call__(self, tool, /, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        if result.is_error:
            raise Refused(content.text)
        return content.text


@contextmanager
def connected(folder, command=(*PROGRAM, "mcp"), **options):
    server = StdioServerParameters(
        command=command[0], args=list(command[1:]), cwd=folder, env=dict(os.environ)
    )
    client = Client(server, read_timeout_seconds=PATIENCE_S, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


def test_the_tools_as_install_registers_them(shop, earlier, home):
    cli(shop, "install", "claude-code")
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["tokenmizer-lsp"]
    assert health(shop, "claude-code")["mcp"] == {"installed": True, "lastRun": None}
    with connected(shop / "shop", [entry["command"], *entry["args"]], mode="legacy") as call:
        writers = [
            name for name, tool in call.tools().items() if not tool.annotations.read_only_hint
        ]
        assert writers == ["remember", "confirm", "retire", "checkpoint_session", "annotate"]
        assert "why_decision" in call.client.instructions

        block = call("resume_session", level="full")
        assert ask(shop, "resume", level="full")["text"] in block
        assert block.startswith("<tokenmizer-memory>")
        assert "floats drift" in call("why_decision", query="why integer cents?")
        assert "No record" in call("why_decision", query="why Kafka?")
        (old,) = nodes(shop, "decision")
        assert old["id"] in call("search_memory", query="cents", types=["decision"])
        assert "KeyError: 'save10'" in call("file_history", path="shop/discount.py")
        line = call("file_history", path=str(shop / "shop/discount.py"), line=5)
        assert "Claude Code, 13 May" in line and "Add discount codes" in line

        (change,) = ask(shop, "log")["changes"]
        assert change["title"] in call("log", since="2026-05-01", path="shop")
        assert change["title"] in call("blame", path="shop/discount.py")
        assert ask(shop, "review")["text"] in call("review")
        assert "The check fails for now." in call("session", id=change["session"])

        call("checkpoint_session")
        call("remember", text="Decimal for money", because="tax needs it", replaces=old["id"])
        assert "+ decision: Decimal for money" in call("checkpoint_session")
        assert "decision 2" in call("get_graph_stats")
    assert statuses(shop, "decision") == {old["label"]: "superseded", "Decimal for money": "active"}
    (note,) = (node for node in nodes(shop, "decision") if node["id"] != old["id"])
    assert [one["speaker"] for one in note["evidence"]] == ["assistant"]
    assert health(shop, "claude-code")["mcp"]["lastRun"]


def test_answers_follow_the_transcripts_with_and_without_a_server(shop, earlier):
    with connected(shop) as call:
        earlier.user("Decision: gzip for backups, because it is everywhere.")
        assert "it is everywhere" in call("why_decision", query="gzip")
        with Editor(shop) as editor:
            earlier.user("Decision: UTC for timestamps, because the team is spread out.")
            editor.command("ingest")
            assert "spread out" in call("why_decision", query="UTC")
        (shop / ".tokenmizer.toml").write_text("enabled = false\n")
        with pytest.raises(Refused, match="off"):
            call("resume_session")


def test_with_no_editor_and_no_call_the_block_is_kept_ready_and_checkpoints_taken(shop, earlier):
    memory = Memory(shop)
    store = memory.store
    with connected(shop):
        assert "floats drift" in eventually(lambda: saved_context(memory.checkout))
        earlier.say("Still going.", tokens=175_000)
        ((*_, reason),) = eventually(lambda: checkpoints.listing(store))
    assert reason == "context"


def test_answers_count_against_the_savings_and_their_echo_adds_nothing(shop, earlier):
    def knowledge():
        return [node for node in nodes(shop) if node["type"] not in ("agent", "project")]

    calls = {
        "remember": {"text": "gzip for backups", "because": "it is everywhere"},
        "resume_session": {"level": "full"},
        "why_decision": {"query": "why integer cents?"},
        "search_memory": {},
        "file_history": {"path": "shop/discount.py"},
        "checkpoint_session": {},
        "get_graph_stats": {},
    }
    with connected(shop) as call:
        answers = {tool: call(tool, **arguments) for tool, arguments in calls.items()}
    assert ask(shop, "status")["savings"]["injectedChars"] == sum(map(len, answers.values()))

    before, later = knowledge(), Claude(shop, days=1)
    for tool, text in answers.items():
        later.tool(f"mcp__tokenmizer-lsp__{tool}", calls[tool], text).say(text)
    assert knowledge() == before


def test_analyze_file_stays_in_the_workspace_and_originals_come_in_pages(shop, tmp_path):
    rows = "".join(f"{number},item {number},{number * 7}\n" for number in range(5000))
    (shop / "orders.csv").write_text(f"id,name,cents\n{rows}")
    (shop / "notes.txt").write_text("password = hunter2hunter2A9\n")
    (shop / "private.txt").write_text("diary")
    (shop / ".tokenmizer.toml").write_text('excludePaths = ["private.txt"]\n')
    (outside := tmp_path / "outside.txt").write_text("not yours")
    (shop / "link.txt").symlink_to(outside)
    output = "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(1000))
    compacted = ask(shop, "compact", command="pytest -v", output=output, exitCode=0)["text"]
    original = compacted.rstrip("]").rpartition(" ")[2]

    with connected(shop) as call:
        digest = call("analyze_file", path="orders.csv", budget=300)
        assert "cents" in digest and len(digest) < 2000
        assert "hunter2" not in call("analyze_file", path="notes.txt")
        for path in (str(outside), "../../outside.txt", "link.txt"):
            with pytest.raises(Refused, match="outside the workspace"):
                call("analyze_file", path=path)
            with pytest.raises(Refused) as refusal:
                call("file_history", path=path, line=1)
            assert "not yours" not in str(refusal.value)
        with pytest.raises(Refused, match="excludePaths"):
            call("analyze_file", path="private.txt")

        first, _, more = call("get_original", id=original).rpartition("\n")
        offset = int(re.search(r"offset (\d+)", more)[1])
        assert first + call("get_original", id=original, offset=offset) == output


def test_an_assistant_reads_the_history_and_what_it_abandons_is_offered_again(shop):
    Claude(shop).user("Where is the ledger?").say("In parquet.").write("shop/ledger.py", "x = 1\n")
    Claude(shop).user("Hello.")
    with connected(shop) as call:
        assert "stretches to read: 2" in call.prompt("read", stretches="2")
        with pytest.raises(MCPError, match="from 1 to 100"):
            call.prompt("read", stretches="all")
        stretch = call("unread")
        own = re.search(r'id "(\w+)"', stretch)[1]
        with pytest.raises(Refused, match="there is no line 9"):
            call("annotate", id=own, answer=answer(stretch, {"statement": "Parquet", "best": 9}))
        found = answer(stretch, {"statement": "Parquet", "best": "In parquet"})
        assert "Left to read: 1 stretch, about" in call("annotate", id=own, answer=found)
        assert "1 USER: Hello." in call("unread")
        assert "Other readers have" in call("unread")
    assert statuses(shop, "decision") == {"Parquet": "active"}
    assert ask(shop, "unread")["lines"][0]["text"] == "Hello."


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.filterwarnings("ignore:.*roots")
def test_a_server_started_elsewhere_finds_its_repository_by_roots(shop, earlier, tmp_path, mode):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=one.as_uri()) for one in roots])

    (elsewhere := tmp_path / "elsewhere").mkdir()
    other = make_repository(tmp_path / "other")
    roots, options = [tmp_path / "gone", shop, other], {"list_roots_callback": list_roots}
    with connected(elsewhere, mode=mode, **options) as call:
        call.tools()
        assert "floats drift" in call("why_decision", query="why integer cents?")
        assert str(shop) in call("get_graph_stats")
    assert not Memory(elsewhere).folder.exists()
    with connected(other, mode=mode, **options) as call:
        assert str(other) in call("get_graph_stats")
    with connected(shop, (*PROGRAM, "mcp", "--workspace", str(elsewhere)), **options) as call:
        assert str(elsewhere) in call("get_graph_stats")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_an_assistant_retires_a_decision_only_if_the_user_agrees(shop, earlier, mode):
    async def user(_, params):
        assert "retire" in params.message and "cents" in params.message
        return types.ElicitResult(action=replies.pop(0))

    replies, (node,) = ["decline", "accept"], nodes(shop, "decision")
    with connected(shop, mode=mode, elicitation_callback=user) as call:
        with pytest.raises(Refused, match="did not agree"):
            call("retire", ids=[node["id"]])
        assert nodes(shop, "decision") == [node]
        assert "Retired" in call("retire", ids=[node["id"]])
    assert nodes(shop, "decision")[0]["status"] == "invalidated"


def test_a_wrong_call_is_explained_and_the_server_goes_on(shop, earlier):
    wrong = [
        ("forget", {}, "no tool 'forget'"),
        ("why_decision", {}, "query is required"),
        ("why_decision", {"query": 5}, "query must be a string"),
        ("why_decision", {"query": "x" * 20_000}, "longer than the limit"),
        ("resume_session", {"level": "huge"}, "must be one of"),
        ("resume_session", {"session": "nobody"}, "nobody"),
        ("search_memory", {"types": [1]}, "list of strings"),
        ("file_history", {"path": "shop/discount.py", "line": 0}, "must be from 1"),
        ("file_history", {"path": "shop/discount.py", "line": 99}, "only 5 lines"),
        ("remember", {"text": "Tabs", "by": "user"}, "unknown argument 'by'"),
        ("confirm", {"ids": [nodes(shop, "decision")[0]["id"]]}, "Only the user can"),
        ("retire", {"ids": []}, "ids is required"),
        ("analyze_file", {"path": "missing.csv"}, "no such file"),
        ("analyze_file", {"path": "a\0b"}, "not a file name"),
        ("get_original", {"id": "../../memory.db"}, "id"),
    ]
    with connected(shop) as call:
        for tool, arguments, cause in wrong:
            with pytest.raises(Refused, match=cause):
                call(tool, **arguments)
        assert "floats drift" in call("resume_session", focus=None)


def test_a_bad_line_or_an_abandoned_handshake_does_not_end_the_server_but_its_input_does(shop):
    client = {"name": "test", "version": "1"}
    envelope = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": client}
    newer = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}}
    older = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "mcp"], cwd=shop, **pipes) as server:
        server.stdin.write(b"not JSON \xff\n")
        for method, params in (("server/discover", newer), ("initialize", older)):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        reply = next(one for one in map(json.loads, server.stdout) if one["id"] == "initialize")
        assert reply["result"]["serverInfo"]["name"] == "tokenmizer-lsp"
        server.stdin.close()
        assert server.wait(PATIENCE_S) == 0
