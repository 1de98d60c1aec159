"""The manual agrees with the code."""

import json
import re
import shlex
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from tokenmizer_lsp.base.settings import schemas
from tokenmizer_lsp.cli.arguments import command_parser
from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.commands.table import COMMANDS
from tokenmizer_lsp.mcp.tools import TOOLS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_command_is_listed_with_its_arguments():
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*?)\|", page("commands.md"), re.MULTILINE))
    for name, spec in COMMANDS.items():
        for parameter in spec.parameters:
            assert f"`{parameter.name}`" in rows[name]
            assert (f"**`{parameter.name}`**" in rows[name]) == parameter.positional
    assert [name for name in (*COMMANDS, *VERBS) if f"`{name}`" not in page("commands.md")] == []


def test_every_setting_is_listed_as_it_is_declared():
    declared = [
        f"| `{name}`{' †' * one['userOnly']} | `{json.dumps(one['default'])}` | "
        f"{one['description']} |"
        for name, one in schemas().items()
    ]
    assert re.findall(r"^\| `.*", page("settings.md"), re.MULTILINE) == declared


def test_every_mcp_tool_is_listed():
    assert [name for name in TOOLS if f"`{name}`" not in page("handover.md")] == []


def test_the_examples_use_real_commands_and_flags(capsys):
    text = "\n".join(path.read_text(encoding="utf-8") for path in PAGES)
    examples = re.findall(r"(?:^|`)tokenmizer-lsp ([a-z][^`#>\\\n]*)", text, re.MULTILINE)
    assert len(examples) > 40
    for verb, *words in map(shlex.split, examples):
        if verb in COMMANDS:
            command_parser(verb).parse_args(words)
            continue
        own = words[: words.index("--")] if "--" in words else words
        with pytest.raises(SystemExit):
            module = import_module(f"tokenmizer_lsp.cli.{verb.replace('-', '_')}")
            module.main([*own[: verb == "rules"], "--help"])
        usage = capsys.readouterr().out
        assert {word for word in own if word.startswith("--")} <= set(re.findall(r"[\w-]+", usage))


def test_the_vs_code_commands_are_in_the_palette():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    titles = {command["title"] for command in manifest["contributes"]["commands"]}
    table = page("editors.md").partition("| Command | Effect |\n| --- | --- |\n")[2]
    rows = table.partition("\n\n")[0].splitlines()
    named = {title for row in rows for title in row.split(" | ")[0][2:].split(", ")}
    assert named and named <= titles


def test_the_code_map_has_the_layers_in_order_and_real_files():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    text = page("architecture.md")
    rows = re.findall(r"^\| (`[a-z`, ]+) \|.*\| (`.*\.py`) \|$", text, re.MULTILINE)
    mapped = [[re.findall("`(.*?)`", cell) for cell in row] for row in rows]
    assert [" | ".join(packages) for packages, _ in mapped] == layers[::-1]
    paths = [f"{one}/{name}" for packages, names in mapped for one in packages for name in names]
    paths += re.findall(r"`(\w+/[\w/]+\.(?:py|npz))`", text)
    assert [path for path in paths if not (ROOT / "tokenmizer_lsp" / path).exists()] == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name})" not in readme] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / name if name else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]
