"""`sed`, `awk` and `jq`: filters whose first operand is a program, and no file."""

import re

from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.trace import FETCHED, origins

_SED = Spec("e|expression= f|file< i|I|in-place l|line-length=")
_AWK = Spec("F= v= f|file< i|include= e|source=", ordered=True)
_JQ = Spec("f|from-file< i|inplace|in-place indent= o|output-format= p= L=")
_SED_COMMAND = re.compile(
    r"(?:^|[;\n{}])[ \t]*+(?:[\d$,~+]++|/(?:[^/\\\n]|\\.)*+/,?)*+[ \t!]*+"
    r"(?:s([^\w\s\\])(?:(?!\1)[^\\\n]|\\.)*+\1((?:(?!\1)[^\\\n]|\\.)*+)\1([gpiIm\de]*+)(?:w +([^\n]+))?"
    r"|[aic](?:[^\\\n]|\\.)*+|([rRwWe])[ \t]*+([^\n]++))",
    re.DOTALL,
)
_SED_HINT = re.compile(r"[rRwW] *[/.~]|[rRwWe] |[^\w\s][gpiI]*e")
_AWK_ACTION = re.compile(
    r'(system *\( *|\| *|getline[ \w$]{0,40}< *|print[^;{}<>=\n]{0,200}>>? *)"([^"]+)"|"([^"]+)" *\| *getline'
)


def _sed(command: Command) -> str:
    # `-i.bak` carries its suffix, and BSD's `-i ''` an empty word.
    words = [word for before, word in zip(command.argv, command.args, strict=False) if word or before != "-i"]
    args = ["-i" if word.startswith("-i") else word for word in words]
    options = command.options(_SED, args)
    given = options.has("e", "f")
    script = "\n".join(options.values("e") if given else options.operands[:1])
    paths = options.operands if given else options.operands[1:]
    if _SED_HINT.search(script):
        _sed_script(command, script)
    if options.has("i"):
        command.edit(paths)
        return ""
    return origins(command.read(paths or ["-"]))


def _sed_script(command: Command, script: str) -> None:
    for _, replacement, flags, output, letter, operand in _SED_COMMAND.findall(script[:20_000]):
        if letter == "e" or "e" in flags:
            command.script(operand or replacement)
        elif letter in ("r", "R"):
            command.read([operand])
        else:
            command.write([operand or output])


def _awk(command: Command) -> str:
    options = command.options(_AWK)
    given = options.has("e", "f")
    program = "\n".join(options.values("e") if given else options.operands[:1])
    paths = [word for word in (options.operands if given else options.operands[1:]) if "=" not in word]
    for action, operand, piped in _AWK_ACTION.findall(program[:20_000]):
        if action.startswith("getline"):
            command.read([operand])
        elif action.startswith("print"):
            command.write([operand])
        else:
            command.script(piped or operand)
    if FETCHED in (command.stdin or "") and re.search(r'system *\( *\$|\| *"(?:ba)?sh"', program):
        command.hazard("download-run")
    if options.last("i") == "inplace":
        command.edit(paths)
    return origins(command.read(paths or ["-"]))


def _jq(command: Command) -> str:
    args = list(command.args)
    for index in range(len(args) - 3, -1, -1):
        if args[index] in ("--arg", "--argjson", "--rawfile", "--slurpfile"):
            command.read(args[index + 2 : index + 3] if args[index].endswith("file") else [])
            del args[index : index + 3]
    options = command.options(_JQ, args)
    operands = options.operands[1:] if options.operands[:1] in (["e"], ["eval"]) else options.operands
    paths = operands if options.has("f") else operands[1:]
    if options.has("i"):
        command.edit(paths)
    return origins(command.read(paths or ["-"]))


PROGRAMS: dict[str, Program] = {
    **named("awk gawk mawk nawk", _awk),
    **named("jq yq gojq", _jq),
    "sed": _sed,
}
