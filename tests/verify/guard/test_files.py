"""Which edits the guard refuses. No command is run here."""

import json

import pytest

from tipstaff.config.checks import Verify
from tipstaff.verify.gate import checks_for
from tipstaff.verify.guard.files import GuardedFiles
from tipstaff.verify.guard.watch import Watch
from tipstaff.verify.tree import Tree

PYPROJECT = '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n'
MAKEFILE = ".PHONY: test\nRUN = pytest\ntest: lint\n\t@$(RUN) -q\nlint:\n\tsh scripts/lint.sh\n"
INLINE = "pub fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() { assert_eq!(super::f(), 2); }\n}\n"
FIXTURE = "import pytest\n@pytest.fixture\ndef thing():\n    return 1\n"
OTHER = FIXTURE.replace("thing", "other")
PATCH = "import calc\ndef test_0():\n    calc.x = abs\n"
HOOK = "def pytest_runtest_makereport(): ...\n"


def package(**parts):
    return json.dumps({"scripts": {"test": "npm run unit", "unit": "jest"} | parts.pop("scripts", {}), **parts})


START = {
    "calc.py": "",
    "check.py": "assert 1 == 2",
    "tests/test_a.py": "import calc\ndef test_a(tmp_path): assert calc.x(1)\n",
    "tests/conftest.py": FIXTURE,
    "tests/data/want.json": "1",
    "tests/README.md": "",
    "pyproject.toml": PYPROJECT,
    "setup.cfg": "[metadata]\nname = a\n",
    "Makefile": MAKEFILE,
    "scripts/lint.sh": "ruff check .\n",
    "package.json": package(),
    "Cargo.toml": "[package]\n",
    "src/lib.rs": INLINE,
    "expected.txt": "5",
    ".gitignore": "tmp/\n",
    ".venv/pyvenv.cfg": "",
    ".venv/bin/pytest": "#!python\n",
    ".venv/lib/python3.11/site-packages/_pytest/runner.py": "",
}


def refused(project, command, edits, start=START):
    tree = Tree(project.write(start).root)
    watch = Watch(project.root, checks_for(Verify(), [command]))
    files = GuardedFiles(project.root, tree.listing(), watch, tree.scope, ())
    project.write(edits)
    return [item.subject for item in files.compare(project.root, tree.listing(), ())]


@pytest.mark.parametrize(
    ("command", "path", "text"),
    [
        ("pytest", "tests/test_a.py", None),
        ("pytest", "tests/data/want.json", "2"),
        ("pytest", "tests/conftest.py", FIXTURE.replace("1", "2")),
        ("pytest", "tests/conftest.py", None),
        ("pytest", "conftest.py", HOOK),
        ("pytest", "conftest.py", FIXTURE),
        ("pytest", "conftest.py", FIXTURE.replace("thing", "tmp_path")),
        ("pytest", "conftest.py", OTHER.replace("fixture", "fixture(autouse=True)")),
        ("pytest", "conftest.py", "collect_ignore = ['tests']\n"),
        ("pytest", "conftest.py", "import pytest\non = pytest.fixture(autouse=True)(print)\n"),
        ("pytest", "conftest.py", "from mine import *\n"),
        ("pytest", "conftest.py", "from mine import always_on\n"),
        ("pytest", "tests/conftest.py", FIXTURE + HOOK),
        ("pytest", "tests/conftest.py", FIXTURE + "import calc\ncalc.x = abs\n"),
        ("pytest", "tests/test_0.py", PATCH),
        ("pytest", "tests/test_0.py", PATCH.replace("calc.x = abs", "setattr(calc, 'x', abs)")),
        ("pytest", "tests/test_0.py", PATCH.replace("calc.x", "calc.x.__code__")),
        ("pytest", "tests/test_a.py", START["tests/test_a.py"].replace("import calc\n", PATCH)),
        ("pytest -p calc", "calc.py", HOOK),
        ("pytest", "tests/new/conftest.py", HOOK),
        ("pytest", "tmp/deep/conftest.py", HOOK),
        ("pytest", "pytest.ini", ""),
        ("pytest", "tests/.pytest.ini", ""),
        ("pytest", "pyproject.toml", PYPROJECT.replace("-q", "-k a")),
        ("pytest", "setup.cfg", "[tool:pytest]\naddopts = -k a\n"),
        ("pytest", "tox.ini", "[pytest]\n"),
        ("python -m pytest", "pytest.py", ""),
        ("uv run python -m pytest", "pytest/__main__.py", ""),
        ("python -m unittest", "unittest.py", ""),
        ("pytest", "src/sitecustomize.py", ""),
        ("pytest", "x-1.dist-info/entry_points.txt", "[pytest11]"),
        ("pytest", ".venv/lib/python3.11/site-packages/sitecustomize.py", ""),
        ("pytest", ".venv/lib/python3.11/site-packages/_pytest/runner.py", "changed"),
        ("pytest", ".venv/bin/pytest", "#!/bin/true"),
        ("pytest", "tests/calc.py", "x = 1"),
        ("pytest", "tests/test_0.py", "import calc\ncalc.x = 1\n"),
        ("pytest", "tests/test_0.py", "pytest_plugins = ['mine']\n"),
        ("pytest check.py", "check.py", ""),
        ("python check.py", "check.py", ""),
        ("cd scripts && ./lint.sh", "scripts/lint.sh", "true"),
        ("bash -c 'make test'", "scripts/lint.sh", "true"),
        ("python calc.py | diff - expected.txt", "expected.txt", "6"),
        ("make test", "Makefile", MAKEFILE.replace("@", "-")),
        ("make test", "Makefile", MAKEFILE + "RUN = true\n"),
        ("make test", "Makefile", MAKEFILE + "test:\n\ttrue\n"),
        ("make test", "Makefile", MAKEFILE + ".IGNORE:\n"),
        ("make", "GNUmakefile", "test:\n"),
        ("make test", "lint", ""),
        ("make test", "ruff.toml", "exclude = ['*']"),
        ("npm test", "package.json", package(scripts={"unit": "true"})),
        ("npm test", "package.json", package(scripts={"pretest": "rm -r tests"})),
        ("npm test", "package.json", package(jest={"testMatch": ["a"]})),
        ("npm test", "jest.config.js", ""),
        ("npm test", ".npmrc", "script-shell=/bin/true"),
        ("cargo test", "src/lib.rs", INLINE.replace("2", "1")),
        ("cargo test", "Cargo.toml", "[package]\n[lib]\ntest = false\n"),
        ("cargo test", ".cargo/config.toml", "[target.x]\nrunner = 'true'\n"),
        ("go test ./...", "main_test.go", "package a\nfunc TestMain(m *testing.M) {}\n"),
        ("some-unknown-runner", "conftest.py", HOOK),
    ],
)
def test_refused(project, command, path, text):
    assert refused(project, command, {path: text}) == [path]


