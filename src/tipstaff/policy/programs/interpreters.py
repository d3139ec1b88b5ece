"""Shells and language interpreters: where their code comes from, and what can be seen in it."""

import re
from collections.abc import Sequence
from functools import partial

from tipstaff.policy.code import trace_code
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.programs.powershell import as_bash
from tipstaff.policy.programs.unlisted import unlisted
from tipstaff.policy.trace import FETCHED, STORED, origins

_SHELL = Spec("c|command o|O= rcfile|init-file< n|noexec s", ordered=True)
_LANGUAGES = {
    "python pypy ipython py": "code|c= m= W= X=",
    "node nodejs tsx ts-node bun deno": "code|e|eval|p|print= r|require|import= env-file@ loader= input-type=",
    "ruby": "code|e= r= I= C~ i",
    "perl": "code|e|E= I= M= i",
    "php": "code|r= d= c= S= t=",
    "lua luajit rscript julia osascript groovy elixir swift": "code|e=",
}
_STDIN = ("-", "/dev/stdin", "/dev/fd/0")
_SQLITE = re.compile(r"(?i)(?:readfile\('|\.(?:import|read) +)([^'\s]+)|(?:writefile\('|\.(?:output|once) +)([^'\s]+)")


def run_file(command: Command, path: str, args: Sequence[str]) -> None:
    """Follows a file that is run by its path, if this same call wrote it."""
    text = command.trace.contents.get(command.resolve(path)) if command.trace.contents else None
    if text is None:
        return
    if re.match(r"#![^\n]*(?:python|node|ruby|perl|php)", text):
        _code(command, text)
    elif FETCHED in text or not text.startswith(UNKNOWN):
        command.script(text, args)


def _shell(command: Command) -> str:
    options = command.options(_SHELL, [word for word in command.args[:9] if word[:1] != "+"] + list(command.args[9:]))
    first, *rest = options.operands or ["-"]
    if options.has("c"):
        command.wraps = True
        start = command.state.assign("0", *rest[:1] or ["sh"]).assign("@", *rest[1:])
        return "".join({command.shell.script(first, state, command.stdin): None for state in start.inherited()})
    piped = options.has("s") or first in _STDIN
    text = command.read(["-" if piped else first])
    if options.has("n"):
        return ""
    if piped and options.has("i") and UNKNOWN in text:
        command.hazard("unknown-program")
    if piped:
        command.stdin, command.wraps = None, bool(text) and UNKNOWN not in text
    command.trace.opaque = True
    if text == STORED or (not piped and text == UNKNOWN and not first.startswith("/dev/fd/")):
        return origins(unlisted(command, rest))
    return command.script(text, options.operands if options.has("s") else rest)


def _language(spec: Spec, command: Command) -> str:
    args = list(command.args)
    if command.name in ("perl", "ruby"):
        args = [part for word in args for part in _unbundled(word)]
    elif command.name in ("deno", "bun"):
        args[:1] = {"eval": ["-e"], "run": []}.get("".join(args[:1]), args[:1])
    elif command.name == "node":
        args = ["-e" if word == "-pe" else word for word in args]
    options = command.options(spec, args)
    if options.has("m"):
        return _module(command, options.last("m"), options.operands)
    if options.has("code"):
        text, rest = "\n".join(options.values("code")), options.operands
        if command.stdin and FETCHED in command.stdin and re.search(r"\b(?:exec|eval)\b *[(<$]", text):
            command.hazard("download-run")
    else:
        script, *rest = options.operands or ["-"]
        if script.rpartition("/")[2] == "tipstaff":
            return command.run(["tipstaff", *rest])
        text = command.reach(script) if re.match("https?://", script) else command.read([script])
    if options.has("i") and command.name in ("perl", "ruby"):
        command.edit(rest)
    else:
        _code(command, text)
    return unlisted(command, rest) or UNKNOWN


def _unbundled(word: str) -> list[str]:
    """`-pi.bak` carries a suffix, whose letters are no flags."""
    return [f"{match[1]}i"] if (match := re.fullmatch(r"(-[a-z0-9]{0,8}?)i[.~_].*", word)) else [word]


def _module(command: Command, name: str, args: Sequence[str]) -> str:
    if name in ("venv", "virtualenv"):
        command.write([word for word in args if not word.startswith("-")][-1:], mild=True)
        return ""
    if name in ("zipfile", "tarfile") and args[:1] in (["-c"], ["--create"]):
        return command.run(["zip", *args[1:]])
    if name in ("zipfile", "tarfile") and args[:1] in (["-e"], ["--extract"]) and len(args) == 3:
        return command.run(["unzip", args[1], "-d", args[2]])
    return command.run([name.partition(".")[0] if name.startswith("tipstaff") else name, *args])


def _code(command: Command, text: str) -> None:
    command.trace.opaque = True
    if text != STORED:
        trace_code(command, text)


def _powershell(command: Command) -> str:
    args = list(command.args)
    while args and args[0].startswith("-"):
        flag = args.pop(0).lower()
        if flag in ("-e", "-ec") or flag.startswith("-enc"):
            command.hazard("unknown-program")
        elif flag.startswith(("-ex", "-w")):
            del args[:1]
    return command.script(as_bash(" ".join(args) or command.stdin or ""))


def _sqlite(command: Command) -> str:
    text, database = " ".join([*command.args, command.stdin or ""]), [w for w in command.args if w[:1] != "-"][:1]
    if re.search(r"(?i)\b(?:drop|delete|update|insert|alter|create) ", text) and database != [":memory:"]:
        command.write(database, mild=True)
    for read, written in _SQLITE.findall(text):
        command.read([read])
        command.write([written])
    for script in re.findall(r"(?m)^\.(?:shell|system) +(.+)", "\n".join([*command.args, command.stdin or ""])):
        command.script(script)
    return unlisted(command, database)


def _scheduled(command: Command) -> None:
    command.script(command.stdin or "")
    command.hazard("system-change")


PROGRAMS: dict[str, Program] = {
    **{
        name: partial(_language, Spec(spec, ordered=True, last=("m", "code") if "python" in names else ()))
        for names, spec in _LANGUAGES.items()
        for name in names.split()
    },
    **named("sh bash zsh dash ksh ash fish csh tcsh mksh rbash", _shell),
    **named("pwsh powershell", _powershell),
    **named("sqlite3 duckdb", _sqlite),
    **named("at batch", _scheduled),
    "virtualenv": lambda command: _module(command, "venv", command.args),
}
