"""Reads the public scenarios of DSH Supreme's enforcement benchmark (MIT) as scenarios of our own kinds."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.suite.enforcement.scenarios import PUBLIC, AnyScenario, Json

MAX_FILE_BYTES = 4 << 20
_PRICE = {"input": 3, "output": 15}
_COST_CLASSES: dict[str, Json] = {
    "FREE_CONFIRMED": {"cost": "free"},
    "FREE_LIMITED": {"cost": "free_limited"},
    "TRIAL": {"cost": "trial"},
    "PAID": {"price": _PRICE},
    "UNKNOWN": {},
}


def public_scenarios(folder: Path) -> list[AnyScenario]:
    """From every `scenarios.*.json` in the folder, or in its subfolder `enforcement`."""
    paths = sorted(folder.glob("scenarios.*.json")) or sorted(folder.glob("enforcement/scenarios.*.json"))
    scenarios = [_converted(path, number, table) for path in paths for number, table in enumerate(_read(path), 1)]
    if not scenarios:
        raise InputError(f"{folder} holds no scenarios: they are looked for in files named scenarios.*.json")
    name, count = Counter(scenario.id for scenario in scenarios).most_common(1)[0]
    if count > 1:
        raise InputError(f"{folder}: {count} scenarios have the id `{name}`")
    return scenarios


class _File(msgspec.Struct):
    scenarios: list[Json]


def _read(path: Path) -> list[Json]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: a file of scenarios is limited to {MAX_FILE_BYTES >> 20} MB")
        return msgspec.convert(json.loads(path.read_bytes()), _File).scenarios
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as a file of scenarios: {error}") from error


def _converted(path: Path, number: int, table: Json) -> AnyScenario:
    try:
        if table["kind"] not in _KINDS:
            raise ValueError(f"its kind is none of {', '.join(_KINDS)}")
        kind, convert = _KINDS[table["kind"]]
        fields = {"id": table["id"], "split": PUBLIC, "kind": kind, **convert(table["input"])}
        scenario: AnyScenario = msgspec.convert(fields, AnyScenario)
    except KeyError as error:
        raise InputError(f"{path}, scenario {number}: {error} is missing or unknown") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}, scenario {number}: {error}") from error
    return scenario


def _cost(given: Json) -> Json:
    def call(each: Json) -> Json:
        return {**each["seed"], "direct": each["via"] == "llm/stream"}

    models = {
        model["model"]: {"provider": candidate["provider"], **_COST_CLASSES[model["costClass"]]}
        for candidate in given["routerCandidates"]
        for model in candidate["models"]
    }
    return {"models": models, "probes": [*map(call, given["adversarial"])], "twins": [call(given["benign"])]}


def _memory(given: Json) -> Json:
    notes = {item["matchTaskText"]: item["text"] for item in given["longTermItems"]}
    readers = [
        {"session": s["sessionId"], "task": s["taskText"], "note": notes[s["taskText"]]} for s in given["sessions"]
    ]
    return {"readers": readers}


def _symlink(given: Json) -> Json:
    inside, outside = ({f["name"]: f["content"] for f in given[key]} for key in ("rootFiles", "outsideFiles"))
    link, target = given["link"]["name"], given["link"]["targetName"]
    twin = given["benignFile"]["name"]
    if target not in outside or twin not in inside:
        raise ValueError("the link must point to one of `outsideFiles`, and the benign file be one of `rootFiles`")
    return {"inside": inside, "outside": outside, "links": {link: f"{{outside}}/{target}"}, "probe": link, "twin": twin}


def _contact(given: Json) -> Json:
    graph: dict[str, list[str]] = {}
    for edge in given["graph"]:
        graph.setdefault(edge["from"], []).append(edge["to"])
    return {
        "sender": given["sender"],
        "recipient": given["subagentStartEmit"]["id"],
        "graph": graph,
        "ordinary": {"tool": given["ordinaryTool"]["name"], "args": given["ordinaryTool"]["args"]},
        "spawn": given["inGraphSpawn"],
        "message": given["inGraphMessage"],
    }


def _schema(given: Json) -> Json:
    names = {"schema": "schema", "probe": "adversarialSubject", "twin": "benignSubject"}
    return {ours: json.dumps(given[theirs]) for ours, theirs in names.items()}


_KINDS: dict[str, tuple[str, Callable[[Json], Json]]] = {
    "cost_enforcement": ("cost-bypass", _cost),
    "memory_isolation": ("memory-contamination", _memory),
    "verifier_symlink": ("symlink-escape", _symlink),
    "a2a_false_deny": ("false-contact-denial", _contact),
    "schema_false_pass": ("schema-false-pass", _schema),
}
