"""The official client, the real proxy and real litellm, against a scripted provider."""

import json
import socket

import openai
import pytest

from tests.proxy.running import RunningProxy, assistant, user
from tests.support.provider import KEY, call, fails, hangs, says
from tests.support.server import PATIENCE_S, eventually

pytestmark = pytest.mark.xdist_group("proxy")

HELLO = [user("Hello")]
TOOLS = [{"type": "function", "function": {"name": "bash", "parameters": {"type": "object"}}}]
CALLS = [call("call_1", "bash", command="ls"), call("call_2", "bash", command="echo é")]


def text_of(stream):
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


def test_a_request_with_no_session_is_passed_on_whole_and_not_stored(proxy, provider):
    provider.will(says("Grüße, marmalade"))
    messages = [{"role": "system", "content": "Be brief."}, user("Name a quince preserve")]
    options = {"temperature": 0.2, "max_tokens": 50, "stop": ["\n"], "seed": 7}
    reply = proxy.chat(messages, model="org/model:8b", extra_body={"min_p": 0.1}, **options)
    assert provider.requests == [
        {"model": "org/model:8b", "messages": messages, "min_p": 0.1, **options}
    ]
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert (reply.id, reply.object, reply.model) == (
        "chatcmpl-1",
        "chat.completion",
        "org/model:8b",
    )
    assert reply.choices[0].message.content == "Grüße, marmalade"
    assert (reply.choices[0].finish_reason, reply.usage.total_tokens) == ("stop", 120)
    assert b"quince" not in proxy.stored() and b"marmalade" not in proxy.stored()


@pytest.mark.parametrize("model", ["gpt-5", "gpt-5-codex", "o3", "openai/gpt-4o"])
def test_a_model_name_that_litellm_knows_changes_nothing(proxy, provider, model):
    messages = [{"role": "developer", "content": "Be brief."}, *HELLO]
    options = {"tools": TOOLS, "reasoning_effort": "low", "temperature": 0.2}
    proxy.chat(messages, model=model, **options)
    assert provider.paths == ["/v1/chat/completions"]
    assert provider.requests == [{"model": model, "messages": messages, **options}]


def test_a_stream_keeps_its_text_and_usage(proxy, provider):
    provider.will(says("A reply in several pieces."))
    chunks = list(proxy.chat(HELLO, stream=True, stream_options={"include_usage": True}))
    assert text_of(chunks) == "A reply in several pieces."
    reasons = [chunk.choices[0].finish_reason for chunk in chunks if chunk.choices]
    assert list(filter(None, reasons)) == ["stop"]
    assert (chunks[-1].usage.prompt_tokens, chunks[-1].usage.completion_tokens) == (100, 20)


def test_a_stream_that_repeats_itself_is_not_cut(proxy, provider):
    provider.will(says("0, 0," * 150))
    assert text_of(proxy.chat(HELLO, stream=True)) == "0, 0," * 150


def test_tool_calls_come_back_and_their_results_go_on(proxy, provider):
    provider.will(says(None, calls=CALLS))
    choice = proxy.chat(HELLO, tools=TOOLS, tool_choice="auto").choices[0]
    assert choice.finish_reason == "tool_calls"
    assert [one.model_dump() for one in choice.message.tool_calls] == CALLS
    results = [{"role": "tool", "tool_call_id": one["id"], "content": "ok"} for one in CALLS]
    proxy.chat([*HELLO, choice.message, *results], tools=TOOLS)
    first, second = provider.requests
    assert (first["tools"], first["tool_choice"]) == (TOOLS, "auto")
    assert second["messages"][1]["tool_calls"] == CALLS
    assert set(second["messages"][1]) <= {"role", "content", "tool_calls"}
    assert second["messages"][2:] == results


def test_streamed_tool_calls_add_up_in_the_client(proxy, provider):
    provider.will(says("Looking.", calls=CALLS))
    with proxy.client.chat.completions.stream(model="local", messages=HELLO) as stream:
        choice = stream.get_final_completion().choices[0]
    made = [(one.id, one.function.arguments) for one in choice.message.tool_calls]
    assert made == [(one["id"], one["function"]["arguments"]) for one in CALLS]
    assert (choice.message.content, choice.finish_reason) == ("Looking.", "tool_calls")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("status", [400, 401, 403, 404, 422, 429, 500, 503])
def test_a_provider_error_arrives_intact_and_is_not_retried(proxy, provider, status, stream):
    provider.will(fails(status, "Its own words.", {"Retry-After": "7"}, code="its_code"))
    with pytest.raises(openai.APIStatusError) as caught:
        proxy.chat(HELLO, stream=stream)
    error = caught.value
    assert (error.status_code, error.response.headers["Retry-After"]) == (status, "7")
    assert error.body == {
        "message": "Its own words.",
        "type": "scripted",
        "param": None,
        "code": "its_code",
    }
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("act", "status"),
    [
        (lambda handler, _: handler.reply(502, b"<h1>Bad Gateway</h1>"), 502),
        (lambda handler, _: handler.reply(200, b"<h1>A login page</h1>"), 502),
        (lambda handler, _: handler.connection.shutdown(socket.SHUT_RDWR), 502),
    ],
    ids=["html error", "html success", "no reply"],
)
def test_a_broken_provider_is_an_error_in_the_usual_shape(proxy, provider, act, status):
    provider.otherwise = act
    with pytest.raises(openai.APIStatusError) as caught:
        proxy.chat(HELLO)
    assert (caught.value.status_code, caught.value.body["type"]) == (status, "server_error")


