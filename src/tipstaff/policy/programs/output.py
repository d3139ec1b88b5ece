"""Programs whose output can be foreseen, which matters when it becomes a path or a command."""

import posixpath
import re

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.shell.expand import LOADED, LOADED_VALUE, NUMBER
from tipstaff.policy.shell.words import unescape
from tipstaff.policy.trace import ENVIRONMENT, OWN_PROCESS
from tipstaff.redact.formats import names_a_secret

_PLAIN = Spec()
_MKTEMP = Spec("p|tmpdir= suffix= t")
_DATE = Spec("f|file< d|date= r=")
_CONVERSION = re.compile(r"%[-+ #\d.]{0,9}[a-zA-Z]")


def show_loaded(command: Command) -> None:
    """Printing what was loaded from a secret file is reading that file."""
    command.read(command.state.variables.get(LOADED, ()))


def _printed(command: Command, text: str) -> str:
    if LOADED_VALUE in text:
        show_loaded(command)
    return text


def _echo(command: Command) -> str:
    args = list(command.args)
    escapes = False
    while args and re.fullmatch(r"-[neE]+", args[0]):
        escapes |= "e" in args.pop(0)
    text = " ".join(args)
    return _printed(command, (unescape(text) if escapes else text) + "\n")


def _printf(command: Command) -> str:
    template, *values = command.args[command.args[:1] == ("--",) :] or ("",)
    pieces = _CONVERSION.split(unescape(template))
    command.trace.step(len(template) * len(values) // 1000)
    slots = max(len(pieces) - 1, 1)
    printed = []
    for start in range(0, len(values) or 1, slots):
        row = [*values[start : start + slots], *[""] * slots]
        printed += [piece + value for piece, value in zip(pieces[:-1], row, strict=False)] + pieces[-1:]
    return _printed(command, unescape("".join(printed)) if "%b" in template else "".join(printed))


def _printenv(command: Command) -> str:
    names = command.options(_PLAIN).operands
    if not names or any(map(names_a_secret, names)):
        show_loaded(command)
    return UNKNOWN if names else ENVIRONMENT


def _paths(command: Command) -> str:
    """`basename`, `dirname`, `realpath` and `which`, each of which makes one path from another."""
    path, *rest = command.options(_PLAIN).operands or [UNKNOWN]
    if command.name == "basename":
        name = posixpath.basename(path.rstrip("/"))
        return ("…" if UNKNOWN in name else name.removesuffix(rest[0] if rest else "")) + "\n"
    if command.name == "dirname":
        return (UNKNOWN if path.endswith(UNKNOWN) else posixpath.dirname(path.rstrip("/")) or ".") + "\n"
    return (f"/usr/bin/{path}" if command.name == "which" else command.resolve(path)) + "\n"


def _list(command: Command) -> str:
    options = command.options(_PLAIN)
    if options.has("l"):
        return UNKNOWN
    if options.operands in ([], ["."]):
        return "./**\n" if options.has("a", "A") else "*\n"
    # A file is listed by its path, and a folder by the names in it.
    return "".join(
        f"{path}\n" if options.has("d") or re.search(r"\*|\.\w+$", path) else "…\n" for path in options.operands
    )


def _date(command: Command) -> str:
    command.options(_DATE)
    return NUMBER + "\n"


def _mktemp(command: Command) -> str:
    options = command.options(_MKTEMP)
    temporary = command.trace.places.variables["TMPDIR"]
    folder = options.last("p") or (temporary if options.has("t", "p") or not options.operands else ".")
    path = posixpath.join(folder, *(options.operands[:1] or [f"tmp.{len(command.trace.effects)}"]))
    command.write([path], mild=True)
    return path + "\n"


def _processes(command: Command) -> str:
    return OWN_PROCESS if "tipstaff" in " ".join(command.args).lower() else NUMBER


PROGRAMS: dict[str, Program] = {
    **named("echo print", _echo),
    **named("basename dirname realpath readlink which", _paths),
    **named("seq nproc uuidgen whoami id uname hostname expr", lambda command: NUMBER + "\n"),
    **named("pgrep pidof", _processes),
    "pwd": lambda command: command.state.cwd + "\n",
    "date": _date,
    "printf": _printf,
    "printenv": _printenv,
    "ls": _list,
    "mktemp": _mktemp,
}
