"""Turns a JSON Schema into a function that says what is wrong with a value."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from tipstaff.verify.results import Unmet

Schema = dict[str, Any] | bool


def validator(schema: Schema) -> Callable[[Any], str | None]:
    """Raises Unmet if the schema is bad."""
    try:
        compiled = jsonschema_rs.validator_for(
            schema, offline=True, validate_formats=True, pattern_options=jsonschema_rs.RegexOptions(), mask="the value"
        )
    except jsonschema_rs.ValidationError as error:
        hint = " (patterns have no look-around or back-references)" * error.message.endswith('"regex"')
        raise Unmet("error", f"bad schema at {_place(error)}: {error.message}{hint}") from error
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise Unmet("error", f"bad schema: {str(error).splitlines()[0]}") from error
    if _is_circular(schema):
        raise Unmet("error", "bad schema: a `$ref` leads back to itself without going into the value")

    def violation(value: Any) -> str | None:
        try:
            compiled.validate(value)
        except jsonschema_rs.ValidationError as error:
            return f"breaks the schema at {_place(error)}: {error.message}"
        return None

    return violation


def _place(error: jsonschema_rs.ValidationError) -> str:
    return "/" + "/".join(map(str, error.instance_path))


def _is_circular(schema: Schema) -> bool:
    """The library takes such a loop to hold for every value, which would be a pass that checked nothing."""
    graph: dict[int, list[int]] = {}
    waiting: list[tuple[Any, Any]] = [(schema, schema)]
    while waiting:
        node, base = waiting.pop()
        if isinstance(node, dict):
            name = node.get("$id", node.get("id"))
            base = node if isinstance(name, str) and not name.startswith("#") else base
            graph[id(node)] = [id(other) for other in _in_place(node, base) if isinstance(other, dict)]
            waiting += [(child, base) for child in node.values()]
        elif isinstance(node, list):
            waiting += [(child, base) for child in node]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False


def _in_place(node: dict[str, Any], base: Any) -> Iterator[Any]:
    """The schemas that `node` applies to the very value that it is given."""
    yield from (node.get(keyword) for keyword in ("not", "if", "then", "else"))
    for keyword in ("allOf", "anyOf", "oneOf"):
        if isinstance(node.get(keyword), list):
            yield from node[keyword]
    if isinstance(reference := node.get("$ref"), str) and reference.partition("/")[0] == "#":
        for step in unquote(reference).split("/")[1:]:
            base = base.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(base, dict) else None
        yield base
