import pytest

from tokenmizer_lsp.prose.paths import paths_in


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("See src/app.py:12, `go.mod` and the Dockerfile.", ["src/app.py", "go.mod", "Dockerfile"]),
        ("In .github/ci.yml (and .env), src\\é.ts", [".github/ci.yml", ".env", "src/é.ts"]),
        ("Node.js 20.1, Chart.js, e.g. and/or process.env or response.text", []),
        ("https://example.com/a/b.py and example.com/index.html and src/*.py", []),
        ("app/[slug]/x.py, [id].tsx [a.py]", ["app/[slug]/x.py", "[id].tsx", "a.py"]),
        ("(see app/(shop)/[...rest]/page.tsx)", ["app/(shop)/[...rest]/page.tsx"]),
    ],
)
def test_paths(text, paths):
    assert paths_in(text) == paths
