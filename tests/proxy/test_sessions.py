"""A conversation with a session id: remembered, fitted to its window, and cached."""

import json
from itertools import pairwise

import pytest

from tests.proxy.running import assistant, user
from tests.support.memory import ask, statuses
from tests.support.provider import call, says
from tests.support.server import Editor, eventually
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.llm.conversations import conversation_path
from tokenmizer_lsp.proxy.requests import ChatRequest
from tokenmizer_lsp.proxy.sessions import Sessions

pytestmark = pytest.mark.xdist_group("proxy")

SYSTEM = {"role": "system", "content": "You are a coding assistant."}
WINDOW = 4_000


def result(call_id, output):
    return {"role": "tool", "tool_call_id": call_id, "content": output}


def pytest_output(turn):
    passes = (f"tests/test_{turn}.py::test_case_{n} PASSED [{n * 4:3}%]" for n in range(25))
    return "\n".join(["=== test session starts ===", *passes, "=== 25 passed in 0.31s ==="])


def size(messages):
    """In tokens, with four for each message's role and separators."""
    calls = [json.dumps(one) for message in messages for one in message.get("tool_calls", ())]
    texts = [message.get("content") or "" for message in messages]
    return 4 * len(messages) + sum(map(count_tokens, [*texts, *calls]))


def spoken(proxy, session):
    """What stands in the memory of the session's prompts and prose."""
    ask(proxy.root, "ingest")
    store = Memory(proxy.root).store
    events = [event for turn in store.last_turns(session, 1000) for event in turn.events]
    store.close()
    return [event.body.text for event in events if hasattr(event.body, "text")]


class Conversation:
    """A client that keeps its whole history, and sends it with every request."""

    def __init__(self, proxy, provider, session):
        self.proxy, self.provider, self.session = proxy, provider, session
        self.messages = [SYSTEM]
        self.newest, self.checkpoints = [], []

    def send(self, new, reply=None, calls=(), stream=False):
        self.messages += new
        self.provider.will(says(reply, calls=calls, usage=None))
        raw = self.proxy.chat(self.messages, self.session, raw=True, stream=stream)
        list(raw.parse())
        self.newest.append(new)
        self.checkpoints.append(raw.headers.get("X-Tokenmizer-Checkpoint"))
        self.messages.append(assistant(reply) | ({"tool_calls": list(calls)} if calls else {}))

    def work(self, turn):
        """A request, two commands at once, and a report."""
        ids = [f"call_{turn}_{n}" for n in (1, 2)]
        calls = [call(one, "bash", command=f"pytest -v tests/test_{turn}.py") for one in ids]
        self.send([user(f"Check module {turn}.")], calls=calls, stream=turn % 2 == 0)
        self.send([result(one, pytest_output(turn)) for one in ids], f"Module {turn} is fine.")

    def check_what_was_sent(self):
        sent = [request["messages"] for request in self.provider.requests]
        for messages, new in zip(sent, self.newest, strict=True):
            assert size(messages) < 0.85 * WINDOW
            assert messages[0] == SYSTEM
            assert messages[-len(new) :] == new
            awaited = []
            for message in messages:
                if message["role"] == "tool":
                    assert message["tool_call_id"] == awaited.pop(0)
                else:
                    assert not awaited
                    awaited = [one["id"] for one in message.get("tool_calls", ())]
        for (earlier, later), checkpoint in zip(pairwise(sent), self.checkpoints[1:], strict=True):
            assert (later[: len(earlier)] == earlier) == (checkpoint is None)
        return sent


@pytest.fixture
def conversation(proxy, provider, session):
    (proxy.root / ".tokenmizer.toml").write_text(f"contextWindow = {WINDOW}")
    return Conversation(proxy, provider, session)


