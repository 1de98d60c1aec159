"""What is known about each checking tool: how it is called, and what its pass proves."""

from __future__ import annotations

from typing import Literal, NamedTuple

NAME = "name="
"""The run selects tests by this pattern."""
TEST = "test="
"""Exactly this test."""
ONLY = "only="
"""An option that makes the run check less."""
WITH = "with="
"""An option that makes the run check more, or other, code."""
PART = "part="
"""A task with this name, such as `test:integration`, may have added options that were not shown."""
TASK = "task="
"""The runner and the name of the task, as in `npm test`."""

COMPLETE = "complete"
"""The `value` of a failed run that listed all its failures. Its `files` are then all of theirs."""
MOVED_TO = "Moved to "
"""Opens the `rationale` of a file that is gone only because it was renamed."""

RUNNER = "task"
"""The tool of a task whose contents the command line does not show."""
PROGRAM = "run"
"""The tool of a script or program of the project's own."""

ToolKind = Literal["test", "lint", "build", "format"]


class Tool(NamedTuple):
    """Options are listed in one string each, and one that ends in `=` takes a value."""

    kind: ToolKind
    ignored: str = ""
    names: str = ""
    only: str = ""
    adds: str = ""
    operands: Literal["paths", "packages", "patterns", "modules", "names", "words"] = "paths"
    proves: tuple[str, ...] = ()
    """Other tools that would pass wherever this one does."""
    quiet: bool = False
    """It prints nothing when all is well."""


_GO = Tool(
    "build",
    "-o= -count= -timeout= -p= -parallel= -ldflags= -gcflags= -coverprofile= -covermode= -mod= "
    "-coverpkg= -cpu= -benchtime= -fuzztime= -cpuprofile= -memprofile= --timeout= --format=",
    names="-run=",
    only="-short -skip= -bench= -fuzz= -list= -c",
    adds="-tags= -race",
    operands="packages",
    quiet=True,
)
_CARGO = Tool(
    "build",
    "-j= --jobs= --color= --message-format= --target-dir= --profile= --test-threads= -D= -W=",
    only="-p= --package= --lib --bin= --bins --test= --doc --example= --exclude= --skip= "
    "--no-run --ignored --list -A= -E=",
    adds="--features= -F= --all-features --target= --ignored --example= --all-targets --tests",
    operands="names",
    proves=("cargo build",),
)
SCRIPT_TESTS = Tool(
    "test",
    "--reporter= --reporters= -R= --maxWorkers= --timeout= --testTimeout= --require= -r= --env= "
    "--environment= --pool= --import= --test-reporter= --workers= --retries= --preload= -j=",
    names="-t= --testNamePattern= --grep= -g= --test-name-pattern= -k=",
    only="--config= -c= --project= --selectProjects= --changed --onlyChanged -o --shard= --invert "
    "--testPathPattern= --testPathPatterns= --testPathIgnorePatterns= --exclude= --listTests -m=",
    adds="--config= -c=",
    operands="patterns",
)
_JVM = Tool(
    "build",
    "-T= -s= --console=",
    names="-Dtest= --tests=",
    only="-pl= --projects= -x= -Dgroups= -f= -p=",
    adds="-P= -f= -p=",
    operands="words",
    proves=("javac",),
)
_LINTER = Tool(
    "lint",
    "--output-format= --format= -f= --max-warnings= --ext= --cache-dir= --cache-location= "
    "--python-version= --reporter= --max-diagnostics= --line-length= --target-version= --config= "
    "-c= --config-file= --python-executable= --follow-imports=",
    only="--select= --ignore= --exclude= --rule= --only= --disable= --ignore-pattern= -p= -m= "
    "--ignore-missing-imports --exit-zero --changed --staged",
    adds="--strict --extend-select=",
)
_FORMATTER = Tool("format", "--line-length= -l= --config= --log-level=")
_OTHER_TESTS = Tool("test", only="--filter= -R= -E= -L=", operands="words")

