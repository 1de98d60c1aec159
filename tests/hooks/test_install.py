"""`install` and `uninstall` change our own entries in the settings, and nothing else."""

import json
import stat
import sys
import tomllib
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hooks.hosts import ASSISTANTS, HOOK_FILES, health
from tests.support.server import cli
from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.base.locations import data_folder
from tokenmizer_lsp.hooks import json_edit, setups
from tokenmizer_lsp.hooks.installation import Installation

THEIR_HOOKS = """{
    // Mine: { "hooks": [ is no setting
    "theme": "café /* dark */",
    "hooks": {
        "SessionStart": [
            {"hooks": [{"type": "command", "command": "echo hi"}]}, /* theirs */
            {"hooks": [{"type": "command", "command": "tokenmizer-lsp hook codex | tee log"}]}
        ]
    },
    "limit": 1.50
}
"""
THEIR_SERVERS = '{"numStartups":3,"mcpServers":{"other":{"command":"other"}}}'
THEIR_TOML = """# Mine
model   = "big"  # aligned

[mcp_servers.other]
command = 'other'

[tools]
web = true
"""
THEIRS = {
    "claude-code": {".claude/settings.json": THEIR_HOOKS, ".claude.json": THEIR_SERVERS},
    "codex": {".codex/hooks.json": THEIR_HOOKS, ".codex/config.toml": THEIR_TOML},
    "gemini-cli": {".gemini/settings.json": THEIR_HOOKS},
    "copilot-cli": {".copilot/hooks/theirs.json": "{}", ".copilot/mcp-config.json": THEIR_SERVERS},
}
SAVED_AS = {
    "plainly": lambda text: text.encode(),
    "on Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
}


