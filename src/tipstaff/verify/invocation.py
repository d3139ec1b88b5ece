"""What a check's command reaches: the scripts, Make rules and package scripts behind it, and the programs they call."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tipstaff.verify.confined import read_or_none

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
MAX_COMMANDS = 2000
_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "source", "."})
_INTERPRETER = re.compile(r"python[\d.]*|pypy3?|node|tsx|ts-node|deno|ruby|perl|php|Rscript|pwsh")
_PREFIXES = frozenset({"env", "exec", "time", "nice", "timeout", "npx", "bunx", "uvx", "cross-env", "xvfb-run"})
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{"})
_LAUNCHERS = frozenset({"uv", "poetry", "pdm", "hatch", "pipenv", "pixi", "coverage", "bundle", "npm", "pnpm"})
_NAMED_LIKE_A_CHECK = re.compile(r"test|check|verif|valid|spec|grade|expected|golden", re.IGNORECASE)


@dataclass
class Invocation:
    commands: list[list[str]] = field(default_factory=list)
    """Each simple command, from its real program on."""
    text: str = ""
    """Every line that was reached."""
    scripts: set[str] = field(default_factory=set)
    """Files that decide the check's result, whether or not they exist yet."""
    package_scripts: set[tuple[str, str]] = field(default_factory=set)
    make_goals: set[str] = field(default_factory=set)

    def mentions(self, pattern: str) -> bool:
        return re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", self.text) is not None


def trace(root: Path, line: str) -> Invocation:
    tracer = _Tracer(root)
    tracer.follow(line, "")
    return tracer.found


def simple_commands(line: str) -> Iterator[tuple[list[str], str]]:
    """Each command's words, and the operator after it. A line that is not shell gives what could be read of it."""
    lexer = shlex.shlex(
        re.sub(r"(?m)(^|\s)#.*", "", line).replace("\\\n", " "), posix=True, punctuation_chars="();&|\n"
    )
    lexer.whitespace, lexer.commenters, lexer.whitespace_split = " \t\r", "", True
    words: list[str] = []
    try:
        for word in lexer:
            if word and not word.strip("();&|\n") and not (words and words[-1].endswith(">")):
                yield words, word
                words = []
            else:
                words.append(word)
    except ValueError:
        yield words, "?"
    else:
        yield words, ""


def unwrap(words: list[str]) -> list[str]:
    """Drops whatever only launches the real program: `CI=1 uv run python -m pytest -q` becomes `pytest -q`."""
    while words:
        program = posixpath.basename(words[0])
        if program in _KEYWORDS or program in _PREFIXES or re.match(r"\w+=|-|[\d.]+[smh]?$(?<!^\.)", words[0]):
            words = words[1:]
        elif program in _LAUNCHERS and words[1:2] == ["exec" if program in ("bundle", "npm", "pnpm") else "run"]:
            words = words[2:]
        elif _INTERPRETER.fullmatch(program) and "-m" in words[1:4]:
            words = words[words.index("-m") + 1 :]
        else:
            break
    return words


