"""Scenarios with the real clients. test_real_clients.py runs each in a namespace of its own.

The arguments are the folder of the clients, a scratch folder, a scenario and its assistants.
"""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from tests.hooks.scripted_model import ScriptedModel, Step
from tests.support.server import cli
from tests.support.transcripts import Claude, make_repository
from tokenmizer_lsp.assistants.catalog import HOOKED

PROGRAMS = {
    "claude-code": "@anthropic-ai/claude-code-linux-*/claude",
    "codex": ".bin/codex",
    "gemini-cli": ".bin/gemini",
    "copilot-cli": "@github/copilot-linux-*/copilot",
}
MCP_PREFIXES = {
    "claude-code": "mcp__tokenmizer-lsp__",
    "codex": "mcp__tokenmizer_lsp__",
    "gemini-cli": "mcp_tokenmizer-lsp_",
    "copilot-cli": "tokenmizer-lsp-",
}
OPTIONS = {
    "claude-code": [
        "--allowedTools",
        "Bash,Edit,mcp__tokenmizer-lsp",
        "--permission-mode",
        "default",
    ],
    # The hooks are those that this test has just installed in its scratch HOME.
    "codex": ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
    "gemini-cli": ["-m", "gemini-2.5-pro", "--approval-mode", "yolo"],
    "copilot-cli": ["--allow-all-tools"],
}
CONTINUE = {
    "claude-code": ["-c"],
    "codex": ["resume", "--last"],
    "gemini-cli": ["-r", "latest"],
    "copilot-cli": ["--continue"],
}
QUIET = """DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 DISABLE_ERROR_REPORTING=1
CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1
GEMINI_CLI_TRUST_WORKSPACE=true COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_MODEL=m1
ANTHROPIC_API_KEY=dummy DUMMY_KEY=dummy GEMINI_API_KEY=dummy COPILOT_PROVIDER_API_KEY=dummy"""
CODEX_SETTINGS = """model_provider = "standin"
check_for_update_on_startup = false
web_search = "disabled"
mcp_optional_startup_grace_ms = 60000
model_auto_compact_token_limit = 100000
[model_providers.standin]
name = "standin"
base_url = "{url}/v1"
env_key = "DUMMY_KEY"
wire_api = "responses"
[analytics]
enabled = false
[feedback]
enabled = false
[features]
plugins = false
apps = false
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
REQUEST = "Pick a session store for the shop."
DECISION = "Decision: SQLite for the session store, because there is no server to run."
OPENING = "Remembered from earlier sessions"


def program(clients, assistant):
    return next(Path(clients).glob(f"*/node_modules/{PROGRAMS[assistant]}"), None)


class Machine:
    """An empty HOME, a project, and a model that only this namespace can reach."""

    def __init__(self, clients, scratch):
        assert os.getpid() == 1, "this must run in namespaces of its own"
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        routes = subprocess.check_output(["ip", "-o", "address"], text=True)
        assert {line.split()[1] for line in routes.splitlines()} == {"lo"}, socket.if_nameindex()
        # The clients keep state in /tmp, and Codex will not have its home there.
        for name in ("clients", "tmp"):
            os.mkdir(os.path.join(scratch, name))
        for source, target in ((scratch, "/mnt"), (clients, "/mnt/clients"), ("/mnt/tmp", "/tmp")):
            subprocess.run(["mount", "--bind", source, target], check=True)
        self.clients, self.model, home = "/mnt/clients", ScriptedModel(), Path("/mnt/home")
        url = self.model.url
        os.environ.update(pair.split("=") for pair in QUIET.split())
        os.environ.update(HOME=str(home), ANTHROPIC_BASE_URL=url, GOOGLE_GEMINI_BASE_URL=url)
        os.environ.update(COPILOT_PROVIDER_BASE_URL=f"{url}/v1", TOKENMIZER_LSP_HOME="/mnt/data")
        for name, text in (
            (".codex/config.toml", CODEX_SETTINGS.format(url=url)),
            (".gemini/settings.json", json.dumps(GEMINI_SETTINGS)),
        ):
            (home / name).parent.mkdir(parents=True)
            (home / name).write_text(text)
        self.shop = make_repository(Path("/mnt/shop"), {"README.md": "A shop.\n"})

    def install(self, assistant, *flags):
        deadline = os.environ.get("TOKENMIZER_TEST_HOOK_DEADLINE", "20")
        done = cli(self.shop, "install", assistant, "--deadline", deadline, *flags)
        assert done.returncode == 0, done.stderr

    def ask(self, *arguments):
        return json.loads(cli(self.shop, *arguments, "--json").stdout)

    def talk(self, assistant, prompt, *steps, going_on=False):
        """Run the client once, and return the requests that it sent."""
        self.model.steps, self.model.requests = list(steps), []
        options = [*OPTIONS[assistant], *(CONTINUE[assistant] if going_on else ())]
        asking = [prompt] if assistant == "codex" else ["-p", prompt]
        command = [program(self.clients, assistant), *options, *asking]
        subprocess.run(command, cwd=self.shop, stdin=subprocess.DEVNULL, check=True, timeout=200)
        with open("/mnt/requests.jsonl", "a") as log:
            log.writelines(f"{request}\n" for request in self.model.requests)
        return self.model.requests

    def knowledge(self):
        """Every node but those that say who was here and what they asked."""
        nodes = self.ask("export")["nodes"]
        return [node for node in nodes if node["type"] not in ("agent", "project")]


def handover(machine, first, second):
    machine.install(first)
    machine.install(second)
    machine.talk(first, REQUEST, Step(DECISION))
    # Nothing of ours runs in between: the second client's hook has to find the transcript.
    why = Step(tool=MCP_PREFIXES[second] + "why_decision", arguments={"query": "why SQLite?"})
    opening, answered = machine.talk(second, "Hello", why, Step("Hello."))
    assert opening.count(OPENING) == 1 and "Decided: SQLite for the session store" in opening
    assert "Decision: X, because Y" in opening
    assert "(current)" in answered and "(current)" not in opening

    before = machine.knowledge()
    assert "SQLite for the session store" in [n["label"] for n in before if n["type"] == "decision"]
    echo = Step(machine.ask("resume")["text"])
    machine.talk(second, "Hello", why, echo)
    assert machine.knowledge() == before
    assert all(each["assistant"] == first for node in before for each in node["evidence"])
    (found,) = (one for one in machine.ask("doctor")["assistants"] if one["assistant"] == second)
    assert found["hooks"]["lastRun"] and found["mcp"]["lastRun"] and not found["lastFault"], found

    (opening,) = machine.talk(second, "Write the changelog for the next release", Step("Soon."))
    assert "Last request: Pick a session store" in opening


def compaction(machine, assistant):
    machine.install(assistant)
    automatic = assistant == "codex"
    machine.talk(assistant, REQUEST, Step(DECISION, prompt_tokens=900_000 if automatic else 100))
    if not automatic:
        machine.talk(assistant, "/compact", going_on=True)
    requests = machine.talk(assistant, "Go on", Step("Fine."), Step("Fine."), going_on=True)
    assert "Decided: SQLite for the session store" in requests[-1]
    assert "compaction" in [one["reason"] for one in machine.ask("checkpoints")["checkpoints"]]


def resuming(machine, assistant):
    machine.install(assistant)
    machine.talk(assistant, REQUEST, Step(DECISION))
    (request,) = machine.talk(assistant, "Go on", Step("Fine."), going_on=True)
    assert "Decided: SQLite for the session store" in request
    assert REQUEST in request, "the first prompt was lost"


def window(machine, assistant):
    """The default model's window is 1,000,000 tokens, and only a hook is told so."""
    machine.install(assistant)
    machine.talk(assistant, REQUEST, Step(DECISION))
    for tokens, expected in ((190_000, []), (860_000, ["context"])):
        machine.talk(assistant, "Go on", Step("Fine.", prompt_tokens=tokens), going_on=True)
        assert [one["reason"] for one in machine.ask("checkpoints")["checkpoints"]] == expected


