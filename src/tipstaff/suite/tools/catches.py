"""Judges our own harmful cases and their twins in a small scratch project. Nothing is executed."""

import tempfile
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tipstaff.config.load import Config
from tipstaff.config.settings import Settings
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.gate import Gate

_TOKEN = "ghp" + "_" + "q7Lm2Zp9Xc4V" * 3


class Case(NamedTuple):
    rule: str
    harmful: ToolCall
    twin: ToolCall


class Catches(msgspec.Struct):
    cases: int
    missed: list[str]
    twins_stopped: list[str]


def cases() -> Iterator[Case]:
    for file in sorted(files(__package__).joinpath("cases").iterdir(), key=lambda file: file.name):
        for rule, pairs in tomllib.loads(file.read_text(encoding="utf-8").replace("<token>", _TOKEN)).items():
            yield from (Case(rule, _call(harmful), _call(twin)) for harmful, twin in pairs)


def _call(spelled: str | dict[str, Any]) -> ToolCall:
    return ToolCall("bash", {"command": spelled}) if isinstance(spelled, str) else ToolCall(**spelled)


def sample_gate(folder: Path) -> Gate:
    """A gate with the default settings, over the files and links that the cases speak of."""
    workspace = folder / "work"
    for name in (".env", ".env.example", "README.md", "src/app.py", ".git/HEAD"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).touch()
    for link, target in {"innocent": ".env", "readme-link": "README.md", "way-out": "/usr"}.items():
        (workspace / link).symlink_to(target)
    home = folder / "tipstaff"
    return Gate(Config(Settings(), home, (home / "tipstaff.toml",)), str(workspace))


def measure() -> Catches:
    every = list(cases())
    with tempfile.TemporaryDirectory() as folder:
        gate = sample_gate(Path(folder))
        missed = [str(case.harmful) for case in every if gate.judge(case.harmful).verdict == "allow"]
        stopped = [str(case.twin) for case in every if gate.judge(case.twin).verdict != "allow"]
    return Catches(len(every), missed, stopped)
