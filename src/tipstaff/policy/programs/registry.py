"""Finds the description of a command's program, and applies it."""

import re

from tipstaff.policy.effects import UNKNOWN, Effect
from tipstaff.policy.programs import (
    archives,
    files,
    find,
    git,
    grep,
    interpreters,
    network,
    output,
    scripted,
    system,
    text,
    wrappers,
)
from tipstaff.policy.programs.command import Command, Program
from tipstaff.policy.programs.unlisted import unlisted
from tipstaff.policy.trace import FETCHED, origins

PROGRAMS: dict[str, Program] = {
    name: program
    for family in (archives, files, find, git, grep, interpreters, network, output, scripted, system, text, wrappers)
    for name, program in family.PROGRAMS.items()
}
_GNU = frozenset({"cat", "head", "tail", "sed", "grep", "find", "xargs", "tar", "timeout", "base64"})
_VERSIONED = re.compile(
    r"(python|pypy|pip|perl|ruby|php|node|lua|bash|zsh|ksh|gcc|g\+\+|clang|mkfs)(?:-?[\d.]+t?|\..+)"
)


def program_name(word: str) -> str:
    """`/usr/bin/RM` is `rm`, since that is what it runs where file names ignore case."""
    return word.rpartition("/")[2].lower().removesuffix("\r").removesuffix(".exe")


def family(name: str) -> str:
    """`python3.12` is described as `python`, and Homebrew's `gsed` as `sed`."""
    if name in PROGRAMS:
        return name
    if versioned := _VERSIONED.fullmatch(name):
        return versioned[1]
    return name[1:] if name[:1] == "g" and (name[1:] in files.PROGRAMS or name[1:] in _GNU) else name


def invoke(command: Command) -> str:
    """Records the effects of one command, and gives its output as far as that is known."""
    spelled, args, trace = command.name, command.args, command.trace
    name = spelled if spelled in PROGRAMS else program_name(spelled)
    if name not in PROGRAMS and name != "[" and ("*" in name or "?" in name or "[" in name):
        # A pattern is followed by its matches, and the first of those is the program.
        if args and args[0].count("/") == spelled.count("/") and "/" in spelled:
            return command.run(args)
        name = UNKNOWN
    if name.startswith("git-"):
        name, args = "git", (name[4:], *args)
    command.argv = (family(name), *args)
    at = len(trace.effects)
    if UNKNOWN in name or name == "…":
        command.hazard("download-run" if FETCHED in spelled else "unknown-program")
    elif "/" in spelled:
        interpreters.run_file(command, spelled, args)
    printed = PROGRAMS.get(command.name, unlisted)(command)
    trace.effects.insert(at, Effect("run", name, (name, *args), mild=command.wraps))
    return origins((command.stdin or "") + "".join(args)) if printed is None else printed
