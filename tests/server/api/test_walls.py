"""Walks the router's own list of routes. One that is not guarded, or not accounted for here, fails these tests."""

import re
from functools import partial

import jsonschema_rs
import msgspec
import pytest

from tipstaff.access.capabilities import CAPABILITIES, Action
from tipstaff.accounts.approvals import Question, post
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.keys import create_key
from tipstaff.accounts.runs import open_run
from tipstaff.accounts.shapes import Request
from tipstaff.accounts.targets import id_fields
from tipstaff.ledger.records import RunStarted
from tipstaff.server.api.route import Route
from tipstaff.server.api.table import ROUTES

OPEN = {"/healthz", "/api/openapi.json"}
TABLE = {(route.method, f"/api{route.path}"): route for route in ROUTES}
SAMPLES = {
    "name": "sample", "title": "sample", "kind": "case", "reason": "sample", "source": "sample", "text": "sample",
    "outcome": "sample", "grants": ["reviewer"], "visibility": "escalation_only", "sensitivity": "internal",
    "role": {"title": "sample", "skills": [{"name": "sample"}]}, "dossier": {}, "ratings": [{"score": 1}], "result": 1,
    "answer": "once", "limit_usd": 1,
}  # fmt: skip


def walk(api):
    """Each route that the router would serve, as its method, its path, and its line in the table if it has one."""
    for each in api.app.router.routes():
        method, path = each.method.replace("*", "POST"), each.resource.canonical
        if path not in OPEN:
            assert (method, path) in TABLE or path.startswith("/v1/"), f"{method} {path} is outside the access engine"
            yield method, path, TABLE.get((method, path))


def send(client, method, path, route, ids, only=None):
    """A valid request. Its ids are from `ids`, but for the one field that `only` gives."""
    if route is None:
        return client.send(method, path.format(name="", rest="files"), {"model": "small"} if method == "POST" else None)
    named, only, values = id_fields(route.case.request), only or {}, {}
    for field in msgspec.structs.fields(route.case.request):
        if field.required or field.name in only:
            value = only.get(field.name) or (ids[named[field.name]] if field.name in named else SAMPLES[field.name])
            values[field.name] = [value] if field.name in ("to", "reveal") else value
    rest = {name: value for name, value in values.items() if name not in route.path_fields}
    return client.send(method, path.format(**values), **{"body" if route.has_body else "params": rest})


async def tenant(api, org):
    """An owner, and one of everything that a request can name."""
    owner, other = api.member("owner", org=org), api.member("reviewer", org=org)
    payer, _ = open_run(api.store, org, RunStarted(org, "standard", ()), 10**9)
    question = Question(f"{org}1", org, payer.run, 1, f"/{org}", "bash", org, "rule", {})
    api.store.write_now(org, partial(post, question))
    resource = (await owner.make("/cases", title=org, role=SAMPLES["role"]))["id"]
    piece = await owner.make(f"/cases/{resource}/evidence", sensitivity="public", dossier={})
    investigation = (await owner.make("/investigations", name=org))["id"]
    ids = {"key": other.key, "member": other.id, "run": payer.run, "approval": question.id, "resource": resource}
    return owner, ids | {"evidence": piece["id"], "investigation": investigation}


async def test_every_route_refuses_no_key_a_made_up_key_and_a_revoked_one(api):
    owner, ids = await tenant(api, "acme")
    await owner.delete(f"/keys/{owner.key}")
    routes = list(walk(api))
    assert len(routes) > len(ROUTES)
    for method, path, route in routes:
        for client in (api.holding(None), api.holding("tsk-" + "0" * 48), api.holding("tsl-0"), owner):
            expected = 403 if client is owner and "{rest}" in path else 401  # That path is refused to everyone.
            assert (await send(client, method, path, route, ids)).status == expected, (method, path)


async def test_a_default_key_and_a_runs_token_can_only_call_models(api):
    owner, ids = await tenant(api, "acme")
    _, run_token = open_run(api.store, "acme", RunStarted("dsh", "standard", (), key=owner.key), None)
    for client in (api.holding(create_key(api.store, "app", "acme")[1]), api.holding(run_token)):
        assert (await client.chat()).status == 200
        for method, path, route in walk(api):
            if route and not route.case.action.name.startswith("runs."):  # A run is a way of calling models.
                assert (await send(client, method, path, route, ids)).status in (403, 404), path
                assert (await api.records())[-1]["code"] == "missing-capability"


async def test_a_runs_token_cannot_start_another_run(api, owner):
    assert (await api.holding((await owner.make("/runs"))["token"]).post("/runs")).rule == "wrong-proof"


async def test_an_agents_own_token_can_neither_write_its_runs_records_nor_end_it(api):
    _, token = open_run(api.store, "acme", RunStarted("dsh", "standard", ()), None)
    agent, forged = api.holding(token), [{"record": {"kind": "session.ended"}}]
    assert (await agent.post("/run/records", reports=forged)).rule == "wrong-proof"
    assert (await agent.post("/run/end", exit_status=0)).rule == "wrong-proof"
    assert [record["kind"] for record in await api.records()] == ["run.started", "access.decided", "access.decided"]