def write(home, name, content):
    (path := home / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files(home, *, backups=False):
    found = (
        one for one in home.rglob("*") if one.is_file() and not one.is_relative_to(data_folder())
    )
    return {path: path.read_bytes() for path in found if (path.suffix == ".bak") == backups}


def run(folder, *arguments):
    done = cli(folder, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("assistant", ASSISTANTS)
def test_installing_twice_and_uninstalling_restores_every_byte(shop, home, assistant, saved):
    for name, text in THEIRS[assistant].items():
        write(home, name, SAVED_AS[saved](text))
    before, project = files(home), files(shop)

    assert f"hook {assistant}" in run(shop, "install", assistant, "--dry-run")
    assert (files(home), files(home, backups=True)) == (before, {})

    run(shop, "install", assistant)
    installed, backups = files(home), files(home, backups=True)
    changed = [path for path in before if installed[path] != before[path]]
    assert changed and sorted(backups.values()) == sorted(before[path] for path in changed)
    for path in changed:
        remaining = iter(installed[path])
        assert all(byte in remaining for byte in before[path]), "something of theirs was lost"
        if b"\r\n" in before[path]:
            assert installed[path].count(b"\n") == installed[path].count(b"\r\n")

    assert "already set up" in run(shop, "install", assistant)
    assert f"hook {assistant}" in run(shop, "uninstall", assistant, "--dry-run")
    assert (files(home), files(home, backups=True)) == (installed, backups)

    run(shop, "uninstall", assistant)
    assert (files(home), files(shop)) == (before, project)


@pytest.mark.parametrize("assistant", ASSISTANTS)
def test_files_that_we_made_go_again(shop, home, assistant):
    assert "Nothing of ours" in run(shop, "uninstall", assistant)
    run(shop, "install", assistant)
    run(shop, "install", assistant, "--deadline", 3)
    for path, content in files(home).items():
        assert (tomllib if path.suffix == ".toml" else json).loads(content.decode())
    run(shop, "uninstall", assistant)
    assert files(home) == {}


def test_installing_again_updates_ours_in_place_and_keeps_what_the_user_added(shop, home):
    ours = {"type": "command", "command": "'/old place/tokenmizer-lsp' hook claude-code", "x": 1}
    theirs = {"type": "command", "command": "echo hi"}
    hooks = {"hooks": {"SessionStart": [{"hooks": [ours, theirs]}, {"hooks": [ours]}]}}
    settings = write(home, ".claude/settings.json", json.dumps(hooks))
    server = {"command": "/old place/tokenmizer-lsp", "env": {"A": "b"}}
    state = write(home, ".claude.json", json.dumps({"mcpServers": {"tokenmizer-lsp": server}}))
    (problem,) = health(shop, "claude-code")["problems"]
    assert "/old place/tokenmizer-lsp, which is gone" in problem

    run(shop, "install", "claude-code", "--compact-output")
    assert "PostToolUse" in settings.read_text()
    run(shop, "install", "claude-code", "--no-reminders")
    events = json.loads(settings.read_text())["hooks"]
    ((updated, kept),) = (group["hooks"] for group in events["SessionStart"])
    assert (list(events), updated["x"], kept) == (["SessionStart", "PreCompact", "Stop"], 1, theirs)
    assert json.loads(state.read_text())["mcpServers"]["tokenmizer-lsp"]["env"] == {"A": "b"}
    assert health(shop, "claude-code")["problems"] == []


@pytest.mark.parametrize(
    ("assistant", "name", "content", "cause"),
    [
        ("claude-code", ".claude.json", b'{"mcpServers": ', "not valid JSON"),
        ("claude-code", ".claude/settings.json", b'{"hooks": []}', "`hooks` that is not an object"),
        ("gemini-cli", ".gemini/settings.json", b"[]", "does not hold a JSON object"),
        ("gemini-cli", ".gemini/settings.json", b'{"a": "\xff"} /*', "not valid JSON"),
        ("codex", ".codex/config.toml", b"model = ", "not valid TOML"),
        ("codex", ".codex/config.toml", b"mcp_servers = 3", "is not a table"),
        ("copilot-cli", ".copilot/mcp-config.json/inside", b"", "is not a file"),
    ],
)
def test_settings_that_make_no_sense_are_left_alone(shop, home, assistant, name, content, cause):
    path = write(home, name, content)
    done = cli(shop, "install", assistant)
    assert done.returncode == 3 and cause in done.stderr and "nothing was changed" in done.stderr
    assert str(home / name.removesuffix("/inside")) in done.stderr
    cli(shop, "uninstall", assistant)
    assert (files(home), files(home, backups=True)) == ({path: content}, {})


@pytest.mark.parametrize(
    "text",
    [
        'model = "big"',
        'mcp_servers = { other = { command = "other" } }\n',
        'mcp_servers.other.command = "other"\n[tools]\nweb = true\n',
        '[mcp_servers.a]\ncommand = "a"\n[tools]\nweb = true\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_toml_keeps_its_meaning_however_its_tables_are_written(shop, home, text):
    path = write(home, ".codex/config.toml", text)
    run(shop, "install", "codex")
    data = tomllib.loads(path.read_text())
    assert "mcp" in data["mcp_servers"].pop("tokenmizer-lsp")["args"]
    assert data == {"mcp_servers": {}} | tomllib.loads(text)
    run(shop, "uninstall", "codex")
    assert tomllib.loads(path.read_text()) == tomllib.loads(text)


def test_a_comment_that_follows_our_toml_table_outlives_it(shop, home):
    run(shop, "install", "codex")
    path = home / ".codex/config.toml"
    theirs = "# Why the tools are on\n[tools]\nweb = true\n"
    path.write_text(f"{path.read_text()}\n{theirs}")
    run(shop, "uninstall", "codex")
    assert path.read_text().strip() == theirs.strip()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and file modes")
def test_a_link_stays_a_link_and_modes_are_kept(shop, home):
    target = write(home, "dotfiles/gemini.json", THEIR_HOOKS)
    target.chmod(0o640)
    (link := home / ".gemini/settings.json").parent.mkdir()
    link.symlink_to("../dotfiles/gemini.json")
    run(shop, "install", "gemini-cli")
    assert link.is_symlink() and "BeforeAgent" in target.read_text()
    assert list(target.parent.iterdir()) == [target]
    (backup,) = files(home, backups=True)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (target, backup)] == [0o640, 0o600]
    run(shop, "uninstall", "gemini-cli")
    assert link.is_symlink() and target.read_text() == THEIR_HOOKS


def test_one_read_only_file_keeps_both_unchanged(shop, home):
    write(home, ".claude.json", "{}").chmod(0o400)
    done = cli(shop, "install", "claude-code")
    assert (done.returncode, ".claude.json is read-only" in done.stderr) == (3, True)
    assert list(files(home)) == [home / ".claude.json"]


def test_the_assistants_variables_move_their_settings(shop, home, tmp_path, monkeypatch):
    moved = tmp_path / "moved é"
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.setenv(variable, str(moved))
    for assistant in ASSISTANTS:
        run(shop, "install", assistant)
    assert files(home) == {}
    assert {path.relative_to(moved).as_posix() for path in files(moved)} == {
        "settings.json", ".claude.json", "hooks.json", "config.toml", ".gemini/settings.json",
        "hooks/tokenmizer-lsp.json", "mcp-config.json",
    }  # fmt: skip


@pytest.mark.parametrize("folder", ["Python", "Ann O'Lée"])
@pytest.mark.parametrize("assistant", ASSISTANTS)
def test_on_windows_a_path_is_written_as_the_hosts_shell_reads_it(monkeypatch, assistant, folder):
    program = f"C:/{folder}/python.exe"
    monkeypatch.setattr(setups, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(sys, "executable", program.replace("/", "\\"))
    handler = setups.wanted_hooks(assistant, compact_output=False, reminders=True, deadline_s=0)[1]
    line = handler.handler.get("powershell") or handler.handler["command"]
    words = f"-P -m tokenmizer_lsp hook {assistant}"
    if folder == "Python":
        assert line == f"{program} {words}"
    elif assistant == "claude-code":
        assert (line, handler.handler["args"]) == (program, words.split())
    else:
        assert line == f"& 'C:/Ann O''Lée/python.exe' {words}"

    installation = Installation(assistant)
    installation.install()
    installation.install()
    assert installation.hook_programs() == [program] * len(HOOKED[assistant].hooks)
    installation.uninstall()
    assert installation.changed_files() == []


def test_gemini_is_told_our_data_folder_which_it_would_hide(shop, home, tmp_path, monkeypatch):
    for name in ("first", "second"):
        monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / name))
        run(shop, "install", "gemini-cli")
        (server,) = json.loads((home / HOOK_FILES["gemini-cli"]).read_text())["mcpServers"].values()
        assert server["env"] == {"TOKENMIZER_LSP_HOME": str(tmp_path / name)}


def test_a_dry_run_shows_no_secret_and_hooks_that_are_off_are_pointed_out(shop, home):
    key = "sk-ant-api03-" + "Zq7x" * 12
    write(home, HOOK_FILES["claude-code"], json.dumps({"disableAllHooks": True, "key": key}))
    shown = run(shop, "install", "claude-code", "--dry-run")
    assert '"key"' in shown and key not in shown
    assert "turn all hooks off" in run(shop, "install", "claude-code")
    assert "turn all hooks off" in health(shop, "claude-code")["problems"][0]


WORDS = st.text('a/*"\\,:{]é\n ', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(
    st.dictionaries(WORDS, VALUES, max_size=4),
    WORDS,
    VALUES,
    st.sampled_from([None, 1, "\t"]),
    st.sampled_from(["\n", "\r\n", ' // a, "note}\n', " /* a, ] */\n"]),
)
def test_an_edit_changes_one_value_and_no_comment(data, key, value, indent, line_end):
    text = json.dumps(data, indent=indent).replace("\n", line_end)
    put = json_edit.put(text, [key], value)
    assert json_edit.parsed(put) == data | {key: value}
    removed = json_edit.remove(put, [key])
    assert json_edit.parsed(removed) == {name: one for name, one in data.items() if name != key}
    if key not in data:
        assert removed == text