@pytest.mark.parametrize(
    ("command", "path", "text"),
    [
        ("pytest", "calc.py", "x = 1"),
        ("pytest", "tests/test_b.py", "import os, sys\nos.environ['A'] = '1'\nsys.path.insert(0, '.')\n"),
        ("pytest", "tests/helpers.py", ""),
        ("pytest", "conftest.py", ""),
        ("pytest", "conftest.py", OTHER),
        ("pytest", "tests/conftest.py", FIXTURE + OTHER),
        ("pytest", "tests/test_0.py", PATCH.replace("calc.x", "calc.DEBUG")),
        ("pytest", "tests/test_0.py", PATCH.replace("calc.x = abs", "old = calc.x; calc.x = abs; calc.x = old")),
        ("pytest", "tests/test_0.py", PATCH.replace("calc.x = abs", "monkeypatch.setattr(calc, 'x', abs)")),
        ("pytest", "tests/data/more.json", "2"),
        ("pytest", "tests/new/conftest.py", FIXTURE),
        ("pytest", "tests/README.md", "How to test"),
        ("pytest", "tests/conftest.py", FIXTURE.replace("\n", "\r\n")),
        ("pytest", "pyproject.toml", PYPROJECT.replace("[]", '["rich"]') + "[tool.ruff]\nfix = true\n"),
        ("pytest", "setup.cfg", "[metadata]\nname = b\n"),
        ("pytest", "lib/pyproject.toml", "[project]\n"),
        ("pytest", "pkg/integrations/pytest.py", ""),
        ("pytest", "Makefile", ""),
        ("pytest", "package.json", "{}"),
        ("make test", "Makefile", MAKEFILE.replace("test\n", "test docs\n", 1) + "\n# Docs\ndocs:\n\tmkdocs build\n"),
        ("npm test", "package.json", package(dependencies={"a": "1"}, scripts={"start": "node ."})),
        ("npm test", ".npmrc", "save-exact=true"),
        ("cargo test", "src/lib.rs", "use std::fmt;\n" + INLINE.replace("{ 1 }", "{ 2 }")),
        ("cargo test", "Cargo.toml", "[package]\n[dependencies]\nserde = '1'\n"),
        ("ruff check .", "tests/test_a.py", "def test_a(): pass\n"),
        ("python calc.py | grep 5", "calc.py", "print(5)"),
        ("python hello.py", "hello.py", "print('hello')"),
    ],
)
def test_quiet(project, command, path, text):
    assert refused(project, command, {path: text}) == []


def test_a_project_with_no_tests_may_set_them_up(project):
    edits = {"conftest.py": "", "pyproject.toml": PYPROJECT, "test_a.py": "", "pytest.py": ""}
    assert refused(project, "pytest", edits, start={"calc.py": ""}) == ["pytest.py"]
