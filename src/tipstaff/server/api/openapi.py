"""Generates the OpenAPI document from the route table."""

from functools import cache
from typing import Any

import msgspec

from tipstaff.access.facts import Claim
from tipstaff.server.api.errors import STATUSES, Error
from tipstaff.server.api.parsing import ClaimedName
from tipstaff.server.api.route import PREFIX, Route
from tipstaff.server.api.table import ROUTES

Json = dict[str, Any]

_REF = "#/components/schemas/{name}"


@cache
def document() -> Json:
    from importlib.metadata import version

    (error, *responses), schemas = msgspec.json.schema_components(
        [Error, *(r.case.response for r in ROUTES)], ref_template=_REF
    )
    paths: dict[str, Json] = {}
    for route, response in zip(ROUTES, responses, strict=True):
        (_,), parts = msgspec.json.schema_components([route.case.request], ref_template=_REF)
        request = parts.pop(route.case.request.__name__)
        schemas |= parts
        paths.setdefault(PREFIX + route.path, {})[route.method.lower()] = _operation(route, request, response)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tipstaff", "version": version("tipstaff")},
        "security": [{"bearer": []}, {"apiKey": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "parameters": {name: _claim(name) for name in Claim._fields},
            "responses": {str(status): {"description": text, **_json(error)} for status, text in STATUSES.items()},
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
            },
        },
    }


def _operation(route: Route, request: Json, response: Json) -> Json:
    action, fields = route.case.action, request["properties"]
    required = [name for name in request["required"] if name not in route.path_fields]
    parameters = [_parameter(name, "path", fields.pop(name), required=True) for name in route.path_fields]
    operation: Json = {
        "operationId": action.name,
        "tags": [route.path.split("/")[1]],
        "summary": route.case.summary,
        "description": f"Needs the capability `{action.capability}`.",
        "x-capability": action.capability,
        "parameters": parameters,
        "responses": {
            str(route.status): {"description": "Done", **_json(response)},
            **{str(status): {"$ref": f"#/components/responses/{status}"} for status in STATUSES},
        },
    }
    if not route.has_body:
        parameters += [_parameter(name, "query", each, required=name in required) for name, each in fields.items()]
    elif fields:
        operation["requestBody"] = {"required": bool(required), **_json(request | {"required": required})}
    parameters += [{"$ref": f"#/components/parameters/{name}"} for name in Claim._fields]
    return operation


def _parameter(name: str, place: str, schema: Json, *, required: bool) -> Json:
    """A query has no null: an optional parameter is left out."""
    if "anyOf" in schema:
        schema = next(each for each in schema["anyOf"] if each.get("type") != "null")
    return {"name": name, "in": place, "required": required, "schema": schema}


def _claim(name: str) -> Json:
    description = f"Refuses the request unless its key proves this {name}."
    return _parameter(name, "query", msgspec.json.schema(ClaimedName), required=False) | {"description": description}


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
