"""Programs that show, search and transform text."""

import base64
import binascii
import re
from collections.abc import Callable
from functools import partial

from tipstaff.policy import globs
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Options, Spec
from tipstaff.policy.trace import STORED, origins

_GREP = Spec(
    "r|R|recursive|dereference-recursive e|regexp= f|file< A|after-context= B|before-context= C|context= m|max-count= "
    "d|directories= D= include= exclude= exclude-dir= exclude-from= v|invert-match "
    "q|l|L|c|quiet|silent|count|files-with-matches|files-without-match"
)
_RIPGREP = Spec(
    "e|regexp= f|file< A|after-context= B|before-context= C|context= m|max-count= include|g|glob|iglob= t|type= "
    "T|type-not= j|threads= M|max-columns= d|max-depth= replace|r= E|encoding= sort= color= ignore-file= ignore= pre! "
    "v|invert-match q|l|c|quiet|count|files-with-matches|files-without-match files hidden|u|."
)
_SED = Spec("e|expression= f|file< i|I|in-place l|line-length=")
_AWK = Spec("F= v= f|file< i|include= e|source=", ordered=True)
_JQ = Spec("f|from-file< i|inplace|in-place indent= o|output-format= p= L=")
_DECODE = Spec("d|D|decode w|wrap= o|output> input<")
_FILTERS = {
    "head tail": "n|lines= c|bytes=",
    "sort": "o|output> k|key= t= T= S= files0-from< compress-program!",
    "cut": "d|delimiter= f|fields= c= b=",
    "nl": "b= n= s= w= v= i=",
    "paste column join": "d= s= t= o=",
    "iconv": "f= t= o|output>",
    "shuf": "n= o|output> i=",
    "less more most bat batcat pygmentize": "o> l=",
    "tac od hexdump hd strings fold fmt pr expand unexpand comm cmp look base32 basenc uuencode view tsort ptx": "",
    "zcat bzcat xzcat zstdcat zless zmore envsubst": "",
}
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
_MATCHES_ALL = frozenset({"", ".", "^", "$", ".*", ".+", "=", "^.*$"})


def _through(text: str) -> str:
    """What is known of a filter's output: only where its input came from."""
    return STORED if text and not text.replace(STORED, "") else origins(text)


def _cat(command: Command) -> str:
    return command.read([word for word in command.args if word == "-" or word[:1] != "-"] or ["-"])


def _filter(spec: Spec, command: Command) -> str:
    text = command.read(command.options(spec).operands or ["-"])
    # These keep whole lines, so a list of files that goes in is still one when it comes out.
    return text if command.name in ("head", "tail", "sort", "tac", "shuf") else _through(text)


def _filter_to_file(spec: Spec, command: Command) -> str:
    options = command.options(spec)
    text = command.read(options.operands[:1] or ["-"])
    command.write(options.operands[1:2])
    if command.name == "uniq":
        return text
    return _decoded(binascii.unhexlify, text) if options.has("r") else _through(text)


def _diff(command: Command) -> str:
    options = command.options(Spec("r|recursive x|exclude= I= U= L|label= from-file< to-file<"))
    return _through(command.read(options.operands, options.has("r"), search=True))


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
    text = command.stdin or ""
    return text if all(word in ("\\n", "\n", "\\0", " ", "\\r", "-d") for word in command.args) else _through(text)


def _grep(command: Command) -> str:
    ripgrep = command.name in ("rg", "ag", "ack")
    options = command.options(_RIPGREP if ripgrep else _GREP)
    patterns = options.values("e") if options.has("e", "f", "files") else options.operands[:1]
    paths = options.operands if options.has("e", "f", "files") else options.operands[1:]
    recursive = options.has("r") or options.last("d") == "recurse" or command.name == "rgrep"
    recursive = recursive or (ripgrep and (bool(paths) or command.stdin is None))
    if not paths and not recursive:
        return _narrowed(command.stdin or "", options)
    paths = paths or ["."]
    names = [name for glob in options.values("include") if glob[:1] != "!" for name in globs.braces(glob)]
    if options.has("q", "files"):
        # Only names or counts are shown, so what is searched may be anywhere but in a secret file itself.
        command.read([path for path in paths if not options.has("files")], search=True)
        return "".join(f"{path}/**/{name}\n" if recursive else f"{path}\n" for path in paths for name in names or "…")
    if recursive and names:
        named_files = [found for path in paths for name in names for found in search_for(command, path, name)]
        return _through(command.read([*paths, *named_files], search=True))
    if recursive and (options.has("hidden") or not ripgrep) and not _MATCHES_ALL.isdisjoint(patterns):
        command.read(secret for path in paths for secret in command.secrets_in(path, options.values("exclude")))
    return _through(command.read(paths, recursive, search=True))


def search_for(command: Command, folder: str, name: str) -> list[str]:
    """Stand-ins for the files under `folder` that have a name like `name`."""
    command.trace.step(10)
    name = name.removeprefix("**/")
    found = globs.matches(f"{folder}/{name}", command.state.cwd, command.trace.places, hidden=True)
    # `*env*` is an ordinary search, but `.env*` and `*.env` are aimed at the file.
    aimed = [path for path in found if "/." not in path[len(folder) :] or "." in name]
    return [f"{folder}/**/{name}", *aimed]


def _narrowed(text: str, options: Options) -> str:
    """Keeping some lines of `find`'s output leaves some of its files, no longer all."""
    if UNKNOWN in text:
        return _through(text)
    pattern = (options.values("e") or options.operands or [""])[0].replace("\\", "").strip("^$")
    kept = "…" if options.has("v") or not re.fullmatch(r"\.?[\w-]+(\.\w+)?", pattern) else pattern
    return text.replace("/**\n", f"/**/{kept}\n")


def _sed(command: Command) -> str:
    # `-i.bak` carries its suffix, and BSD's `-i ''` an empty word.
    args = ["-i" if word.startswith("-i") else word for word in command.args if word]
    options = command.options(_SED, args)
    given = options.has("e", "f")
    script = "\n".join(options.values("e") if given else options.operands[:1])
    paths = options.operands if given else options.operands[1:]
    if _SED_HINT.search(script):
        _sed_script(command, script)
    if options.has("i"):
        command.edit(paths)
        return ""
    return _through(command.read(paths or ["-"]))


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
    if options.last("i") == "inplace":
        command.edit(paths)
    return _through(command.read(paths or ["-"]))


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
    **{name: partial(_filter, Spec(spec)) for names, spec in _FILTERS.items() for name in names.split()},
    **named("uniq xxd", partial(_filter_to_file, Spec("f= s= w= l= g="))),
    **named("grep egrep fgrep rgrep zgrep ugrep rg ag ack", _grep),
    **named("awk gawk mawk nawk", _awk),
    **named("jq yq gojq", _jq),
    **named("diff sdiff diff3 colordiff", _diff),
    "cat": _cat,
    "base64": _base64,
    "rev": _rev,
    "tr": _translate,
    "sed": _sed,
}
