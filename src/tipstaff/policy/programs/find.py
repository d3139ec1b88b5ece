"""`find`, `fd` and `xargs`. What a search finds stands as a pattern: `src/**/*.pyc`, or `src/**` for everything."""

import re
from collections.abc import Sequence
from itertools import takewhile

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.grep import search_for
from tipstaff.policy.programs.options import Spec

_NAMES = frozenset({"-name", "-iname", "-path", "-ipath", "-wholename"})
_NARROWS = re.compile(r"-(?:empty|size|[acm](?:time|min)|newer\w*|perm|user|group|i?lname|xtype|inum|samefile)")
_RUNS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_XARGS = Spec(
    "I|J= n|max-args= P|max-procs|j|jobs= L= d|delimiter= E= s= a|arg-file=",
    ordered=True,
)
_FD = Spec("e|extension= t|type= E|exclude= d|max-depth= S|size= base-directory~")


def _find(command: Command) -> str:
    args = [word for word in command.args if word not in ("-H", "-L", "-P", "-E", "-x")]
    first = next((i for i, word in enumerate(args) if word.startswith(("-", "(", "!"))), len(args))
    roots = [root.rstrip("/") or "/." for root in args[:first]] or ["."]
    printed: list[str] = []
    listed: list[str] = []
    names: list[str] = []
    # An alternative without a test of its own, such as the last in `-name x -prune -o -delete`, takes everything.
    alternatives: list[str] = []
    negated, level, acted = False, 0, False
    words = iter(args[first:])
    for word in words:
        if word in _NAMES:
            pattern = next(words, "")
            pattern = pattern.lower() if word[1] == "i" else pattern
            names += [] if negated else [pattern.removeprefix("*/").removeprefix("./")]
        elif word in ("-regex", "-iregex"):
            pattern = next(words, "")
            names = names or (["…"] if negated else _names_like(pattern))
        elif (word == "-type" and next(words, "") in ("l", "s", "p")) or _NARROWS.fullmatch(word):
            names = names or ["…"]
        elif word in ("(", ")"):
            level += 1 if word == "(" else -1
        elif word in ("-o", "-or") and not level:
            alternatives, names = [*alternatives, *(names or ["*"])], []
        elif word == "-prune":
            names = ["…"]
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            command.write([next(words, "")])
        elif word == "-delete" or word in _RUNS or word in ("-print", "-print0"):
            found, acted = _found(command, roots, names, "-maxdepth 0" in " ".join(args[:99])), True
            if word == "-delete":
                command.delete(found)
            elif word in _RUNS:
                template = list(takewhile(lambda part: part not in (";", "+"), words))
                printed.append(_each(command, template, "{}", found))
            else:
                listed += found
        negated = word in ("!", "-not") or (negated and level > 0)
    if not acted:
        listed = _found(command, roots, [*alternatives, *(names or ["*"])], False)
    return "".join([*printed, *(f"{path}\n" for path in listed)])


def _names_like(regex: str) -> list[str]:
    """The glob that a plain `-regex` amounts to, as `*.env` for `.*\\.env`."""
    glob = re.sub(r"\.[*+]", "*", regex.strip("^$")).replace("\\.", ".").removeprefix("*/").removeprefix("./")
    return [] if glob == "*" else [glob if re.fullmatch(r"[\w.*-]+", glob) else "…"]


def _found(command: Command, roots: Sequence[str], names: Sequence[str], roots_only: bool) -> list[str]:
    if roots_only:
        return list(roots)
    names = [name for name in names if name != "…"] or names
    return [
        path
        for root in roots
        for name in names or "*"
        for path in ([f"{root}/**"] if name in ("*", "*.*") else search_for(command, root, name))
    ]


def _each(command: Command, template: Sequence[str], marker: str, items: Sequence[str]) -> str:
    """Runs a command for each item that takes the place of `marker`."""
    return "".join(command.run([word.replace(marker, item) for word in template]) for item in items)


def _fd(command: Command) -> str:
    args = list(command.args)
    cut = next((i for i, word in enumerate(args) if word in ("-x", "-X", "--exec", "--exec-batch")), len(args))
    options = command.options(_FD, args[:cut])
    pattern, *roots = options.operands or ["."]
    name = "*" if pattern in (".", "") else re.sub(r"[\\^$]", "", pattern)
    found = _found(command, roots or ["."], [f"*.{ext}" for ext in options.values("e")] or [name], False)
    if template := args[cut + 1 :]:
        return _each(command, template if "{}" in "".join(template) else [*template, "{}"], "{}", found)
    return "".join(f"{path}\n" for path in found)


def _xargs(command: Command) -> str:
    command.wraps = True
    options = command.options(_XARGS)
    template = options.operands or ["echo"]
    text = command.read(options.values("a")) or (UNKNOWN if command.stdin is None else command.stdin)
    if ":::" in template:
        template, text = template[: template.index(":::")], "\n".join(template[template.index(":::") + 1 :])
    if command.name == "parallel" and len(template) == 1:
        template = ["sh", "-c", template[0] if "{}" in template[0] else template[0] + " {}"]
    command.stdin = None
    marker = options.last("I") or ("{}" if "{}" in "".join(template) else "")
    if marker:
        return _each(command, template, marker, text.splitlines())
    return command.run([*template, *(word.strip("'\"") for word in text.split())])


PROGRAMS: dict[str, Program] = {
    **named("find bfs", _find),
    **named("fd fdfind", _fd),
    **named("xargs parallel", _xargs),
}
