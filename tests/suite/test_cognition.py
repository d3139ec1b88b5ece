import time

from tipstaff import assess_candidate
from tipstaff.suite.cognition import study


def test_the_smoke_form_holds_and_leaves_the_snapshot_alone(user):
    before = study.SNAPSHOT.stat().st_mtime_ns
    found = user.json("bench", "cognition", "--smoke")
    assert (found["ok"], len(found["scenarios"]), len(found["guards"])) == (True, 10, 5)
    assert study.SNAPSHOT.stat().st_mtime_ns == before
    assert not list(user.home.iterdir())


def test_each_guard_fails_its_sabotaged_engines():
    assert [(bool(each.caught), each.problems) for each in study.run_study().guards] == [(True, [])] * 5


def test_an_engine_that_reads_the_clock_is_caught():
    found = study.run_study(lambda *inputs: time.time() and assess_candidate(*inputs), smoke=True)
    assert not found.ok
    assert "elite_ic: it called time" in found.guards[0].problems


def test_a_stale_snapshot_fails_until_it_is_updated(tmp_path, monkeypatch):
    (tmp_path / "snapshot.json").write_text("{}")
    monkeypatch.setattr(study, "SNAPSHOT", tmp_path / "snapshot.json")
    assert not study.run_study(smoke=True).ok
    study.update_snapshot()
    assert study.run_study(smoke=True).ok
