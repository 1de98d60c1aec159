"""GitHub Copilot CLI: one appended `events.jsonl` for a session and its sub-agents."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.assistants.parsing import todos
from tokenmizer_lsp.assistants.parsing.databases import opened
from tokenmizer_lsp.assistants.parsing.fields import Json, child, embedded, label, number, text
from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.reading_turns import is_reading_tool
from tokenmizer_lsp.assistants.parsing.streams import files_under
from tokenmizer_lsp.assistants.parsing.tailing import LineParser, first_records, tail
from tokenmizer_lsp.assistants.parsing.tools import (
    Call,
    ToolResult,
    is_edit,
    is_known,
    is_shell,
    record_call,
)
from tokenmizer_lsp.base.events import Compaction, Delegation

_FAMILIES = (
    *("session", "user", "assistant", "tool", "system", "hook", "model", "subagent"),
    *("permission", "skill", "abort"),
)
_TRAILER = re.compile(r"<[^<>\n]{0,80}exit code (-?\d{1,10})>")
_MAX_TODOS = 100


class CopilotCli:
    assistant = "copilot-cli"

    def folders(self, host: Machine) -> list[Path]:
        return [host.folder_of(self.assistant) / "session-state"]

    def find(self, host: Machine) -> Iterator[Path]:
        for path in files_under(self.folders(host)[0], ".jsonl", depth=1):
            if self.source_of(path, host):
                yield path

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        folder = self.folders(host)[0]
        in_session = changed.name == "events.jsonl" and changed.parent.parent == folder
        older = changed.suffix == ".jsonl" and changed.parent == folder
        return changed if in_session or older else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return any(
            record.get("type") in ("session.start", "user.message") and "data" in record
            for record in first_records(head)
        )

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        return tail(self.assistant, EventParser, path, cursor, belongs)


class EventParser(LineParser):
    def take(self, record: Json) -> None:
        kind, data, state, out = text(record, "type"), child(record, "data"), self.state, self.out
        state.session = state.session or label(data, "sessionId") or self.path.parent.name
        state.agent = label(record, "agentId") or label(data, "parentToolCallId")
        origin = label(record, "id") or f"{state.session}:{out.order}"
        out.clock(record.get("timestamp"))
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = child(data, "context") or data
            if kind == "session.start":
                out.commit = label(context, "headCommit")
            out.place(text(context, "cwd"), text(context, "branch"))
        elif kind == "user.message":
            if data.get("source") in (None, "user"):
                record_prompt(out, origin, text(data, "content"))
        elif kind == "assistant.message":
            out.prose(origin, text(data, "content"))
        elif kind == "tool.execution_start":
            name = text(data, "toolName")
            if is_reading_tool(text(data, "mcpServerName") + name):
                out.start_reading(origin)
            elif (is_known(name) or name == "sql") and not data.get("mcpServerName"):
                self.open_call(label(data, "toolCallId"), record)
        elif kind == "tool.execution_complete":
            self._result(data, origin)
        elif kind == "subagent.started":
            self.close_call(label(data, "toolCallId"))
            agent, state.agent = state.agent or text(data, "agentName") or "sub-agent", ""
            out.emit(origin, Delegation(agent, text(data, "agentDescription")[:300]))
        elif kind == "session.compaction_complete":
            if data.get("success") is not False:
                out.emit(origin, Compaction())
        elif kind == "session.usage_record":
            usage = child(data, "usage")
            window = number(usage, "maxPromptTokens")
            out.usage(number(usage, "inputTokens"), window, text(usage, "model"))
        elif kind.partition(".")[0] not in _FAMILIES:
            out.unknown(kind)

    def _result(self, data: Json, origin: str) -> None:
        asked = child(self.close_call(label(data, "toolCallId")) or {}, "data")
        if not asked or data.get("success") is False:
            return
        given = asked.get("arguments")
        arguments = embedded(given) or ({"input": given} if isinstance(given, str) else {})
        call, result = Call(origin, text(asked, "toolName"), arguments), child(data, "result")
        output = text(result, "content")
        if call.name == "sql":
            if "todos" in text(arguments, "query"):
                self._todos(origin)
        elif is_shell(call.name):
            exit_code = number(child(data, "shellExecution"), "exitCode")
            before, _, last = output.rstrip().rpartition("\n")
            if trailer := _TRAILER.fullmatch(last):
                output, exit_code = before, int(trailer[1]) if exit_code is None else exit_code
            record_call(self.out, call, ToolResult(output, exit_code=exit_code))
        else:
            hunks = diff_hunks(text(result, "detailedContent")) if is_edit(call.name) else ()
            answer = output.removeprefix("User selected: ").removeprefix("User responded: ")
            record_call(self.out, call, ToolResult(answer, hunks=hunks))

    def _todos(self, origin: str) -> None:
        """The list as it is now. The logged SQL that changed it is never run."""
        try:
            with opened(self.path.with_name("session.db"), ("todos",)) as db:
                rows = db.execute("SELECT title, status FROM todos LIMIT ?", (_MAX_TODOS,))
                entries = [(str(title), todos.status_of(str(status))) for title, status in rows]
        except (OSError, sqlite3.Error):
            return
        self.state.agent = ""
        todos.replace_list(self.out, origin, entries)
