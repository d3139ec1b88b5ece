import json
from datetime import date

import pytest

from tests.support.needs import data
from tipstaff import assess_candidate, read_dossier, read_role
from tipstaff.assess.inputs import spoken
from tipstaff.config.errors import InputError

CLEAN = "reviewer,skill,rating,date\na,SQL,strong yes,2026-11-16\nb,SQL,0.25,2026-11-17\n"
CARD = {
    "id": 7,
    "candidate_id": 12,
    "interviewer": {"id": 1, "name": "interviewer 1"},
    "submitted_by": {"id": 2, "name": "coordinator"},
    "submitted_at": "2026-11-16T21:59:51Z",
    "overall_recommendation": "no_decision",
    "attributes": [{"name": "SQL", "type": "Skills", "note": "secret", "rating": "definitely_not"}],
    "questions": [{"question": "Private Notes", "answer": "secret"}],
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="cards.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_the_json_resume_samples_import():
    role = read_role(data("resumes/sample.job.json"))
    assert [(each.name, each.level) for each in role.skills] == [("Web Development", 4), ("Database Management", 2)]
    found = {}
    for path in data("resumes").glob("*.resume.json"):
        report = assess_candidate(dossier := read_dossier(path), role, date(2027, 1, 1))
        assert (report.recommendation, report.contradictions) == ("investigate", [])
        found[path.name.partition(".")[0]] = [job.level for job in dossier.history], [s.status for s in report.skills]
    assert found == {
        "sample": ([6], ["claimed", "unknown"]),
        "new-grad": ([0, 0], ["claimed", "claimed"]),
        "senior-engineer": ([4, 3, 2], ["unknown", "unknown"]),
        "career-changer": ([2, 4, 3], ["unknown", "claimed"]),
    }


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffDebrief\r\n\r\nInterviewer;Attribute;Score;Date\r\na;SQL;STRONG_YES;16.11.2026\r\n;;;\r\nb;SQL;0,25;17.11.2026\r\n",
        "reviewer,skill,rating,date\na,SQL,5/5,11/16/2026\nb,SQL,25%,11/17/2026\nc,SQL,No decision,\n",
        "reviewer,skill,rating,out of,date\na,SQL,4 - Strong Hire,,2026-11-16\nb,SQL,2,5,2026-11-17\n",
    ],
)
def test_scorecards_as_people_save_them_are_read_alike(saved, text):
    assert read_dossier(saved(text)) == read_dossier(saved(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "c,SQL,4,\n", "row 4: `rating` is '4', which has no scale"),
        (CLEAN + "c,SQL,6/5,\n", "row 4: `rating` is '6/5', which is above the top"),
        (CLEAN + "c,SQL,grate,\n", "row 4: `rating` is 'grate', which is not a rating"),
        (CLEAN + ",SQL,yes,\n", "row 4: `reviewer` is blank"),
        ("reviewer,rating,method\na,yes,ledger\n", "row 2: `method` is 'ledger', which is not one of"),
        ("candidate,reviewer,rating\nx,a,yes\ny,a,no\n", "are of x, y; say which"),
    ],
)
def test_a_bad_scorecard_names_its_row_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_dossier(saved(text))


