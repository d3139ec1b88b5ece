"""Decides, from the checks' commands, which files their results depend on."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tipstaff.config.checks import Check, CommandCheck
from tipstaff.verify.confined import read_or_none
from tipstaff.verify.guard.settings import TEST_RUNNERS, TOOLS, Watched
from tipstaff.verify.invocation import trace
from tipstaff.verify.results import Case
from tipstaff.verify.runners import PYTEST_SETTINGS
from tipstaff.verify.tree import Listing

TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*\.(?:py|rb|sh|c|cc|cpp)|tests?\.(?:py|rs|[cm]?js)|test-[^/]*\.[cm]?js"
    r"|[^/]*(?:_test\.\w+|_spec\.rb|[.-](?:test|spec)\.[cm]?[jt]sx?|Tests?\.(?:java|kt|cs|php|swift|scala)|\.snap))$"
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|__tests__|testdata|__snapshots__|__mocks__|e2e)/|(?:^|/)spec/.*\.(?:rb|js|ts)$"
)
_PROSE = re.compile(r"(?:^|/)(?:README[^/]*|requirements[^/]*\.txt|\.gitignore|\.gitkeep|package(?:-lock)?\.json)$")
_RUNS_NO_TEST = frozenset(
    """ruff mypy pyright flake8 pylint black isort eslint prettier tsc biome gofmt shellcheck grep test [ true
    false echo cat diff cmp jq cd set exit sleep ls make npm pnpm yarn""".split()  # noqa: SIM905
)
_NEVER_COLLECTED = re.compile(r"\..*|.*\.egg|_darcs|build|CVS|dist|node_modules|venv|__pycache__")
_START_UP = ("sitecustomize", "usercustomize")
_PYTEST_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "py")
_SITE = "lib/python*/site-packages"


class Watch:
    """Worked out before the run, and the same from then on."""

    def __init__(self, root: Path, checks: Sequence[Check], reported: Sequence[Case] = ()) -> None:
        """`reported` holds the tests in the checks' first reports."""
        lines = [f"{check.line}\n" for check in checks if isinstance(check, CommandCheck)]
        traces = [trace(root, line) for line in lines]
        programs = {posixpath.basename(words[0]) for found in traces for words in found.commands}
        runners = [name for name in TEST_RUNNERS if any(found.mentions(name) for found in traces)]
        tools = [TOOLS[name] for name in TOOLS if any(found.mentions(name) for found in traces)]
        indirect = not programs.isdisjoint({"make", "npm", "pnpm", "yarn"}) and any("test" in line for line in lines)
        self.tests = bool(reported or runners or indirect or programs - _RUNS_NO_TEST)
        """False for a linter, whose findings in test files are fixed by editing them."""
        if self.tests and (not runners or {"tox", "nox"} & set(runners)):
            runners = list(TEST_RUNNERS)
        self.pytest = "pytest" in runners
        self.rust = any(name.startswith("cargo") for name in runners)
        self.settings = Watched([*(TEST_RUNNERS[name] for name in runners), *tools])
        self.scripts = {path for found in traces for path in found.scripts}
        self.package_scripts = {pair for found in traces for pair in found.package_scripts}
        self.make_goals = {goal for found in traces for goal in found.make_goals if re.search("test|check|lint", goal)}
        self.programs = {name for name in programs if re.fullmatch(r"[\w.-]+", name)}
        launched = {name for found in traces for name in re.findall(r"python\S* (?:-\w+ )*-m (\w+)", found.text)}
        self.modules = {*launched, *(_START_UP if lines else ()), *(_PYTEST_MODULES if self.pytest else ())}
        """Python modules that a file of the same name would replace."""
        self.modules &= {*_START_UP, *_PYTEST_MODULES, "unittest", "doctest", "coverage", "tox", "nox", *_RUNS_NO_TEST}
        self.operands = {
            posixpath.normpath(word.partition("::")[0])
            for found in traces
            for words in found.commands
            if posixpath.basename(words[0]) in ("pytest", "mocha") and "--doctest-modules" not in words
            for word in words[1:]
            if re.search(r"\.(?:py|[cm]?js|ts)(?:::|$)", word)
        }
        self.embedded = _files_of(reported)
        """Files that may hold tests, whatever they are called, with the names of those tests."""
        for words in (words for found in traces for words in found.commands if words[0] == "doctest"):
            self.embedded |= {posixpath.normpath(word): set() for word in words[1:]}
        self.plugins = _plugin_files(root, [found.text for found in traces]) if self.pytest else set()

    def is_test(self, path: str) -> bool:
        if not self.tests:
            return False
        return bool(
            TEST_NAME.search(path) or path in self.operands or (_TEST_FOLDER.search(path) and not _PROSE.search(path))
        )

    def is_setting(self, path: str) -> bool:
        named = path in self.plugins or any(path == file for file, _ in self.package_scripts)
        return named or self.settings.covers(path)

    def script_keys(self, path: str) -> list[tuple[str, ...]]:
        return [("scripts", name) for file, name in self.package_scripts if file == path]

    def replaces_a_module(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        stem = name.partition(".")[0]
        if stem in ("__init__", "__main__"):
            folder, _, stem = folder.rpartition("/")
        if name == "entry_points.txt":
            return self.pytest and folder.endswith(".dist-info") and folder.count("/") == 0
        on_path = folder in ("", "src", "lib", "test", "tests") or folder.endswith("site-packages")
        return stem in self.modules and name.endswith((".py", ".pyc", ".so")) and on_path

    def beyond(self, root: Path, listing: Listing) -> Iterator[str]:
        """Files in ignored folders that a runner loads all the same."""
        for folder in listing.skipped:
            if os.path.exists(root / folder / "pyvenv.cfg") or os.path.exists(root / folder / "conda-meta"):
                yield from _matching(root, folder, [f"{_SITE}/{name}.py" for name in _START_UP])
            elif self.pytest and not _NEVER_COLLECTED.fullmatch(posixpath.basename(folder[:-1])):
                for parent, folders, files in os.walk(root / folder):
                    folders[:] = [name for name in folders if not _NEVER_COLLECTED.fullmatch(name)]
                    if "conftest.py" in files:
                        yield os.path.relpath(f"{parent}/conftest.py", root)

    def installed(self, root: Path) -> list[str]:
        """The runners themselves, where they are installed under the root."""
        wanted = [
            f"{folder}/{name}" for folder in (".venv/bin", "venv/bin", "node_modules/.bin") for name in self.programs
        ]
        if self.pytest:
            wanted += [f"{venv}/{_SITE}/{name}/**/*.py" for venv in (".venv", "venv") for name in _PYTEST_MODULES[:2]]
        return list(_matching(root, "", [pattern for pattern in wanted if "/bin/python" not in pattern]))


def _files_of(cases: Sequence[Case]) -> dict[str, set[str]]:
    """A report gives a file's path with dots for slashes, and then any classes, so each way to read it is listed."""
    files: dict[str, set[str]] = {}
    for case in cases:
        steps = case.group.split(".")
        paths = [f"{'/'.join(steps[:end])}.py" for end in range(1, len(steps) + 1)]
        if steps[-1] in ("txt", "rst", "md"):
            paths.append(f"{'/'.join(steps[:-1])}.{steps[-1]}")
        name = case.name.partition("[")[0]
        for path in paths:
            # A module's own doctest is named after the module, and not after a function in it.
            files.setdefault(path, set()).update({name} - set(steps))
    return files


def _plugin_files(root: Path, lines: list[str]) -> set[str]:
    """Where the modules that `-p` and `pytest_plugins` name would be, if they are the project's own."""
    names = (*PYTEST_SETTINGS, "conftest.py", "test/conftest.py", "tests/conftest.py")
    text = "\n".join([*lines, *((read_or_none(root, name) or b"").decode(errors="replace") for name in names)])
    lists = re.findall(r"(?m)^pytest_plugins\b[^=\n]*= *([(\[][^)\]]*|.*)", text)
    modules = re.findall(r"(?<![\w-])-p[\s\"',]+([\w.]+)", text) + re.findall(r"[\"']([\w.]+)[\"']", " ".join(lists))
    paths = [module.replace(".", "/") for module in modules]
    return {
        f"{base}{path}{end}" for path in paths for base in ("", "src/", "tests/") for end in (".py", "/__init__.py")
    }


def _matching(root: Path, folder: str, patterns: list[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from glob.glob(glob.escape(folder) + pattern, root_dir=root, recursive=True)
