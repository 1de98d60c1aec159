import base64

from hypothesis import given
from hypothesis import strategies as st

from tokenmizer_lsp.base.events import Hunk
from tokenmizer_lsp.workspace.anchors import fingerprint
from tokenmizer_lsp.workspace.authorship import Authorship
from tokenmizer_lsp.workspace.line_tracking import ComparedLines, Marks

BEFORE = """\
func total(cart Cart) (int, error) {
    sum := subtotal(cart.Items)
    return sum, nil
}
"""
AFTER = """\
func total(cart Cart) (int, error) {
    sum := subtotal(cart.Items)
    rate, err := discountFor(cart.Code, "percent")
    if err != nil {
        return 0, err
    }
    return sum, nil
}
"""


def check(edits, marked):
    """`edits` are (old, new), oldest first. A line that opens with a digit is that edit's."""
    lines = marked.split("\n")
    text = "\n".join(line[1:] for line in lines)
    found = Authorship([fingerprint([Hunk(*edit)]) for edit in reversed(edits)]).attribute(text)
    shown = [
        (str(len(edits) - found[number]) if number in found else " ") + line[1:]
        for number, line in enumerate(lines)
    ]
    assert "\n".join(shown).rstrip() == marked.rstrip()


def test_trivial_lines_belong_to_an_edit_only_through_their_neighbours():
    check(
        [(BEFORE, AFTER)],
        """\
 func load() error {
     if err != nil {
         return 0, err
     }
 }
 func total(cart Cart) (int, error) {
     sum := subtotal(cart.Items)
1    rate, err := discountFor(cart.Code, "percent")
1    if err != nil {
1        return 0, err
1    }
     return sum, nil
 }""",
    )


def test_an_origin_survives_wrapping_joining_and_other_quotes():
    check(
        [(BEFORE, AFTER)],
        """\
 func total(cart Cart) (int, error) {
 \tsum := subtotal(cart.Items)
1\trate,err:=discountFor(
1\t\tcart.Code,
1\t\t'percent',
 \t)
1\tif err != nil { return 0, err }
 \treturn sum, nil
 }""",
    )


def test_a_changed_line_lapses_and_its_neighbours_do_not():
    check(
        [(BEFORE, AFTER)],
        """\
 func total(cart Cart) (int, error) {
     sum := subtotal(cart.Items)
     rate, err := discountFor(cart.Code, "percent", today)
1    if err != nil {
1        return 0, err
1    }
     return sum, nil
 }""",
    )


def test_a_later_edit_takes_only_the_lines_that_it_changed():
    newer = AFTER.replace("return 0, err", "return sum, err")
    check(
        [("", BEFORE), (BEFORE, AFTER), (AFTER, newer)],
        """\
1func total(cart Cart) (int, error) {
1    sum := subtotal(cart.Items)
2    rate, err := discountFor(cart.Code, "percent")
2    if err != nil {
3        return sum, err
     }
1    return sum, nil
1}""",
    )


def test_a_copy_and_a_common_import_get_no_origin():
    line = 'rate, err := discountFor(cart.Code, "percent")'
    marked = "\n".join(("1" if 2 <= n <= 5 else " ") + x for n, x in enumerate(AFTER.split("\n")))
    check([(BEFORE, AFTER)], f" {line}\n x := 1\n{marked}")
    check([("", "from collections import defaultdict\n")], " from collections import defaultdict")


def test_an_edit_that_only_reformats_writes_nothing():
    assert fingerprint([Hunk("call(first, second)\n", "call(\n    first,\n    second,\n)\n")]) == ""


def test_anchors_are_small_and_hold_no_text():
    anchors = fingerprint([Hunk("", AFTER)])
    assert len(anchors) == 8 * 6
    assert b"err" not in base64.b64decode(anchors)
    assert Authorship([anchors[:-3], "é !"]).attribute("unrelated text") == {}


@given(st.lists(st.text(), max_size=8), st.integers(0, 8))
def test_inserted_text_never_costs_a_distinctive_line_its_origin(inserted, at):
    lines = AFTER.split("\n")
    lines[at:at] = inserted
    text = "\n".join(lines)
    wanted = text.split("\n").index(AFTER.split("\n")[2])
    assert Authorship([fingerprint([Hunk(BEFORE, AFTER)])]).attribute(text)[wanted] == 0


def test_a_mark_tells_a_line_from_its_twins(tmp_path):
    def block(name):
        return f"def {name}():\n    check_{name}()\n    raise Missing\n\n"

    def follow(*names):
        return Marks(tmp_path).follow(
            "error", ComparedLines("".join(map(block, names))), 6, "raise Missing"
        )

    assert follow("one", "two", "three") == 6
    assert follow("zero", "one", "two", "three") == 10
    assert follow("one", "three") is None


def test_a_mark_with_no_code_keeps_the_line_as_first_seen(tmp_path):
    assert Marks(tmp_path).follow("error", ComparedLines("a = 1\nb = 2\n"), 1) == 1
    assert Marks(tmp_path).follow("error", ComparedLines("\n\na = 1\nb=2\n"), 1) == 3
    assert Marks(tmp_path).follow("error", ComparedLines("a = 1\nb = 3\n"), 1) is None
    assert Marks(tmp_path).follow("other", ComparedLines("a = 1\n"), 70) is None