@pytest.mark.usefixtures("either_store")
async def test_reports_that_are_sent_again_are_filed_once(api, owner):
    laptop = api.holding((await owner.make("/runs"))["token"])

    async def report(after, count):
        reports = [{"record": {"kind": "step.ended", "step": step}} for step in range(after, after + count)]
        return await laptop.post("/run/records", after=after, reports=reports)

    first, longer, late, following = [(await report(*each)).body["seqs"] for each in ((0, 2), (0, 3), (0, 2), (3, 1))]
    assert first == late == longer[:2]
    assert (await report(0, 2)).status == (await report(9, 1)).status == 400
    filed = [(record["step"], record["seq"]) for record in await api.records() if record["kind"] == "step.ended"]
    assert filed == list(enumerate(longer + following))


async def test_every_route_needs_its_own_capability(api):
    _, ids = await tenant(api, "acme")
    clients = {}
    for method, path, route in walk(api):
        needed = route.case.action.capability if route else "call_models"
        if needed != "sign_in" and "{rest}" not in path:
            if needed not in clients:
                clients[needed] = api.member(*(each for each in CAPABILITIES if each != needed), name=needed)
            assert (await send(clients[needed], method, path, route, ids)).status in (403, 404), (method, path)
            assert "missing-capability" in (await api.records())[-1].values()


@pytest.mark.usefixtures("either_store")
async def test_another_tenants_id_is_answered_as_one_that_does_not_exist_and_recorded_on_both_sides(api):
    (_, theirs), (rival, ours) = await tenant(api, "acme"), await tenant(api, "rival")
    before, expected = len(await api.records("acme")), []
    for method, path, route in walk(api):
        for field, kind in id_fields(route.case.request).items() if route else ():
            real = await send(rival, method, path, route, ours, {field: theirs[kind]})
            absent = await send(rival, method, path, route, ours, {field: "0123456789ab"})
            assert real.status == absent.status == 404, (method, path, field)
            assert real.text.replace(real.decision, "") == absent.text.replace(absent.decision, "")
            one, other = ({**each, "seq": 0, "time": 0, "targets": 0} for each in (await api.records("rival"))[-2:])
            assert one == other
            expected.append(("access.attempted", real.decision, [f"{kind}:{theirs[kind]}"]))
    assert len(expected) > 20
    assert [(r["kind"], r["decision"], r["targets"]) for r in (await api.records("acme"))[before:]] == expected


@pytest.mark.usefixtures("either_store")
async def test_every_route_works_for_its_own_tenant_as_documented_and_shows_nothing_of_another(api):
    (owner, theirs), (rival, ours) = await tenant(api, "hidden"), await tenant(api, "rival")
    await owner.put("/budgets", limit_usd=7)
    assert (await owner.chat("big")).status == 200
    document = (await api.holding(None).get("/openapi.json")).body
    clients = {
        **dict.fromkeys(("runs.report", "runs.end"), api.holding((await rival.make("/runs"))["token"])),
        "session.close": api.holding((await rival.make("/session"))["token"]),
        "invitation.accept": api.holding(
            (await rival.make("/members", name="new", grants=["reviewer"]))["invitation"]["token"]
        ),
    }
    for method, path, route in sorted(walk(api), key=lambda each: each[0] == "DELETE"):
        reply = await send(clients.get(route and route.case.action.name, rival), method, path, route, ours)
        assert not [secret for secret in (*theirs.values(), owner.id, owner.key) if secret in reply.text], path
        if route:
            assert "hidden" not in reply.text  # It is in all of that tenant's names and texts.
            assert reply.status == route.status, (method, path, reply.text)
            assert re.fullmatch(r"rival:\d+", reply.decision)
            described = document["paths"][path][method.lower()]["responses"][str(reply.status)]
            schema = described["content"]["application/json"]["schema"]
            jsonschema_rs.validate(schema | {"components": document["components"]}, reply.body)
    assert (await rival.get("/spend")).body["total_usd"] == 0 < (await owner.get("/spend")).body["total_usd"]


async def test_naming_another_organisation_is_refused_everywhere(api, owner):
    rival = api.member("owner", org="rival")
    for path in [path for method, path, route in walk(api) if route and method == "GET" and "{" not in path]:
        real, absent = await rival.get(path, org="acme"), await rival.get(path, org="nobody")
        assert (real.status, real.rule) == (absent.status, absent.rule) == (403, "false-claim")
        assert (await api.records())[-1]["decision"] == real.decision
        assert (await owner.get(path, org="acme", principal=owner.id)).status == 200
    assert api.store.read("SELECT org FROM orgs ORDER BY org") == [("acme",), ("rival",)]


def test_a_route_cannot_be_made_from_a_bare_function_or_with_an_unchecked_id():
    class Loose(Request, kw_only=True):
        id: str

    def peek(turn: Turn, request: Loose) -> str:
        return request.id

    with pytest.raises(TypeError, match="needs a use case"):
        Route("GET", "/peek", peek)
    with pytest.raises(TypeError, match="not typed as an id"):
        Route("GET", "/peek/{id}", use_case(Action("peek", "read_keys"))(peek))


async def test_the_document_is_whole(api):
    reply = await api.holding(None).get("/openapi.json")
    operations = [operation for path in reply.body["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(ROUTES)
    assert all(operation["summary"] for operation in operations)
    for section, name in re.findall(r'"\$ref":"#/components/(\w+)/([^"]+)"', reply.text):
        assert name in reply.body["components"][section]
        assert re.fullmatch(r"[\w.-]+", name)
