"""What real toolchains printed for the tiny programs in tests/fixtures/failures/record.py."""

from pathlib import Path

from tokenmizer_lsp.base.events import Command
from tokenmizer_lsp.checks.failures import examined
from tokenmizer_lsp.workspace.paths import relative

FOLDER = Path(__file__).parents[1] / "fixtures" / "failures"
ROOT = "/home/dev/shop"


def recording(name, root=ROOT):
    """The command, its output and its exit code, as if it had run in `root`."""
    command, code, output = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split("\n", 2)
    return command, output.replace(ROOT, str(root)), int(code)


def examine(command, output="", exit_code=0, root=ROOT):
    return examined(Command(command, output, exit_code), lambda path: relative(path, root, [root]))
