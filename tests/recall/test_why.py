import shutil

import pytest

from tests.support.memory import ask
from tests.support.transcripts import Claude, Codex
from tokenmizer_lsp.base.errors import BadArgument

REDIS = "Decision: Redis for the session store, because it expires keys by itself."
SQLITE = (
    "Decision: SQLite instead of Redis for the session store, "
    "because it is one file, and no server to run."
)


def answers(folder, query):
    return ask(folder, "why", query=query)["answers"]


def shown(answer):
    return f"{answer['label']} {answer['rationale'] or ''}"


def live(folder, query):
    return " ".join(shown(each) for each in answers(folder, query) if each["status"] == "active")


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_change_of_mind_across_assistants_is_a_dated_chain(shop, newest_first):
    sessions = [
        lambda: Claude(shop, days=-11).user("Keep people logged in").say(REDIS),
        lambda: Codex(shop, days=1).user("Simplify the deployment").say(SQLITE),
    ]
    for write in reversed(sessions) if newest_first else sessions:
        write()
        ask(shop, "ingest")

    for query in ("why SQLite?", "why Redis?", "What do we use for the session store?"):
        found = answers(shop, query)
        assert found[0]["label"].startswith("SQLite") and found[0]["status"] == "active"
        assert {each["status"] for each in found if "SQLite" not in shown(each)} == {"superseded"}
    lines = ask(shop, "why", query="why SQLite?")["text"].splitlines()
    assert lines[0].rpartition(" [")[0].endswith("Codex, 14 May (current)")
    assert "one file, and no server to run" in lines[1]
    assert lines[2:] == ["Replaced: Redis for the session store. Claude Code, 2 May"]
    assert ask(shop, "why", query="why Kafka?") == {
        "text": 'No record of "why Kafka?".',
        "answers": [],
        "origin": None,
        "changes": [],
    }


def test_both_sides_of_a_disagreement_are_shown(shop):
    Claude(shop).user("Decision: YAML for the config file format, because people know it.")
    Codex(shop, days=1).user("Decision: TOML for the config file format, because it is strict.")
    found = {each["label"][:4]: each["status"] for each in answers(shop, "why YAML?")}
    assert (found["YAML"], found["TOML"]) == ("contested", "contested")


def test_no_reason_is_invented(shop):
    Claude(shop).user("Decision: tabs for indentation in the Makefile.").say("Understood.")
    first = answers(shop, "why tabs?")[0]
    assert (first["type"], first["rationale"]) == ("decision", None)


def test_an_old_value_is_never_served_as_live(shop):
    Claude(shop).user("The billing API runs on port 8080. Invoices are kept in the archive folder.")
    Claude(shop, days=2).user("The billing API now runs on port 9090.")

    said = live(shop, "Which port does the billing API run on?")
    assert "9090" in said and "8080" not in said
    assert "archive folder" in live(shop, "Where are invoices kept?")
    assert "8080" not in live(shop, "billing invoices archive")


def test_a_passage_runs_on_into_the_next_sentence_and_cites_its_event(shop):
    session = Claude(shop).user("Look into the slow page")
    session.say("The thumbnails were loading slowly. Each one opened its own connection.")

    first = answers(shop, "Why were the thumbnails slow?")[0]
    assert "its own connection" in shown(first)
    source = first["evidence"][0]
    assert (source["assistant"], source["session"]) == ("claude-code", session.session)


def test_the_reply_answers_a_question_worded_like_the_prompt(shop):
    Claude(shop).user("The spinner vanished from the upload dialog").say(
        "A stylesheet gave it zero height, because two class names collide."
    )
    assert "class names collide" in live(shop, "Why had the spinner vanished from the dialog?")


@pytest.mark.parametrize(
    "query",
    ["invoice parser", "parseInvoice", "parsing invoices", "why the invocie parser?", "ledgers"],
)
def test_stems_identifiers_and_typos_are_found(shop, query):
    Claude(shop).user("Explain this").say("`parseInvoice` rounds each ledger entry to cents.")
    assert "rounds each ledger entry" in live(shop, query)


def test_an_identifier_must_be_there_as_a_whole(shop):
    Claude(shop).user("Explain").say("Each retry adds to the count that `max_delay` limits.")
    assert answers(shop, "maxDelay") and not answers(shop, "why retry_count?")


def test_a_near_answer_names_the_word_that_it_lacks(shop):
    Claude(shop).user("Explain").say("Nightly invoice exports skip refunded customer orders.")
    query = "Why do nightly invoice exports skip refunded wholesale orders?"
    assert 'mentions "wholesale"' in ask(shop, "why", query=query)["text"]


def test_a_functions_name_leads_to_the_decision_about_its_file(shop):
    session = Claude(shop).user("Add gift cards").write("cards.py", "def redeem_voucher(code):\n")
    session.say("Decision: integer cents in cards.py, because floats drift.")
    assert "integer cents" in live(shop, "why redeem_voucher?").lower()


