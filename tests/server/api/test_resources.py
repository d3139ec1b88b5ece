"""Visibility, evidence, escalation, overrides and erasure, over HTTP."""

import pytest

from tipstaff.ledger.audit import verify_chains

TIERS = ("public", "internal", "founder_only", "escalation_only", "confidential_investigation")


async def case(client, **fields):
    return "/resources/" + (await client.make("/resources", kind="case", title="Canary title", **fields))["id"]


async def sees(client, path):
    """Reading a resource and listing it must agree."""
    listed = [f"/resources/{each['id']}" for each in await client.items("/resources", limit=1)]
    statuses = {(await client.get(path + part)).status for part in ("", "/evidence", "/history", "/escalation")}
    assert statuses == {200 if path in listed else 404}
    return path in listed


@pytest.fixture
async def inquiry(owner):
    return (await owner.make("/investigations", name="Inquiry"))["id"]


@pytest.fixture
async def filled(owner, inquiry):
    """A case, and its evidence of each tier."""
    path = await case(owner, investigation=inquiry)
    pieces = {t: await owner.make(f"{path}/evidence", sensitivity=t, source="Call", text=f"Canary {t}") for t in TIERS}
    return path, pieces


@pytest.mark.usefixtures("either_store")
async def test_membership_comes_from_the_store_and_only_members_give_it(api, owner, inquiry):
    manager = api.member("hiring_manager")
    path = await case(owner, visibility="investigation_private", investigation=inquiry)
    seat = f"/investigations/{inquiry}/members/{manager.id}"
    assert (await manager.put(seat)).status == 404
    assert (await manager.post("/resources", kind="case", title="t", investigation=inquiry)).status == 404
    assert (await sees(manager, path), await manager.items("/investigations")) == (False, [])
    await owner.put(seat)
    assert await sees(manager, path)
    await owner.delete(seat)
    assert not await sees(manager, path)
    assert "last member" in (await owner.delete(f"/investigations/{inquiry}/members/{owner.id}")).text


async def test_a_reviewers_own_is_hidden_even_from_an_owner_who_can_still_erase_it(api, owner):
    reviewer = api.member("reviewer")
    path = await case(reviewer, visibility="reviewer_private")
    assert (await sees(reviewer, path), await sees(owner, path)) == (True, False)
    assert (await owner.put(f"{path}/visibility", visibility="organization_private", reason="Curious")).status == 404
    assert (await owner.delete(path)).body == {"evidence": 0}


async def test_an_escalation_opens_a_case_until_it_is_resolved(api):
    recruiter, executive = api.member("recruiter"), api.member("executive")
    path = await case(recruiter, visibility="escalation_only")
    assert not await sees(executive, path)
    assert (await executive.post(f"{path}/escalation", to=[executive.id], reason="Let me in")).status == 404
    for _ in range(2):
        assert (await recruiter.post(f"{path}/escalation", to=[executive.id], reason="Split")).status == 200
    assert await sees(executive, path)
    await executive.post(f"{path}/resolution", reason="Settled")
    assert not await sees(executive, path)
    history = [(each["event"], each["reason"]) for each in await recruiter.items(f"{path}/history")]
    assert history == [("created", None), ("escalated", "Split"), ("resolved", "Settled")]


async def test_changes_need_a_reason_and_keep_their_history(api, owner):
    path, manager = await case(owner), api.member("hiring_manager")
    for reason in ({}, {"reason": " "}):
        assert (await owner.put(f"{path}/visibility", visibility="demo_public", **reason)).status == 400
        assert (await manager.post(f"{path}/override", outcome="advance", **reason)).status == 400
    for outcome in ("advance", "decline", "decline"):
        assert (await manager.post(f"{path}/override", outcome=outcome, reason="Why")).body["outcome"] == outcome
    keeper = api.member("manage_org_memory", "reviewer")
    assert (await keeper.put(f"{path}/visibility", visibility="demo_public", reason="Show")).rule == "not-held"
    changed = await owner.put(f"{path}/visibility", visibility="demo_public", reason="Show")
    history = (await owner.items(f"{path}/history", limit=2))[1:]
    assert [(each["principal"], each["was"], each["became"], each["reason"]) for each in history] == [
        (manager.id, None, "advance", "Why"),
        (manager.id, "advance", "decline", "Why"),
        (owner.id, "organization_private", "demo_public", "Show"),
    ]
    assert history[-1]["ledger_id"] == f"acme:{int(changed.decision.partition(':')[2]) + 1}"


