"""Reads the user's settings, and lays a workspace's own file over them."""

import hashlib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.config.home import SETTINGS_FILE, make_private, tipstaff_home
from tipstaff.config.profiles import PROFILES, Profile
from tipstaff.config.settings import Settings

MAX_FILE_BYTES = 4 << 20
Table = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Config:
    settings: Settings
    home: Path
    files: tuple[Path, ...] = ()
    """Where the settings were read from, or would be. An agent may change none of them."""
    untrusted_checks: frozenset[str] = frozenset()
    """Named checks that only an untrusted workspace's file asks for. They can fail a run, but prove nothing."""

    @property
    def profile(self) -> Profile:
        return PROFILES[self.settings.profile]


def load_config(file: Path | None = None, workspace: Path | None = None, home: Path | None = None) -> Config:
    home = home or tipstaff_home()
    user_file = file.absolute() if file else home / SETTINGS_FILE
    table = _parse(user_file, _read(user_file)) if file or user_file.exists() else {}
    settings = _convert(user_file, table)
    if workspace is None:
        return Config(settings, home, (user_file,))
    local_file = workspace.absolute() / SETTINGS_FILE
    untrusted_checks: frozenset[str] = frozenset()
    if local_file.is_file() and local_file.resolve() != user_file.resolve():
        settings, untrusted_checks = _overlay(settings, table, local_file, home)
    return Config(settings, home, (user_file, local_file), untrusted_checks)


def allow_workspace_file(file: Path, home: Path) -> None:
    """Trusts a workspace's settings, in that place and with that content only."""
    marker = _trust_marker(file, _read(file), home)
    make_private(home)
    make_private(marker.parent)
    marker.write_text(f"{file.resolve()}\n")


def _overlay(base: Settings, base_table: Table, file: Path, home: Path) -> tuple[Settings, frozenset[str]]:
    """The merged settings, and the checks among them that the user has not vouched for."""
    content = _read(file)
    merged = _convert(file, _merge(base_table, _parse(file, content)))
    if _trust_marker(file, content, home).exists():
        return merged, frozenset()
    if loosened := list(merged.loosened(base)):
        keys = ", ".join(f"`{key}`" for key in loosened)
        raise InputError(
            f"{file}: a workspace's settings may only tighten yours, and this file changes {keys}. "
            "Read it, and if you trust it run `tipstaff config allow` in that folder."
        )
    return merged, frozenset(merged.verify.checks.keys() - base.verify.checks.keys())


def _trust_marker(file: Path, content: bytes, home: Path) -> Path:
    return home / "trusted" / hashlib.sha256(bytes(file.resolve()) + b"\0" + content).hexdigest()


def _merge(base: Table, overlay: Table) -> Table:
    """Tables merge and lists grow, so an overlay can remove nothing."""
    merged = dict(base)
    for key, value in overlay.items():
        match merged.get(key), value:
            case dict() as old, dict():
                merged[key] = _merge(old, value)
            case list() as old, list():
                merged[key] = old + [item for item in value if item not in old]
            case _:
                merged[key] = value
    return merged


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{file}: settings are limited to {MAX_FILE_BYTES >> 20} MB")
    return content


def _parse(file: Path, content: bytes) -> Table:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: TOML must be saved as UTF-8 ({error})") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from error


def _convert(file: Path, table: Table) -> Settings:
    try:
        return msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        from msgspec.inspect import type_info

        from tipstaff.config.typos import typos

        raise InputError(f"{file}: {next(typos(table, type_info(Settings)), error)}") from error
