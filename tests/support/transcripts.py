"""Made-up transcripts in the assistants' real formats, written a record at a time."""

import json
import re
import shutil
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pytest

MAY = datetime(2026, 5, 13, 10, tzinfo=UTC)


def git(folder, *arguments):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def make_repository(folder, files=None):
    """A git repository on branch main, with these files committed."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    if not shutil.which("git"):
        # As under Wine. This is all that the product needs to take it for a checkout.
        (folder / ".git").mkdir()
        (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
        return folder
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    return folder


class _Transcript:
    """Each method appends to the file at once, ten seconds after the last, and returns self."""

    def __init__(self, cwd, session, days, branch):
        self.cwd, self.branch = str(cwd), branch
        self.session = session or str(uuid.uuid4())
        self.now = MAY + timedelta(days=days)
        self.count = 0

    def next_id(self):
        self.count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session} {self.count}"))

    def append(self, record):
        self.now += timedelta(seconds=10)
        stamp = self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return self.raw(json.dumps({"timestamp": stamp, **record}).encode() + b"\n")

    def raw(self, data):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data)
        return self


class Claude(_Transcript):
    """A Claude Code session under HOME, `days` after 13 May 2026."""

    def __init__(self, cwd, session=None, days=0, branch="main", path=None):
        super().__init__(cwd, session, days, branch)
        slug = re.sub("[^A-Za-z0-9]", "-", self.cwd)[-200:]
        self.path = path or Path.home() / ".claude/projects" / slug / f"{self.session}.jsonl"
        self.parent = None

    def record(self, kind, content, usage=None, **more):
        own, parent = self.next_id(), self.parent
        self.parent = own
        message = {"role": kind, "content": content, "id": f"msg_{own}"}
        return self.append(
            {
                "type": kind,
                "uuid": own,
                "parentUuid": parent,
                "sessionId": self.session,
                "cwd": self.cwd,
                "gitBranch": self.branch,
                "message": message | ({"usage": usage} if usage else {}),
                **more,
            }
        )

    def sub_agent(self):
        """The transcript of a sub-agent that this session starts now."""
        path = self.path.with_suffix("") / "subagents/agent-a1.jsonl"
        agent = Claude(self.cwd, self.session, branch=self.branch, path=path)
        agent.count, agent.now = self.count + 100, self.now
        agent.record = partial(agent.record, isSidechain=True, agentId="a1")
        return agent

    def user(self, text):
        return self.record("user", text)

    def say(self, text, tokens=None):
        usage = {"input_tokens": tokens, "output_tokens": 1} if tokens else None
        return self.record("assistant", [{"type": "text", "text": text}], usage)

    def tool(self, name, given, output="", failed=False):
        call = f"toolu_{self.next_id()}"
        self.record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.record("user", [result])

    def run(self, command, output="", exit_code=0):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, text, failed=bool(exit_code))

    def write(self, path, content):
        return self.tool("Write", {"file_path": f"{self.cwd}/{path}", "content": content}, "ok")

    def edit(self, path, old, new):
        given = {"file_path": f"{self.cwd}/{path}", "old_string": old, "new_string": new}
        return self.tool("Edit", given, "ok")

    def answer(self, question, chosen, options=()):
        """The user answers a question that the assistant asked through its tool."""
        call = f"toolu_{self.next_id()}"
        asked = {"questions": [{"question": question, "options": list(options)}]}
        use = {"type": "tool_use", "id": call, "name": "AskUserQuestion", "input": asked}
        self.record("assistant", [use])
        result = {"type": "tool_result", "tool_use_id": call, "content": "User has answered"}
        return self.record("user", [result], toolUseResult=asked | {"answers": {question: chosen}})

    def todos(self, statuses):
        items = [{"content": text, "status": status} for text, status in statuses.items()]
        return self.tool("TodoWrite", {"todos": items}, "ok")

    def compact(self, summary):
        self.record("system", "", subtype="compact_boundary")
        return self.record("user", summary, isCompactSummary=True)


class Codex(_Transcript):
    """A Codex session under HOME, in the legacy history mode."""

    def __init__(self, cwd, session=None, days=0, branch="main", home=None):
        super().__init__(cwd, session, days, branch)
        name = f"rollout-{self.now:%Y-%m-%dT%H-%M-%S}-{self.session}.jsonl"
        self.path = (home or Path.home() / ".codex") / f"sessions/{self.now:%Y/%m/%d}" / name
        self.item("session_meta", id=self.session, cwd=self.cwd, git={"branch": branch})

    def item(self, envelope, **payload):
        return self.append({"type": envelope, "payload": payload})

    def message(self, role, part, event, text):
        content = [{"type": part, "text": text}]
        self.item("response_item", type="message", role=role, content=content)
        return self.item("event_msg", type=event, message=text)

    def user(self, text):
        return self.message("user", "input_text", "user_message", text)

    def say(self, text):
        return self.message("assistant", "output_text", "agent_message", text)

    def run(self, command, output="", exit_code=0):
        call, given = f"call_{self.next_id()}", json.dumps({"cmd": command})
        self.item(
            "response_item",
            type="function_call",
            name="exec_command",
            arguments=given,
            call_id=call,
        )
        text = f"Process exited with code {exit_code}\nOutput:\n{output}"
        return self.item("response_item", type="function_call_output", call_id=call, output=text)


DISCOUNT = """RATES = {"SAVE10": 10}


def apply_discount(total_cents, code):
    return total_cents - total_cents * RATES[code] // 100
"""


def key_error(root):
    """What `python3 check.py` prints when DISCOUNT, as shop/discount.py, gets a lower-case code."""
    return f"""Traceback (most recent call last):
  File "{root}/check.py", line 3, in <module>
    assert apply_discount(1000, "save10") == 900
  File "{root}/shop/discount.py", line 5, in apply_discount
    return total_cents - total_cents * RATES[code] // 100
KeyError: 'save10'
"""
