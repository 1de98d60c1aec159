"""The reference pages agree with the code."""

import json
import re
from pathlib import Path

import pytest

from tokenmizer_lsp.base.settings import schemas
from tokenmizer_lsp.cli.main import VERBS
from tokenmizer_lsp.commands.table import COMMANDS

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
