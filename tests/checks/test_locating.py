import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.recordings import FOLDER, ROOT, examine, recording
from tokenmizer_lsp.base.events import Command
from tokenmizer_lsp.checks.failures import examined

ASSERTION = "test_total | tests/test_cart.py:7 | assert 3 == 4 | assert total == 4"
LOOK_UP = "TestCodes::test_rate | shop/discount.py:7 | KeyError: 'save10' | return RATES[code]"
LENGTH = "src/cart.js:2 | TypeError: Cannot read properties | return cart.items.length;"
RETURN_TYPE = " | shop/typed.py:5 | Incompatible return value type | "
UNDEFINED = " | broken/broken.go:4 | undefined: cents | "
PRINTF = ' | vetted/vetted.go:9 | has arg "three" of wrong type | '
GO_TOTAL = "TestTotal | cart/cart_test.go:7 | got 3, want 4 | "
UNDECLARED = " | src/cart.c:3 | undeclared | return cents;"
JAVA = "src/main/java/shop/Cart.java:5"

# For each failure: the test, the deepest frame, a part of the message and a part of the code.
EXPECTED = {
    "python": [" | shop/discount.py:7 | KeyError: 'save10' | return RATES[code]"],
    "python-chained": [" | chained.py:6 | RuntimeError: the rate table is damaged | raise"],
    "python-library": [" | shop/discount.py:11 | JSONDecodeError | return json.loads(text)"],
    "python-syntax": [" | scripts/syntax.py:1 | SyntaxError | def total(:"],
    "pytest": [ASSERTION, LOOK_UP],
    "pytest-short": [ASSERTION, LOOK_UP],
    "pytest-native": [ASSERTION, LOOK_UP],
    "pytest-tail": [
        "test_total | tests/test_cart.py:0 | assert 3 == 4 | ",
        "TestCodes::test_rate | tests/test_cart.py:0 | KeyError | ",
    ],
    "pytest-import": [" | broken/test_import.py:1 | cannot import name 'missing' | from shop"],
    "unittest": [
        "CartTest.test_rate | shop/discount.py:7 | KeyError | return RATES[code]",
        "CartTest.test_total | unit/test_unit.py:7 | 3 != 4 | self.assertEqual",
    ],
    "mypy": [RETURN_TYPE],
    "ruff": [" | shop/typed.py:1 | F401 `os` imported but unused | import os"],
    "ruff-concise": [" | shop/typed.py:1 | F401 `os` imported but unused | "],
    "ruff-format": [" | check.py:0 | check.py is not formatted | "],
    "make-test": [ASSERTION, LOOK_UP],
    "make-lint": [RETURN_TYPE],
    "node": [f" | {LENGTH}"],
    "node-module": [f" | {LENGTH}"],
    "node-syntax": [" | syntax.js:1 | SyntaxError | const a = ;"],
    "node-test": ["adds up | native/cart.test.js:4 | 3 !== 4 | "],
    "node-test-tap": ["adds up | native/cart.test.js:4 | 3 !== 4 | "],
    "tsc": [" | src/price.ts:1 | TS2322: Type 'string' | "],
    "tsc-pretty": [" | src/price.ts:1 | TS2322: Type 'string' | export const cents"],
    "eslint": [" | src/lint.js:2 | never used (no-unused-vars) | "],
    "biome": [
        " | src/format.js:2 | (noDebugger) | debugger;",
        " | src/format.js:0 | is not formatted | ",
    ],
    "jest": [
        "cart > adds up | jest/cart.test.js:4 | Expected: 4, Received: 3 | expect(3).toBe(4);",
        f"cart > counts | {LENGTH}",
    ],
    "vitest": [
        "cart > adds up | vitest/cart.test.mjs:5 | expected 3 to be 4 | expect(3).toBe(4);",
        f"cart > counts | {LENGTH}",
    ],
    "mocha": ["cart > adds up | mocha/cart.js:4 | 3 !== 4 | "],
    "bun": ["cart > adds up | bun/cart.test.ts:5 | Expected: 4, Received: 3 | expect(3)"],
    "go-build": [UNDEFINED],
    "go-vet": [PRINTF],
    "go-test": [UNDEFINED, PRINTF, GO_TOTAL, "TestFirst | cart/cart.go:4 | index out of range | "],
    "go-test-verbose": [GO_TOTAL],
    "go-panic": [" | cart/cart.go:4 | panic: runtime error: index out of range | "],
    "golangci-lint": [" | vetted/vetted.go:10 | (errcheck) | os.Remove", PRINTF + "fmt.Printf"],
    "cargo-build": [" | src/main.rs:3 | mismatched types: expected `u32` | let cents"],
    "cargo-clippy": [" | src/main.rs:1 | writing `&Vec` | fn first"],
    "cargo-test": ["tests::total | src/main.rs:13 | left: 3, right: 4 | "],
    "cargo-run": [" | src/main.rs:2 | index out of bounds | "],
    "gcc": [UNDECLARED],
    "gcc-link": [" |  | undefined reference to `total' | "],
    "gcc-template": [" | src/sort.cpp:6 | no match for | "],
    "clang": [UNDECLARED],
    "clang-template": [" | src/sort.cpp:6 | invalid operands | "],
    "make-cc": [UNDECLARED],
    "javac": [f" | {JAVA} | cannot find symbol: variable cents | return cents;"],
    "java": [f" | {JAVA} | NumberFormatException | "],
    "maven-compile": [f" | {JAVA} | cannot find symbol: variable cents | "],
    "maven-test": [
        f"CartTest.cents | {JAVA} | NumberFormatException | ",
        "CartTest.total | src/test/java/shop/CartTest.java:8 | expected: <4> but was: <3> | ",
    ],
    "ruby": [' | lib/cart.rb:2 | KeyError: key not found: "save10" | '],
    "ruby-syntax": [" | syntax.rb:2 | syntax error | "],
    "minitest": [
        "CartTest#test_total | test/cart_test.rb:5 | Expected: 4, Actual: 3 | ",
        "CartTest#test_rate | lib/cart.rb:2 | KeyError | ",
    ],
    "rspec": [
        "cart adds up | spec/cart_spec.rb:4 | expected: 4, got: 3 | expect(3).to eq(4)",
        "cart has a rate | lib/cart.rb:2 | KeyError: key not found | fetch(code)",
    ],
}
NAMES = sorted(path.stem for path in FOLDER.glob("*.txt"))
PASSES = [name for name in NAMES if name.endswith("-passed")]