def test_greenhouse_credits_the_interviewer_keeps_no_notes_and_takes_one_candidate():
    export = [CARD, CARD | {"candidate_id": 13}]
    (found,) = read_dossier(export, candidate="12").evidence
    assert (found.producer, found.skill, found.score, found.date) == ("interviewer 1", "SQL", 0, date(2026, 11, 16))
    assert "secret" not in repr(found)
    for source in (export, {"scorecards": export}):
        with pytest.raises(InputError, match="are of 12, 13"):
            read_dossier(source)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"evidnce": []}', "unknown key `evidnce`; the nearest valid one is `evidence`"),
        ('{"evidence": [{"score": 1, "method": "reference"}]}', r"`producer` - at `evidence\[0\]`"),
        ('{"work": [{"startDate": "03/04/2020"}]}', r"`work\[0\].startDate` is '03/04/2020', which could begin"),
        ('{"work": [{"startDate": "2021", "endDate": "2020"}]}', "ends before it starts"),
        ('{"skills": [], "skills": ["SQL"]}', "`skills` is given twice"),
        ('{"resume": "d.json"}', "this is not a dossier"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps({"basics": {"name": "\ud800"}}), "not UTF-8"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_document_names_the_place(saved, text, message):
    with pytest.raises(InputError, match=f"d.json.*{message}"):
        read_dossier(saved(text, "d.json"))


@pytest.mark.parametrize("text", ["2020-03", "2020-03-01", "March 2020", "03/2020", "1 Mar 2020", "01.03.2020"])
def test_dates_as_people_type_them(text):
    assert spoken.day(text) == date(2020, 3, 1)


def test_a_role_may_be_a_list_of_names_and_needs_one():
    role = read_role(
        {"title": "Analyst", "critical_skills": ["SQL"], "skills": ["sql", {"name": "R", "critical": False}]}
    )
    assert [(each.name, each.critical) for each in role.skills] == [("SQL", True), ("R", False)]
    with pytest.raises(InputError, match="lists no `skills`"):
        read_role({"title": "Analyst", "company": "Acme"})


def test_two_people_are_never_merged():
    with pytest.raises(InputError, match="one candidate at a time"):
        read_dossier({"basics": {"name": "Candidate 1"}}, {"basics": {"name": "Candidate 2"}})


def test_a_job_may_have_fields_of_its_own():
    job = {"company": "Acme", "id": 7, "skills": [{"name": "SQL", "level": "Wizard", "icon": "x"}]}
    assert read_role(job) == read_role({"skills": ["SQL"]})


def test_a_bare_one_is_not_taken_for_the_best_rating(saved):
    ones = saved("reviewer,skill,rating\na,SQL,no\nb,SQL,1\n")
    with pytest.raises(InputError, match="row 3: `rating` is 1, which may be the best or the worst"):
        read_dossier(ones)
    assert [each.score for each in read_dossier(ones, out_of=5).evidence] == [0.2, 0]
    assert [each.score for each in read_dossier(saved("reviewer,rating\na,0\nb,1\n")).evidence] == [0, 1]


@pytest.mark.parametrize("heading", ["candidate", "Applicant", "Name"])
def test_two_peoples_scorecards_are_never_mixed(saved, heading):
    header, first, second = f"{heading},reviewer,rating\n", "p,a,yes\n", "q,a,no\n"
    with pytest.raises(InputError, match="are of p, q"):
        read_dossier(saved(header + first + second))
    with pytest.raises(InputError, match="are of q, and the others of p"):
        read_dossier(saved(header + first), saved(header + second, "more.csv"))
    assert len(read_dossier(saved(header + first), [CARD]).evidence) == 2  # A name and an id may be one person's.


def test_an_overall_column_counts_once_and_a_rating_of_oneself_is_a_claim(saved):
    table = saved("candidate,interviewer,attribute,rating,overall recommendation\np,a,SQL,yes,no\np,P,SQL,yes,\n")
    assert [(each.skill, each.score, each.method) for each in read_dossier(table).evidence] == [
        ("SQL", 0.8, "structured_interview"),
        ("overall", 0.2, "structured_interview"),
        ("SQL", 0.8, "claim"),
    ]
    assert len(read_dossier(saved("interviewer,skill,recommendation\na,SQL,yes\n")).evidence) == 1


def test_a_role_a_resume_and_a_card_are_told_apart():
    with pytest.raises(InputError, match="a role, not a candidate"):
        read_dossier({"title": "Analyst", "skills": [{"name": "SQL"}]})
    with pytest.raises(InputError, match="a résumé, not a role"):
        read_role({"meta": {}, "basics": {}, "skills": [{"name": "SQL"}]})
    assert read_dossier({"name": "coder", "version": "1", "skills": [{"id": "sql"}]}).kind == "agent"


@pytest.mark.parametrize(
    ("title", "level"),
    [
        ("Head of Student Services", 5),
        ("Engineer, Office of the CTO", 2),
        ("Member of Technical Staff", 2),
        ("Office of the CTO Intern", 0),
    ],
)
def test_whom_a_job_serves_is_not_its_rank(title, level):
    assert spoken.title_level(title) == level


def test_a_column_for_each_skill_reads_as_a_row_for_each(saved):
    role = read_role({"title": "Analyst", "skills": ["SQL", "System design", "C++"]})
    tall = read_dossier(saved("reviewer,skill,rating\na,SQL,no\na,System design,4/5\n"), role=role)
    assert read_dossier(saved("Reviewer,sql,System Design,Veteran\na,no,4/5,yes\n"), role=role) == tall
    both = read_dossier(saved("reviewer,SQL,overall recommendation\na,no,yes\n"), role=role)
    assert [(each.skill, each.score) for each in both.evidence] == [("overall", 0.8), ("SQL", 0.2)]
    for text, message in (("reviewer,C#\na,no\n", "read alike"), ("reviewer,grade\na,no\n", "has no ratings")):
        with pytest.raises(InputError, match=message):
            read_dossier(saved(text), role=role)
