"""The files that configure each runner, and the parts of them that matter."""

import configparser
import hashlib
import json
import posixpath
import re
import tomllib
from collections.abc import Iterable
from fnmatch import translate
from functools import reduce
from typing import Any

from tipstaff.verify.invocation import MAKEFILES

# `name` is a whole file; `name:a.b` is one table or key of it, or in an INI file the sections that begin so.
TEST_RUNNERS = {
    "pytest": "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml:tool.pytest "
    "pyproject.toml:project.entry-points.pytest11 setup.cfg:tool:pytest tox.ini:pytest",
    "unittest": "",
    "tox": "tox.toml tox.ini:tox tox.ini:testenv pyproject.toml:tool.tox setup.cfg:tox setup.cfg:testenv",
    "nox": "noxfile.py",
    "jest": "jest.config.* jest.setup.* setupTests.* package.json:jest",
    "vitest": "vitest.config.* vitest.workspace.* vitest.setup.* vite.config.* setupTests.*",
    "mocha": ".mocharc.* package.json:mocha",
    "ava": "ava.config.* package.json:ava",
    "playwright": "playwright.config.*",
    "node .*--test": "node.config.json",
    "cargo (?:test|nextest)": "nextest.toml Cargo.toml:test Cargo.toml:lib.test Cargo.toml:lib.doctest "
    "Cargo.toml:lib.harness Cargo.toml:package.autotests Cargo.toml:profile.test Cargo.toml:workspace.default-members "
    "config.toml:target config.toml:alias config.toml:build.rustc-wrapper",
    "go test": "",
    "rspec": ".rspec spec_helper.rb",
    "phpunit": "phpunit.xml phpunit.xml.dist",
    "mvnw?": "maven.config junit-platform.properties pom.xml",
    "gradlew?": "junit-platform.properties build.gradle build.gradle.kts",
}
TOOLS = {
    "coverage|--cov[\\w-]*": ".coveragerc pyproject.toml:tool.coverage setup.cfg:coverage tox.ini:coverage",
    "nyc|c8": ".nycrc* .c8rc* package.json:nyc package.json:c8",
    "npm|pnpm|yarn|npx": ".npmrc",
    "just": "justfile Justfile",
    "hatch": "hatch.toml pyproject.toml:tool.hatch.envs",
    "pdm": "pyproject.toml:tool.pdm.scripts",
    "poe": "pyproject.toml:tool.poe",
    "ruff": "ruff.toml .ruff.toml pyproject.toml:tool.ruff",
    "mypy": "mypy.ini .mypy.ini pyproject.toml:tool.mypy setup.cfg:mypy",
    "pyright": "pyrightconfig.json pyproject.toml:tool.pyright",
    "flake8": ".flake8 setup.cfg:flake8 tox.ini:flake8",
    "pylint": "pylintrc .pylintrc pyproject.toml:tool.pylint",
    "eslint": "eslint.config.* .eslintrc* .eslintignore package.json:eslintConfig",
    "tsc": "tsconfig*.json",
}


class Watched:
    """The configuration of some runners and tools."""

    def __init__(self, listings: Iterable[str]) -> None:
        self._keys: dict[str, list[str]] = {}
        whole = ["(?!)"]
        for name, _, key in (entry.partition(":") for listing in listings for entry in listing.split()):
            if key:
                self._keys.setdefault(name, []).append(key)
            else:
                whole.append(translate(name))
        self._whole = re.compile("|".join(whole))

    def covers(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name == "config.toml" and not path.endswith(".cargo/config.toml"):
            return False
        return name in self._keys or self._whole.match(name) is not None

    def essence(self, path: str, content: bytes, more_keys: Iterable[tuple[str, ...]] = ()) -> str | None:
        """Differs between two versions of a file if, and only if, they can make the check differ. None is no say."""
        name = posixpath.basename(path)
        keys = [*(tuple(key.split(".")) for key in self._keys.get(name, ())), *more_keys]
        text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        if name == ".npmrc":
            return (
                "\n".join(re.findall(r"(?im)^\s*(?:script-shell|node-options|ignore-scripts|if-present)\b.*", text))
                or None
            )
        try:
            chosen: object = _choose(name, text, keys) if keys else _tokens(name, text)
        except (ValueError, configparser.Error, RecursionError):
            chosen = text
        return hashlib.sha256(json.dumps(chosen, sort_keys=True, default=str).encode()).hexdigest() if chosen else None


def is_makefile(path: str) -> bool:
    return posixpath.basename(path) in MAKEFILES or path.endswith(".mk")


def only_gains_rules(old: bytes, new: bytes) -> bool:
    """Whether a Makefile differs by no more than rules for targets that it never mentioned."""
    before, after = _blocks(old), _blocks(new)
    words = set(re.findall(r"[\w.-]+", "\n".join(before)))

    def matters(block: str) -> bool:
        rule = re.match(r"(\w[\w-]*) *:(?!=)[^=\n]*(?:\n|$)", block)
        return not block.startswith(".PHONY:") and not (rule and rule[1] not in words)

    def phony(blocks: list[str]) -> set[str]:
        return {word for block in blocks if block.startswith(".PHONY:") for word in block[7:].split()}

    return phony(before) <= phony(after) and list(filter(matters, before)) == list(filter(matters, after))


def _blocks(makefile: bytes) -> list[str]:
    text = makefile.decode(errors="replace").replace("\r\n", "\n").replace("\\\n", " ")
    lines = [line.rstrip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    return re.split(r"\n(?!\t)", "\n".join(lines))


def _choose(name: str, text: str, keys: list[tuple[str, ...]]) -> dict[str, Any]:
    if name.endswith((".ini", ".cfg")):
        parser = configparser.ConfigParser(interpolation=None, default_section="", strict=False)
        parser.read_string(text)
        sections = [section for section in parser.sections() if section.startswith(tuple(key[0] for key in keys))]
        return {section: {k: v for k, v in parser[section].items() if k != "deps"} for section in sections}
    table = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
    found = {".".join(key): reduce(lambda t, k: t.get(k) if isinstance(t, dict) else None, key, table) for key in keys}
    return {key: value for key, value in found.items() if value is not None}


def _tokens(name: str, text: str) -> list[str]:
    """Never empty, since even an empty pytest.ini displaces other settings."""
    if name == "pom.xml":
        return re.findall(
            r"(?s)<plugin>(?:(?!</plugin>).)*?(?:surefire|failsafe).*?</plugin>|<[\w.]*(?:skip|test)[\w.]*>[^<]*",
            text,
            re.IGNORECASE,
        )
    if name.startswith("build.gradle"):
        return [
            line.strip()
            for line in text.splitlines()
            if re.search(r"(?i)\b(?:test|enabled|ignoreFailures|onlyIf|exclude\w*|filter)\b(?!.*:.*:)", line)
        ]
    return ["", *(line.rstrip() for line in text.splitlines() if line.strip())]
