import pytest

from tests.support.recordings import examine, recording
from tokenmizer_lsp.checks import checks_in, covers
from tokenmizer_lsp.checks.coverage import disproves

WIDER = [
    ("pytest", "pytest tests/test_cart.py::test_total"),
    ("uv run pytest -x -q tests/", "python -m pytest tests/test_cart.py"),
    ("pytest tests/test_cart.py", "pytest tests/test_cart.py -k total"),
    ("pytest", "pytest -m 'not slow'"),
    ("pytest", "cd api && pytest"),
    ("python -m unittest tests.test_cart", "python -m unittest tests.test_cart.Cart.test_total"),
    ("go test ./...", "go test ./cart -run TestTotal -count=1"),
    ("go test ./cart/...", "go test ./cart"),
    ("go test -race ./...", "go test ./..."),
    ("go test ./...", "go test -short ./..."),
    ("go test ./... -run TestOne", "go build ./..."),
    ("golangci-lint run", "go build ./cart"),
    ("cargo test", "cargo test total"),
    ("cargo test", "cargo check"),
    ("cargo clippy -- -D warnings", "cargo clippy"),
    ("cargo build --all-features", "cargo build -p cart"),
    ("npx jest", "npx jest cart -t total"),
    ("pnpm test", "npm test -- --grep total"),
    ("ruff check .", "ruff check --select F shop/cart.py"),
    ("./mvnw verify", "mvn test -Dtest=CartTest"),
    ("mvn test", "mvn package -DskipTests"),
    ("bundle exec rspec spec/cart_spec.rb", "rspec spec/cart_spec.rb:3"),
]
SAME = [
    ("timeout 60 pytest -v --tb short", "FOO=1 .venv/bin/pytest -n 4"),
    ("python3 check.py", "python ./check.py"),
    ("python -m shop.check", "uv run python -m shop.check"),
    ("npx tsc --noEmit -p web", "cd web && tsc"),
    ("bun run lint:fix", "npm run lint"),
    ("make -j 4 test", "make test"),
    ("yarn jest cart", "npx jest cart"),
    ("pnpm vitest run", "npx vitest"),
    ("npm test --workspace=web", "npm -w web run test"),
    ("npm --prefix web test", "cd web; yarn test"),
    (r'& ".\.venv\Scripts\python.exe" -m pytest tests\test_a.py', "pytest tests/test_a.py"),
    ('$env:PYTHONPATH="src"; pytest 2>&1 | Select-Object -Last 30', "pytest"),
]
DIFFERENT = [
    ("pytest tests/test_a.py", "pytest tests/test_ab.py"),
    ("pytest -k one", "pytest -k two"),
    ("pytest", "mypy ."),
    ("go test ./cart", "go test ./cart/inner"),
    ("go test ./cart", "go test -tags=slow ./other"),
    ("go vet ./...", "go test ./..."),
    ("tsc", "cd web && tsc"),
    ("tsc", "tsc -p tsconfig.test.json"),
    ("npm test", "npm run test:integration"),
    ("npm test", "make test"),
    ("npm test --workspace=web", "npm test"),
    ("pnpm --filter web test", "pnpm --filter api test"),
    ("python3 check.py", "python3 other.py"),
    ("python3 check.py one", "python3 check.py"),
]


def both_ways(one, other):
    ((first,), (second,)) = checks_in(one), checks_in(other)
    return covers(first, second), covers(second, first)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [(*pair, (True, False)) for pair in WIDER]
    + [(*pair, (True, True)) for pair in SAME]
    + [(*pair, (False, False)) for pair in DIFFERENT],
)
def test_coverage(one, other, expected):
    assert both_ways(one, other) == expected


@pytest.mark.parametrize(
    "command",
    ["ls", "npm ci", "npm install", "npm run dev", "make clean", "pytest --version", "echo pytest",
     "python -m pip list", "python -m venv .venv", "go mod tidy", "cargo add serde", "test -f a"],
)  # fmt: skip
def test_no_check(command):
    assert checks_in(command) == []


def test_a_chain_holds_several_checks():
    found = checks_in("cd api && ruff check . && pytest -q | tail -5", "services")
    assert [(check.tool, check.cwd) for check in found] == [
        ("ruff", "services/api"),
        ("pytest", "services/api"),
    ]


@pytest.mark.parametrize(
    ("name", "closing", "not_closing"),
    [
        ("pytest", "pytest tests/test_cart.py::test_total", "pytest tests/test_cart.py::test_logs"),
        ("pytest", "pytest -k 'total or logs'", "pytest -k 'not total'"),
        ("make-test", "pytest tests/test_cart.py", "make lint"),
        ("unittest", "pytest unit/test_unit.py::CartTest", "python -m unittest -k fine"),
        ("mypy", "mypy shop/typed.py", "mypy shop/discount.py"),
        ("tsc", "npx tsc", "npm run lint"),
        ("eslint", "eslint 'src/**/*.js'", "eslint test"),
        ("jest", "npx jest cart -t 'cart adds'", "npm test -- -t logs"),
        ("jest", "npm test -- jest/cart.test.js", "npm test -- jest/other.test.js"),
        ("go-build", "go test ./broken -run TestAny", "go build ./cart"),
        ("go-vet", "go vet ./...", "go build ./..."),
        (
            "go-test-verbose",
            "go test ./cart -run '^Test(Total|X)$'",
            "go test ./cart -run Total/one",
        ),
        ("cargo-build", "cargo test fine", "cargo fmt"),
        ("cargo-test", "cargo test total", "cargo build"),
        ("cargo-clippy", "cargo clippy -- -D warnings", "cargo test"),
        ("make-cc", "make all", "make test"),
        ("maven-compile", "mvn test -Dtest=Other", "mvn -pl other compile"),
        ("maven-test", "mvn test -Dtest=CartTest#cents", "mvn install -DskipTests"),
        ("rspec", "rspec -e 'adds up'", "rspec spec/other_spec.rb"),
    ],
)
def test_one_failure_needs_only_its_own_part_run_again(name, closing, not_closing):
    judged = examine(*recording(name))
    failed, failure = judged.runs[-1].check, judged.failures[0]
    assert disproves(checks_in(closing)[0], failed, failure)
    assert not disproves(checks_in(not_closing)[0], failed, failure)


@pytest.mark.parametrize("echo", ["[test:slow] $ go test -tags=slow ./...\n", ""])
def test_a_task_s_options_must_be_repeated(echo):
    judged = examine("mise run test:slow", echo + recording("go-test-verbose")[1], 1)
    failed, failure = judged.runs[-1].check, judged.failures[0]
    assert disproves(checks_in("go test -tags=slow ./...")[0], failed, failure)
    assert not disproves(checks_in("go test ./...")[0], failed, failure)
