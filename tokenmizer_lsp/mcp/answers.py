"""Running the MCP tools on one checkout: through its server if it has one, else in this process."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result, checked
from tokenmizer_lsp.compact.analyze import analyze_file
from tokenmizer_lsp.compact.ledger import HOST_MAX_CHARS, record_injection
from tokenmizer_lsp.hooks.fence import fenced
from tokenmizer_lsp.hooks.hook_cache import ensure_saved
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.mcp.tools import TOOLS, checked_call
from tokenmizer_lsp.rpc.calling import call
from tokenmizer_lsp.rpc.locks import Lock
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.store.sources import latest_sources
from tokenmizer_lsp.workspace.identity import socket_path

_SERVER_PATIENCE_S = 50
_LOOK_EVERY_S, _SEARCH_EVERY_S = 2, 60
_TRANSCRIPTS_FOLLOWED = 8
_log = logging.getLogger(__name__)


class Answers:
    def __init__(self, folder: str) -> None:
        self._folder, self._memory = folder, Memory(folder)
        self._unanswered: set[str] = set()

    def move_to(self, folder: str) -> None:
        if folder != self._folder:
            self.release_stretches()
            self._folder, self._memory = folder, Memory(folder)

    def release_stretches(self) -> None:
        """Let other readers have what this assistant took and did not answer."""
        while self._unanswered:
            with suppress(UserError):
                self._run("annotate", {"id": self._unanswered.pop(), "release": True})

    def text(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """Raises UserError for anything that the assistant or the user can put right."""
        given = checked_call(tool, arguments)
        self._memory.configure()
        if tool == "analyze_file":
            return self._digest(**given)
        if tool == "get_original":
            return self._original(**given)
        if tool in ("unread", "annotate"):
            return self._reading(tool, given)
        command = "why" if tool == "file_history" and "line" in given else TOOLS[tool].command
        if "path" in given:
            given["uri"] = os.path.join(self._memory.root, given.pop("path"))
        if "line" in given:
            given["line"] -= 1
        if tool == "remember":
            given["by"] = "assistant"
        result = self._run(command, given)
        text = result["text"]
        if len(text) > HOST_MAX_CHARS:
            text = text[:HOST_MAX_CHARS].rpartition("\n")[0] + "\n[Cut here: ask for less.]"
        parts = (fenced(text) if text else "", result.get("explanation"), result.get("warning"))
        answer = "\n".join(filter(None, parts))
        if self._memory.enabled:
            record_injection(self._memory.folder, answer)
        return answer

    def question(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """What the user is asked before a correction, in the memory's own words."""
        given = checked(TOOLS[tool].command, checked_call(tool, arguments))
        self._memory.configure()
        self._run("summary", {})
        nodes = guarded(self._memory.store, lambda: list(map(self._memory.node, given["ids"])))
        action = f"undo your `{tool}` of" if given.get("undo") else tool
        listed = (f"- {one_line(node.label)}" for node in nodes)
        return "\n".join([f"The assistant asks to {action} this in the project's memory:", *listed])

    def follow(self) -> NoReturn:
        """Keep the memory current while the assistant runs, so that hooks have little left to do.

        This is also what takes a checkpoint near the context limit when no editor is open.
        Of several MCP servers on one checkout, only one does it.
        """
        followed: dict[str, str] = {}
        search_at, root, lock = 0.0, "", Lock("")
        while True:
            if root != self._memory.checkout.root:
                lock.release()
                root = self._memory.checkout.root
                lock = Lock(f"{socket_path(root)}.mcp")
            changed = any(signature(path) != seen for path, seen in followed.items())
            if (changed or time.monotonic() > search_at) and lock.take():
                followed, search_at = {}, time.monotonic() + _SEARCH_EVERY_S
                try:
                    with suppress(UserError):
                        followed = self._catch_up()
                except Exception:
                    _log.exception("catching up failed")
            time.sleep(_LOOK_EVERY_S)

    def _catch_up(self) -> dict[str, str]:
        """Returns the latest transcripts, with their signatures."""
        memory = self._memory

        def resume() -> Result:
            memory.configure()
            return self._run("resume", {})

        memory.configure()
        self._run("summary", {})
        ensure_saved(memory.checkout, resume)
        latest = guarded(memory.store, lambda: latest_sources(memory.store, _TRANSCRIPTS_FOLLOWED))
        return {str(path): seen for path, seen in latest.items()}

    def _run(self, command: str, argument: dict[str, Any]) -> Result:
        memory = self._memory
        root = memory.checkout.root
        return call(root, command, argument, _SERVER_PATIENCE_S, open_memory=lambda _: memory)

    def _reading(self, command: str, given: dict[str, Any]) -> str:
        """A stretch has a fence of its own, and is already cut to size."""
        result = self._run(command, given)
        self._unanswered.discard(given.get("id", ""))
        if not result.get("id"):
            return str(result["text"])
        self._unanswered.add(result["id"])
        return f'{result["text"]}\nNow call annotate, with the id "{result["id"]}" and your answer.'

    def _digest(self, path: str, budget: int | None = None, query: str = "") -> str:
        checked("compact", {"uri": path, "budget": budget, "query": query})
        digest = analyze_file(self._memory.root, path, budget, query)
        if self._memory.store.hides_path(digest["path"]):
            raise BadArgument(f"path: {path} is excluded by the setting excludePaths")
        sizes = f"{digest['tokensBefore']:,} tokens, shown in {digest['tokensAfter']:,}"
        return f"{digest['path']} ({digest['kind']}, {sizes})\n{digest['text']}"

    def _original(self, id: str, offset: int = 0) -> str:
        text: str = self._run("original", {"id": id})["text"]
        if offset > len(text):
            raise BadArgument(f"offset: the output has only {len(text):,} characters")
        end = offset + HOST_MAX_CHARS
        more = f"\n[{len(text) - end:,} more characters: call again with offset {end}.]"
        return text[offset:end] + (more if end < len(text) else "")
