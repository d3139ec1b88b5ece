import pytest

ROLE = {"title": "Analyst", "skills": [{"name": "SQL"}]}


async def opened(client, title="Candidate", **fields):
    return "/cases/" + (await client.make("/cases", title=title, role=ROLE, **fields))["id"]


async def rate(client, case, score, **fields):
    return await client.make(f"{case}/reviews", ratings=[{"skill": "SQL", "score": score}], **fields)


@pytest.mark.usefixtures("either_store")
async def test_outcomes_recalibrate_reviewers_and_hindsight_does_not(api, owner):
    sharp, kind = api.member("reviewer", name="sharp"), api.member("reviewer", name="kind")
    case = await opened(owner)
    await rate(sharp, case, 0.1), await rate(kind, case, 0.9)
    assert (await owner.get(case)).body["report"]["recommendation"] == "ambiguous"
    for number in range(12):
        past = await opened(owner)
        await rate(sharp, past, number % 2), await rate(kind, past, 0.9)
        await owner.make(f"{past}/outcome", result=number % 2)
        await rate(kind, past, number % 2)
    weights = {each["reviewer"]: each["weight"] for each in (await owner.get("/calibration")).body}
    assert weights == {f"member:{sharp.id}": 1.6, f"member:{kind.id}": 0.55}
    report = (await kind.get(case)).body["report"]
    assert (report["fit"] < 0.2, report["reviewers"], len(report["dissent"])) == (True, [], 1)
    assert "brier" not in str(report)
    assert (await kind.get("/calibration")).status == 403


async def test_a_later_review_replaces_an_earlier_and_nobody_reviews_as_another(api, owner):
    case, other = await opened(owner), api.member("reviewer")
    await rate(owner, case, 0.1), await rate(owner, case, 0.9)
    forged = {"score": 0, "method": "reference", "producer": f"Member:{owner.id}"}
    assert (await other.post(f"{case}/evidence", dossier={"evidence": [forged]})).status == 400
    assert (
        await other.post(f"{case}/evidence", dossier={"evidence": [forged | {"method": "ledger", "producer": "x"}]})
    ).status == 400
    await other.make(
        case.replace("cases", "resources") + "/evidence", sensitivity="internal", source="outcome", text="0"
    )
    found = (await owner.get(case)).body
    assert [each["score"] for each in found["report"]["skills"][0]["evidence"]] == [0.9]
    assert found["later_outcome"] is None
    assert (await other.post("/cases", title="An agent", role=ROLE, agent="coder")).rule == "not-held"


async def test_sensitive_evidence_moves_no_figure_until_it_is_revealed_on_the_record(api, owner):
    case, reviewer, executive = await opened(owner), api.member("reviewer"), api.member("executive")
    before = (await reviewer.get(case)).body["report"]
    piece = (await rate(owner, case, 0, sensitivity="founder_only"))["id"]
    after = (await reviewer.get(case)).body
    assert (after["report"] | {"warnings": []}, after["withheld"]) == (before, [piece])
    for client in (reviewer, executive):
        assert (await client.post(f"{case}/reveal", reveal=[piece])).status == 403
    assert (await owner.post(f"{await opened(owner)}/reveal", reveal=[piece])).status == 400
    assert (await owner.post(f"{case}/reveal", reveal=[piece])).body["report"]["fit"] < before["fit"]
    assert [each["evidence"] for each in await api.records(kind="evidence.revealed")] == [piece]


async def test_a_private_case_is_not_listed_read_or_learned_from(api, owner):
    reviewer = api.member("hiring_manager")
    case = await opened(reviewer, visibility="reviewer_private")
    await rate(reviewer, case, 1), await reviewer.make(f"{case}/outcome", result=0)
    assert ((await owner.get(case)).status, await owner.items("/cases")) == (404, [])
    assert (await owner.get("/calibration")).body == []


async def test_erasure_leaves_nothing_of_the_person_in_the_files(owner, user):
    cases = []
    for number in range(40):
        mark = f"person-{number:02}-"
        cases.append(await opened(owner, mark, dossier={"accounts": [{"text": mark * 25 * number, "source": mark}]}))
        await rate(owner, cases[-1], 1, rationale=mark * 9)
    for case in cases[::2]:
        assert (await owner.delete(case.replace("cases", "resources"))).status == 200
    stored = user.stored_bytes()
    assert [number for number in range(40) if f"person-{number:02}-".encode() in stored] == list(range(1, 40, 2))
    assert user("log", "verify").returncode == 0
