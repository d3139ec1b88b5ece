import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support import needs

THREE = {"good": "passed", "bad": "failed", "later": "skipped"}
PYTHON = """import unittest
class T(unittest.TestCase):
    def test_good(self):
        '''Has a docstring.'''
        print("noise")
    def test_bad(self): self.assertEqual(1, 2)
    @unittest.skip("no")
    def test_later(self): pass
"""
SCRIPT = "it('good', () => {}); it('bad', () => { throw new Error('boom') }); it.skip('later', () => {})"
REPORT = '<testsuite><testcase name="a"/>%s</testsuite>'


def outcomes(project, command):
    result = project.check(type="test-suite", command=command)
    assert result.tests is not None, result
    assert result.status == "fail"
    assert "bad" in result.output
    return {case.name.lower().removeprefix("test").lstrip("_"): case.outcome for case in result.tests}


@pytest.mark.parametrize(
    "command",
    ["pytest -q", "make test", "pytest --junitxml=own.xml", "python -m pytest | tail -1", "python -m unittest"],
)
def test_python(project, command):
    project.write({"test_a.py": PYTHON, "Makefile": "test:\n\t@PYTHONPATH=src pytest\n"})
    assert outcomes(project, command) == THREE


def test_a_report_that_the_project_asks_for_is_still_written(project):
    project.write({"test_a.py": PYTHON, "pytest.ini": "[pytest]\naddopts = --junitxml=out/r.xml\n"})
    assert outcomes(project, "pytest") == THREE
    assert (project.root / "out/r.xml").exists()


def test_two_runs_both_count_and_a_nested_one_does_not(project):
    nested = "import subprocess\ndef test_outer():\n    assert subprocess.run(['pytest', 'inner.py']).returncode == 1"
    project.write({"test_a.py": nested, "inner.py": "def test_inner(): assert 0", "test_b.py": "def test_b(): pass"})
    result = project.check(type="test-suite", command="pytest test_a.py && pytest test_b.py")
    assert (result.status, [case.name for case in result.tests]) == ("pass", ["test_outer", "test_b"])


def test_pytest_that_exits_before_its_report_has_not_passed(project):
    project.write({"test_a.py": "import os\nos._exit(0)"})
    assert project.check(type="test-suite", command="pytest -q").reason == "exited with 0 but wrote no test report"


def test_node(project):
    needs.program("npm", "install Node.js")
    package = json.dumps({"scripts": {"test": "node --test"}})
    project.write({"a.test.js": f"const {{it}} = require('node:test'); {SCRIPT}", "package.json": package})
    assert outcomes(project, "npm test") == THREE


@pytest.mark.parametrize("script", ["jest", "vitest run --globals", "mocha a.test.js"])
def test_javascript_runners(project, script):
    if not (modules := os.environ.get("JS_RUNNERS")):
        pytest.skip("set JS_RUNNERS to a node_modules folder that holds jest, vitest and mocha")
    (project.root / "node_modules").symlink_to(modules)
    project.write({"a.test.js": SCRIPT, "package.json": json.dumps({"scripts": {"test": script}})})
    assert outcomes(project, "npm test") == THREE


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def test_cargo(project):
    installed("cargo")
    project.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    source = "#[test] fn good() {}\n#[test] fn bad() { panic!() }\n#[test] #[ignore] fn later() {}"
    project.write({"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": source})
    assert outcomes(project, "cargo test --offline") == THREE


def test_go(project):
    installed("go")
    bodies = {"Good": 'print("noise")', "Bad": 't.Fatal("bad")', "Later": "t.Skip()"}
    tests = "".join(f"func Test{name}(t *testing.T) {{ {body} }}\n" for name, body in bodies.items())
    project.write({"go.mod": "module a\n", "a_test.go": f'package a\nimport "testing"\n{tests}'})
    assert outcomes(project, "go test ./...") == THREE


@pytest.mark.parametrize(
    ("report", "ending", "status"),
    [
        (REPORT % "", "true", "pass"),
        (REPORT % "", "false", "fail"),
        (REPORT % '<testcase name="b"><failure/></testcase>', "true", "fail"),
        (REPORT % '<testcase name="b"><error/></testcase>', "true", "fail"),
        ('<testsuite errors="1"><testcase name="a"/></testsuite>', "true", "fail"),
        ('<testsuite><testcase name="a"><skipped/></testcase></testsuite>', "true", "fail"),
        ("<testsuites/>", "true", "fail"),
        ("<html/>", "true", "error"),
        ("<testsuite", "true", "error"),
        ('<!DOCTYPE t [<!ENTITY a "b">]>' + REPORT % "&a;", "true", "error"),
    ],
)
def test_a_named_report(project, report, ending, status):
    project.write({"made": report, "out/keep": ""})
    assert project.check(type="test-suite", command=f"cp made out/r.xml; {ending}", report="out/*.xml").status == status


def test_a_report_from_before_the_run_does_not_count(project):
    project.write({"r.xml": REPORT % ""})
    assert project.check(type="test-suite", command="true", report="r.xml").status == "fail"