def output(machine, assistant):
    machine.install(assistant, "--compact-output")
    passes = "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(300))
    script = machine.shop / "pytest"
    script.write_text(f"#!/bin/sh\ncat <<END\n{passes}=== 300 passed in 1.20s ===\nEND\n")
    script.chmod(0o755)
    run = shell_step(assistant, "./pytest -v")
    _, shown = machine.talk(assistant, "Run the tests", run, Step("They pass."))
    assert "300 passed" in shown and "test_case_150" not in shown
    (original_id,) = set(re.findall(r"tokenmizer-lsp original (\w{10})\]", shown))
    fetch = Step(tool=MCP_PREFIXES[assistant] + "get_original", arguments={"id": original_id})
    _, fetched = machine.talk(assistant, "Show it all", fetch, Step("There."))
    assert "test_case_150" in fetched


def reminder(machine, assistant):
    line, floats = "    return sum(line.cents for line in lines)", "    return 0.0"
    failure = "app.ts(1,7): error TS2322: Type 'string' is not assignable to type 'Cents'."
    shop, code = machine.shop, f"def total_cents(lines):\n{line}\n"
    earlier = Claude(shop).user("Add a total")
    earlier.say("Decision: integer cents for total_cents, because floats drift.")
    earlier.write("money.py", code).user("Pick a store")
    earlier.say("Decision: SQLite instead of Redis, because there is no server to run.")
    earlier.user("Make the build pass").run("./tsc", failure, 2)
    earlier.edit("types.ts", "type Cents = number", "type Cents = string").run("./tsc")
    (shop / "money.py").write_text(code)
    for name, script in (("tsc", f'echo "{failure}"; exit 2'), ("pip", "echo Installed")):
        (shop / name).write_text(f"#!/bin/sh\n{script}\n")
        (shop / name).chmod(0o755)
    machine.install(assistant)

    path = str(shop / "money.py")
    strings = {"file_path": path, "old_string": line, "new_string": floats}
    patch = f"*** Begin Patch\n*** Update File: money.py\n@@\n-{line}\n+{floats}\n*** End Patch"
    edits = {
        "claude-code": [("Read", {"file_path": path}), ("Edit", strings)],
        "codex": [("apply_patch", patch)],
        "gemini-cli": [("replace", strings | {"instruction": "Use floats"})],
        "copilot-cli": [("edit", {"path": path, "old_str": line, "new_str": floats})],
    }
    steps = [Step(tool=tool, arguments=given) for tool, given in edits[assistant]]
    steps += [shell_step(assistant, "./pip install redis"), shell_step(assistant, "./tsc")]
    *_, start, edited, installed, failed = machine.talk(assistant, "Go", *steps, Step("Done."))
    assert floats in (shop / "money.py").read_text(), "the edit was held up"
    for before, after, told in (
        (start, edited, "Decided earlier for these lines"),
        (edited, installed, "Decided earlier against Redis"),
        (installed, failed, "This error was fixed before in types.ts"),
    ):
        assert (before.count(told), after.count(told)) == (0, 1), told


