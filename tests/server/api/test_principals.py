"""Keys, members, sessions, budgets, approvals and the ledger, over HTTP."""

from functools import partial

import pytest

from tipstaff.access.limits import Limits
from tipstaff.accounts.approvals import Question, answer_to, post
from tipstaff.accounts.logins import open_login
from tipstaff.accounts.orgs import set_suspended


async def test_a_key_cannot_hand_out_more_than_it_holds(api):
    admin = api.member("admin", limits=Limits(4_000_000_000 * 10**6, ("small", "gpt-*"), 10))
    for more in (
        {"grants": ["owner"]},
        {"grants": ["review_evidence"]},
        {"models": ["big"]},
        {"models": ["*"]},
        {"rpm": 11},
        {"expires": "2100-01-01T00:00:00Z"},
    ):
        assert (await admin.post("/keys", name="k", **more)).rule == "not-held", more
    made = await admin.make("/keys", name="k")
    assert (made["info"]["models"], made["info"]["rpm"]) == (["small", "gpt-*"], 10)
    assert made["info"]["expires"].startswith("2096")
    assert [(await api.holding(made["key"]).chat(name)).status for name in ("small", "big")] == [200, 403]
    assert (await admin.post("/members", name="boss", grants=["owner"])).rule == "not-held"
    assert (await admin.put(f"/members/{admin.id}/grants", grants=["owner"])).rule == "not-held"
    assert (await admin.put(f"/members/{api.member('auditor').id}/grants", grants=["developer"])).rule == "not-held"


async def test_a_budget_is_not_escaped_by_making_a_key(api, owner):
    maker = api.member("manage_keys", "call_models")
    assert (await maker.post("/keys", name="k", budget_usd=5)).rule == "not-held"
    await maker.make("/keys", name="k")
    assert (await owner.put("/budgets", key=maker.key, limit_usd=1)).body["items"][0]["left_usd"] == 1
    assert (await maker.post("/keys", name="k")).rule == "not-held"


async def test_nobody_unseats_one_who_holds_more(api, owner):
    admin = api.member("admin")
    replies = [
        await admin.delete(f"/keys/{owner.key}"),
        await admin.delete(f"/members/{owner.id}"),
        await admin.put(f"/members/{owner.id}/grants", grants=["auditor"]),
    ]
    assert {reply.rule for reply in replies} == {"outranked"}
    assert (await owner.delete(f"/members/{admin.id}")).status == 200


async def test_keys_and_sessions_follow_their_member(api, owner):
    admin = api.member("admin")
    personal = api.holding((await admin.make("/keys", name="k", personal=True, grants=["developer"]))["key"])
    session = api.holding((await admin.make("/session"))["token"])
    assert (await personal.get("/whoami")).body["principal"] == admin.id
    assert ((await personal.chat()).status, (await personal.get("/keys")).status) == (200, 403)
    await owner.put(f"/members/{admin.id}/grants", grants=["auditor"])
    assert ((await personal.chat()).status, (await session.post("/keys", name="k")).status) == (403, 403)
    assert (await session.get("/keys")).status == 200
    await owner.delete(f"/members/{admin.id}")
    assert {(await each.get("/whoami")).rule for each in (admin, personal, session)} == {"removed-member"}


async def test_an_invitation_works_once_and_for_nothing_else(api):
    admin = api.member("admin", limits=Limits(rpm=3))
    invited = await admin.make("/members", name="ci", kind="agent", grants=["developer"])
    guest = api.holding(invited["invitation"]["token"])
    assert [(await guest.get("/spend")).status, (await guest.post("/session")).status] == [403, 403]
    assert (await admin.post("/invitation/accept")).rule == "wrong-proof"
    me = (await api.holding((await guest.make("/invitation/accept"))["key"]).get("/whoami")).body
    assert (me["name"], me["kind"], me["rpm"], "read_spend" in me["capabilities"]) == ("ci", "agent", 3, True)
    assert (await guest.post("/invitation/accept")).rule == "closed-session"