@pytest.mark.parametrize("other_sessions", [0, 25])
def test_a_question_near_a_known_topic_gets_no_record(shop, other_sessions):
    Claude(shop).user("Explain uploads").say(
        "Uploads are stored under the media folder. Thumbnails are made on first view. "
        "Names are hashed."
    )
    for number in range(other_sessions):
        Claude(shop, days=number / 100).user(f"Explain mailbox {number}").say(
            "The antivirus scans every attachment. Encryption keys live in the vault."
        )

    assert "media folder" in live(shop, "Where are uploads stored?")
    assert not answers(shop, "Which antivirus scans the uploads' thumbnails on Windows?")
    assert not answers(shop, "Why are thumbnails watermarked?")
    assert not answers(shop, "Why are uploads stored in Cassandra?")


@pytest.mark.parametrize("query", ['"', "a-b OR NEAR(", "why?", "*", "§decision", "é" * 9000, "\0"])
def test_odd_queries_are_only_text(shop, query):
    Claude(shop).user(REDIS.removeprefix("Decision: "))
    assert answers(shop, query) == []
    assert ask(shop, "search", query=query)["nodes"] == []


def test_long_passages_keep_to_a_nodes_limits(shop):
    words = " ".join(f"clause{number}" for number in range(80))
    Claude(shop).user("Explain").say(f"The tokenizer handles {words}. It is fast.")
    first = answers(shop, "tokenizer")[0]
    assert len(first["label"]) <= 160 and 0 < len(first["rationale"]) <= 240
    assert set(shown(first).replace("…", " ").split()[3:]) <= set(words.split())


def test_answers_outlast_the_transcript_but_not_forget(shop, home):
    session = Claude(shop).user("Explain").say("The zeppelin module mirrors the catalogue.")
    ask(shop, "ingest")
    shutil.rmtree(home / ".claude")
    assert answers(shop, "zeppelin")
    ask(shop, "forget", session=session.session)
    assert not answers(shop, "zeppelin")
    assert not [path for path in home.rglob("*.db*") if b"zeppelin" in path.read_bytes()]


def test_why_needs_something_to_look_up(shop):
    with pytest.raises(BadArgument, match="query or a uri"):
        ask(shop, "why")
    with pytest.raises(BadArgument, match="line needs a uri"):
        ask(shop, "why", query="this", line=3)


def test_an_old_port_is_out_of_date_even_where_its_subject_is_not_named(shop):
    first = Claude(shop).user("The API runs on port 8080 and the upload limit is 10 MB.")
    first.say("Noted.").user("How is it monitored?")
    first.say("The load balancer polls localhost:8080/healthz all day.")
    Codex(shop, days=1).user("We moved the API to port 9090.").say("The API is on port 9090 now.")

    assert "8080" not in " ".join(live(shop, "what does the load balancer poll?"))
    assert [shown(each).strip() for each in answers(shop, "upload limit")] == [
        "Upload limit: 10 MB"
    ]
    assert not ask(shop, "search", types=["task"])["nodes"]


def test_a_version_is_found_without_the_word(shop):
    session = Claude(shop).user("Upgrade the tools").say("Podman is now at 25.0.1.")
    session.user("And containers?").say("Decision: Podman for containers, because it is rootless.")
    assert "25.0.1" in shown(answers(shop, "What version of Podman is installed?")[0])
    assert not answers(shop, "What version of Helm is installed?")


def test_a_question_for_a_figure_is_declined_where_none_was_given(shop):
    Claude(shop).user("Explain").say("Login sessions are stored in signed cookies.")
    assert answers(shop, "Where are login sessions stored?")
    assert not answers(shop, "How long are login sessions stored?")


def test_a_reason_outranks_a_later_mention(shop):
    Claude(shop).user("Speed up the export").say(
        "I switched the export to streaming instead of one list, because it ran out of memory."
    )
    Claude(shop, days=3).user("Look around").say("Let me read the streaming export.")
    assert "out of memory" in shown(answers(shop, "Why is the export streaming?")[0])


@pytest.mark.parametrize(
    ("said", "word", "question", "other"),
    [
        ("我们把订单缓存放在Redis里，因为多个进程需要共享数据。", "Redis",
         "为什么订单缓存要用Redis？", "为什么日志要加密？"),
        ("請求書の金額は切り捨てにします。会計システムと合わせるためです。", "請求書",
         "請求書の金額を切り捨てるのはなぜ？", "画像を圧縮するのはなぜ？"),
        ("결제 재시도는 세 번까지만 합니다. 카드사가 그 이상을 차단하기 때문입니다.", "재시도",
         "왜 결제 재시도를 세 번만 합니까?", "왜 이미지를 압축합니까?"),
        ("เราเก็บรูปภาพไว้ในดิสก์เพราะราคาถูกกว่า", "รูปภาพ",
         "ทำไมเก็บรูปภาพในดิสก์", "ทำไมต้องเข้ารหัสอีเมล"),
    ],
    ids=["Chinese", "Japanese", "Korean", "Thai"],
)  # fmt: skip
def test_scripts_without_spaces_are_asked_in_other_words(shop, said, word, question, other):
    Claude(shop).user("Explain").say(said)
    assert word in live(shop, word) and word in live(shop, question)
    assert not answers(shop, other)


def test_an_old_decision_is_found_among_many_later_mentions(shop):
    Claude(shop, days=-90).user(SQLITE)
    session = Claude(shop)
    for number in range(30):
        session.user(f"Add SQLite table t{number}").write(f"sqlite/t{number}.sql", "SELECT 1;\n")
    assert "no server to run" in shown(answers(shop, "why SQLite?")[0])
