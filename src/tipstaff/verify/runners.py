"""Gets a per-test report out of the common runners, changing nothing about which tests run or how."""

import glob
import os
import posixpath
import re
import shlex
from contextlib import suppress
from pathlib import Path

from tipstaff.config.checks import TestSuite
from tipstaff.verify import confined, reports
from tipstaff.verify.invocation import PACKAGE_MANAGERS, package_scripts, script_name, simple_commands, trace, unwrap
from tipstaff.verify.results import Case, Context
from tipstaff.verify.secrets import plain

PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_ARGUMENTS = {
    "jest": "--json --outputFile={folder}/jest.json",
    "vitest": "--reporter=default --reporter=junit --outputFile.junit={folder}/report.xml",
    "mocha": "--reporter xunit --reporter-option output={folder}/report.xml",
    "unittest": "-v",
}
_OWN_CHOICE = r"--json|--outputFile[\w.]*|--reporter|-R|--test-reporter"


class Reporting:
    """One run of a suite: the `line` and `env` to run it with, and then its `cases`."""

    def __init__(self, check: TestSuite, context: Context, folder: Path) -> None:
        self.line, self.env = check.line, dict(context.env)
        self.expected = check.report is not None
        """Whether it is a fault if no report appears."""
        self._root, self._folder = context.root, folder
        self._invocation = trace(context.root, check.line)
        self._pattern = check.report
        self._harvested: list[str] = []
        if check.report is None:
            self._ask_pytest()
            self._ask_others()
        self._old = self._own_reports()

    def harvest(self) -> None:
        """Moves pytest's report aside, so that a second pytest in the same command does not overwrite it."""
        name = f"pytest-{len(self._harvested)}.xml"
        with suppress(FileNotFoundError):
            os.rename(self._folder / "pytest.xml", self._folder / name)
            self._harvested.append(name)

    def cases(self, output: str) -> list[Case] | None:
        """Raises ValueError if a report cannot be read. One that was there before the run does not count."""
        fresh = [path for path, stamp in self._own_reports().items() if self._old.get(path) != stamp]
        documents = [confined.read(self._root, path) for path in fresh] + self._pytest_reports()
        documents += filter(None, [confined.read_or_none(self._folder, "report.xml")])
        cases = [case for document in documents for case in reports.junit(document)]
        if jest := confined.read_or_none(self._folder, "jest.json"):
            cases += reports.jest(jest, self._root)
        for words, reader in (("cargo", reports.cargo), ("go test", reports.go), ("unittest", reports.unittest)):
            if not self.expected and self._invocation.mentions(words):
                cases += reader(plain(output))
        return cases if cases or documents or jest else None

    def _ask_pytest(self) -> None:
        """Through the environment, which reaches it behind Make, npm or any script."""
        settings = [
            (confined.read_or_none(self._root, name) or b"").decode(errors="replace") for name in PYTEST_SETTINGS
        ]
        options = self.env.get("PYTEST_ADDOPTS", "")
        standing = re.findall(r"(?m)^addopts\b.*(?:\n[ \t]+\S.*)*", "\n".join(settings).replace("\r", ""))
        text = "\n".join([self._invocation.text, options, *standing])
        if chosen := re.search(r"--junit-?xml[= ]+[\"']?([^\s\"',;&|]+)", text):
            self._pattern = glob.escape(chosen[1]) if self._is_inside(chosen[1]) else None
        elif "no:junitxml" not in text:
            self.env["PYTEST_ADDOPTS"] = f"{options} --junitxml={shlex.quote(f'{self._folder}/pytest.xml')}".strip()
            direct = posixpath.basename((self._only_command(self.line) or [""])[0]) in ("pytest", "py.test")
            self.expected = direct and not re.search(r"PYTEST_ADDOPTS|\benv -", self.line)

    def _ask_others(self) -> None:
        if self._invocation.mentions("go test"):
            self.env["GOFLAGS"] = f"{self.env.get('GOFLAGS', '')} -v".strip()
        if self._invocation.mentions(_OWN_CHOICE):
            return
        options = self.env.get("NODE_OPTIONS", "")
        if self._invocation.mentions("node .*--test") and "--test-reporter" not in options:
            self.env["NODE_OPTIONS"] = (
                f"{options} --test-reporter=spec --test-reporter-destination=stdout "
                f'--test-reporter=junit --test-reporter-destination="{self._folder}/report.xml"'
            )
        words, separator = self._only_command(self.line), ""
        if words and words[0] in PACKAGE_MANAGERS:
            separator = " --" if words[0] == "npm" and "--" not in words else ""
            script = package_scripts(self._root, "package.json").get(script_name(words) or "", "")
            words = self._only_command(script)
        if words and (arguments := _ARGUMENTS.get(posixpath.basename(words[0]))):
            self.line += f"{separator} {arguments.format(folder=shlex.quote(str(self._folder)))}"

    @staticmethod
    def _only_command(line: str) -> list[str] | None:
        """The command that arguments added to `line` would reach, unless it is piped, optional or commented."""
        *before, (words, last) = simple_commands(line)
        return None if last or "#" in line or any(operator != "&&" for _, operator in before) else unwrap(words)

    def _is_inside(self, path: str) -> bool:
        return Path(os.path.realpath(self._root / path)).is_relative_to(self._root)

    def _own_reports(self) -> dict[str, tuple[int, int]]:
        paths = glob.glob(self._pattern, root_dir=self._root, recursive=True) if self._pattern else []
        statuses = {path: os.lstat(self._root / path) for path in sorted(paths)}
        return {path: (status.st_ctime_ns, status.st_ino) for path, status in statuses.items()}

    def _pytest_reports(self) -> list[bytes]:
        """Leaves out a pytest that a test itself started: it ends before the outer one, but began after it."""
        self.harvest()
        kept: list[bytes] = []
        earliest = b"~"
        for name in reversed(self._harvested):
            document = confined.read(self._folder, name)
            began = stamp[1] if (stamp := re.search(rb' timestamp="([^"]+)"', document)) else b""
            if began <= earliest:
                kept.insert(0, document)
                earliest = began
        return kept