def test_200_turns_stay_under_the_window_and_their_decision_is_on_hover(conversation):
    proxy, session = conversation.proxy, conversation.session
    code = "def total(cents):\n    return sum(cents)\n"
    (proxy.root / "shop/cart.py").write_text(code)
    decided = "Decision: integer cents for cart totals, because floats drift."
    write = call("write", "write_file", path="shop/cart.py", content=code)
    conversation.send([user("Add a cart total.")], decided, [write], stream=True)
    conversation.send([result("write", "ok")], "The total is in.")
    for turn in range(2, 201):
        if turn % 10 == 0:
            conversation.work(turn)
        else:
            remark = f"Line {turn} reads each row of the table and adds its amount to the rest. "
            conversation.send([user(f"What does line {turn} do?")], remark * 3)

    sent = conversation.check_what_was_sent()
    assert size(conversation.messages) > 6 * WINDOW
    taken = list(filter(None, conversation.checkpoints))
    assert 5 < len(taken) < 30
    listed = ask(proxy.root, "checkpoints", session=session)["checkpoints"]
    assert {one["id"] for one in listed} == set(taken)
    assert "integer cents for cart totals" in sent[-1][1]["content"].lower()
    assert "Add a cart total." not in [message.get("content") for message in sent[-1]]
    said = [one["content"] for one in conversation.messages[1:] if one["role"] != "tool"]
    assert spoken(proxy, session) == [text.strip() for text in said if text]
    with Editor(proxy.root) as editor:
        editor.open(proxy.root / "shop/cart.py")
        hover = eventually(lambda: editor.hover(proxy.root / "shop/cart.py", 1, 6))
    assert "integer cents for cart totals" in hover.lower() and "floats drift" in hover


def test_one_long_turn_is_cut_between_calls_and_keeps_its_request(conversation):
    new = [user("Read every chapter, please.")]
    for step in range(20):
        conversation.send(new, calls=[call(f"c{step}", "read_file", path=f"{step}.txt")])
        new = [result(f"c{step}", f"Chapter {step} goes on and on. " * 50)]
    sent = conversation.check_what_was_sent()
    assert any(conversation.checkpoints)
    assert all(user("Read every chapter, please.") in messages for messages in sent)


def test_room_for_the_reply_and_the_providers_own_count_bring_a_checkpoint_sooner(conversation):
    proxy, provider, session = conversation.proxy, conversation.provider, conversation.session
    history = [user("word " * 1_000), assistant("word " * 1_000)]

    def checkpoints(name, prompt, **options):
        raw = proxy.chat([*history, user(prompt)], session + name, raw=True, **options)
        return "X-Tokenmizer-Checkpoint" in raw.headers

    assert checkpoints("a", "Write a lot.", max_tokens=2_000)
    provider.will(says("Yes.", usage=(3_600, 1)))
    assert not checkpoints("b", "One.")
    assert checkpoints("b", "Two.")


def test_a_new_proxy_sends_the_same_prefix(conversation):
    for turn in range(4):
        conversation.work(turn)
    assert any(conversation.checkpoints)
    last = conversation.provider.requests[-1]["messages"]
    assert any(one["role"] == "tool" and len(one["content"]) < 500 for one in last)
    memory = Memory(conversation.proxy.root)
    request = ChatRequest("local", conversation.messages[:-1], conversation.session, False, {})
    assert Sessions(memory, "", WINDOW, caches=False).begin(request, fresh=False).messages == last
    memory.store.close()


def test_a_memory_that_cannot_be_written_does_not_stop_the_request(proxy, provider, session):
    path = conversation_path(Memory(proxy.root).checkout.repository_id, session)
    path.mkdir(parents=True)
    raw = proxy.chat([user("Hello")], session, raw=True)
    path.rmdir()
    assert raw.headers["X-Tokenmizer-Memory"] == "failed"
    assert provider.requests[0]["messages"] == [user("Hello")]


def test_old_tool_output_is_compacted_and_the_newest_is_not(proxy, provider, session):
    def turn(number):
        made = call(f"c{number}", "bash", command="pytest -v")
        asked = {"role": "assistant", "tool_calls": [made]}
        return [user(f"Run {number}"), asked, result(f"c{number}", pytest_output(number))]

    proxy.chat([*turn(1), assistant("Fine."), *turn(2)], session)
    old, new = (m["content"] for m in provider.requests[0]["messages"] if m["role"] == "tool")
    assert "25 passed" in old and len(old) < len(pytest_output(1)) / 3
    assert new == pytest_output(2)


def test_a_newest_message_larger_than_the_window_is_still_sent_whole(conversation):
    conversation.send([user("A short one.")], "Yes.")
    conversation.send([large := user("word " * 2 * WINDOW)], "That is long.")
    assert conversation.provider.requests[-1]["messages"][-1] == large