def check(judged, expected):
    assert judged.verdict == "failed"
    assert len(judged.failures) == len(expected)
    for failure, line in zip(judged.failures, expected, strict=True):
        test, place, message, code = line.split(" | ")
        deepest = [f"{frame.path}:{frame.line}" for frame in failure.frames[:1]]
        assert (failure.test, "".join(deepest)) == (test, place)
        assert message in failure.message
        assert code in "".join(frame.code for frame in failure.frames[:1])


@pytest.mark.parametrize("name", [name for name in NAMES if name not in PASSES])
def test_real_output_is_located(name):
    check(examine(*recording(name)), EXPECTED[name])


@pytest.mark.parametrize("name", EXPECTED)
def test_a_pipe_and_windows_line_ends_hide_nothing(name):
    command, output, _ = recording(name)
    judged = examine(f"cd {ROOT} && {command} 2>&1 | tail -400", output.replace("\n", "\r\n"), 0)
    check(judged, EXPECTED[name])


@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "pytest-tail"])
def test_a_task_runner_hides_nothing(name):
    _, output, code = recording(name)
    check(examine("just check", output, code), EXPECTED[name])


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_is_seen_through_a_pipe(name):
    judged = examine(*recording(name))
    assert (judged.verdict, judged.failures) == ("passed", ())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_log_that_is_only_read_is_no_failure(name):
    _, output, _ = recording(name)
    for command in ("cat ci.log", "gh run view 7 --log-failed", "cat ci.log; make test | head -1"):
        assert examine(command, output, 0).failures == ()


def test_paths_follow_the_folder_of_the_command():
    _, output, code = recording("tsc")
    assert (
        examine("cd web && npx tsc", output, code).failures[0].frames[0].path == "web/src/price.ts"
    )
    entered = f"make[1]: Entering directory '{ROOT}/native'\n" + recording("gcc")[1]
    assert examine("make", entered, 2).failures[0].frames[0].path == "native/src/cart.c"


def test_windows_paths_are_placed():
    output = recording("python")[1].replace(f"{ROOT}/", "C:\\work\\my shop\\")
    judged = examine("py check.py", output, 1, root="C:\\work\\my shop")
    assert [frame.path for frame in judged.failures[0].frames] == ["shop/discount.py", "check.py"]


def test_compiled_typescript_points_at_its_source_without_a_line():
    output = recording("mocha")[1].replace("mocha/cart.js", "out/test/cart.js")
    (frame,) = examine("npm test", output, 1).failures[0].frames
    assert (frame.path, frame.line) == ("src/test/cart.ts", 0)


def test_a_go_test_s_complaint_is_preferred_to_its_log():
    command, output, code = recording("go-test-verbose")
    output = output.replace(
        "    cart_test.go:7", "    cart_test.go:6: starting\n    cart_test.go:7"
    )
    check(examine(command, output, code), [GO_TOTAL])


