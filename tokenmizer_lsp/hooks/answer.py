"""Answering one call of a hook by a deadline.

The work runs in a thread that offers better and better replies, and the best one so far is sent
when the time is up. Nothing heavy is imported unless there is no server to ask.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from tokenmizer_lsp.assistants.catalog import (
    AFTER_TOOL,
    BEFORE_COMPACTION,
    END_OF_TURN,
    START,
    TOOL_MOMENTS,
)
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.compact.ledger import record_injection
from tokenmizer_lsp.hooks import activity, protocol
from tokenmizer_lsp.hooks.fence import NOT_READY, session_context
from tokenmizer_lsp.hooks.protocol import HookCall, Reply
from tokenmizer_lsp.rpc import client
from tokenmizer_lsp.workspace.identity import Checkout, find_checkout

_SERVER_SHARE = 0.8
"""Of the time left. The rest is for the saved block, should the server not answer."""
_PROMPT_SWITCH_S = 0.0001
_COMPRESSED = "compressed"
"""The host has compacted the session, and no hook was told beforehand."""
_CONTINUING = ("compact", "resume", _COMPRESSED)
_RARE = (START, BEFORE_COMPACTION)
_MAX_SCAN_BYTES = 20_000_000


class HookRun:
    def __init__(self, assistant: str, deadline: float, flags: Collection[str] = ()) -> None:
        """The flags are those of the verb `hook`."""
        self._assistant, self._deadline, self._flags = assistant, deadline, flags
        self._call: HookCall | None = None
        self._checkout: Checkout | None = None
        self._context: str | None = None
        self._for_tool: Reply = {}
        self._warning = ""
        self._fault = ""

    def answer(self, read_input: Callable[[], bytes]) -> Reply | None:
        """The work may still be running afterwards, so the caller should end the process."""
        worker = threading.Thread(target=self._work_safely, args=(read_input,), daemon=True)
        worker.start()
        worker.join(self._left_s())
        # Each file that is touched from here on would otherwise wait 5 ms for the busy worker.
        sys.setswitchinterval(_PROMPT_SWITCH_S)
        late = worker.is_alive()
        call, checkout, context, fault = self._call, self._checkout, self._context, self._fault
        if context == NOT_READY and fault and not late:
            context = None
        elif not fault and (context == NOT_READY or (late and context is None)):
            fault = "it ran out of time" if call else "its input did not arrive in time"
        event = call.event if call else ""
        # The hooks of every prompt, tool and turn would hide that a session's start had failed.
        if fault or context is not None or (call and call.moment in _RARE):
            activity.record(self._assistant, "hook", event=event, fault=fault)
        if fault:
            activity.record(self._assistant, "fault", event=event, fault=fault)
        if not (call and checkout):
            return None
        # Having nothing to say is an answer too, or every later prompt would look for one again.
        if context is not None and call.host.told_with_prompt:
            activity.note_session(call.session, seen_bytes=_transcript_bytes(call))
        fields = {"additionalContext": context} if context else dict(self._for_tool)
        told = fields.get("additionalContext", "")
        record_injection(locations.repository_folder(checkout.repository_id), told)
        if self._warning and not fields and not call.host.flat:
            return {"systemMessage": self._warning}
        return call.reply(**fields) if fields else None

    def _left_s(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    def _work_safely(self, read_input: Callable[[], bytes]) -> None:
        try:
            self._call = protocol.parse_call(self._assistant, read_input())
            self._work(self._call)
        except UserError as error:
            self._fault = str(error)
        except Exception as error:
            # The message of an unforeseen error could quote a transcript.
            self._fault = f"internal error ({type(error).__name__})"

    def _work(self, call: HookCall) -> None:
        if not call.moment:
            return
        if not os.path.isdir(call.folder):
            raise UserError(f"cwd: {call.folder[:300]!r} is not a folder")
        checkout = self._checkout = find_checkout(call.folder)
        if call.window and call.session:
            from tokenmizer_lsp.hooks.hook_cache import note_window

            note_window(checkout, call.session, call.text("model"), call.window)
        if call.moment in TOOL_MOMENTS:
            self._around_tool(call, checkout)
        elif call.moment == BEFORE_COMPACTION:
            self._before_compaction(call, checkout)
        elif call.moment == START and "--defer" in self._flags:
            activity.note_session(call.session, owed=call.text("source") or "startup")
        elif call.moment != END_OF_TURN and (source := _occasion(call)):
            self._find_context(call, checkout, source in _CONTINUING)
            if not self._context:
                self._warn_of_settings(checkout)
            if source == _COMPRESSED:
                self._take_checkpoint(call, checkout)
            activity.drop_old_sessions()

    def _around_tool(self, call: HookCall, checkout: Checkout) -> None:
        reminds = "--remind" in self._flags
        if reminds:
            from tokenmizer_lsp.hooks.reminders import reminder

            if told := reminder(call, checkout):
                self._for_tool["additionalContext"] = told
        if call.moment == AFTER_TOOL and ("--compact-output" in self._flags or not reminds):
            from tokenmizer_lsp.hooks.after_tool import compacted_output

            self._for_tool = self._for_tool | compacted_output(call, checkout)

    def _warn_of_settings(self, checkout: Checkout) -> None:
        from tokenmizer_lsp.base.display import printable
        from tokenmizer_lsp.hooks.hook_cache import settings_if_any

        if (settings := settings_if_any(checkout)) and settings.unreadable:
            cause = printable(settings.unreadable)[:500]
            self._warning = f"tokenmizer-lsp is off until its settings can be read: {cause}"

    def _offer(self, context: str) -> None:
        """Each is at least as fresh as the one before."""
        self._context = context

    def _find_context(self, call: HookCall, checkout: Checkout, continuing: bool) -> None:
        def subject(list_sessions: protocol.ListSessions) -> str:
            return call.session if continuing else call.earlier_session(list_sessions)

        try:
            session = subject(lambda limit: self._ask(checkout, "sessions", limit=limit))
            self._offer(self._from_server(checkout, session))
            return
        except TimeoutError:
            self._fault = "the server did not answer in time"
        except client.NoServer:
            pass
        from tokenmizer_lsp.hooks.hook_cache import is_surely_on, is_up_to_date, saved_context

        # The saved block is about the newest session, which need not be the one that goes on.
        if not continuing and (saved := saved_context(checkout)):
            self._offer(saved)
            if not call.host.logs_prompt_early and is_up_to_date(checkout):
                return
        elif is_surely_on(checkout):
            self._offer(NOT_READY)
        from tokenmizer_lsp.hooks.in_process import offer_contexts

        offer_contexts(checkout, subject, self._deadline, self._offer)

    def _from_server(self, checkout: Checkout, session: str) -> str:
        try:
            result = self._ask(checkout, "resume", session=session)
        except BadArgument:
            result = self._ask(checkout, "resume")
        if not result:
            return ""
        return session_context(result["text"], ask_for_decisions=result["askForDecisions"])

    def _before_compaction(self, call: HookCall, checkout: Checkout) -> None:
        if call.hook and call.hook.matcher not in ("", call.text("trigger")):
            return
        if call.host.told_with_prompt:
            activity.note_session(call.session, owed="compact")
        self._take_checkpoint(call, checkout)

    def _take_checkpoint(self, call: HookCall, checkout: Checkout) -> None:
        # A session that is not remembered, such as one of an excluded assistant, has no checkpoint.
        with suppress(BadArgument):
            try:
                self._ask(checkout, "checkpoint", session=call.session, reason="compaction")
            except TimeoutError:
                self._fault = "the server did not answer in time"
            except client.NoServer:
                from tokenmizer_lsp.hooks.in_process import take_checkpoint

                take_checkpoint(checkout, call.session, self._deadline)

    def _ask(self, checkout: Checkout, name: str, **argument: object) -> Reply:
        """The server's result, which is empty where the memory is off."""
        try:
            return client.call(checkout.root, name, argument, self._left_s() * _SERVER_SHARE)
        except BadArgument:
            raise
        except UserError:
            with suppress(UserError):
                if not client.call(checkout.root, "status", {}, self._left_s())["enabled"]:
                    return {}
            raise


def _occasion(call: HookCall) -> str:
    """Why the block is due, in the words of a session start's `source`. Empty if it is not."""
    if call.moment == START:
        return call.text("source") or "startup"
    note = activity.session_note(call.session)
    if note.get("owed") or not call.host.summary_mark:
        return str(note.get("owed", ""))
    if "seen_bytes" not in note:
        return "startup"
    size = _transcript_bytes(call)
    with suppress(OSError), open(call.text("transcript_path"), "rb") as file:
        file.seek(max(int(note["seen_bytes"]), size - _MAX_SCAN_BYTES))
        if call.host.summary_mark in file.read(_MAX_SCAN_BYTES):
            return _COMPRESSED
    activity.note_session(call.session, seen_bytes=size)
    return ""


def _transcript_bytes(call: HookCall) -> int:
    try:
        return os.path.getsize(call.text("transcript_path"))
    except (OSError, ValueError):
        return 0
