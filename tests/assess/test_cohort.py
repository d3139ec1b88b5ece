import json

import pytest
from click.testing import CliRunner

from tipstaff.assess.cohort import fisher
from tipstaff.cli import main


@pytest.fixture
def cohort(tmp_path):
    def run(decisions, demographics, *options):
        (tmp_path / "d.csv").write_text(decisions)
        (tmp_path / "g.csv").write_text(demographics)
        return CliRunner().invoke(
            main, ["cohort", str(tmp_path / "d.csv"), "--demographics", str(tmp_path / "g.csv"), *options]
        )

    return run


def test_fisher_matches_the_tea_tasting_table():
    assert (fisher(4, 4, 0, 4), fisher(3, 4, 1, 4)) == pytest.approx((2 / 70, 34 / 70))


def test_rates_ratios_intersections_unknowns_and_small_groups(cohort):
    people = [("F", n < 30) for n in range(100)] + [("male", n < 60) for n in range(100)]
    people += [("other", True), ("Prefer not to say", False)]
    decisions = "Candidate,Decision\n" + "".join(
        f"c{n},{'Advance' if s else 'no'}\n" for n, (_, s) in enumerate(people)
    )
    groups = "id,Gender,Race/Ethnicity,Age\n" + "".join(
        f"C{n},{g},{'AB'[n % 2]},{30 + n % 20}\n" for n, (g, _) in enumerate(people)
    )
    tables = {table["by"]: table for table in json.loads(cohort(decisions, groups, "--json").stdout)["tables"]}
    assert list(tables) == ["sex", "race", "age", "sex and race"]
    assert (tables["sex"]["reference"], tables["sex"]["unknown"]) == ("male", 1)
    female, _, other = tables["sex"]["groups"]
    assert (female["impact_ratio"], female["below_four_fifths"], female["significant"]) == (0.5, True, True)
    assert female["p_value"] == pytest.approx(2 * fisher(30, 100, 60, 100))
    assert other["small"]
    assert [each["group"] for each in tables["age"]["groups"]] == ["40 and over", "under 40"]
    assert "below four fifths, significant" in cohort(decisions, groups).stdout


def test_scores_above_the_median_count_and_a_few_candidates_prove_nothing(cohort):
    result = cohort(
        "candidate,fit\na,.9\nb,.8\nc,.3\nd,.2\n", "candidate,team\na,x\nb,x\nc,y\nd,y\n", "--by", "Team", "--json"
    )
    low = json.loads(result.stdout)["tables"][0]["groups"][1]
    assert (low["rate"], low["below_four_fifths"], low["significant"]) == (0, True, False)


def test_a_candidate_with_two_decisions_is_refused(cohort):
    assert "row 3: 'a' is listed above" in cohort("candidate,selected\na,yes\na,no\n", "candidate,sex\na,f\n").stderr
