"""`[verify]` and `[verify.checks.*]`: what must hold before work counts as done."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from tipstaff.config.errors import InputError, nearest
from tipstaff.config.models import Seconds
from tipstaff.config.section import Section

ENTRY_POINTS = "tipstaff.checks"
Text = Annotated[str, Meta(min_length=1)]


class Check(Section, frozen=True, kw_only=True, tag_field="type"):
    """A check's definition. One from another package also has `run(context) -> Result`."""

    name: Text | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def title(self) -> str:
        return self.name or self.kind


class FileCheck(Check, frozen=True, kw_only=True):
    path: Text

    @property
    def title(self) -> str:
        return self.name or f"{self.kind} {self.path}"


class FileExists(FileCheck, frozen=True, kw_only=True, tag="file-exists"):
    pass


class FileHash(FileCheck, frozen=True, kw_only=True, tag="file-hash"):
    sha256: Annotated[str, Meta(pattern=r"^\s*[0-9a-fA-F]{64}\s*$")]


class ExactText(FileCheck, frozen=True, kw_only=True, tag="exact-text"):
    text: str


class Regex(FileCheck, frozen=True, kw_only=True, tag="regex"):
    pattern: Text


class JsonParse(FileCheck, frozen=True, kw_only=True, tag="json-parse"):
    pass


class JsonSchema(FileCheck, frozen=True, kw_only=True, tag="json-schema"):
    schema: dict[str, Any] | bool


class CommandCheck(Check, frozen=True, kw_only=True):
    command: str | tuple[str, ...]
    """A line for `sh`, or a program and its arguments."""
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        if not "".join(self.command).strip() or "\0" in self.line:
            raise ValueError("`command` must not be empty or hold a NUL character")

    @property
    def line(self) -> str:
        import shlex

        return self.command.strip() if isinstance(self.command, str) else shlex.join(self.command)

    @property
    def title(self) -> str:
        return self.name or self.line


class CommandExit(CommandCheck, frozen=True, kw_only=True, tag="command-exit"):
    exit: Annotated[int, Meta(ge=0, le=255)] = 0


class TestSuite(CommandCheck, frozen=True, kw_only=True, tag="test-suite"):
    __test__ = False  # Stops pytest from collecting this class where a test imports it.

    report: Text | None = None
    """The JUnit XML that the command writes, as a path or a glob. The common runners need none."""


BUILT_IN: dict[str, type[Check]] = {
    str(kind.__struct_config__.tag): kind for base in (FileCheck, CommandCheck) for kind in base.__subclasses__()
}


def parse_check(table: object) -> Check:
    """Raises InputError, naming the key that is wrong and the nearest valid one."""
    if isinstance(table, Check):
        return table
    if not isinstance(table, Mapping) or not isinstance(table.get("type"), str):
        raise InputError(f"a check is an object with a `type`, which is one of {', '.join(BUILT_IN)}")
    kind = BUILT_IN.get(table["type"].strip().lower().replace("_", "-")) or _installed(table["type"])
    fields = {key: value for key, value in table.items() if key != "type"}
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        from msgspec.inspect import type_info

        from tipstaff.config.typos import typos

        raise InputError(str(next(typos(fields, type_info(kind)), error))) from error


def _installed(name: str) -> type[Check]:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        raise InputError(f"no check has the type `{name}`{nearest(name, [*BUILT_IN, *installed.names])}")
    try:
        kind = installed[name].load()
    except Exception as error:
        raise InputError(f"the package that provides `{name}` checks cannot be loaded: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, Check) and hasattr(kind, "run")):
        raise InputError(f"`{installed[name].value}` must be a subclass of tipstaff.Check with a `run` method")
    return kind


class Verify(Section, frozen=True, kw_only=True):
    checks: dict[str, dict[str, Any]] = {}
    timeout: Seconds = 600
    """For each check that sets none of its own."""
    retries: Annotated[int, Meta(ge=0, le=100)] = 3
    """How often an agent is sent back, for each message of the user's."""
    may_change: tuple[Text, ...] = ()
    """Tests and configuration that the agent may edit, as patterns like those of .gitignore."""
    keep_env: tuple[Text, ...] = ()
    """Variables that checks need although they are named like secrets."""

    def __post_init__(self) -> None:
        self.named_checks()

    def named_checks(self) -> list[Check]:
        checks = []
        for name, table in self.checks.items():
            try:
                checks.append(parse_check({"name": name, **table}))
            except InputError as error:
                raise ValueError(f"`verify.checks.{name}`: {error}") from error
        return checks

    def tightens(self, key: str, base: Self) -> bool:
        if key != "checks":
            return key in ("timeout", "retries") and getattr(self, key) <= getattr(base, key)
        added = [table["type"] for name, table in self.checks.items() if name not in base.checks]
        only_read = all(issubclass(BUILT_IN.get(kind, Check), FileCheck) for kind in added)
        return only_read and all(self.checks.get(name) == table for name, table in base.checks.items())