TOOLS: dict[str, Tool] = {
    "pytest": Tool(
        "test",
        "-n= -p= -c= -o= -W= -r= --tb= --maxfail= --timeout= --durations= --rootdir= --color= "
        "--cov-report= --junitxml= --basetemp= --log-level= --log-cli-level= --dist= --cov=",
        names="-k=",
        only="-m= --lf --last-failed --deselect= --ignore= --ignore-glob= --co --collect-only",
        proves=("unittest",),
    ),
    "unittest": Tool("test", "-t= --settings=", "-k=", "-p= --pattern= --tag=", operands="modules"),
    "mypy": _LINTER,
    "pyright": _LINTER,
    "ruff": _LINTER,
    "flake8": _LINTER._replace(quiet=True),
    "pylint": _LINTER,
    "ruff format": _FORMATTER,
    "black": _FORMATTER,
    "prettier": _FORMATTER,
    "tsc": Tool("build", "--outDir= --target= --module= --lib= --jsx= --pretty=", quiet=True),
    "eslint": _LINTER._replace(quiet=True),
    "biome": _LINTER,
    "jest": SCRIPT_TESTS,
    "vitest": SCRIPT_TESTS,
    "bun test": SCRIPT_TESTS,
    "playwright": SCRIPT_TESTS,
    "mocha": SCRIPT_TESTS._replace(operands="paths"),
    "node test": SCRIPT_TESTS._replace(operands="paths"),
    "go build": _GO,
    "go vet": _GO._replace(kind="lint", proves=("go build", "go test build")),
    "go test": _GO._replace(kind="test", proves=("go build", "go test build"), quiet=False),
    "golangci-lint": Tool(
        "lint",
        "--timeout= --out-format= -c= --config= -j= --max-issues-per-linter= --max-same-issues=",
        only="--enable-only= -D= --disable= --disable-all --new -n --new-from-rev= --fast-only",
        adds="-E= --enable= --build-tags=",
        operands="packages",
        proves=("go build", "go test build"),
        quiet=True,
    ),
    "cargo build": _CARGO,
    "cargo clippy": _CARGO._replace(kind="lint", adds=f"{_CARGO.adds} -D="),
    "cargo test": _CARGO._replace(kind="test"),
    "cargo fmt": _FORMATTER._replace(operands="words", quiet=True),
    "cc": Tool("build", "-o= -I= -L= -D= -x= -include= -isystem= -framework=", quiet=True),
    "javac": Tool("build", "-d= -cp= -classpath= -sourcepath= --release= -encoding=", quiet=True),
    "mvn compile": _JVM,
    "mvn test": _JVM._replace(kind="test", proves=("javac", "mvn compile")),
    "gradle compile": _JVM,
    "gradle test": _JVM._replace(kind="test", proves=("javac", "gradle compile")),
    "rspec": Tool("test", "-f= --format= -r= --seed= -I=", "-e= --example=", "-t= --tag="),
    "minitest": Tool("test", "-I= --seed= -s= -r=", "-n= --name="),
    "rubocop": _LINTER,
    "shellcheck": Tool("lint", "-f= -s=", only="-e= -S=", quiet=True),
    "cmake": Tool("build", "-j= --config=", only="--target= -t=", operands="words", proves=("cc",)),
    "ninja": Tool("build", "-j= -C=", operands="words", proves=("cc",)),
    "dotnet build": Tool("build", "-c= --configuration= -v=", operands="words"),
    "dotnet test": _OTHER_TESTS._replace(proves=("dotnet build",)),
    "xcodebuild": Tool(
        "build",
        "-destination= -project= -workspace= -configuration= -sdk= -derivedDataPath=",
        only="-scheme= -target= -list -showBuildSettings -version",
        operands="words",
    ),
    "swift build": Tool("build", "-c=", operands="words"),
    "swift test": _OTHER_TESTS._replace(proves=("swift build",)),
    **dict.fromkeys(
        ("ctest", "phpunit", "mix test", "deno test", "dart test", "flutter test", "bats"),
        _OTHER_TESTS,
    ),
}

CALLS: dict[str, str] = {
    **{name: name for name in TOOLS if name not in ("ruff", "biome", "cmake", "playwright")},
    "py.test": "pytest",
    "unittest discover": "unittest",
    "ruff check": "ruff",
    "basedpyright": "pyright",
    "vue-tsc": "tsc",
    "tsgo": "tsc",
    "biome check": "biome",
    "biome ci": "biome",
    "biome lint": "biome",
    "vitest run": "vitest",
    "vscode-test": "mocha",
    "playwright test": "playwright",
    "gotestsum": "go test",
    "golangci-lint run": "golangci-lint",
    "cargo check": "cargo build",
    "cargo nextest run": "cargo test",
    "rails test": "minitest",
    "cmake --build": "cmake",
    **dict.fromkeys(("gcc", "g++", "clang", "clang++", "c++"), "cc"),
}
"""The first words of a command, and the tool that they start."""
del CALLS["golangci-lint"]

TASK_KINDS: dict[str, ToolKind | Literal["any"]] = {
    **dict.fromkeys(("test", "tests", "spec", "e2e", "coverage", "pytest", "vitest"), "test"),
    **dict.fromkeys(("lint", "vet", "clippy", "eslint", "mypy"), "lint"),
    **dict.fromkeys(("build", "compile", "typecheck", "types", "type", "tsc"), "build"),
    **dict.fromkeys(("check", "checks", "verify", "validate", "ci", "all"), "any"),
}
"""A task is a check if one of these words is in its name."""

OWN_PROJECT = frozenset({RUNNER, PROGRAM, "tsc", "jest", "vitest", "mocha", "playwright"})
"""Run in an outer folder, these check another project and not the inner one too."""
