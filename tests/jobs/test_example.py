import subprocess

from tests.support.needs import ROOT


def test_the_example_hands_off_twice_and_never_calls_the_dearest(user):
    done = subprocess.run([ROOT / "examples/solve/run.sh"], env=user.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "$0.26 of $1.00" in done.stdout
    assert "+    return sum(prices)" in done.stdout
