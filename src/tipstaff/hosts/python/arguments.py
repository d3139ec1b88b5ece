"""Turns the arguments of a Python call into those of a tool call, and into the calls that it declares itself to be."""

import inspect
import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any

from tipstaff.config.errors import InputError, nearest
from tipstaff.policy.calls import ToolCall

Source = str | Sequence[str] | Callable[..., object]
"""The name of a parameter, several names, or a function that takes the tool's arguments by name."""

_FRAMEWORKS = ("agents", "fastmcp", "google", "langchain", "langgraph", "llama_index", "mcp", "pydantic_ai")
_MAX_DEPTH = 100


def plain(value: object, depth: int = 0) -> Any:
    """The value as JSON could hold it. Raises `ValueError` for one that holds itself."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"its arguments nest more than {_MAX_DEPTH} levels deep")
    match value:
        case Enum():
            return plain(value.value, depth + 1)
        case str():
            return str.__str__(value)  # A subclass becomes a plain string, whatever its own `__str__` says.
        case None | bool() | int() | float():
            return value
        case bytes() | bytearray() | memoryview():
            return bytes(value).decode(errors="replace")
        case os.PathLike():
            return os.fsdecode(value)
        case Mapping():
            return {str(plain(key, depth + 1)): plain(item, depth + 1) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [plain(item, depth + 1) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return plain({field.name: getattr(value, field.name) for field in fields(value)}, depth)
    if names := getattr(value, "__struct_fields__", None):
        return plain({name: getattr(value, name) for name in names}, depth)
    if hasattr(type(value), "model_fields"):
        return plain(dict(value), depth)  # type: ignore[call-overload]
    return str(value)


def by_name(signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Defaults are included, since the tool acts on them too."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    named: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named = value | named
        else:
            named[name] = value
    return named


def from_the_model(named: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the object and the framework's context, which the program supplies and which may hold its keys."""
    return {name: value for name, value in named.items() if name not in ("self", "cls") and not _is_context(value)}


def _is_context(value: object) -> bool:
    return any(
        ("Context" in kind.__name__ or "Runtime" in kind.__name__) and kind.__module__.split(".")[0] in _FRAMEWORKS
        for kind in type(value).__mro__
    )


@dataclass(frozen=True, slots=True)
class Declared:
    """What a tool says that it does with its arguments."""

    reads: Source = ()
    writes: Source = ()
    deletes: Source = ()
    runs: Source = ()
    fetches: Source = ()
    cwd: Source = ()

    def check(self, tool: str, signature: inspect.Signature) -> None:
        """A misspelt name would leave the tool unguarded."""
        parameters = signature.parameters
        for field in fields(self):
            for name in _names(getattr(self, field.name)):
                if name not in parameters:
                    raise InputError(f"{tool}: `{field.name}` names no parameter `{name}`{nearest(name, parameters)}")

    def folder(self, named: Mapping[str, Any]) -> str:
        return os.path.join(os.getcwd(), *_texts(self.cwd, named))

    def calls(self, named: Mapping[str, Any], cwd: str) -> list[ToolCall]:
        """The same acts, spelled with tools that the gate knows."""
        commands = [shlex.join(_flat(each)) if isinstance(each, list) else each for each in _values(self.runs, named)]
        return [
            *(ToolCall("read", {"file_path": path}, cwd) for path in _texts(self.reads, named)),
            *(ToolCall("write", {"file_path": path}, cwd) for path in _texts(self.writes, named)),
            *(ToolCall("delete_path", {"path": path}, cwd) for path in _texts(self.deletes, named)),
            *(ToolCall("bash", {"command": command}, cwd) for command in commands),
            *(ToolCall("web_fetch", {"url": url}, cwd) for url in _texts(self.fetches, named)),
        ]


def _names(source: Source) -> Sequence[str]:
    return () if callable(source) else (source,) if isinstance(source, str) else source


def _values(source: Source, named: Mapping[str, Any]) -> Iterator[str | list[Any]]:
    for value in [source(**named)] if callable(source) else [named[name] for name in _names(source)]:
        if isinstance(value, Iterator) or not isinstance(text := plain(value), str | list | None):
            raise ValueError(f"a path, command or address must be text or a list of it, not {type(value).__name__}")
        if text is not None:
            yield text


def _flat(value: str | list[Any]) -> list[str]:
    return [text for item in value for text in _flat(item)] if isinstance(value, list) else [str(value)]


def _texts(source: Source, named: Mapping[str, Any]) -> list[str]:
    return _flat(list(_values(source, named)))
