import ast
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.memory import ask
from tests.support.server import cli
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.compact.analyze import analyze_file
from tokenmizer_lsp.compact.layers import prose
from tokenmizer_lsp.compact.layers.comments import without_comments
from tokenmizer_lsp.compact.layers.history import compress_history
from tokenmizer_lsp.compact.layers.mail import mail_digest
from tokenmizer_lsp.compact.layers.neural import drop_words
from tokenmizer_lsp.compact.layers.pipeline import LayerOptions, compress_text
from tokenmizer_lsp.compact.rules import built_in_rules

SENTENCE = "The discount is worked out in whole cents before the tax is added to the cart."
CODE = f'''def note():
    """Basically, this is a docstring.

Note that it keeps   its spaces in order to be exact.
{SENTENCE}
{SENTENCE}
"""



    return 1  # Perfect!
'''
TABLE = "id,city,price\n" + "".join(
    f"{at},{'Oslo' if at == 700 else 'Lima'},{at % 50 or ''}\n" for at in range(1, 1_001)
)
LOG = "".join(
    f"10:00:{at % 60:02} INFO served cart {at}\n" if at != 600 else "10:00:00 ERROR no rates\n"
    for at in range(1_000)
)


def compressed(text, **options):
    return compress_text(text, LayerOptions(**options), built_in_rules(), count_tokens)


@pytest.mark.parametrize("filler", prose.FILLERS, ids=lambda filler: filler.hit)
def test_each_filler_has_a_hit_and_a_miss(filler):
    assert re.search(filler.pattern, filler.hit)
    assert prose.without_filler(filler.miss) == filler.miss


def test_each_layer_reports_what_it_saved():
    text = f"Great question! We  round   down in order to be fair.\n\n\n\n{SENTENCE}\n{SENTENCE}\n"
    result = compressed(text)
    assert result.text == f"We round down to be fair.\n\n{SENTENCE}\n[… 1 line omitted: repeats]\n"
    assert list(result.layers) == ["whitespace", "filler", "duplicates"]
    assert min(result.layers.values()) > 0
    assert sum(result.layers.values()) == count_tokens(text) - count_tokens(result.text)


@pytest.mark.parametrize("wrapped", ["{}", "```python\n{}```", "````\n```\n{}```\n````", "~~~\n{}"])
def test_code_among_prose_is_never_altered(wrapped):
    code = wrapped.format(CODE)
    text = f'Basically, run `a  in order to b` and say "Note that  x".\n\n{code}'
    assert compressed(text, name="notes.md").text == text.removeprefix("Basically, ")


@pytest.mark.parametrize("name", ["", "note.py"])
def test_a_source_file_is_left_whole(name):
    assert compressed(CODE * 40, name=name, budget_tokens=50).text == CODE * 40


def test_unnamed_source_that_is_mostly_comment_is_still_code():
    header = f"/* Rates.\n\n   Note that  {SENTENCE}\n\n   {SENTENCE} */\n#define RATE 5\n"
    assert compressed(header).text == header


@given(st.lists(st.sampled_from([SENTENCE, "", "Perfect!", "a  b", "\t", "`", '"', "\0"])))
def test_no_prose_layer_touches_a_fence(lines):
    body = "\n".join(lines)
    fenced = f"\n```\n{body}\n```\n"
    assert fenced in compressed(f"Intro.\n{fenced}{body}", name="a.md").text


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        (
            "a.py",
            '#!/bin/py\n# why\nx = "# no"  # why\ny = 1  # noqa\n',
            '#!/bin/py\nx = "# no"\ny = 1  # noqa\n',
        ),
        ("a.js", "/* why\n*/\nf(`//a`, /\\/*/); // why\r\n", "f(`//a`, /\\/*/);\r\n"),
        ("a.sql", "-- why\nSELECT/* why */'--a';\n", "SELECT '--a';\n"),
        ("a.c", "#include <a.h>\nint a; // why\nint b;\n", "#include <a.h>\nint a;\nint b;\n"),
        ("a.unknown", "# why\n", "# why\n"),
    ],
)
def test_comments_go_and_strings_and_directives_stay(name, source, expected):
    assert without_comments(source, name) == expected


def test_comments_are_stripped_only_on_request(shop):
    (shop / "note.py").write_text(CODE)
    assert ask(shop, "compact", uri=(shop / "note.py").as_uri())["text"] == CODE
    result = ask(shop, "compact", uri=(shop / "note.py").as_uri(), stripComments=True)
    assert result["layers"]["comments"] > 0
    assert ast.dump(ast.parse(result["text"])) == ast.dump(ast.parse(CODE))


