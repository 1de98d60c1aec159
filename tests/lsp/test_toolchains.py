"""Each toolchain's recorded output, against the sources that it was recorded from."""

import pytest

from tests.support.memory import ask
from tests.support.recordings import FOLDER, ROOT
from tests.support.transcripts import Claude

# The recorder records when it is run, so only its table of cases is evaluated.
RECORDER = {}
exec((FOLDER / "record.py").read_text(encoding="utf-8").partition("\ndef record")[0], RECORDER)

MARKED_TEXT = {
    "python": "return RATES[code]",
    "pytest": "return RATES[code]",
    "pytest-tail": "def test_total():",
    "mypy": "return cents",
    "ruff": "import os",
    "node": "return cart.items.length;",
    "tsc": "export const cents: number = '3';",
    "tsc-pretty": "export const cents: number = '3';",
    "eslint": "const unused = used;",
    "biome": "debugger;",
    "jest": "expect(3).toBe(4);",
    "vitest": "expect(3).toBe(4);",
    "go-build": "return cents",
    "go-panic": "return prices[0]",
    "cargo-build": 'let cents: u32 = "3";',
    "gcc": "return cents;",
    "clang": "return cents;",
    "javac": "return cents;",
    "ruby": "fetch",
}


@pytest.mark.parametrize("name", MARKED_TEXT)
def test_a_mark_lands_follows_hides_and_clears(tmp_path, name):
    root, sources = tmp_path / "shop", RECORDER["CASES"][name][0]
    command, status, output = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split("\n", 2)
    session = Claude(ROOT, path=tmp_path / "session.jsonl").user("Run the checks.")
    wanted = MARKED_TEXT[name]

    def save(change):
        for path, text in sources.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(change(text), encoding="utf-8", newline="\r\n")

    def is_marked():
        ask(root, "ingest", paths=[str(session.path)])
        placed = (each for each in ask(root, "errors")["errors"] if each["uri"])
        texts = ((root / each["files"][0], each["line"]) for each in placed)
        return any(wanted in path.read_text("utf-8").split("\n")[line] for path, line in texts)

    save(lambda text: text)
    session.run(command, output, int(status))
    assert is_marked()
    save(lambda text: "// 😀\n\n" + text.replace("    ", "\t"))
    session.run("pytest elsewhere/test_other.py", "1 passed in 0.01s")
    assert is_marked()
    before = len(ask(root, "errors")["errors"])
    if name != "pytest-tail":  # It names no line, so there is none to lose.
        save(lambda text: text.replace(wanted, "changed()"))
        assert len(ask(root, "errors")["errors"]) < before
    save(lambda text: text)
    session.run(command, "2 passed in 0.01s" if "pytest" in name else "", 0)
    assert not is_marked()
