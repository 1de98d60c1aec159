import pytest

from tokenmizer_lsp.base.events import Hunk
from tokenmizer_lsp.extract.outline import outline


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", "", "def total():\n    def inner(): ...\ndef _hidden(): ...", ["api total"]),
        ("a.py", "def total(a):", "def total(a, b):", []),
        ("tests/test_a.py", "", "def helper(): ...", []),
        ("a.md", "", "def total(): ...", []),
        ("a.py", "", '@app.post("/carts")\n# @app.get("/old")', ["endpoint POST /carts"]),
        ("a.py", "", "class Cart(models.Model):", ["schema Cart"]),
        ("a.py", "", 'import httpx\nos.getenv("SHOP_URL")', ["variable SHOP_URL", "import httpx"]),
        ("a.ts", "", 'router.get("/carts", list)\nclient.get("/carts")', ["endpoint GET /carts"]),
        ("a.ts", "", "export async function total() {}\nfunction local() {}", ["api total"]),
        (
            "a.go",
            "",
            'func Total() {}\nfunc local() {}\nmux.HandleFunc("GET /carts", f)',
            ["endpoint GET /carts", "api Total"],
        ),
        ("a.rs", "", "pub fn total() {}\nfn local() {}", ["api total"]),
        (
            "A.java",
            "",
            '@GetMapping("/carts")\npublic class Cart {',
            ["endpoint GET /carts", "api Cart"],
        ),
        ("a.rb", "", "create_table :carts do |t|", ["schema carts"]),
        (
            "a.sql",
            "",
            "CREATE TABLE IF NOT EXISTS carts (\nalter table items add x int;",
            ["schema carts", "schema items"],
        ),
        (
            "package.json",
            '"zod": "^3.1.0",',
            '"zod": "^4.0.0",\n"version": "1.0.0",\n"test": "jest"',
            ["dependency zod ^4.0.0"],
        ),
        ("package.json", '"a": "1.0.0",\n"b": "1.0.0"', '"a": "1.0.0"', ["dropped b"]),
        (
            "pyproject.toml",
            "",
            'requires-python = ">=3.11"\ndependencies = ["httpx>=0.27", "rich"]',
            ["runtime python >=3.11", "dependency httpx >=0.27", "dependency rich"],
        ),
        ("pyproject.toml", "", '[tool.ruff.lint]\nselect = [\n    "E",\n]\nrequired = "0.5.0"', []),
        ("requirements-dev.txt", "", "pytest==8.0\n-r other.txt", ["dependency pytest 8.0"]),
        (
            "Cargo.toml",
            "",
            '[package]\nedition = "2021"\n[dependencies]\nserde = { version = "1" }',
            ["dependency serde 1"],
        ),
        (
            "go.mod",
            "",
            "go 1.22\n\tx.io/a v1.0.0\n\tx.io/b v1.0.0 // indirect",
            ["runtime go 1.22", "dependency x.io/a v1.0.0"],
        ),
        (".nvmrc", "20", "22", ["runtime node 22"]),
    ],
)
def test_declarations(path, old, new, expected):
    assert list(outline(path, [Hunk(old, new)])[0]) == expected


def test_a_large_file_gives_few_entries_and_names():
    text = "\n".join(f"def step_{at}(): return total_cents" for at in range(500))
    entries, names, _ = outline("a.py", [Hunk("", text)])
    assert len(entries) == 3
    assert "total_cents" in names
    assert len(names) <= 12
