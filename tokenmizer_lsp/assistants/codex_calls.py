"""Codex's tool calls. Each is told once: by its event where there is one, else by its output."""

from __future__ import annotations

import re
from typing import Any, Literal

from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    as_object,
    blocks,
    child,
    embedded,
    label,
    number,
    text,
)
from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks
from tokenmizer_lsp.assistants.parsing.reading_turns import is_reading_tool
from tokenmizer_lsp.assistants.parsing.recorder import keep
from tokenmizer_lsp.assistants.parsing.scripts import tool_calls
from tokenmizer_lsp.assistants.parsing.tailing import LineParser
from tokenmizer_lsp.assistants.parsing.tools import (
    Call,
    ToolResult,
    applies_patch,
    command_line,
    is_known,
    is_shell,
    record_call,
)
from tokenmizer_lsp.base.events import Edit, Hunk, stable_id

_EXITED = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,18})$", re.MULTILINE)
_CELL = re.compile(r"Script running with cell ID (\w{1,60})")
_MAX_RECENT = 30
_MAX_PIECES = 12

_Step = tuple[str, Json]
"""A tool's name and arguments."""
_Piece = tuple[str, int | None, str]
"""Output, the exit code if the process ended, and its number if it still runs."""


class CallParser(LineParser):
    def origin(self, name: str) -> str:
        return f"{self.state.notes.get('seed')}:{name}"

    def take_call(self, record: Json, item: Json) -> None:
        name = text(item, "name") or "local_shell"
        ours = not text(item, "namespace").startswith("mcp")
        if is_reading_tool(text(item, "namespace") + name):
            self.out.start_reading(self.origin(label(item, "call_id")))
        elif ours and (is_known(name) or name in ("exec", "wait", "write_stdin")):
            self.open_call(label(item, "call_id"), record)
            if name == "exec":
                self.state.notes["script"] = label(item, "call_id")

    def take_mcp_call(self, item: Json) -> None:
        called = child(item, "invocation") or item
        if is_reading_tool(text(called, "server") + text(called, "tool")):
            self.out.start_reading(self.origin(label(item, "call_id", "id")))

    def take_command(self, item: Json) -> None:
        call_id = label(item, "call_id", "id")
        running = self.state.notes.get("running", {})
        running.pop(label(item, "process_id"), None)
        if self._told(call_id, "command") or item.get("status") == "declined":
            return
        if item.get("source") == "unified_exec_interaction":
            return
        streams = "\n".join(filter(None, (text(item, "stdout"), text(item, "stderr"))))
        output = text(item, "aggregated_output") or streams or text(item, "formatted_output")
        exit_code = number(item, "exit_code")
        result = ToolResult(output, exit_code=None if exit_code == -1 else exit_code)
        self._ran(call_id, item, result)

    def take_changes(self, item: Json) -> None:
        call_id = label(item, "call_id", "id")
        failed = item.get("success") is False or item.get("status") in ("failed", "declined")
        if self._told(call_id, "patch") or failed:
            return
        for path, change in sorted(child(item, "changes").items()):
            self.out.emit(self.origin(call_id), _edit(path, as_object(change)))

    def take_output(self, record: Json, item: Json) -> None:
        call_id = label(item, "call_id")
        offset = self.state.calls.pop(call_id, None)
        if offset is None:
            return
        asked = _item(self.record_at(offset))
        if asked.get("name") == "wait":
            cell = label(embedded(asked.get("arguments")), "cell_id")
            if (offset := self.state.notes.get("cells", {}).pop(cell, None)) is None:
                return
            asked = _item(self.record_at(offset))
            call_id = label(asked, "call_id")
        parts = _parts(item)
        if asked.get("name") == "exec":
            if parts and (paused := _CELL.match(parts[0])):
                keep(self.state.notes.setdefault("cells", {}), paused[1], offset, _MAX_RECENT)
                return
            self.state.notes.pop("script", None)
        steps = _steps(asked)
        for index, piece in enumerate(_pieces(asked, steps, parts)):
            name, arguments = steps[index]
            if name == "write_stdin" or is_shell(name):
                place = [offset, self.hold(record), index]
                self._shell_output(call_id, steps[index], piece, place)
            elif name == "apply_patch":
                self._patch_output(call_id, arguments, piece, parts)
            elif name == "update_plan" and parts and parts[0].startswith("failed to parse"):
                continue
            elif name != "spawn_agent" or not self.state.notes.get("paginated"):
                output = piece[0] if piece else ""
                result = ToolResult(output, agent=label(embedded(output), "agent_id"))
                record_call(self.out, Call(self.origin(call_id), name, arguments), result)

    def _patch_output(
        self, call_id: str, arguments: Json, piece: _Piece | None, parts: list[str]
    ) -> None:
        whole = "\n".join(parts)
        scripted = whole.startswith("Script completed") and "verification failed" not in whole
        applied = scripted or (piece and piece[1] == 0) or whole.startswith("Success.")
        if applied and not self._has_event(call_id, "patch"):
            record_call(
                self.out, Call(self.origin(call_id), "apply_patch", arguments), ToolResult()
            )

    def _shell_output(
        self, call_id: str, step: _Step, piece: _Piece | None, place: list[int]
    ) -> None:
        """`place` finds the piece again: the offsets of the call and its output, and the step."""
        if piece is None or self.state.notes.get("paginated"):
            return
        (name, arguments), (output, exit_code, process) = step, piece
        running: dict[str, list[list[int]]] = self.state.notes.setdefault("running", {})
        earlier = []
        if name == "write_stdin":
            number_given = label(arguments, "session_id")
            if not (earlier := running.pop(number_given, [])):
                return
            if exit_code is None:
                process = number_given
        elif self._has_event(call_id, "command"):
            return
        if process:
            places = [*earlier, place] if output or not earlier else earlier
            del places[1:-_MAX_PIECES]
            keep(running, process, places, _MAX_RECENT)
            return
        if earlier:
            found = [self._piece_at(*each) for each in earlier]
            call_id, arguments, _ = found[0]
            output = "".join(printed for _, _, printed in found) + output
        if not call_id.startswith("exec-"):
            keep(self._recent(), stable_id(call_id, "output")[:10], 1, _MAX_RECENT)
        self._ran(
            f"{call_id}:{(earlier or [place])[0][2]}",
            arguments,
            ToolResult(output, False, exit_code),
        )

    def _piece_at(self, call_offset: int, output_offset: int, index: int) -> tuple[str, Json, str]:
        asked = _item(self.record_at(call_offset))
        steps = _steps(asked)
        piece = _pieces(asked, steps, _parts(_item(self.record_at(output_offset))))[index]
        return label(asked, "call_id"), steps[index][1], piece[0] if piece else ""

    def _ran(self, name: str, arguments: Json, result: ToolResult) -> None:
        if applies_patch(command_line(arguments)) and self._has_event(name.split(":")[0], "patch"):
            return
        record_call(self.out, Call(self.origin(name), "shell", arguments), result)

    def _recent(self) -> dict[str, int]:
        recent: dict[str, int] = self.state.notes.setdefault("told", {})
        return recent

    def _told(self, call_id: str, kind: str) -> bool:
        """Note that an event tells of this call, and say whether its output already did."""
        # Events of a script's calls have ids of their own.
        script = self.state.notes.get("script") if call_id not in self.state.calls else None
        keep(self._recent(), stable_id(script or call_id, kind)[:10], 1, _MAX_RECENT)
        return stable_id(call_id, "output")[:10] in self._recent()

    def _has_event(self, call_id: str, kind: str) -> bool:
        return stable_id(call_id, kind)[:10] in self._recent()


