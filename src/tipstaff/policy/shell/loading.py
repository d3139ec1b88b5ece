"""Recognises `export $(cat .env)` and its like, where a secret file is read only to be put in the environment."""

import re

from msgspec.structs import replace

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.secret_files import is_dotenv
from tipstaff.policy.shell.expand import LOADED
from tipstaff.policy.shell.state import State
from tipstaff.policy.trace import STORED, Trace

LOADERS = frozenset({"export", "env", "eval", "source", "."})
_FILTERS = frozenset({"cat", "grep", "egrep", "sed", "xargs", "tr", "awk", "cut", "sort", "head", "tail", "echo"})
_CONTENT = re.compile(rf"(?:{STORED}|{UNKNOWN}|\s)+|/dev/fd/\d+")


def loading(trace: Trace, mark: int, argv: list[str], state: State) -> tuple[list[str], State]:
    """Turns the reads since `mark`, which made `argv`, into loads. Gives the command and state to go on with."""
    effects = trace.effects[mark:]
    files = [effect.target for effect in effects if effect.kind == "read" and is_dotenv(effect.target)]
    if not files or not all(e.kind == "read" or (e.kind == "run" and e.target in _FILTERS) for e in effects):
        return argv, state
    # The content must come first. Anywhere else it is some program's argument, or one variable's value.
    rest = argv[2:] if argv[1:2] in (["export"], ["-i"]) else argv[1:]
    others = next((rest[index:] for index, word in enumerate(rest) if not _CONTENT.fullmatch(word)), [])
    if any(UNKNOWN in word or word.startswith("/dev/fd/") for word in others):
        return argv, state
    trace.effects[mark:] = [replace(e, kind="load") if e.kind == "read" and e.target in files else e for e in effects]
    return [argv[0], "_=_", *others] if argv[0] not in ("source", ".") else [":"], state.assign(LOADED, *files)
