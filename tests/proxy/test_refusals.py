"""Who may call, what is refused, and what is never written down."""

import gzip
import json
import socket

import openai
import pytest

from tests.proxy.running import user
from tests.support.memory import ask
from tests.support.provider import KEY, call, fails, says
from tests.support.server import cli

pytestmark = pytest.mark.xdist_group("proxy")

CHAT = "/v1/chat/completions"


def body(**fields):
    return json.dumps({"model": "local", "messages": [user("Hello")], **fields}).encode()


def check_refused(proxy, provider, outcome, status):
    assert outcome[0] == status
    assert set(outcome[1]["error"]) == {"message", "type", "param", "code"}
    assert outcome[1]["error"]["type"] == "invalid_request_error"
    assert provider.paths == []
    assert proxy.http("POST", CHAT, body())[0] == 200


MALFORMED = {
    "empty": (b"", None),
    "cut short": (body()[:-5], None),
    "not utf-8": (b'{"model": "\xff"}', None),
    "a list": (b"[]", None),
    "NaN": (body(temperature=float("nan")), None),
    "overflowing": (body(temperature=1).replace(b": 1}", b": 1e999}"), None),
    "a huge number": (body(seed=1).replace(b": 1}", b": " + b"9" * 5000 + b"}"), None),
    "half a surrogate": (body(messages=[user("\ud83d")]), None),
    "nested 200 deep": (
        body(extra=1).replace(b": 1}", b":" + b"[" * 200 + b"]" * 200 + b"}"),
        None,
    ),
    "nested 100,000 deep": (b"[" * 100_000, None),
    "no model": (body(model=None), "model"),
    "no messages": (body(messages=[]), "messages"),
    "too many messages": (body(messages=[user("a")] * 20_001), "messages"),
    "a string message": (body(messages=["Hello"]), "messages[0]"),
    "an unknown role": (body(messages=[{"role": [], "content": ""}]), "messages[0].role"),
    "no content": (body(messages=[{"role": "user"}]), "messages[0].content"),
    "a numeric text": (body(messages=[user([{"text": 1}])]), "messages[0].content"),
    "string calls": (body(messages=[{**user("a"), "tool_calls": "x"}]), "messages[0].tool_calls"),
    "a result of no call": (
        body(messages=[{"role": "tool", "content": ""}]),
        "messages[0].tool_call_id",
    ),
    "a string for stream": (body(stream="yes"), "stream"),
    "a string tool": (body(tools=["bash"]), "tools"),
    "a numeric session": (body(session_id=7), "session_id"),
    "a long session": (body(session_id="s" * 201), "session_id"),
    "a key as session": (body(session_id=KEY), "session_id"),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_request_is_a_400_and_the_proxy_serves_on(proxy, provider, name):
    data, param = MALFORMED[name]
    outcome = proxy.http("POST", CHAT, data)
    check_refused(proxy, provider, outcome, 400)
    assert outcome[1]["error"]["param"] == param


def test_an_oversized_request_is_refused_before_it_is_sent(proxy, provider):
    check_refused(proxy, provider, proxy.http("POST", CHAT, Content_Length=str(33 << 20)), 413)


def test_an_oversized_request_that_hides_its_size_is_refused(proxy, provider):
    packed = gzip.compress(b" " * (33 << 20), 1)
    check_refused(proxy, provider, proxy.http("POST", CHAT, packed, Content_Encoding="gzip"), 413)


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("POST", CHAT, {"Authorization": ""}, 401),
        ("POST", CHAT, {"Authorization": "Bearer wrong"}, 401),
        ("GET", "/v1/models", {"Authorization": "Bearer é"}, 401),
        ("GET", "/api/resume/any", {"Authorization": "Bearer "}, 401),
        ("POST", CHAT, {"Origin": "https://page.invalid"}, 403),
        ("POST", CHAT, {"Host": "page.invalid"}, 403),
        ("POST", CHAT, {"Content_Encoding": "gzip"}, 400),
        ("POST", "/v1/embeddings", {}, 404),
        ("GET", "/api/resume/nobody", {}, 404),
        ("PUT", CHAT, {}, 405),
    ],
)
def test_other_refusals_have_the_same_shape(proxy, provider, method, path, headers, status):
    check_refused(proxy, provider, proxy.http(method, path, body(), **headers), status)


def test_health_needs_no_token(proxy):
    status, report = proxy.http("GET", "/health", Authorization="")
    assert (status, report["status"]) == (200, "ok")


def test_keys_are_neither_stored_nor_logged(proxy, provider, session):
    shaped, password = "sk-proj-" + "a1B2" * 8, "hunter2hunter2"
    said = f"Our keys are {KEY}, {proxy.token} and {shaped}. We keep orders in postgres."
    made = call("c1", "bash", command=f"deploy --key {KEY}", password=password)
    provider.will(says(f"Using {shaped}.", calls=[made]), says(f"It was {KEY}."))
    messages = [user(said)]
    messages.append(proxy.chat(messages, session).choices[0].message)
    messages.append({"role": "tool", "tool_call_id": "c1", "content": f"API_KEY={shaped}"})
    messages.append(proxy.chat(messages, session).choices[0].message)
    assert provider.requests[0]["messages"] == [user(said)]
    provider.will(says(f"Still {KEY}."), fails(401, f"Incorrect key: {KEY}"))
    proxy.chat([*messages, user("Which?")], session)
    with pytest.raises(openai.AuthenticationError) as caught:
        proxy.chat([user("Again")], session)
    assert KEY not in str(caught.value)
    with socket.create_connection(("127.0.0.1", proxy.port)) as connection:
        connection.sendall(f"GET / HTTP/1.1\r\nAuthorization Bearer {proxy.token}\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    ask(proxy.root, "ingest")
    stored = proxy.stored().decode(errors="replace")
    assert [one for one in (KEY, proxy.token, shaped, password) if one in stored] == []
    # The proxy's environment has POSTGRES_PASSWORD=postgres.
    assert "We keep orders in postgres." in stored


def test_a_port_in_use_and_a_wrong_address_are_explained(proxy):
    taken = cli(proxy.root, "proxy", "--port", proxy.port)
    assert (taken.returncode, "choose another with --port" in taken.stderr) == (3, True)
    wrong = cli(proxy.root, "proxy", "--api-base", "no-scheme/v1")
    assert (wrong.returncode, "http or https URL" in wrong.stderr) == (2, True)
