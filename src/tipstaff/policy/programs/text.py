"""Programs that show and transform text."""

import base64
import binascii
import re
from collections.abc import Callable
from functools import partial

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.grep import some_of
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.programs.output import show_loaded
from tipstaff.policy.shell.expand import LOADED_VALUE
from tipstaff.policy.shell.words import unescape
from tipstaff.policy.trace import origins

_DECODE = Spec("d|D|decode w|wrap= o|output> input<")
_FILTERS = {
    "head tail": "n|lines= c|bytes=",
    "sort": "o|output> k|key= t= T= S= files0-from< compress-program!",
    "cut": "d|delimiter= f|fields= c= b=",
    "nl": "b= n= s= w= v= i=",
    "paste column join": "",
    "iconv": "f= t= o|output>",
    "shuf": "n= o|output> i=",
    "less more most bat batcat pygmentize": "o> l=",
    "tac od hexdump hd strings fold fmt pr expand unexpand comm cmp look base32 basenc uuencode view tsort ptx": "",
    "zcat bzcat xzcat zstdcat zless zmore envsubst": "",
}


def _cat(command: Command) -> str:
    if command.stdin and LOADED_VALUE in command.stdin:
        show_loaded(command)
    return command.read([word for word in command.args if word == "-" or word[:1] != "-"] or ["-"])


def _filter(spec: Spec, command: Command) -> str:
    text = command.read(command.options(spec).operands or ["-"])
    # These keep whole lines, so a list of files that goes in is still one when it comes out.
    if command.name in ("head", "tail"):
        return some_of(text, "…")
    return text if command.name in ("sort", "tac", "shuf") else origins(text)


def _filter_to_file(spec: Spec, command: Command) -> str:
    options = command.options(spec)
    text = command.read(options.operands[:1] or ["-"])
    command.write(options.operands[1:2])
    if command.name == "uniq":
        return text
    return _decoded(binascii.unhexlify, text) if options.has("r") else origins(text)


def _diff(command: Command) -> str:
    options = command.options(Spec("r|recursive x|exclude= I= U= L|label= from-file< to-file<"))
    return origins(command.read(options.operands, options.has("r"), search=True))


def _base64(command: Command) -> str:
    options = command.options(_DECODE)
    text = command.read(options.operands or ["-"])
    return _decoded(base64.b64decode, text) if options.has("d") else origins(text)


def _decoded(decode: Callable[[str], bytes], text: str) -> str:
    try:
        return origins(text) if UNKNOWN in text else decode("".join(text.split())).decode().replace("\0", "")
    except ValueError:
        return UNKNOWN


def _rev(command: Command) -> str:
    text = _cat(command)
    return origins(text) if UNKNOWN in text else "\n".join(line[::-1] for line in text.split("\n"))


def _translate(command: Command) -> str:
    text, args = command.stdin or "", [unescape(word) for word in command.args]
    if UNKNOWN in text or len(args) != 2 or "[:" in args[0] + args[1] or len(args[0] + args[1]) > 100:
        return origins(text)
    old, new = (
        re.sub(r"([ -~])-([ -~])", lambda m: "".join(map(chr, range(ord(m[1]), ord(m[2]) + 1))), a) for a in args
    )
    if args[0] == "-d":
        return text.translate(dict.fromkeys(map(ord, new)))
    return text.translate(dict(zip(map(ord, old), new.ljust(len(old), new[-1:] or " "), strict=False)))


PROGRAMS: dict[str, Program] = {
    **{name: partial(_filter, Spec(spec)) for names, spec in _FILTERS.items() for name in names.split()},
    **named("uniq xxd", partial(_filter_to_file, Spec("f= s= w= l= g="))),
    **named("diff sdiff diff3 colordiff", _diff),
    "cat": _cat,
    "base64": _base64,
    "rev": _rev,
    "tr": _translate,
}
