"""Right inputs for each target to start from, mostly the other tests' fixtures."""

import json
from pathlib import Path

from tests.base.test_secrets import PIECES
from tests.fuzz.mutation import joined
from tests.support import recordings
from tokenmizer_lsp.base import locations

FIXTURES = Path(__file__).parents[1] / "fixtures"
_RULES = Path(locations.bundled("rules"))
_WINDOW_LINES = 10
_COMMAND_LINES = (
    "cd api && FOO=1 timeout 60 uv run python -m pytest -k 'a or b' tests/a.py::t 2>&1 | tail -20",
    "zsh -lc \"(cd web; npx eslint@9 src --fix) || echo $(git log -1 | head) $'a\\tb'\"",
    "cat > a.py <<'EOF'\nx = 1\nEOF\nmake test > out.log; echo \"exit=$?\"; grep FAIL out.log",
    "git -C x mv a.py b.py; rm -f c.py; sed -i 's/a/b/' d.py; pnpm add left-pad@1.3.0",
    'git commit -m "$(cat <<EOF\nFix (it)\nEOF\n)" && go test ./... -run T && cargo test -p a b',
    "for f in *.py; do ssh host 'cat x'; done; find . -exec grep x {} \\; | xargs sh -c 'cat $0'",
)
_EDITS = (
    ("a.py", "import redis\n@app.get('/a')\ndef list_all(x):\n    os.getenv('A_B')\n"),
    ("a.ts", "import a from 'zod'\nrouter.get('/a', f)\nexport function listAll() { env.A_B }\n"),
    ("a.go", 'import "a.b/c"\nfunc List() { mux.HandleFunc("GET /a", f); os.Getenv("A_B") }\n'),
    ("a.rs", 'use serde::X;\n#[get("/a")]\npub fn list_all() { env::var("A_B") }\n'),
    ("a.rb", "class Cart\n  get '/a'\n  create_table :carts\n"),
    ("a.sql", "CREATE TABLE IF NOT EXISTS carts (\n"),
    ("package.json", '{\n "dependencies": {\n  "zod": "^3.1.0"\n }\n} '),
    ("pyproject.toml", '[project]\nrequires-python = ">=3.11"\ndependencies = ["a>=1", "b"]\n'),
    ("Cargo.toml", '[dependencies]\nserde = { version = "1.0" }\n'),
    ("go.mod", "go 1.22\nrequire a.b/c v1.2.3\n"),
    ("requirements.txt", "redis[hiredis]>=5.0 # cache\n"),
)
_RECORDS = (
    "# 2. Use SQLite\n\nDate: 2026-05-13\n\n## Status\n\nAccepted\n\n## Context\n\nOne [host](a)."
    "\n\n## Decision\n\nWe keep sessions in `store.py`.\n",
    "---\nstatus: accepted\ndate: 2026-05-13T10:00:00Z\nsupersedes: Use Redis\n---\n# ADR-3: Store"
    '\n\n## Decision Outcome\n\nChosen option: "SQLite", because it needs *no* server.\n',
)
_PROSE = "Basically, the discount is worked out in whole cents.  Note that tax comes later.\n\n"
_DOCUMENTS = (
    ("a.md", f"# Title\n\n{_PROSE * 3}```py\nx = 1\n```\n- an `item`\n"),
    ("", _PROSE * 4),
    ("a.py", '#!/bin/python\n# A comment.\nx = "#"  # noqa\n'),
    ("a.csv", "id,name,price\n" + '1,"Tea, green",2.50\n2,Milk,\n' * 20),
    ("a.json", json.dumps({"items": [{"id": n, "tags": ["a"], "no": None} for n in range(20)]})),
    ("", json.dumps([{"role": role, "content": _PROSE} for role in ("user", "assistant") * 3])),
    ("a.log", "10:00:01 INFO served /a in 3 ms\n" * 30 + "10:00:02 ERROR no route\n"),
    (
        "a.eml",
        "From: Ann <a@example.com>\nDate: Wed, 13 May 2026 10:00:00 +0000\nSubject: =?utf-8?q?Tax?="
        f"\nContent-Type: text/plain; charset=utf-8\n\n{_PROSE}On Monday, Bo wrote:\n> {_PROSE}",
    ),
)


def transcripts():
    """A long file gives several seeds, each with its first line, since small inputs run faster."""
    for path in sorted([*FIXTURES.glob("transcripts/*"), *FIXTURES.glob("fuzz/transcripts/*")]):
        text = path.read_text("utf-8")
        first, *lines = text.splitlines(keepends=True)
        if path.suffix != ".jsonl" or len(lines) < _WINDOW_LINES:
            yield joined(path.name, text)
            continue
        if path.name == "opencode-rows.jsonl":
            yield joined("export.json", _opencode_export([*map(json.loads, [first, *lines])]))
            yield joined(path.name, text)
            continue
        for start in range(0, len(lines), _WINDOW_LINES - 3):
            yield joined(path.name, first + "".join(lines[start : start + _WINDOW_LINES]))


def _opencode_export(rows):
    parts = [row["data"] for row in rows if row["table"] == "part"]
    messages = [{"info": {"id": r, "role": r}, "parts": parts[:20]} for r in ("user", "assistant")]
    return json.dumps({"info": {"id": "s", "directory": "/shop"}, "messages": messages})


def runs():
    for path in sorted(recordings.FOLDER.glob("*.txt")):
        command, output, exit_code = recordings.recording(path.stem)
        yield joined(command, exit_code, output)
        yield joined("make check", exit_code, f"{command}\n{output}")
    for path in sorted(_RULES.rglob("*.fixture.json")):
        given = json.loads(path.read_text("utf-8"))["input"]
        yield joined(given["command"], given.get("exitCode"), "\n".join(given["combinedText"]))
    yield from (joined(line, 0, "exit=1\n1 failed\n") for line in _COMMAND_LINES * 4)


def command_lines():
    return _COMMAND_LINES


def secrets():
    return [*PIECES, "-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n"]


def edits():
    return [joined(path, text, text.replace("1", "2") + "more_of_it\n") for path, text in _EDITS]


def records():
    return _RECORDS


def documents():
    return [joined(name, budget, text) for name, text in _DOCUMENTS for budget in ("", 60)]


def rules():
    for path in sorted(_RULES.rglob("*.fixture.json")):
        rule = path.with_name(path.name.replace(".fixture", ""))
        if rule.exists():
            output = json.loads(path.read_text("utf-8"))["input"]["combinedText"]
            yield joined(rule.read_text("utf-8"), "\n".join(output[:8] + output[-8:]))
