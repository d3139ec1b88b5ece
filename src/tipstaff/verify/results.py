"""What a check is given, and what it finds."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

Status = Literal["pass", "fail", "error", "unavailable"]
Outcome = Literal["passed", "failed", "skipped", "broken"]
"""`skipped` includes expected failures. `broken` stands for a whole file of tests that could not be loaded."""
Wrap = Callable[[list[str], Path], Sequence[str]]
"""Puts a sandbox round a command. The path is a folder for reports, which the command must be able to write to."""


class Case(msgspec.Struct, frozen=True, gc=False):
    """One test in a report."""

    group: str
    name: str
    outcome: Outcome
    message: str = ""

    @property
    def id(self) -> str:
        return f"{self.group}::{self.name}" if self.group else self.name


class Result(msgspec.Struct, frozen=True):
    status: Status
    reason: str
    output: str = ""
    """The useful part of a failure's output."""
    tests: tuple[Case, ...] | None = None
    """None where there is no per-test report."""
    exit_status_only: bool = False
    sha256: str | None = None
    """Of the bytes that a file check read."""

    @property
    def passed(self) -> bool:
        return self.status == "pass"


class Unmet(Exception):  # noqa: N818 - it carries a result, which is no fault
    """Ends a check early. It never leaves the verifier."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.result = Result(status, reason)


@dataclass(frozen=True, slots=True)
class Context:
    root: Path
    """With no symbolic link in it."""
    env: Mapping[str, str] = field(default_factory=dict)
    """With no secret in it."""
    timeout: float = 600
    wrap: Wrap | None = None
    cancel: threading.Event = field(default_factory=threading.Event)

    def read(self, path: str | os.PathLike[str]) -> bytes:
        """A file under the root. If it is missing, too large or outside, the check ends with the fitting result."""
        from tipstaff.verify.confined import read

        return read(self.root, os.fspath(path))
