"""Writes a scripted reply in each protocol: the whole of it, and the events that stream it."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from tipstaff.suite.scripted.script import Json, Reply, Request, ToolUse


class Format(NamedTuple):
    whole: Callable[[Request, Reply, int], Json]
    events: Callable[[Request, Json], Iterator[bytes]] | None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _words(text: str) -> list[str]:
    return re.findall(r"\s*\S+|\s+", text)


def _named(kind: str, **fields: Any) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), msgspec.json.encode({"type": kind, **fields}))


def _chat(request: Request, reply: Reply, number: int) -> Json:
    calls = [
        {"id": f"call_{number}_{i}", "type": "function", "function": {"name": t.name, "arguments": _text(t.arguments)}}
        for i, t in enumerate(reply.tools)
    ]
    message = {"role": "assistant", "content": reply.text or None} | ({"tool_calls": calls} if calls else {})
    tokens, output = request.input_tokens, request.output_tokens
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": output, "total_tokens": tokens + output},
    }


def _chat_events(request: Request, whole: Json) -> Iterator[bytes]:
    counted = (request.body.get("stream_options") or {}).get("include_usage")
    common = {name: value for name, value in whole.items() if name not in ("choices", "usage")}
    common |= {"object": "chat.completion.chunk"} | ({"usage": None} if counted else {})
    choice = whole["choices"][0]
    deltas: list[Json] = [{"role": "assistant"}, *({"content": w} for w in _words(choice["message"]["content"] or ""))]
    deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(choice["message"].get("tool_calls", ()))]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if counted and whole["usage"]:
        chunks.append({"choices": [], "usage": whole["usage"]})
    for chunk in chunks:
        yield b"data: %b\n\n" % msgspec.json.encode(common | chunk)
    yield b"data: [DONE]\n\n"


def _message(request: Request, reply: Reply, number: int) -> Json:
    blocks: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{number}_{i}", "name": tool.name, "input": tool.arguments}
        for i, tool in enumerate(reply.tools)
    ]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "tool_use" if reply.tools else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": request.input_tokens, "output_tokens": request.output_tokens},
    }


def _message_events(request: Request, whole: Json) -> Iterator[bytes]:
    opening = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield _named("message_start", message=whole | opening)
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty: Json = {"text": ""}
            deltas = [{"type": "text_delta", "text": word} for word in _words(block["text"])]
        else:
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": _text(block["input"])}]
        yield _named("content_block_start", index=index, content_block=block | empty)
        yield from (_named("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield _named("content_block_stop", index=index)
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield _named("message_delta", delta=ending, usage={"output_tokens": whole["usage"]["output_tokens"]})
    yield _named("message_stop")


def _tool_item(tool: ToolUse, name: str) -> Json:
    item = {"id": f"fc_{name}", "call_id": f"call_{name}", "name": tool.name, "status": "completed"}
    item |= {"namespace": tool.namespace} if tool.namespace else {}
    if isinstance(tool.arguments, str):
        return item | {"type": "custom_tool_call", "input": tool.arguments}
    return item | {"type": "function_call", "arguments": _text(tool.arguments)}


def _response(request: Request, reply: Reply, number: int) -> Json:
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": content}
    items = [_tool_item(tool, f"{number}_{i}") for i, tool in enumerate(reply.tools)]
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "output": [message, *items] if reply.text else items,
        "usage": {
            "input_tokens": request.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": request.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": request.input_tokens + request.output_tokens,
        },
    }


def _response_events(request: Request, whole: Json) -> Iterator[bytes]:
    yield _named("response.created", response=whole | {"status": "in_progress", "output": [], "usage": None})
    for index, item in enumerate(whole["output"]):
        spoken = item["type"] == "message"
        yield _named("response.output_item.added", output_index=index, item=item | ({"content": []} if spoken else {}))
        if spoken:
            place, part = {"item_id": item["id"], "output_index": index, "content_index": 0}, item["content"][0]
            yield _named("response.content_part.added", part=part | {"text": ""}, **place)
            yield from (_named("response.output_text.delta", delta=word, **place) for word in _words(part["text"]))
        yield _named("response.output_item.done", output_index=index, item=item)
    yield _named("response.completed", response=whole)


def _embedding(request: Request, reply: Reply, number: int) -> Json:
    request.output_tokens = 0
    usage = {"prompt_tokens": request.input_tokens, "total_tokens": request.input_tokens}
    return {"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": [0.6, 0.8]}], "usage": usage}


def _count(request: Request, reply: Reply, number: int) -> Json:
    counted, request.input_tokens, request.output_tokens = request.input_tokens, 0, 0
    return {"input_tokens": counted}


FORMATS = {
    "/chat/completions": Format(_chat, _chat_events),
    "/messages": Format(_message, _message_events),
    "/responses": Format(_response, _response_events),
    "/embeddings": Format(_embedding, None),
    "/count_tokens": Format(_count, None),
    "/input_tokens": Format(_count, None),
}
