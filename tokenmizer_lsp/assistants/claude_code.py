"""Claude Code: one appended JSONL file for each session, and one for each sub-agent."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.assistants.parsing import todos
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    blocks,
    child,
    children,
    content,
    label,
    number,
    strings,
    text,
)
from tokenmizer_lsp.assistants.parsing.hunks import hunk_of
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt, tagged, typed
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import keep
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
from tokenmizer_lsp.base.events import Command, Compaction, Plan, Rewind, stable_id

_CONVERSATION = ("user", "assistant", "attachment", "system")
_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape atis-latch bridge-session call-started cost-state custom-title declined-call
    file-history-delta file-history-snapshot last-prompt mode permission-mode pr-link progress
    queue-operation relocated summary tag tools-used worktree-state""".split()  # noqa: SIM905
)
# These steer the client itself, so their arguments are no request.
_CLIENT_COMMANDS = frozenset(
    """add-dir agents branch btw clear color compact config context copy cost doctor effort exit
    export fast feedback fork help hooks ide login logout mcp memory model output-style permissions
    plugin plugins quit reload-plugins rename resume rewind sandbox skills stats status statusline
    tasks terminal-setup theme upgrade usage vim""".split()  # noqa: SIM905
)
# The client runs these agents for itself, to write summaries and to suggest prompts.
_INTERNAL_AGENTS = ("acompact", "aprompt_suggestion", "aside_question")
_CONTEXT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_USER_SAID = re.compile(r"the user said:\n|following reason for the rejection: ")
_HEADLESS = ("sdk-cli", "mcp", "claude-code-github-action")
# Plugins use these, and so do the front ends that people type into.
_LIBRARIES = ("sdk-ts", "sdk-py")
_READING_S = 3
"""A person takes at least this long to follow a reply with a prompt."""
_MAX_BRANCH_POINTS = 100
_MAX_QUEUED = 20


class ClaudeCode:
    assistant = "claude-code"

    def folders(self, host: Machine) -> list[Path]:
        return [host.folder_of(self.assistant) / "projects"]

    def find(self, host: Machine) -> Iterator[Path]:
        for path in files_under(self.folders(host)[0], ".jsonl", depth=5):
            if self.source_of(path, host):
                yield path

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        projects = self.folders(host)[0]
        if changed.suffix != ".jsonl" or not changed.is_relative_to(projects):
            return None
        in_project = len(changed.parts) == len(projects.parts) + 2
        return changed if in_project or changed.name.startswith("agent-") else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return b'"parentUuid"' in head[:100] or any(
            kind in _BOOKKEEPING
            or (
                kind in _CONVERSATION
                and not record.keys().isdisjoint(("uuid", "sessionId", "message"))
            )
            for record in first_records(head)
            for kind in [str(record.get("type"))]
        )

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        return tail(self.assistant, _Parser, path, cursor, belongs)