async def test_sensitive_text_is_redacted_for_everyone_and_each_full_read_is_recorded(api, owner, filled):
    path, pieces = filled
    listed = await owner.items(f"{path}/evidence", limit=2)
    assert listed == list(pieces.values())
    assert [each["text"] for each in listed] == ["Canary public", "Canary internal", None, None, None]
    assert {(each["source"], each["author"]) for each in listed} == {("Call", owner.id)}
    reads = [(await owner.post(f"/evidence/{pieces['founder_only']['id']}/reveal")).body for _ in range(2)]
    assert {read["evidence"]["text"] for read in reads} == {"Canary founder_only"}
    recorded = await api.records(kind="evidence.revealed")
    assert [f"acme:{each['seq']}" for each in recorded] == [read["ledger_id"] for read in reads]


async def test_a_tier_cannot_be_opened_by_ones_own_doing(api, owner, inquiry, filled):
    (path, pieces), executive = filled, api.member("executive", "manage_org_memory")

    async def readable():
        return [t for t in TIERS[2:] if (await executive.post(f"/evidence/{pieces[t]['id']}/reveal")).status == 200]

    own = (await executive.make("/investigations", name="Mine"))["id"]
    moved = await executive.put(f"{path}/visibility", visibility="organization_private", investigation=own, reason="r")
    assert moved.body["investigation"] == own
    assert (await executive.post(f"{path}/escalation", to=[executive.id], reason="r")).status == 400
    assert (await executive.post(f"{path}/resolution", reason="r")).rule == "outside-escalation"
    assert await readable() == []
    await owner.post(f"{path}/escalation", to=[executive.id], reason="r")
    await owner.put(f"/investigations/{inquiry}/members/{executive.id}")
    assert await readable() == ["escalation_only", "confidential_investigation"]


async def test_another_tenant_reads_only_the_public_part_of_a_public_resource(api, owner, filled):
    (path, pieces), rival = filled, api.member("owner", org="rival")
    await case(owner)
    await owner.put(f"{path}/visibility", visibility="benchmark_public", reason="Publish")
    (listed,) = await rival.items("/resources", public="true")
    assert (listed, listed["owner"], listed["investigation"]) == ((await rival.get(path)).body, None, None)
    assert [(e["text"], e["author"]) for e in await rival.items(f"{path}/evidence")] == [("Canary public", None)]
    refused = [
        await rival.get(f"{path}/history"),
        await rival.post(f"/evidence/{pieces['internal']['id']}/reveal"),
        await rival.post(f"{path}/evidence", sensitivity="public", source="s", text="t"),
        await rival.delete(path),
    ]
    assert {reply.status for reply in refused} == {404}


@pytest.mark.usefixtures("either_store")
async def test_erasure_leaves_no_words_and_a_valid_chain(api, owner, filled):
    path, pieces = filled
    await owner.post(f"{path}/override", outcome="Canary outcome", reason="Canary reason")
    assert "Canary" not in str(await api.records())
    assert (await owner.delete(f"/evidence/{pieces['internal']['id']}")).body == {"evidence": 1}
    assert (await owner.delete(path)).body == {"evidence": 4}
    assert "was erased" in (await owner.post(f"{path}/evidence", sensitivity="public", source="s", text="t")).text
    for table in ("resources", "evidence", "resource_history", "details"):
        assert "Canary" not in str(api.store.read(f"SELECT * FROM {table}"))
    assert (await owner.items(f"{path}/history"))[-1]["event"] == "erased"
    assert verify_chains(api.store).breaks == []
