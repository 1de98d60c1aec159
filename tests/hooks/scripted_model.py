"""A stand-in for a model on the loopback interface, in the four wire formats of the clients.

A request that offers tools takes the next step from `steps`. Any other gets a fixed summary.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SUMMARY = "<state_snapshot>The conversation so far was short.</state_snapshot>"


class Step(NamedTuple):
    text: str = ""
    tool: str = ""
    arguments: object = None
    """Or a function that makes them from the request that this step answers."""
    prompt_tokens: int = 100


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.requests = [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body, model, step = json.loads(raw), self.server, Step(SUMMARY)
        if "count" in self.path.lower():
            return self._send("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        tools = body.get("tools") and body["tools"] != [{"functionDeclarations": []}]
        if tools or b'"additional_tools"' in raw:
            model.requests.append(json.dumps(body, ensure_ascii=False))
            step = model.steps.pop(0) if model.steps else Step(SUMMARY)
            if callable(step.arguments):
                step = step._replace(arguments=step.arguments(model.requests[-1]))
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(next(_gemini(step))))
        if "/completions" in self.path and not body.get("stream"):
            choice = {"index": 0, "message": _chat_message(step), "finish_reason": "stop"}
            return self._send("application/json", json.dumps({"id": "c", "choices": [choice]}))
        wire = next(wire for part, wire in _WIRES.items() if part in self.path)
        events = [
            (f"event: {one['type']}\n" if "type" in one else "") + f"data: {json.dumps(one)}\n\n"
            for one in wire(step)
        ]
        return self._send(
            "text/event-stream", "".join(events) + "data: [DONE]\n\n" * (wire is _chat)
        )

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _anthropic(step):
    usage = {"input_tokens": step.prompt_tokens, "output_tokens": 1}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    if step.tool:
        block = {"type": "tool_use", "id": _id("toolu"), "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if step.tool else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(step):
    content = [{"type": "output_text", "text": step.text}]
    item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    if step.tool:
        script = f"text(await tools.{step.tool}({json.dumps(step.arguments)}));"
        item = {"type": "custom_tool_call", "call_id": _id("call"), "name": "exec", "input": script}
    tokens = step.prompt_tokens
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _gemini(step):
    call = {"functionCall": {"name": step.tool, "args": step.arguments}}
    content = {"role": "model", "parts": [call if step.tool else {"text": step.text}]}
    yield {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": step.prompt_tokens, "candidatesTokenCount": 1},
    }


def _chat_message(step):
    function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
    call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
    return {"role": "assistant"} | ({"tool_calls": [call]} if step.tool else {"content": step.text})


def _chat(step):
    chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "model": "m1"}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step.tool else "stop"}
    usage = {"prompt_tokens": step.prompt_tokens, "completion_tokens": 1}
    yield chunk | {"choices": [{"index": 0, "delta": _chat_message(step)}]}
    yield chunk | {"choices": [ending], "usage": usage}


_WIRES = {
    "/messages": _anthropic,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/completions": _chat,
}
