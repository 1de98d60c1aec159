"""While a privacy setting cannot be read, the memory is off and the user is told why."""

from pathlib import Path

import pytest

from tests.support.memory import ask
from tests.support.server import Editor, eventually
from tests.support.transcripts import Claude
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError


def write_user_settings(text):
    path = Path(locations.settings_file())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "hover = line",
        "disabledRepositories = '/clients'",
        "disabledRepositores = ['/clients']",
        "enabled = 'false'",
        "excludePaths = [1]",
    ],
)
def test_nothing_is_imported_until_it_is_mended(shop, text):
    Claude(shop).user("Add discount codes")
    write_user_settings(text)
    with pytest.raises(UserError, match=r"off until this is mended.*settings\.toml"):
        ask(shop, "resume")
    assert not list(Path(locations.data_folder()).rglob("memory.db"))
    write_user_settings("")
    assert "discount" in ask(shop, "resume")["text"]


@pytest.mark.parametrize("text", ["hover = 'lines'", "colour = 'red'", "disabledRepositories = []"])
def test_another_wrong_value_is_only_left_out(shop, text):
    (shop / ".tokenmizer.toml").write_text(text)
    status = ask(shop, "status")
    assert status["enabled"] and len(status["problems"]) == 1


def test_the_editor_is_told_and_the_memory_returns(shop):
    (shop / ".tokenmizer.toml").write_text("enabled = fals")
    with Editor(shop) as editor:
        (shown,) = eventually(lambda: editor.sent("window/showMessage"))
        assert "memory is off" in shown["message"] and ".tokenmizer.toml" in shown["message"]
        (shop / ".tokenmizer.toml").unlink()
        eventually(lambda: editor.command("status")["enabled"])
