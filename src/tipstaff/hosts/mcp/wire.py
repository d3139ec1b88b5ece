"""JSON-RPC as MCP uses it. A client's line goes on only if every JSON parser would read it in the same way."""

import json
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

Json = dict[str, Any]
Id = str | int | float

CALL, READ, CANCELLED = "tools/call", "resources/read", "notifications/cancelled"
PARSE_ERROR, INVALID_REQUEST, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32602, -32603
VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"

_ENVELOPE = ("jsonrpc", "id", "method", "params")
_PARAMS = ("name", "arguments", "uri")


class UnclearError(Exception):
    """A message that the proxy and the server might read differently. It never reaches the server."""

    def __init__(self, cause: str, code: int = INVALID_REQUEST) -> None:
        super().__init__(f"Tipstaff did not pass this message on, since {cause}.")
        self.code = code


def parse(line: bytes) -> Any:
    try:
        value = msgspec.json.decode(line)  # Refuses bad UTF-8, half a surrogate pair, NaN and comments.
        if msgspec.json.encode(value) != line:  # What encodes back to the same bytes repeats no key.
            json.loads(line, object_pairs_hook=_check_repeats)
    except RecursionError:
        raise UnclearError("it nests too deeply", PARSE_ERROR) from None
    except ValueError as error:
        raise UnclearError(f"it is not strict JSON ({error})", PARSE_ERROR) from None
    return value


def _check_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len({key for key, _ in pairs}) < len(pairs):
        raise UnclearError("an object in it has the same key twice")


def folded(name: str) -> str:
    """A name as the loosest reader takes it. Go matches keys in any case, and C stops at a zero byte."""
    return unicodedata.normalize("NFKC", name.partition("\0")[0]).strip().upper().lower()


def check_spelling(names: Iterable[str], known: Iterable[str]) -> None:
    """Refuses a name that is not one of `known`, yet could be taken for one."""
    exact = set(known)
    if others := [name for name in names if name not in exact]:
        loose = {folded(name): name for name in exact}
        for name in others:
            if (meant := loose.get(folded(name))) is not None:
                raise UnclearError(f"{name[:80]!a} could be taken for {meant!a}")


def check(message: object) -> None:
    """Raises unless it is plain whether, and on what, the message needs a verdict."""
    if not isinstance(message, dict):
        raise UnclearError("it is not a JSON object")
    check_spelling(message, _ENVELOPE)
    if "method" not in message:
        return
    if not isinstance(method := message["method"], str):
        raise UnclearError("its method is not a string")
    check_spelling([method], (CALL, READ))
    if method in (CALL, READ):
        subject = "name" if method == CALL else "uri"
        params = message.get("params")
        if not (isinstance(params, dict) and isinstance(params.get(subject), str)):
            raise UnclearError(f"`params.{subject}` is not a string", INVALID_PARAMS)
        check_spelling(params, _PARAMS)
        if not isinstance(params.get("arguments"), dict | None):
            raise UnclearError("`params.arguments` is not an object", INVALID_PARAMS)


def at(value: object, *path: str) -> Any:
    """The value under these keys, or None if the message has another shape."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_id(value: object) -> Id | None:
    return value if isinstance(value, Id) and not isinstance(value, bool) else None


def request_id(message: object) -> Id | None:
    """None for a notification, a response or anything else that gets no reply."""
    return as_id(at(message, "id")) if at(message, "method") is not None else None


def response_id(message: object) -> Id | None:
    return as_id(at(message, "id")) if at(message, "method") is None else None


def loosely(line: bytes) -> Any:
    """What a lenient parser makes of a line, for replying to it or taking note of it. Never for a verdict."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(line)
    with suppress(ValueError, RecursionError):
        return json.loads(line.decode("utf-8-sig", errors="replace"))
    return None


def each(value: Any) -> list[Any]:
    """The messages of a batch, or the one message."""
    return value if isinstance(value, list) else [value]


def result(request: Id | None, value: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request, "result": value}


def error(request: Id | None, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}}


def encode(value: object) -> bytes:
    """For the proxy's own messages, which may quote an id that only the standard library can write."""
    return json.dumps(value, separators=(",", ":")).encode()


def refusal(request: Json, text: str) -> Json:
    """A tool's failure is a result, since clients show that to the model and keep protocol errors from it."""
    if request["method"] != CALL or at(request, "params", "task") is not None:
        return error(request_id(request), INVALID_PARAMS, text)
    failure = {"content": [{"type": "text", "text": text}], "isError": True}
    return result(request_id(request), failure | {"resultType": "complete"} if is_stateless(request) else failure)


def is_stateless(request: object) -> bool:
    """From revision 2026-07-28 there is no handshake, and each request names its revision."""
    return isinstance(at(request, "params", "_meta", VERSION), str)