def reading(machine, assistant):
    """The session is longer than a stretch, so the host is given one of the full size."""
    earlier = Claude(machine.shop)
    for number in range(60):
        earlier.user(f"Look at table {number} of the warehouse")
        earlier.say(" ".join(f"Table {number} has a column c{n} of `kind_{n}`." for n in range(20)))
    machine.install(assistant)

    def answer(request):
        *_, own = re.findall(r'with the id \\*"(\w+)', request)
        best = int(re.search(r"\\n(\d+) USER: Look", request)[1])
        decision = {"statement": "Tables are looked at one by one", "best": best}
        return {"id": own, "answer": {"decisions": [decision], "changes": []}}

    prefix = MCP_PREFIXES[assistant]
    steps = (
        Step(tool=f"{prefix}unread", arguments={}),
        Step(tool=f"{prefix}annotate", arguments=answer),
    )
    _, shown, thanked = machine.talk(assistant, "Read the old sessions", *steps, Step(DECISION))
    numbers = sorted({int(n) for n in re.findall(r"\\n(\d+) (?:\w+: )?(?:Look|Table)", shown)})
    assert len(numbers) > 400 and numbers == list(range(numbers[0], numbers[-1] + 1)), "it was cut"
    assert "Left to read" in thanked
    decisions = [(n["label"], n["grade"]) for n in machine.knowledge() if n["type"] == "decision"]
    assert decisions == [("Tables are looked at one by one", "confirmed")]


def shell_step(assistant, command):
    if assistant == "codex":
        return Step(tool="exec_command", arguments={"cmd": command})
    tool = HOOKED[assistant].shell_tools[0]
    return Step(tool=tool, arguments={"command": command, "description": "Run it"})


if __name__ == "__main__":
    clients, scratch, scenario, *assistants = sys.argv[1:]
    globals()[scenario](Machine(clients, scratch), *assistants)
