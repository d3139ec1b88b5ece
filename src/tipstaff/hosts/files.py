"""Reads and rewrites a host's own settings files, keeping what the user put there and how they saved it."""

import codecs
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tipstaff.config.errors import InputError

Table = dict[str, Any]


def read_text(file: Path) -> str:
    """Empty for a file that is absent."""
    try:
        return file.read_text(encoding="utf-8-sig") if file.exists() else ""
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: it must be saved as UTF-8 ({error})") from error


def parse_table(text: str, source: object, parse: Callable[[str], Any] = json.loads) -> Table:
    try:
        table = parse(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: {error}") from error
    if not isinstance(table, dict):
        raise InputError(f"{source}: it must hold a JSON object")
    return table


def peek(file: Path, parse: Callable[[str], Any] = json.loads) -> Table:
    """For settings that are only consulted. A broken file counts as empty, and the host itself reports it."""
    try:
        return parse_table(read_text(file), file, parse)
    except InputError:
        return {}


def at(table: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each]


def json_like(original: str, table: Table) -> str:
    """Indented as the original is. An empty table is no text at all."""
    indent = re.search(r'^([ \t]+)"', original, re.MULTILINE)
    text = json.dumps(table, indent=indent[1] if indent else 2, ensure_ascii=False)
    return text + ("\n" if original.endswith("\n") or not original else "") if table else ""


def write_text(file: Path, text: str) -> bool:
    """Replaces the file in one step, keeping its link, mode, line ends and BOM. Returns whether it changed."""
    if text == read_text(file):
        return False
    try:
        if text or file.is_symlink():
            _replace(file.resolve(), text)
        else:
            file.unlink()
    except OSError as error:
        raise InputError(f"cannot change {file}: {error.strerror}") from error
    return True


def _replace(file: Path, text: str) -> None:
    old = file.read_bytes() if file.exists() else b""
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".tipstaff-") as folder:
        new = Path(folder, file.name)
        new.touch(mode=0o600)
        new.write_text(text, encoding, errors="backslashreplace", newline="\r\n" if b"\r\n" in old else "\n")
        if file.exists():
            shutil.copymode(file, new)
            os.chown(new, file.stat().st_uid, file.stat().st_gid)
        new.replace(file)