def package_scripts(root: Path, path: str) -> dict[str, str]:
    try:
        return {name: str(line) for name, line in json.loads(read_or_none(root, path) or b"")["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def script_name(words: list[str]) -> str | None:
    """The package script that `npm test` or `yarn run lint` names."""
    operands = [word for word in words[1:] if not word.startswith("-") and word not in ("run", "run-script")]
    return {"t": "test"}.get(operands[0], operands[0]) if operands else None


def _option(words: list[str], *names: str) -> tuple[str | None, list[str]]:
    """An option's value, and the other words."""
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if name in names and (equals or index + 1 < len(words)):
            return value or words[index + 1 - bool(equals)], words[:index] + words[index + 2 - bool(equals) :]
    return None, words


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


class _Tracer:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.found = Invocation()

    def follow(self, line: str, folder: str) -> None:
        self.found.text += f"{line}\n"
        for written, operator in simple_commands(line):
            if not (words := unwrap(written)) or len(self.found.commands) >= MAX_COMMANDS:
                continue
            self.found.commands.append(words)
            program = posixpath.basename(words[0])
            if program == "cd" and len(words) > 1:
                folder = folder if "$" in words[1] else _join(folder, words[1])
            elif program in ("make", "gmake"):
                self._make(words, folder)
            elif program in PACKAGE_MANAGERS:
                self._package(words, folder)
            elif program in _SHELLS and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
                self.follow(words[2], folder)
            else:
                self._program(words, folder, piped=operator == "|")

    def _program(self, words: list[str], folder: str, piped: bool) -> None:
        program = posixpath.basename(words[0])
        operands = [word for word in words[1:] if not word.startswith("-")]
        if config := _option(words, "-c", "--config", "--config-file", "--rcfile")[0]:
            self._script(folder, config)
        if program in ("diff", "cmp"):
            for path in filter(_NAMED_LIKE_A_CHECK.search, operands):
                self._script(folder, path)
        interpreted = program in _SHELLS or _INTERPRETER.fullmatch(program)
        scripts = operands[:1] if interpreted else [words[0]] if "/" in words[0] or words[0].endswith(".py") else []
        for script in scripts:
            # In `python app.py | grep ok`, the script is the work and not its judge.
            if not piped or _NAMED_LIKE_A_CHECK.search(script):
                self._script(folder, script, shell=program in _SHELLS or script.endswith(".sh"))

    def _script(self, folder: str, path: str, shell: bool = False) -> None:
        path = _join(folder, path).removeprefix(f"{self._root}/")
        if path.startswith(("/", "..")) or path in self.found.scripts:
            return
        self.found.scripts.add(path)
        content = read_or_none(self._root, path) or b""
        if shell or re.match(rb"#!.*\b(?:ba|da|z)?sh\b", content):
            self.follow(content.decode(errors="replace"), folder)

    def _package(self, words: list[str], folder: str) -> None:
        elsewhere, words = _option(words, "--prefix", "--cwd", "--dir", "-C")
        folder = _join(folder, elsewhere or "")
        path, name = _join(folder, "package.json"), script_name(words)
        if name is None or (path, name) in self.found.package_scripts:
            return
        scripts = package_scripts(self._root, path)
        for key in (f"pre{name}", name, f"post{name}"):
            self.found.package_scripts.add((path, key))
            self.follow(scripts.get(key, ""), folder)

    def _make(self, words: list[str], folder: str) -> None:
        elsewhere, words = _option(words, "-C", "--directory")
        chosen, words = _option(words, "-f", "--file")
        folder = _join(folder, elsewhere or "")
        files = {_join(folder, name) for name in ([chosen] if chosen else MAKEFILES)}
        self.found.scripts |= files
        text = "\n".join((read_or_none(self._root, file) or b"").decode(errors="replace") for file in sorted(files))
        text = text.replace("\r", "").replace("\\\n", " ")
        for included in re.findall(r"(?m)^-?include (.+)", text):
            self.found.scripts |= {_join(folder, name) for name in included.split() if not re.search(r"\.d$|\$", name)}
        variables = {"MAKE": "make"} | dict(re.findall(r"(?m)^(\w+) *[:?]?= *(.*)", text))
        rules = re.findall(r"(?m)^(\w[^:=\n]*):(?!=)(.*)((?:\n(?:\t.*|#.*|$))*)", text)
        goals = [word for word in words[1:] if not re.match(r"-|\w+=", word)] or [r[0].split()[0] for r in rules[:1]]
        while goals:
            if _join(folder, goal := goals.pop()) in self.found.make_goals:
                continue
            self.found.make_goals.add(_join(folder, goal))
            for targets, needs, recipe in rules:
                if goal in targets.split():
                    needs, _, inline = needs.partition(";")
                    goals += needs.split()
                    expanded = re.sub(r"\$[({](\w+)[)}]", lambda m: variables.get(m[1], m[1]), f"{inline}{recipe}")
                    for step in expanded.splitlines():
                        self.follow(step.lstrip("\t @+-"), folder)