def test_a_client_that_trims_its_history_is_recorded_once(proxy, provider, session):
    history = []
    for number, prompt in enumerate(["first", "go on", "third", "go on", "go on"]):
        provider.will(says(f"Reply {number}"))
        proxy.chat([*history[-2:], user(prompt)], extra_headers={"X-Session-Id": session})
        history += [user(prompt), assistant(f"Reply {number}")]
    assert spoken(proxy, session) == [message["content"] for message in history]


def test_an_edited_prompt_abandons_its_turn_until_the_client_returns_to_it(
    proxy, provider, session
):
    opening = [user("We need to send receipts."), assistant("How?")]
    first = [user("Decision: Mailgun for receipts, because it is cheap."), assistant("Fine.")]
    provider.otherwise = says("Fine.")
    proxy.chat([*opening, first[0]], session)
    assert "Mailgun for receipts" in statuses(proxy.root, "decision")
    proxy.chat([*opening, user("Leave that for now.")], session)
    assert "Mailgun for receipts" not in statuses(proxy.root, "decision")
    proxy.chat([*opening, *first, user("Carry on.")], session)
    assert statuses(proxy.root, "decision")["Mailgun for receipts"] == "active"
    assert "Leave that for now." not in spoken(proxy, session)


def test_what_is_forgotten_stays_so_when_the_client_sends_it_again(proxy, session):
    opening = [user("Where do logs go?"), assistant("Anywhere.")]
    messages = [*opening, user("Decision: Zanzibar for the audit log, because it is ours.")]
    proxy.chat(messages, session)
    node = ask(proxy.root, "why", query="Zanzibar")["answers"][0]
    ask(proxy.root, "forget", id=node["id"])
    proxy.chat([*messages, assistant("Done."), user("Thanks.")], session)
    assert spoken(proxy, session)[-2:] == ["Thanks.", "Done."]
    proxy.chat([*opening, user("Something else.")], session)
    proxy.chat([*messages, assistant("Done."), user("Back again.")], session)
    assert spoken(proxy, session)[-2:] == ["Back again.", "Done."]
    assert b"zanzibar" not in proxy.stored().lower()


def test_resume_gives_the_block_of_a_session(proxy):
    proxy.chat([user("Decision: Tailwind for the admin pages, because we know it.")], "team/a b")
    status, block = proxy.http("GET", "/api/resume/team/a%20b?level=full")
    assert (status, block["session"], block["level"]) == (200, "team/a b", "full")
    assert "Tailwind for the admin pages" in block["text"]
    assert block["tokens"] == count_tokens(block["text"])
    assert proxy.http("GET", "/api/resume/team/a%20b?level=huge")[0] == 400


def test_with_the_memory_off_a_session_is_only_passed_on(proxy, provider, session):
    (proxy.root / ".tokenmizer.toml").write_text("enabled = false")
    proxy.chat([user("A private aardvark")], session)
    assert provider.requests == [{"model": "local", "messages": [user("A private aardvark")]}]
    assert b"aardvark" not in proxy.stored()


def test_the_same_question_after_the_same_turns_is_answered_from_the_cache(
    proxy, provider, session
):
    def outcome(messages, **options):
        return proxy.chat(messages, session, raw=True, **options).headers.get("X-Tokenmizer-Cache")

    question = [user("What is a mutex?")]
    provider.will(says("A lock."))
    assert [outcome(question), outcome(question)] == ["miss", "exact"]
    chunks = proxy.chat(question, session, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "A lock."
    assert len(provider.requests) == 1
    assert outcome([SYSTEM, *question]) == "miss"
    assert outcome(question, model="other") == "miss"
    assert outcome(question, temperature=1) == "miss"
    assert outcome(question, extra_headers={"Cache-Control": "no-cache"}) == "miss"
    assert "X-Tokenmizer-Cache" not in proxy.chat(question, raw=True).headers
    assert len(provider.requests) == 6


@pytest.mark.parametrize(
    "reply",
    [says("Looking.", calls=[call("c", "bash", command="date")]), says("Cut", finish="length")],
    ids=["a tool call", "cut off"],
)
def test_an_unfinished_turn_is_never_cached(proxy, provider, session, reply):
    provider.otherwise = reply
    for _ in range(2):
        proxy.chat([user(session)], session)
    assert len(provider.requests) == 2