class _Parser(LineParser):
    def take(self, record: Json) -> None:
        kind, state = text(record, "type"), self.state
        if kind == "queue-operation":
            return self._queue(record)
        if kind not in _CONVERSATION:
            return None if kind in _BOOKKEEPING else self.out.unknown(kind)
        state.session = label(record, "sessionId") or state.session or self.path.stem
        state.agent = (label(record, "agentId") or "sub-agent") if record.get("isSidechain") else ""
        self.out.place(text(record, "cwd"), text(record, "gitBranch"))
        self.out.clock(record.get("timestamp"))
        origin = label(record, "uuid") or f"{state.session}:{self.out.order}"
        if state.agent.startswith(_INTERNAL_AGENTS):
            return None
        if kind == "user":
            self._user(record, origin)
        elif kind == "assistant":
            self._assistant(record, origin)
        elif kind == "attachment":
            self._attachment(child(record, "attachment"), origin)
        elif record.get("subtype") == "compact_boundary":
            self.out.emit(origin, Compaction())
        return None

    def _assistant(self, record: Json, origin: str) -> None:
        message, notes = child(record, "message"), self.state.notes
        model = text(message, "model")
        if model == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        if not self.state.agent:
            notes["answered"] = _short(origin)
            if self.state.automated:
                notes["answered_at"] = self.state.at
            for offset in notes.pop("delivered", ()):
                self.out.attempt(self._delivered, self.record_at(offset))
        for block in blocks(message, "content"):
            kind = block.get("type")
            if kind == "text":
                self.out.prose(origin, text(block, "text"))
            elif kind == "tool_use":
                name = text(block, "name")
                if is_known(name) or name in ("TaskCreate", "TaskUpdate"):
                    self.open_call(label(block, "id"), record)
        reply = label(message, "id") or origin
        if reply != notes.get("reply") and (usage := child(message, "usage")):
            notes["reply"] = reply
            self.out.usage(sum(number(usage, key) or 0 for key in _CONTEXT_TOKENS), model=model)

    def _user(self, record: Json, origin: str) -> None:
        parts = blocks(child(record, "message"), "content")
        results = [part for part in parts if part.get("type") == "tool_result"]
        matters = len(parts) > len(results) or self.state.automated
        tools = [self._tool_of(result) for result in results] if matters else []
        for result in results:
            self.out.attempt(self._result, record, result, origin, len(results) == 1)
        if self.state.agent or not _is_human(record):
            return
        if not results:
            self._follow_branch(label(record, "parentUuid"), origin)
            self._note_sender(record)
            self._said(record, origin)
        elif any(map(_needs_approval, tools)):
            # The user may approve a call with a comment. Beside other results, text is the host's.
            if any(map(is_edit, tools)):
                self._attended()
            self._said(record, origin)

    def _tool_of(self, result: Json) -> str:
        call_id = label(result, "tool_use_id")
        offset = self.state.calls.get(call_id)
        return "" if offset is None else text(_use_in(self.record_at(offset), call_id), "name")

    def _said(self, record: Json, origin: str) -> None:
        parts = blocks(child(record, "message"), "content")
        said = [text(part, "text") for part in parts if part.get("type") == "text"]
        if len(said) > 1:
            said = list(filter(typed, said))
        if said:
            self._words("\n".join(said), origin)

    def _note_sender(self, record: Json) -> None:
        """Whether a program sent this prompt. Through a library it did, until a person shows."""
        state, notes, entrypoint = self.state, self.state.notes, text(record, "entrypoint")
        paused = state.at - notes.get("answered_at", state.at) >= _READING_S
        if (
            text(child(record, "origin"), "kind") == "human"
            or record.get("promptSource") == "typed"
        ):
            state.automated = False
        elif entrypoint not in _LIBRARIES:
            headless = (
                entrypoint in _HEADLESS if entrypoint else record.get("promptSource") == "sdk"
            )
            state.automated = headless
        elif paused or notes.get("attended"):
            self._attended()
            state.automated = False
        else:
            state.automated = True
            doubted = [self.hold(record), self.out.order, state.at]
            notes["doubted"] = [*notes.get("doubted", []), doubted][-_MAX_QUEUED:]

    def _attended(self) -> None:
        """A conversation, or work on the code, is a person's: give its prompts again as theirs."""
        state, out = self.state, self.out
        if "doubted" not in state.notes:
            return
        now = out.order, state.at, state.cwd, state.branch
        state.automated, state.notes["attended"] = False, True
        for offset, out.order, state.at in state.notes.pop("doubted"):  # noqa: B020
            record = self.record_at(offset)
            out.place(text(record, "cwd"), text(record, "gitBranch"))
            self._said(record, label(record, "uuid") or f"{state.session}:{out.order}")
        out.order, state.at, state.cwd, state.branch = now

    def _follow_branch(self, parent: str, origin: str) -> None:
        """A prompt that continues from where an earlier one did replaces that one."""
        notes = self.state.notes
        points: dict[str, int] = notes.setdefault("branch_points", {})
        answered = notes.pop("answered", "")
        if not parent:
            return
        abandoned = points.get(_short(parent))
        if abandoned is not None and origin != notes.get("prompt"):
            self.out.emit(origin, Rewind(abandoned))
            answered = ""
        notes["prompt"] = origin
        for point in filter(None, (answered, _short(parent))):
            keep(points, point, self.out.order, _MAX_BRANCH_POINTS)

    def _words(self, message: str, origin: str) -> None:
        message = message.strip()
        if message.startswith(("<bash-input>", "<bash-stdout>", "<bash-stderr>")):
            self._own_command(message, origin)
        elif message.startswith(("<command-name>", "<command-message>")):
            name = tagged(message, "command-name") or ""
            arguments = tagged(message, "command-args") or ""
            if name.lstrip("/") not in _CLIENT_COMMANDS:
                stands_alone = len(arguments.split()) > 3
                self.out.prompt(origin, arguments if stands_alone else f"{name} {arguments}")
        elif not (message[:1] == "/" and message[1:].partition(" ")[0] in _CLIENT_COMMANDS):
            record_prompt(self.out, origin, message)

    def _own_command(self, message: str, origin: str) -> None:
        """A command that the user ran with `!`. Its output is in the next record."""
        command = tagged(message, "bash-input")
        streams = [tagged(message, name) for name in ("bash-stdout", "bash-stderr")]
        if streams == [None, None]:
            self.state.calls["!"] = self.offset
            return
        if command is None and (asked := self.close_call("!")):
            command = tagged(content(child(asked, "message"), "content"), "bash-input")
        if command:
            output = "\n".join(filter(None, streams))
            for escape, char in (("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")):
                output = output.replace(escape, char)
            self.out.emit(origin, Command(command, output))

    def _queue(self, record: Json) -> None:
        """Older versions record a prompt typed during a turn only as it passes through here."""
        notes, operation = self.state.notes, record.get("operation")
        queued = notes.pop("queued", [])
        if operation == "enqueue":
            queued.append(self.hold(record))
        elif operation == "remove" and queued:
            notes["delivered"] = [*notes.get("delivered", []), queued.pop(0)][-_MAX_QUEUED:]
        else:
            queued = queued[1:] if operation == "dequeue" else []
        if queued:
            notes["queued"] = queued[-_MAX_QUEUED:]

    def _delivered(self, queued: Json) -> None:
        self._words(content(queued, "content"), f"{self.state.session}:{text(queued, 'timestamp')}")

    def _attachment(self, attachment: Json, origin: str) -> None:
        if attachment.get("type") == "queued_command":
            self.state.notes.pop("delivered", None)
            if _is_human(attachment) and attachment.get("commandMode") in (None, "prompt"):
                self._words(content(attachment, "prompt"), origin)

    def _result(self, record: Json, block: Json, origin: str, alone: bool) -> None:
        out, call_id = self.out, label(block, "tool_use_id")
        use = _use_in(self.close_call(call_id) or {}, call_id)
        call = Call(f"{origin}:{call_id}", text(use, "name"), child(use, "input"))
        details = record.get("toolUseResult")
        details = details if alone and isinstance(details, dict) else {}
        if block.get("is_error"):
            self._failure(call, content(block, "content"))
        elif call.name in ("TaskCreate", "TaskUpdate"):
            self._task(call, details, content(block, "content"))
        elif call.name == "ExitPlanMode":
            if plan := (text(details, "plan") or text(call.arguments, "plan")).strip():
                out.emit(call.origin, Plan(plan, approved=True))
        elif is_shell(call.name):
            record_call(out, call, _shell_result(call, details, content(block, "content")))
        elif call.name == "AskUserQuestion":
            pairs = re.findall(r'"([^"]+)"="([^"]*)"', content(block, "content"))
            record_call(out, call, ToolResult(answers=child(details, "answers") or dict(pairs)))
        elif use:
            patches = children(details, "structuredPatch")
            result = ToolResult(
                hunks=tuple(hunk_of(strings(patch, "lines")) for patch in patches),
                created=details["type"] == "create" if "type" in details else None,
                agent=label(details, "agentId"),
            )
            record_call(out, call, result)
        elif "structuredPatch" in details:
            # The call itself was lost, but the result says all that an edit needs.
            hunks = tuple(
                hunk_of(strings(p, "lines")) for p in children(details, "structuredPatch")
            )
            name = "Write" if details.get("type") == "create" else "Edit"
            record_call(out, Call(call.origin, name, details), ToolResult(hunks=hunks))

    def _failure(self, call: Call, output: str) -> None:
        if output.startswith(_REFUSALS):
            if call.name == "ExitPlanMode" and (plan := text(call.arguments, "plan").strip()):
                self.out.emit(call.origin, Plan(plan, approved=False))
            if said := _USER_SAID.search(output):
                words = output[said.end() :].partition("\n\nNote: The user's next message")[0]
                self.out.prompt(call.origin, typed(words), refusal=True)
        elif is_shell(call.name) and (found := _EXIT_CODE.match(output)):
            interrupted = "[Request interrupted by user" in output[:200]
            result = ToolResult(
                output[found.end() :], exit_code=None if interrupted else int(found[1])
            )
            record_call(self.out, call, result)

    def _task(self, call: Call, details: Json, output: str) -> None:
        subject, status = text(call.arguments, "subject"), text(call.arguments, "status")
        if call.name == "TaskCreate":
            numbered = re.match(r"Task #(\w+)", output)
            item = label(child(details, "task"), "id") or (numbered[1] if numbered else call.origin)
            todos.change_item(self.out, call.origin, item, subject, status, new=True)
        elif details.get("success") is not False:
            item = label(call.arguments, "taskId")
            todos.change_item(self.out, call.origin, item, subject, status)


def _short(uuid: str) -> str:
    return stable_id(uuid)[:10]


def _use_in(record: Json, call_id: str) -> Json:
    parts = blocks(child(record, "message"), "content")
    return next((part for part in parts if label(part, "id") == call_id), {})


def _needs_approval(tool: str) -> bool:
    return is_shell(tool) or is_edit(tool) or tool in ("ExitPlanMode", "AskUserQuestion")


def _is_human(record: Json) -> bool:
    if record.get("isMeta") or record.get("isCompactSummary"):
        return False
    origin = text(child(record, "origin"), "kind")
    return origin in ("", "human") and record.get("promptSource") != "system"


def _shell_result(call: Call, details: Json, output: str) -> ToolResult:
    if output.startswith("<persisted-output>"):
        streams = (text(details, "stdout"), text(details, "stderr"))
        output = "\n".join(filter(None, streams)) or output
    # The last marks a code other than 0 that the client takes for no error, as of a fruitless grep.
    unsettled = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")
    if call.arguments.get("run_in_background") or any(details.get(key) for key in unsettled):
        return ToolResult(output)
    return ToolResult(output, exit_code=0)