def _item(record: Json) -> Json:
    return child(record, "payload") or record


def _parts(item: Json) -> list[str]:
    output = item.get("output")
    if isinstance(output, dict):
        return [text(output, "content", "output")]
    return [text(part, "text") for part in blocks(item, "output")]


def _steps(asked: Json) -> list[_Step]:
    name = text(asked, "name") or "local_shell"
    if name != "exec":
        return [
            (name, _arguments(asked.get("arguments") or asked.get("input") or asked.get("action")))
        ]
    return [(tool, _arguments(given)) for tool, given in tool_calls(text(asked, "input"))]


def _arguments(given: Any) -> Json:
    return embedded(given) or ({"input": given} if isinstance(given, str) else {})


def _pieces(asked: Json, steps: list[_Step], parts: list[str]) -> list[_Piece | None]:
    """What each step printed, or None for a step that did not run or cannot be told apart."""
    if asked.get("name") != "exec":
        output = "\n".join(parts)
        name = steps[0][0]
        plain = not (is_shell(name) or name in ("write_stdin", "apply_patch"))
        return [(output, None, "") if plain else _piece(output)]
    header, *printed = parts or [""]
    if inline := header.partition("Output:\n")[2]:
        printed.insert(0, inline)
    completed = header.startswith("Script completed")
    shells = [n for n, (name, _) in enumerate(steps) if is_shell(name) or name == "write_stdin"]
    structured = [piece for piece in map(_piece, printed) if piece]
    found: dict[int, _Piece] = {}
    if structured and (len(structured) == len(shells) or not completed):
        found = dict(zip(shells, structured, strict=False))
    elif completed and len(printed) == len(steps):
        found = {n: _piece(part) or (part, None, "") for n, part in enumerate(printed)}
    elif completed and len(shells) == 1:
        found = {shells[0]: ("\n".join(printed), None, "")}
    elif completed:
        found = dict.fromkeys(shells, ("", None, ""))
    return [found.get(index) for index in range(len(steps))]


def _piece(printed: str) -> _Piece | None:
    """A process's result in any of the forms that Codex has used."""
    if printed.startswith("{"):
        result = embedded(printed)
        if not isinstance(result.get("output"), str):
            return None
        exit_code = number(child(result, "metadata") or result, "exit_code")
        process = label(result, "session_id") if exit_code is None else ""
        return (result["output"], exit_code, process) if process or exit_code is not None else None
    header, found, output = printed.partition("\nOutput:")
    if found and (exited := _EXITED.search(header)):
        return output.removeprefix("\n"), int(exited[1]), ""
    if found and (running := _RUNNING.search(header)):
        return output.removeprefix("\n"), None, running[1]
    return None


def _edit(path: str, change: Json) -> Edit:
    kind = text(change, "type") or next(iter(change), "")
    change = child(change, kind) or change
    if kind == "update":
        diff = text(change, "unified_diff")
        return Edit(path, "update", diff_hunks(diff), text(change, "move_path"))
    verb: Literal["create", "delete"] = "delete" if kind == "delete" else "create"
    return Edit(path, verb, (Hunk("", text(change, "content")),) if verb == "create" else ())
