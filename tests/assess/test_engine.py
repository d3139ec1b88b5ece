from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tipstaff import Dossier, Observation, Role, World, assess_candidate, read_dossier, read_organisation
from tipstaff.assess.calibration import calibrate
from tipstaff.assess.records import Claim, Forecast, Job, Organisation, Skill
from tipstaff.config.reliabilities import Reliabilities
from tipstaff.suite.cognition.guards import untraced

TODAY = date(2027, 1, 1)
ROLE = Role("Engineer", (Skill("SQL", keywords=("Postgres",)), Skill("Go"), Skill("Writing", critical=False)))
RECORDS = tuple(
    Forecast(name, str(n), score, n % 2)
    for n in range(30)
    for name, score in (("a", 0.1 + 0.8 * (n % 2)), ("b", 0.9), ("c", 0.4 * (n % 2)))
)
WORLD = World(Organisation(structure=0.7), forecasts=RECORDS)


def observations(low=0):
    return st.builds(
        Observation,
        score=st.floats(low, 1),
        method=st.sampled_from(["structured_interview", "work_sample", "reference", "claim"]),
        producer=st.sampled_from(["a", "b", "c", "d", "D"]),
        skill=st.sampled_from(["SQL", "postgres", "Go", "Writing", "overall", "Juggling"]),
        date=st.none() | st.dates(date(2015, 1, 1), date(2027, 6, 1)),
        setting=st.sampled_from([None, None, "structured", "chaotic"]),
        confidence=st.sampled_from([1, 0.5, 0]),
    )


claims = st.builds(Claim, st.sampled_from(["SQL", "Go"]), st.none() | st.integers(1, 4))
dossiers = st.builds(
    Dossier, evidence=st.lists(observations(), max_size=12).map(tuple), claims=st.lists(claims, max_size=3).map(tuple)
)


def assess(dossier, world=WORLD):
    return assess_candidate(dossier, ROLE, TODAY, world)


def seen(*evidence, **fields):
    return assess(Dossier(evidence=evidence, **fields))


@given(dossiers, st.randoms())
def test_duplicates_and_order_change_nothing_and_every_figure_traces(dossier, dice):
    def mixed(items):
        return tuple(dice.sample(items + items[::2], len(items + items[::2])))

    again = replace(dossier, evidence=mixed(dossier.evidence), claims=mixed(dossier.claims))
    assert assess(again, replace(WORLD, forecasts=RECORDS[::-1] * 2)) == assess(dossier)
    assert not list(untraced(assess(dossier)))


@given(dossiers, observations(low=0.5), claims)
def test_more_supporting_evidence_never_lowers_fit(dossier, support, claim):
    before = assess(dossier)
    for more in (
        replace(dossier, evidence=(*dossier.evidence, support)),
        replace(dossier, claims=(*dossier.claims, claim)),
    ):
        after = assess(more)
        assert after.fit >= before.fit
        assert all(new.fit >= old.fit for new, old in zip(after.skills, before.skills, strict=True))


@given(*[st.text() | st.sampled_from(["Go", "SQL University", "Senior Postgres"])] * 3, st.integers(1950, 2020))
def test_a_name_a_school_an_employer_and_an_age_change_nothing(name, school, employer, year):
    def report(name, school, employer, year):
        job = {"name": employer, "description": employer, "position": "Engineer", "startDate": "2021", "summary": "SQL"}
        resume = {
            "basics": {"name": name, "summary": f"{name} went to {school}", "birthDate": str(year), "gender": name},
            "education": [{"institution": school, "area": school, "endDate": str(year)}],
            "references": [{"name": name, "reference": school}],
            "work": [job],
        }
        return replace(assess(read_dossier(resume)), candidate="")

    assert report(name, school, employer, year) == report("", "", "", 2000)


def test_one_reviewer_saying_it_again_counts_once_and_a_second_reviewer_counts():
    once = Observation(0.9, "structured_interview", "d", "SQL", TODAY)
    assert seen(once, replace(once, date=date(2026, 12, 1), skill="Postgres")).fit == seen(once).fit
    assert seen(once, replace(once, producer="e")).fit > seen(once).fit


def test_missing_evidence_is_a_gap_and_contrary_evidence_a_contradiction():
    report = seen(Observation(0, "work_sample", "d", "Go", TODAY), claims=(Claim("SQL", 4), Claim("Go", 4)))
    assert [each.subject for each in report.contradictions] == ["Go"]
    assert "SQL is claimed, and nobody has checked it." in report.gaps


def test_a_calibrated_reviewer_outweighs_one_who_always_says_yes():
    report = seen(Observation(0.1, "work_sample", "a", "Go"), Observation(0.9, "work_sample", "b", "Go"))
    assert report.skills[1].fit < 0.25
    assert [(each.supporting, each.opposing) for each in report.dissent] == [(["b"], ["a"])]
    assert calibrate(RECORDS)["c"].severity == pytest.approx(0.24, abs=0.01)
    assert calibrate(Forecast("x", str(n), 0.9, 1) for n in range(50))["x"].weight == 1


def test_evidence_halves_in_a_half_life_and_the_table_can_be_edited():
    def weight(day, **table):
        dossier = Dossier(evidence=(Observation(1, "work_sample", "d", "SQL", day),))
        return assess(dossier, World(reliabilities=Reliabilities(**table))).skills[0].evidence[0].weight

    assert weight(date(2023, 1, 1)) == pytest.approx(weight(TODAY) / 2, abs=1e-3)
    assert weight(TODAY, work_sample=0) == 0
    assert seen(Observation(1, "work_sample", "d", "SQL", date(2028, 1, 1))).skills[0].status == "unknown"


def test_a_break_and_a_long_career_do_not_change_the_trajectory():
    recent = (Job(date(2015, 1, 1), 2, date(2024, 1, 1)), Job(date(2024, 1, 1), 4))
    broken = (Job(date(2012, 1, 1), 2, date(2021, 1, 1)), recent[1])
    longer = (Job(date(1985, 1, 1), 1, date(2015, 1, 1)), *recent)
    assert len({seen(history=history).trajectory.score for history in (recent, broken, longer)}) == 1
    assert seen(history=(Job(date(2010, 1, 1), 4),)).fit == seen().fit


def test_an_organisation_is_placed_from_whatever_is_known():
    def structure(**fields):
        return assess(Dossier(), World(read_organisation(fields))).context.structure

    assert (structure(), structure(size=8, ambiguity=0.8), structure(structure="Structured")) == (None, 0.1, 1)


def test_a_yes_on_the_whole_is_no_dissent_from_ones_own_no_in_a_skill():
    report = seen(Observation(1, "structured_interview", "d"), Observation(0.2, "structured_interview", "d", "Go"))
    assert (report.dissent, report.disagreement) == ([], 0)
