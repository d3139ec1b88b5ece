"""The checks that read one file."""

import codecs
import hashlib
import json
import re
import time
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from tipstaff.config.checks import ExactText, FileCheck, FileExists, FileHash, JsonSchema, Regex
from tipstaff.verify import confined
from tipstaff.verify.results import Context, Result, Unmet

Judge = Callable[[bytes], str | None]
"""Says what is wrong with a file's content, if anything."""


def check_file(check: FileCheck, context: Context) -> Result:
    if isinstance(check, FileExists | FileHash):
        return _check_hash(check, context)
    judge, holds = _prepare(check)  # First, so that a bad pattern or schema is an error even with no file.
    content = context.read(check.path)
    fault = judge(content)
    reason = f"{check.path} {fault or holds}"
    return Result("fail" if fault else "pass", reason, sha256=hashlib.sha256(content).hexdigest())


def _check_hash(check: FileExists | FileHash, context: Context) -> Result:
    deadline = time.monotonic() + context.timeout
    found = confined.sha256(context.root, check.path, lambda: context.cancel.is_set() or time.monotonic() > deadline)
    if isinstance(check, FileExists):
        return Result("pass", f"{check.path} exists", sha256=found)
    if found == check.sha256.strip().lower():
        return Result("pass", f"{check.path} has the expected hash", sha256=found)
    return Result("fail", f"{check.path} has another hash: {found}", sha256=found)


def _prepare(check: FileCheck) -> tuple[Judge, str]:
    match check:
        case ExactText():
            return partial(_differs, check.text.encode()), "has the expected text"
        case Regex():
            return _searcher(check.pattern), "matches the pattern"
        case JsonSchema():
            from tipstaff.verify.schemas import validator

            return partial(_invalid_json, validator(check.schema)), "conforms to the schema"
        case _:
            return partial(_invalid_json, lambda _: None), "is valid JSON"


def _as_text(content: bytes, keep_returns: bool) -> bytes:
    """How an editor saved a text is no part of it, unless the check itself speaks of carriage returns."""
    content = content.removeprefix(codecs.BOM_UTF8)
    return content if keep_returns else content.replace(b"\r\n", b"\n")


def _differs(expected: bytes, content: bytes) -> str | None:
    found = _as_text(content, b"\r" in expected)
    if expected in (found, content):
        return None
    if found.rstrip(b"\n") == expected.rstrip(b"\n"):
        return "differs from the expected text only in its final line break"
    ours, theirs = expected.splitlines(keepends=True), found.splitlines(keepends=True)
    pairs = enumerate(zip(ours, theirs, strict=False))
    line = next((index for index, (one, other) in pairs if one != other), min(len(ours), len(theirs)))
    return f"differs from the expected text at line {line + 1}"


def _searcher(pattern: str) -> Judge:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        compiled = re2.compile(b"(?m)" + _in_re2_spelling(pattern).encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise Unmet("error", f"bad pattern (RE2 has no look-around or back-references): {cause}") from error
    keep_returns = "\r" in pattern or r"\r" in pattern.replace("\\\\", "")
    return lambda content: None if compiled.search(_as_text(content, keep_returns)) else f"has no match for {pattern}"


def _in_re2_spelling(pattern: str) -> str:
    r"""Python's `\Z`, and the `\u00e9` of most languages, mean what RE2 writes as `\z` and `\x{00e9}`."""

    def respell(escape: re.Match[str]) -> str:
        return rf"\x{{{escape[1]}}}" if escape[1] else r"\z" if escape[0] == r"\Z" else escape[0]

    return re.sub(r"(?s)\\(?:u([0-9a-fA-F]{4})|Q.*?(?:\\E|$)|.)", respell, pattern)


def _invalid_json(then: Callable[[Any], str | None], content: bytes) -> str | None:
    try:
        # As floats, 1e999 would be infinite and 1.0000000000000000001 an integer.
        value = json.loads(content, parse_float=Decimal, parse_constant=_refuse_constant)
    except RecursionError as error:
        raise Unmet("unavailable", "the JSON is nested too deeply to be checked") from error
    except ValueError as error:
        return f"is not valid JSON: {error}"
    return then(value)


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")