def test_failures_and_work_are_bounded():
    lines = (f"src/m{at % 50}.py:{at}: error: Name 'n{at}' is not defined" for at in range(99_999))
    judged = examine("mypy src", "\n".join(lines), 1)
    assert len(judged.failures) == 10
    assert not judged.runs[0].complete


def test_a_failure_at_the_end_of_huge_output_is_found():
    command, output, code = recording("python")
    check(examine(command, "working\n" * 500_000 + output, code), EXPECTED["python"])


@given(st.data())
def test_any_mixture_of_output_gives_only_frames_inside_the_workspace(data):
    pieces = [recording(data.draw(st.sampled_from(NAMES)))[1].split("\n") for _ in range(3)]
    lines = [line for piece in pieces for line in piece if data.draw(st.integers(0, 5))]
    command = recording(data.draw(st.sampled_from(NAMES)))[0]
    place = lambda path: None if path.startswith(("/", "..")) else path.strip(".")  # noqa: E731
    failures = examined(Command(command, "\n".join(lines[:300]), 1), place).failures
    assert all(failure.message for failure in failures)
    assert not any(frame.path.startswith("/home") for each in failures for frame in each.frames)


def test_the_margin_of_a_span_over_several_lines_is_not_the_code():
    rust = """error[E0308]: `if` and `else` have incompatible types
 --> src/lib.rs:5:9
  |
2 |       let chosen = if row > 3 {
  |  __________________-
4 | |     } else {
5 | |         "front"
  | |         ^^^^^^^ expected integer, found `&str`
6 | |     };
  | |_____- `if` and `else` have incompatible types

error[E0308]: mismatched types
  --> src/lib.rs:11:5
   |
11 | /     format!(
14 | |     ).len()
   | |___________^ expected `String`, found `usize`

error[E0425]: cannot find value `seat` in this scope
  --> src/lib.rs:20:1
   |
20 | | x | seat
   |       ^^^^ not found in this scope
"""
    ruff = """I001 [*] Import block is un-sorted or un-formatted
 --> remind.py:1:1
  |
1 | / import smtplib
2 | | from loans.fees import late_fee
  | |_______________________________^
"""
    found = [*examine("cargo build", rust, 101).failures, *examine("ruff check", ruff, 1).failures]
    codes = [failure.frames[0].code for failure in found]
    assert codes == ['"front"', "format!(", "| x | seat", "import smtplib"]
    assert found[1].message == "mismatched types: expected `String`, found `usize`"


def test_an_assertion_with_a_diff_is_labelled_by_its_first_line():
    output = """___________ test_rates ___________

    def test_rates():
>       assert rates() == {"a": 3}
E       AssertionError: assert {'a': 2} == {'a': 3}
E         \nE         Differing items:
E         {'a': 2} != {'a': 3}
E         Use -v to get more diff

tests/test_rates.py:5: AssertionError
1 failed in 0.02s
"""
    [failure] = examine("pytest", output, 1).failures
    assert failure.message == "AssertionError: assert {'a': 2} == {'a': 3}"


def test_a_line_that_the_compiler_cut_short_is_not_quoted_as_whole():
    def code(shown):
        output = f"error[E0425]: cannot find value `x`\n --> src/lib.rs:2:160\n  |\n2 | {shown}\n"
        return examine("cargo check", output, 101).failures[0].frames[0].code

    assert (code("..., 25, 26, x];"), code("let rows = [x, 1, ...")) == ("", "let rows = [x, 1, …")


def test_a_crash_in_a_task_group_is_its_members_exception():
    output = f"""  + Exception Group Traceback (most recent call last):
  |   File "{ROOT}/serve.py", line 5, in <module>
  |     asyncio.run(main())
  |   File "/usr/lib/python3.11/asyncio/taskgroups.py", line 145, in __aexit__
  |     raise me from None
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "{ROOT}/shop/jobs.py", line 2, in poll
    |     raise ValueError("no queue")
    | ValueError: no queue
    +------------------------------------
"""
    expected = ' | shop/jobs.py:2 | ValueError: no queue | raise ValueError("no queue")'
    check(examine("python serve.py", output, 1), [expected])


def test_a_message_that_mypy_wrapped_is_whole():
    output = """ty.py:4: error: Dict entry 1 has incompatible type "str": "int"; expected
"str": "list[int]"  [dict-item]
    x: dict[str, list[int]] = {"c": 3}
                               ^~~~~~
ty.py:6: error: Name "y" is not defined  [name-defined]
Found 2 errors in 1 file (checked 1 source file)
"""
    assert [each.message for each in examine("mypy --pretty ty.py", output, 1).failures] == [
        'Dict entry 1 has incompatible type "str": "int"; expected "str": "list[int]" [dict-item]',
        'Name "y" is not defined [name-defined]',
    ]
