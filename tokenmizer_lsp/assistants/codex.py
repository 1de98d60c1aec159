"""Codex: one appended JSONL "rollout" for each thread, or for each segment of a reverted one."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.assistants.codex_calls import CallParser
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    blocks,
    child,
    content,
    embedded,
    label,
    number,
    text,
)
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt, tagged
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import ORDERS_PER_RECORD
from tokenmizer_lsp.assistants.parsing.streams import files_under
from tokenmizer_lsp.assistants.parsing.tailing import first_records, tail
from tokenmizer_lsp.base.events import Compaction, Delegation, Plan, Rewind, stable_id

_SUFFIXES = (".jsonl", ".jsonl.zst")
_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_BOOKKEEPING = (
    "token_usage_record",
    "world_state",
    "retained_context",
    "inter_agent_communication_metadata",
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
# `codex exec`, which its SDK runs too, and Codex as another agent's MCP tool.
_HEADLESS = ("exec", "mcp")
_REQUEST_HEADING = "## My request for Codex:"
_UUID_CHARS = 32
_MAX_UNDOABLE_TURNS = 50


class Codex:
    assistant = "codex"

    def folders(self, host: Machine) -> list[Path]:
        home = host.folder_of(self.assistant)
        return [home / "sessions", home / "archived_sessions"]

    def find(self, host: Machine) -> Iterator[Path]:
        for folder in self.folders(host):
            yield from files_under(folder, *_SUFFIXES, depth=3)

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        inside = any(changed.is_relative_to(folder) for folder in self.folders(host))
        return changed if inside and changed.name.endswith(_SUFFIXES) else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return b'"session_meta"' in head[:120] or any(
            (record.get("type") in _ENVELOPES and "payload" in record) or _is_bare_header(record)
            for record in first_records(head)
        )

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        return tail(self.assistant, _Parser, path, cursor, belongs)


def _is_bare_header(record: Json) -> bool:
    """The first line of the earliest versions, whose records have no envelope."""
    return "type" not in record and record.keys() >= {"id", "timestamp", "instructions"}


class _Parser(CallParser):
    """`notes["seed"]` names the current turn in a way that a fork's copy of it shares."""

    def take(self, record: Json) -> None:
        kind, state, out = text(record, "type"), self.state, self.out
        payload = child(record, "payload")
        if (ordinal := number(record, "ordinal")) is not None:
            # Ordinals continue across a thread's segments, unlike line numbers.
            out.begin(ordinal % 2**32)
            if state.session and ordinal < state.notes.get("inherited", 0):
                return
        out.clock(record.get("timestamp"))
        if kind == "session_meta" or _is_bare_header(record):
            self._header(payload or record)
            return
        state.session = state.session or self.path.name.partition(".")[0]
        state.notes.setdefault("seed", state.session)
        if kind == "event_msg":
            self._event(payload)
        elif kind == "response_item":
            self._response(record, payload)
        elif kind == "turn_context":
            out.place(text(payload, "cwd"))
            state.notes["model"] = label(payload, "model")
            self._turn(payload)
        elif kind == "compacted":
            out.emit(self._next_origin(), Compaction())
        elif state.notes.get("bare"):
            self._bare(record)
        elif kind not in _BOOKKEEPING:
            out.unknown(kind)

    def _header(self, meta: Json) -> None:
        state, notes, thread = self.state, self.state.notes, label(meta, "id")
        if "turn" not in notes and "said" not in notes:
            # A fork's own header is followed by copies of its ancestors'.
            notes["seed"] = label(meta, "forked_from_id") or thread or self.path.name
        if state.session and thread != (state.agent or state.session):
            return
        first = not state.session
        source = embedded(meta.get("source"))
        spawn = embedded(embedded(source.get("subagent")).get("thread_spawn"))
        parent = label(meta, "parent_thread_id") or label(spawn, "parent_thread_id")
        state.session = thread or self.path.name.partition(".")[0]
        if parent or "subagent" in source:
            state.session, state.agent = label(meta, "session_id") or parent or thread, thread
        git = child(meta, "git")
        self.out.commit, self.out.remote = label(git, "commit_hash"), text(git, "repository_url")
        self.out.place(text(meta, "cwd"), text(git, "branch"))
        state.automated = (
            meta.get("source") in _HEADLESS or meta.get("thread_source") == "automation"
        )
        notes["paginated"] = meta.get("history_mode") == "paginated"
        notes["bare"] = "cwd" not in meta and "instructions" in meta
        notes["inherited"] = number(meta, "subagent_history_start_ordinal") or 0
        base = child(meta, "history_base")
        kept = number(base, "end_ordinal_exclusive")
        reverted = f"{thread}_" in self.path.name or not meta.get("forked_from_id")
        if first and kept is not None and reverted:
            self.out.emit(f"{thread}:{state.at}", Rewind(kept % 2**32 * ORDERS_PER_RECORD))

    def _turn(self, payload: Json) -> None:
        notes, turn = self.state.notes, label(payload, "turn_id")
        # Some versions number turns from 0 in every session.
        if len(turn) >= _UUID_CHARS and turn != notes.get("turn"):
            notes.update(turn=turn, seed=turn, said=0)

    def _next_origin(self) -> str:
        """For records that have no id: their place in the turn."""
        said = self.state.notes["said"] = self.state.notes.get("said", 0) + 1
        return self.origin(str(said))

    def _event(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "item_completed":
            self._item(child(event, "item"))
        elif kind == "token_count":
            self._usage(child(event, "info"))
        elif kind == "task_started":
            self._turn(event)
        elif kind == "user_message":
            if event.get("kind") in (None, "plain"):
                self._prompt(text(event, "message"))
        elif kind == "agent_message":
            self._prose(text(event, "message"))
        elif kind == "exec_command_end":
            if "command" in event:
                self.take_command(event)
        elif kind == "patch_apply_end":
            if "changes" in event:
                self.take_changes(event)
        elif kind == "mcp_tool_call_end":
            self.take_mcp_call(event)
        elif kind == "thread_rolled_back":
            self._roll_back(number(event, "num_turns") or 0)

    def _item(self, item: Json) -> None:
        kind = item.get("type")
        if kind == "UserMessage":
            self._prompt(content(item, "content"))
        elif kind == "AgentMessage":
            self._prose(content(item, "content"))
        elif kind == "CommandExecution":
            self.take_command(item)
        elif kind == "McpToolCall":
            self.take_mcp_call(item)
        elif kind == "FileChange":
            self.take_changes(item)
        elif kind == "Plan":
            self._plan(text(item, "text"))
        elif kind == "SubAgentActivity" and item.get("kind") == "started":
            purpose = text(item, "agent_path").rpartition("/")[2]
            if asked := self.close_call(label(item, "id")):
                arguments = embedded(child(asked, "payload").get("arguments"))
                purpose = text(arguments, "message")[:300] or purpose
            delegation = Delegation(label(item, "agent_thread_id") or "sub-agent", purpose)
            self.out.emit(self.origin(label(item, "id")), delegation)

    def _response(self, record: Json, item: Json) -> None:
        kind = item.get("type")
        if kind in _CALLS:
            self.take_call(record, item)
        elif kind in _OUTPUTS:
            self.take_output(record, item)

    def _bare(self, record: Json) -> None:
        role = record.get("role")
        if role == "assistant":
            self._prose(content(record, "content"))
        elif role == "user":
            for block in blocks(record, "content"):
                message = text(block, "text")
                self.out.place(tagged(tagged(message, "environment_context") or "", "cwd") or "")
                self._prompt(message)
        else:
            self._response(record, record)

    def _prompt(self, message: str) -> None:
        notes, first_order = self.state.notes, self.out.order
        if message.lstrip().startswith(("# ", "<")) and _REQUEST_HEADING in message:
            message = message.rpartition(_REQUEST_HEADING)[2]
        notes["seed"] = stable_id(notes["seed"], message)
        record_prompt(self.out, self._next_origin(), message)
        notes["turns"] = [*notes.get("turns", []), first_order][-_MAX_UNDOABLE_TURNS:]

    def _prose(self, message: str) -> None:
        before, found, rest = message.partition("<proposed_plan>")
        plan, closed, after = rest.partition("</proposed_plan>")
        message = before + after if found and closed else message
        self.out.prose(self._next_origin(), message.partition("<oai-mem-citation>")[0])
        if closed:
            self._plan(plan)

    def _plan(self, plan: str) -> None:
        name = stable_id(self.state.notes["seed"], plan.strip())
        if plan.strip() and name != self.state.notes.get("plan"):
            self.state.notes["plan"] = name
            self.out.emit(name, Plan(plan.strip()))

    def _roll_back(self, count: int) -> None:
        turns = self.state.notes.get("turns", [])
        if count > 0 and turns:
            self.out.emit(self._next_origin(), Rewind(turns[-count:][0]))
            del turns[-count:]

    def _usage(self, info: Json) -> None:
        notes = self.state.notes
        tokens = number(child(info, "last_token_usage"), "input_tokens")
        # The same count is written again whenever the rate limits change.
        reply = [tokens, number(child(info, "total_token_usage"), "total_tokens")]
        if tokens and reply != notes.get("reply"):
            notes["reply"] = reply
            self.out.usage(tokens, number(info, "model_context_window"), notes.get("model", ""))