async def test_a_session_ends_by_time_by_logging_out_and_with_its_key(api, owner):
    one, two = [api.holding((await owner.make("/session"))["token"]) for _ in range(2)]
    brief = api.holding(api.store.write_now("acme", lambda book: open_login(book, "session", 0.001, owner.id)).token)
    assert (await one.post("/session")).rule == "wrong-proof"
    assert (await one.chat()).status == 401
    assert (await one.delete("/session")).body == {"closed": True}
    assert [(await each.get("/whoami")).rule for each in (one, two, brief)] == [
        "closed-session",
        None,
        "expired-session",
    ]
    assert (await brief.get("/resources/0123456789ab")).status == 401
    await owner.delete(f"/keys/{owner.key}")
    assert (await two.get("/whoami")).rule == "revoked-key"


async def test_a_suspended_organisation_is_refused_at_every_door(api, owner):
    for suspended, rule in ((False, None), (True, "suspended-org"), (False, None)):
        api.store.write_now("acme", partial(set_suspended, suspended))
        assert [(await owner.chat()).rule, (await owner.get("/whoami")).rule] == [rule, rule]


async def test_an_approver_answers_a_waiting_call_once(api):
    question = Question("abc123", "acme", "run", 1, "/work", "bash", "git push", "rule", {})
    approver = api.member("approver")
    api.store.write_now("acme", partial(post, question))
    assert [each["call"] for each in await approver.items("/approvals")] == ["git push"]
    assert [(await approver.post("/approvals/abc123", answer=a)).status for a in ("once", "refused")] == [200, 400]
    assert answer_to(api.store, question) == "once"


@pytest.mark.usefixtures("either_store")
async def test_pages_hold_everything_once_though_each_adds_a_record(api, owner):
    for number in range(5):
        await owner.make("/keys", name=f"key {number}", budget_usd=number)
    for path, count in (("/keys", 6), ("/budgets", 5)):
        assert len(whole := await owner.items(path)) == count
        assert await owner.items(path, limit=2) == whole
    count = len(await api.records()) + 1
    assert [each["seq"] for each in await owner.items("/ledger", limit=1)] == list(range(1, count + 1))
    assert len(await owner.items("/ledger", kind="key,budget.set", limit=4)) == 11
    assert [each["name"] for each in await owner.items("/ledger", kind="key", latest="true", limit=1)] == ["key 4"]
    assert await owner.items("/ledger", since="2999-01-01T00:00:00Z") == []


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "words"),
    [
        ("POST", "/keys", b'\xef\xbb\xbf{"name": "k"}\r\n', 201, "tsk-"),
        ("POST", "/keys", b"", 400, "missing required field `name`"),
        ("POST", "/keys", b"[1]", 400, "JSON object"),
        ("POST", "/keys", b'{"name": "\xff"}', 400, "JSON object"),
        ("POST", "/keys", b'{"name": "a\\u0000"}', 400, "$.name"),
        ("POST", "/keys", b'{"name": "k", "member": "abc"}', 400, "unknown field `member`"),
        ("POST", "/keys", b'{"name": "k", "expires": "2001-01-01T00:00:00Z"}', 400, "already have expired"),
        ("POST", "/keys", b'{"name": "k", "expires": "9999-12-31T23:59:59-10:00"}', 400, "no later than"),
        pytest.param("POST", "/keys", b'{"name":' + b"[" * 100_000, 400, "JSON object", id="deep"),
        pytest.param("POST", "/keys", b" " * (2 << 20), 413, "larger than 1 MB", id="large"),
        ("PUT", "/budgets", b'{"limit_usd": -1}', 400, "limit_usd"),
        ("PUT", "/members/abc/grants", b'{"id": "def", "grants": ["owner"]}', 400, "path alone"),
        ("GET", "/keys?limit=0", None, 400, "limit"),
        ("GET", "/keys?limit=1&limit=2", None, 400, "more than once"),
        ("GET", "/keys?cursor=x", None, 400, "cursor"),
        ("GET", "/ledger?kind=modle", None, 400, "nearest valid one"),
        ("GET", "/ledger?since=0001-01-01T00:00:00%2B10:00", None, 200, "access.decided"),
        ("GET", "/spend?since=0001-01-01&by=day", None, 200, "total_usd"),
        ("GET", "/resources/%00", None, 400, "$.id"),
    ],
)
@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_bad_input_names_its_cause_to_those_who_may_ask(api, owner, method, path, content, status, words):
    reply = await owner.send(method, path, data=content)
    assert (reply.status, words in reply.text, bool(reply.decision)) == (status, True, True), reply.text
    assert (await api.member("call_models").send(method, path, data=content)).status == 403
