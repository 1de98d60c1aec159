"""Mock assistants. Each runs the hooks that its settings name, and is as strict as the real one."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import PATIENCE_S, cli

HOOK_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
    "copilot-cli": ".copilot/hooks/tokenmizer-lsp.json",
}
ASSISTANTS = list(HOOK_FILES)
MAX_CONTEXT_CHARS = 9_900
# What a hook says is tested here. How soon it says it is for the benchmarks.
UNHURRIED = ("--deadline", PATIENCE_S)


def health(folder, assistant):
    report = json.loads(cli(folder, "doctor", "--json").stdout)
    return next(one for one in report["assistants"] if one["assistant"] == assistant)


def imports_of_hook(call, *flags):
    """Claude Code's hook's reply, and the packages that it loads beyond Python's own start."""

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *map(str, arguments)]
        done = subprocess.run(command, input=json.dumps(call), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        names = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        return done.stdout, {name.partition(".")[0] for name in names}

    reply, names = imported("-m", "tokenmizer_lsp", "hook", "claude-code", *flags, *UNHURRIED)
    return reply, names - imported("-c", "pass")[1]


class Host:
    def __init__(self, assistant, folder, *flags, session="a-new-session", transcript=""):
        self.assistant, self.folder, self.session = assistant, folder, session
        self.transcript = transcript
        self.trusted = True
        done = cli(folder, "install", assistant, *UNHURRIED, *flags)
        assert done.returncode == 0, done.stderr

    def start(self, source="startup", **fields):
        """The context that the model has been given by the time of its next request."""
        if self.assistant == "copilot-cli":
            source = "resume" if source == "resume" else "new"
            return self._context("sessionStart", source=source) + self.prompt()
        context = self._context("SessionStart", source=source, **fields)
        assert not (context and self.assistant == "gemini-cli"), "this loses the user's prompt"
        return context + self.prompt()

    def prompt(self):
        events = {"gemini-cli": "BeforeAgent", "copilot-cli": "userPromptSubmitted"}
        return self._context(events.get(self.assistant, "UserPromptSubmit"), prompt="Go on")

    def compact(self):
        events = {"gemini-cli": "PreCompress", "copilot-cli": "preCompact"}
        assert self.fire(events.get(self.assistant, "PreCompact"), trigger="manual") == {}
        return self.prompt() if self.assistant in events else self.start("compact")

    def shell(self, command):
        """Really run a command. Returns its output, and the after-tool hook's whole reply."""
        if sys.platform == "win32":
            pytest.skip("the command is for a POSIX shell")
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True)
        if self.assistant == "copilot-cli":
            text = f"{done.stdout}{done.stderr}<exited with exit code {done.returncode}>"
            result = {"resultType": "success", "textResultForLlm": text}
            given = {"toolName": "bash", "toolArgs": {"command": command}, "toolResult": result}
            return text, self.fire("postToolUse", **given)
        response = {"stdout": done.stdout, "stderr": done.stderr, "interrupted": False}
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        event = "PostToolUseFailure" if done.returncode else "PostToolUse"
        if done.returncode:
            error = f"Exit code {done.returncode}\n{done.stdout}{done.stderr}"
            return done.stdout, self.fire(event, **given, error=error)
        return done.stdout, self.fire(event, **given, tool_response=response)

    def fire(self, event, **fields):
        """The reply of the hook of this event, without its envelope."""
        copilot = self.assistant == "copilot-cli"
        given = {"cwd": str(self.folder), **fields}
        if copilot:
            given |= {"sessionId": self.session, "timestamp": 1798194554413}
        else:
            given |= {"session_id": self.session, "transcript_path": str(self.transcript)}
            given["hook_event_name"] = event
        for command in self._commands(event, fields.get("tool_name") or fields.get("trigger", "")):
            done = subprocess.run(
                command, shell=True, input=json.dumps(given), capture_output=True, text=True
            )
            assert (done.returncode, done.stderr) == (0, "")
            reply = json.loads(done.stdout or "{}")
            if reply and not copilot and list(reply) != ["systemMessage"]:
                assert list(reply) == ["hookSpecificOutput"]
                reply = reply["hookSpecificOutput"]
                assert reply.pop("hookEventName") == event
            return reply
        return {}

    def _commands(self, event, subject):
        settings = json.loads((Path.home() / HOOK_FILES[self.assistant]).read_text())
        for group in settings["hooks"].get(event, ()) if self.trusted else ():
            if self.assistant == "copilot-cli":
                yield group.get("bash") or group["powershell"]
            elif re.fullmatch(group.get("matcher", ".*"), subject):
                yield from (handler["command"] for handler in group["hooks"])

    def _context(self, event, **fields):
        reply = self.fire(event, **fields)
        assert set(reply) <= {"additionalContext"}
        context = reply.get("additionalContext", "")
        return context if len(context) <= MAX_CONTEXT_CHARS else ""