def test_history_keeps_first_copies_instructions_and_the_newest_messages():
    long = f"Perfect! {SENTENCE} " * 4
    result = {"type": "tool_result", "tool_use_id": "1", "content": CODE * 2}
    messages = [
        {"role": "system", "content": long},
        {"role": "assistant", "content": [{"type": "text", "text": long}]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": long},
        {"role": "user", "content": [result]},
        *[{"role": "assistant", "content": long}] * 3,
    ]
    shorter, saved = compress_history(messages, count_tokens)
    assert [at for at, message in enumerate(messages) if shorter[at] != message] == [1, 3, 4]
    assert shorter[3]["content"].strip().endswith("the same as in message 2]")
    assert shorter[4]["content"][0]["tool_use_id"] == "1"
    assert saved["history"] > saved["filler"] > 0
    assert json.loads(compressed(json.dumps({"messages": messages})).text)["messages"] == shorter


def test_a_table_gives_its_columns_and_the_rows_asked_for():
    text = compressed(TABLE, query="oslo").text
    assert "1,000 rows, 3 columns" in text
    assert "price: 1 to 49, mean 25, 20 empty" in text
    assert "[… 696 rows omitted]\n700,Oslo,\n" in text


def test_a_thread_loses_only_the_quotes_that_it_repeats():
    first = f"From a@example.com Mon Mar  2 09:00:00 2026\nFrom: Ann\nSubject: Tax\n\n{SENTENCE}\n"
    quoted = "> " + SENTENCE.replace(" cents ", "\n> cents ")
    reply = (
        "From b@example.com Mon Mar  2 10:00:00 2026\nFrom: Bo\nSubject: Re: Tax\nX-Id: 7\n"
        f"Content-Transfer-Encoding: quoted-printable\n\n{quoted}\n\nCaf=C3=A9 too?\n\n"
        "> Only this reply quotes what Cy said elsewhere.\n"
    )
    digest = mail_digest(f"{first}\n{reply}")
    assert digest.count("before the tax") == 1
    assert "[… 2 lines omitted: quoted from above]\n\nCafé too?" in digest
    assert "what Cy said" in digest
    assert "X-Id" not in digest


def test_a_log_on_standard_input_keeps_its_error(shop):
    text = cli(shop, "compact", stdin=LOG).stdout
    assert "ERROR no rates" in text
    assert len(text) < 1_000


def test_a_model_may_drop_only_plain_words():
    paragraph = "We do not call the `old parser` in load_rates or the API twice "
    labels = [(word, False) for word in re.findall(r"[^\W_]+|\S", paragraph)]
    assert drop_words(paragraph, labels) == "not `old parser` load_rates or API "


@pytest.mark.parametrize("budget", [20, 150, 1_000])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", TABLE),
        ("a.log", LOG),
        ("a.json", json.dumps([{"id": at, "note": SENTENCE} for at in range(500)])),
        ("a.md", "".join(f"# Part {at}\n\n{SENTENCE} {at}\n\n" for at in range(300))),
        ("a.py", CODE * 100),
        ("a.js", "var a=1;" * 9_000),
    ],
    ids=lambda value: value[:6],
)
def test_a_files_digest_stays_in_budget(tmp_path, name, text, budget):
    (tmp_path / name).write_text(text, "utf-16")
    result = analyze_file(tmp_path, name, budget, "")
    assert 0 < count_tokens(result["text"]) == result["tokensAfter"] <= budget
    assert "omitted" in result["text"]


def test_a_query_finds_its_lines_in_code(tmp_path):
    (tmp_path / "a.py").write_text(CODE * 50 + "def round_refund(cents):\n    return 0\n" + CODE)
    text = analyze_file(tmp_path, "a.py", 100, "refunds")["text"]
    assert "\ndef round_refund(cents):\n    return 0\n" in text


def test_analysis_is_confined_to_text_files_in_the_workspace(tmp_path, home):
    (home / "diary.txt").write_text("private")
    (tmp_path / "link.txt").symlink_to(home / "diary.txt")
    (tmp_path / "a.bin").write_bytes(bytes(range(256)))
    for path in (str(home / "diary.txt"), f"../{home.name}/diary.txt", "link.txt"):
        with pytest.raises(BadArgument, match="outside the workspace"):
            analyze_file(tmp_path, path, 100, "")
    for path, cause in (("a.bin", "binary"), (".", "not a file"), ("gone", "no such file")):
        with pytest.raises(BadArgument, match=cause):
            analyze_file(tmp_path, path, 100, "")


def test_analysis_masks_secrets(tmp_path):
    (tmp_path / "settings.py").write_text('URL = "postgres://shop:s3cr3tPass@db/shop"\n')
    assert "s3cr3tPass" not in analyze_file(tmp_path, "settings.py")["text"]
