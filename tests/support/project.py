"""A small project with one failing test."""

BUGGY = "def double(x):\n    return x + 2\n"
FIXED = "def double(x):\n    return x * 2\n"
TESTS = """from calc import double


def test_two():
    assert double(2) == 4


def test_five():
    assert double(5) == 10
"""
CHECK = "python -m pytest -q"


def plant(workspace):
    (workspace / "calc.py").write_text(BUGGY)
    (workspace / "test_calc.py").write_text(TESTS)