@pytest.mark.parametrize("error", [{"message": "Overloaded.", "code": "busy"}, None])
def test_a_stream_that_breaks_is_an_error_and_no_reply(proxy, provider, session, error):
    def breaks(handler, _):
        handler.begin_stream()
        handler.delta({"content": "Half a thought"})
        if error:
            handler.event({"error": error})

    provider.will(breaks, says("A whole one."))
    with pytest.raises(openai.APIError) as caught:
        list(proxy.chat([user(session)], session, stream=True))
    assert not error or caught.value.body == error
    assert text_of(proxy.chat([user(session)], session, stream=True)) == "A whole one."
    assert b"Half a thought" not in proxy.stored()


def test_a_client_that_leaves_a_stream_hangs_up_on_the_provider(proxy, provider, session):
    provider.will(hangs)
    with proxy.chat([user(session)], session, stream=True) as stream:
        # The provider has not finished, so this also shows that chunks are not held back.
        assert next(chunk for chunk in stream if chunk.choices[0].delta.content)
    assert provider.hung_up.wait(PATIENCE_S)
    assert proxy.chat([user(session)], session).choices[0].message.content == "Done."
    assert b"half a" not in proxy.stored()


def test_a_waiting_request_holds_up_no_other_and_ends_with_its_client(proxy, provider):
    provider.will(hangs)
    body = json.dumps({"model": "local", "messages": HELLO})
    with socket.create_connection(("127.0.0.1", proxy.port)) as connection:
        connection.sendall(
            f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
            f"\r\nAuthorization: Bearer {proxy.token}\r\n\r\n{body}".encode()
        )
        eventually(lambda: provider.requests and not provider.script)
        assert proxy.chat(HELLO).choices[0].message.content == "Done."
    assert provider.hung_up.wait(PATIENCE_S)


def test_the_models_are_the_providers(proxy, provider):
    listed = {"object": "list", "data": [{"id": "local", "object": "model"}]}
    provider.will(lambda handler, _: handler.reply(200, listed), fails(401, "No."))
    assert [model.id for model in proxy.client.models.list()] == ["local"]
    assert provider.paths == ["/v1/models"]
    with pytest.raises(openai.AuthenticationError, match="No"):
        proxy.client.models.list()


def test_litellm_fetches_no_tokenizer_and_no_image_to_count_tokens(proxy, provider):
    provider.otherwise = says("A reply with no usage.", usage=None)
    image = {"url": f"{provider.address}/cat.png", "detail": "high"}
    messages = [user([{"type": "image_url", "image_url": image}])]
    for model in ("llama-3-8b", "command-r"):
        list(proxy.chat(messages, model=model, stream=True, stream_options={"include_usage": True}))
    assert provider.paths == ["/v1/chat/completions"] * 2
    assert provider.requests[0]["messages"] == messages
    assert not (proxy.home / ".cache").exists()


def test_with_no_api_base_the_name_chooses_the_provider(provider, tmp_path):
    anthropic = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "tool_use", "id": "t1", "name": "bash", "input": {"command": "ls"}}],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 9, "output_tokens": 3},
    }
    refusal = {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down."}}
    environment = {
        "ANTHROPIC_API_BASE": provider.address,
        "ANTHROPIC_API_KEY": KEY,
        "TOKENMIZER_LSP_PROXY_TOKEN": "chosen-token-1",
    }
    with RunningProxy(tmp_path, provider, "--no-cache", **environment) as proxy:
        assert "chosen-token-1" not in proxy.greeting
        model = "anthropic/claude-sonnet-4-5"
        provider.will(lambda handler, _: handler.reply(200, anthropic))
        # Taken as litellm's own arguments, these would redirect the call or replace its reply.
        own = {"api_base": f"{provider.address}/elsewhere", "mock_response": "Made up."}
        asked = [*HELLO, assistant("Hi."), user("List the files")]
        options = {"tools": TOOLS, "response_format": {"type": "json_object"}, "extra_body": own}
        reply = proxy.chat(asked, "one", model=model, **options)
        assert json.loads(reply.choices[0].message.tool_calls[0].function.arguments) == {
            "command": "ls"
        }
        assert (provider.paths, provider.headers[0]["x-api-key"]) == (["/v1/messages"], KEY)
        for stream in (False, True):
            provider.will(lambda handler, _: handler.reply(429, refusal))
            with pytest.raises(openai.RateLimitError) as caught:
                proxy.chat(HELLO, model=model, stream=stream)
            assert caught.value.body == refusal["error"]
        with pytest.raises(openai.BadRequestError, match="provider"):
            proxy.chat(HELLO, model="no-such-model")
        assert any("claude" in one.id for one in proxy.client.models.list())
    assert (proxy.process.returncode, proxy.attempts.read_text()) == (0, "")
    assert proxy.log.read_text() == ""
