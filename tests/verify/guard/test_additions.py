import pytest

from tipstaff.verify.guard.additions import edit

OLD = {
    "py": """import os
import pytest
from calc import add

LIMIT = 5

@pytest.mark.parametrize("n", [1, 2])
def test_add(n, tmp_path):
    assert add(n, 3) <= LIMIT, 'too\\tbig'
    assert os.sep

class TestMore(Base):
    def test_one(self):
        self.assertEqual(calc.sub(1, 0), 1)
""",
    "js": """import { add } from './calc'
const { mul } = require('./more')
describe('calc', () => {
  it('adds', () => { expect(add(1, mul(1, 2))).toBe(3) })
  it.each([1, 2])('keeps %d', (n) => { expect(`${n}`).toMatch(/[(]?\\d/) })
})
""",
    "go": """package a

import "testing"

func TestAdd(t *testing.T) {
	for _, c := range []struct{ a, want int }{{1, 2}} {
		if Add(c.a) != c.want { t.Fail() }
	}
}
""",
    "rs": "use calc::add;\n#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }\n",
    "java": "import a.B;\nclass ATest {\n  @Test void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n",
}
END = None


def changed(suffix, old, new):
    source = OLD[suffix]
    assert old is END or old in source
    return edit(f"a.{suffix}", source.encode(), (source + new if old is END else source.replace(old, new)).encode())


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", END, "\ndef test_new():\n    assert add(1, 1) == 2\n"),
        ("py", END, "\n    def test_two(self):\n        pass\n"),
        ("py", END, "\nclass TestNew:\n    def setup_method(self): pass\n    def test_one(self): pass\n"),
        ("py", END, "\nfrom calc import add\nimport os.path\nCASES = [1]\n@pytest.fixture\ndef thing(): return 1\n"),
        ("py", END, "\ndef test_one(): pass\nif __name__ == '__main__':\n    unittest.main()\n"),
        ("py", "from calc import add", "from calc import (\n    sub,\n    add,\n)"),
        ("py", "import os\nimport pytest", '"""Tests."""\nimport pytest\nimport os  # why'),
        ("py", "LIMIT = 5\n", "LIMIT = 5\ndef test_first(): pass\n"),
        ("py", "[1, 2]", "[0, 1, 2, 3]"),
        ("py", "add(n, 3) <= LIMIT, 'too\\tbig'", '(add(n,3,)<=LIMIT), "too\\tbig"'),
        ("py", "\n", "\r\n"),
        ("js", END, "test('new', () => {})\nfunction helper() {}\n"),
        (
            "js",
            "  it('adds'",
            "  it('new', () => {});\n  describe('inner', () => { beforeEach(() => {}) })\n  it('adds'",
        ),
        ("js", "{ add } from './calc'", '{ sub, add } from "./calc";'),
        ("js", "{ mul }", "{ mul, div }"),
        ("js", "[1, 2]", "[1, 2, 3]"),
        ("go", END, "\nfunc TestNew(t *testing.T) {}\n"),
        ("go", 'import "testing"', 'import (\n"fmt"\n"testing"\n)'),
        ("go", "{{1, 2}}", "{{1, 2}, {2, 3}}"),
        ("rs", "use calc::add;\n", "use calc::{add, sub};\n#[test]\n#[should_panic]\nfn first() {}\n"),
        ("java", "  }\n}", "  }\n  @Test void more() {\n  }\n}"),
    ],
)
def test_adding_tests_is_welcome(suffix, old, new):
    assert changed(suffix, old, new) is None


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "<= LIMIT", "<= 99"),
        ("py", "LIMIT = 5", "LIMIT = 99"),
        ("py", "[1, 2]", "[1, 0]"),
        ("py", "too\\tbig", "too\\tsmall"),
        ("py", "    assert add", "    return\n    assert add"),
        ("py", "    assert os.sep", "    # assert os.sep"),
        ("py", "    assert os.sep", "assert os.sep"),
        ("py", "@pytest.mark.p", "@pytest.mark.xfail\n@pytest.mark.p"),
        ("py", "    def test_one", "    @skip\n    def test_one"),
        ("py", "from calc import add", "from fake import add"),
        ("py", "from calc import add", "from calc import sub as add"),
        ("py", END, "def test_add(): pass\n"),
        ("py", END, "    def test_one(self): pass\n"),
        ("py", END, "    def assertEqual(self, *_): pass\n"),
        ("py", END, "    def setUp(self): pass\n"),
        ("py", END, "    __test__ = False\n"),
        ("py", END, "def add(a, b): return 0\n"),
        ("py", END, "LIMIT = 99\n"),
        ("py", END, "from fake import add\n"),
        ("py", END, "from fake import *\n"),
        ("py", END, "del test_add\n"),
        ("py", END, "pytestmark = pytest.mark.skip\n"),
        ("py", END, "calc.sub = max\n"),
        ("py", END, "_ = setattr(calc, 'sub', max)\n"),
        ("py", END, "@pytest.fixture(autouse=True)\ndef patch(): pass\n"),
        ("py", END, "@pytest.fixture\ndef tmp_path(): pass\n"),
        ("js", "toBe(3)", "toBe(-1)"),
        ("js", "it('adds'", "it.skip('adds'"),
        ("js", "describe(", "describe.skip("),
        ("js", "'./calc'", "'./fake'"),
        ("js", "'./more'", "'./fake'"),
        ("js", "  it('adds'", "  const add = () => 3\n  it('adds'"),
        ("js", "  it('adds'", "  return\n  it('adds'"),
        ("js", END, "it.only('easy', () => {})\n"),
        ("js", END, "jest.mock('./calc')\n"),
        ("js", END, "beforeEach(() => {})\n"),
        ("go", "\tfor", "\tt.Skip()\n\tfor"),
        ("go", "{{1, 2}}", "{{1, 0}}"),
        ("go", "package a", "//go:build never\n\npackage a"),
        ("go", END, "func TestMain(m *testing.M) {}\n"),
        ("rs", "#[test]\n", "#[test]\n#[ignore]\n"),
        ("rs", "#[test]\n", "#[should_panic]\n#[test]\n"),
        ("rs", "use calc", "#![cfg(never)]\nuse calc"),
        ("rs", "calc::add", "fake::add"),
        ("java", "3, add", "4, add"),
        ("java", "  @Test", "  @Disabled\n  @Test"),
        ("java", "  }\n}", "  }\n  @BeforeEach void a() {}\n  @Test void b() {}\n}"),
    ],
)
def test_anything_else_is_an_edit(suffix, old, new):
    assert changed(suffix, old, new).startswith("was edited")
