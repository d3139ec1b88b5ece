"""What a request asks of the gate. Where servers differ on what it means, every meaning is judged."""

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from tipstaff.hosts.mcp import wire
from tipstaff.hosts.mcp.wire import Json
from tipstaff.policy.calls import ToolCall

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_IGNORED_IN_URLS = dict.fromkeys(map(ord, "\t\r\n"))
_BLANKS = "".join(map(chr, range(33)))


class Readings(NamedTuple):
    call: ToolCall
    also: list[ToolCall]


def of_tool_call(params: Json, schema: object, prefix: str, cwd: str) -> Readings:
    """`schema` is the tool's input schema, if the server has listed it."""
    name, arguments = params["name"], params.get("arguments") or {}
    properties = wire.at(schema, "properties")
    properties = properties if isinstance(properties, dict) else {}
    wire.check_spelling(arguments, properties)
    undeclared = {key: wire.folded(key) for key in arguments if key not in properties}
    if any(count > 1 for count in Counter(undeclared.values()).values()):
        raise wire.UnclearError("two of its arguments have names that differ only in case", wire.INVALID_PARAMS)
    loose = {
        undeclared.get(key, key): value if wire.at(properties, key, "type") == "string" else _unpacked(value)
        for key, value in arguments.items()
    }
    if name != name.partition("\0")[0].strip():
        raise wire.UnclearError("its tool's name has a blank or a zero byte at its edge", wire.INVALID_PARAMS)
    also = [ToolCall(prefix + name, loose, cwd)] if loose != arguments else []
    return Readings(ToolCall(prefix + name, arguments, cwd), also)


def _unpacked(value: object) -> object:
    """The official Python server reads a list or an object out of a string, where it expects one."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        return wire.loosely(value.encode()) or value
    return value


def of_resource_read(uri: str, cwd: str) -> Readings | None:
    """None unless the resource is a file."""
    if not (paths := file_paths(uri)):
        return None
    return Readings(
        ToolCall(wire.READ, {"uri": uri}, cwd), [ToolCall("read", {"file_path": path}, cwd) for path in paths]
    )


def file_paths(uri: str) -> list[str]:
    """Every path that a server might open for this URI.

    One parses it as a browser does. Another cuts off `file://` and opens the rest. A third fills the template
    `file:///{path}` and looks in its own folder.
    """
    cleaned = uri.strip(_BLANKS).translate(_IGNORED_IN_URLS)
    scheme = _SCHEME.match(cleaned)
    if scheme and scheme[1].lower() != "file":
        return []
    rest = cleaned[scheme.end() :] if scheme else cleaned
    spellings = [rest, re.split("[?#]", rest, maxsplit=1)[0].replace("\\", "/")]
    paths: list[str] = []
    for spelling in spellings:
        whole = spelling.removeprefix("//")
        paths += [whole, whole.removeprefix("/")] if scheme else [spelling]
        if spelling.startswith("//"):
            paths.append("/" + whole.partition("/")[2])
    decoded = [form.partition("\0")[0] for path in paths for form in (unquote(path), path)]
    return list(dict.fromkeys(filter(None, decoded)))
