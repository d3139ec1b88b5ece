"""`grep` and its kin."""

import re

from tipstaff.policy import globs
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Options, Spec
from tipstaff.policy.programs.secret_lines import matching
from tipstaff.policy.trace import OWN_PROCESS, origins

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
_MATCHES_ALL = frozenset({"", ".", "^", "$", ".*", ".+", "=", "^.*$"})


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
        return origins(command.read([*paths, *named_files], search=True))
    if recursive and (options.has("hidden") or not ripgrep):
        excluded = [*options.values("exclude"), *(glob[1:] for glob in options.values("include") if glob[:1] == "!")]
        secrets = [secret for path in paths for secret in command.secrets_in(path, excluded)]
        shows_all = options.has("v") or not _MATCHES_ALL.isdisjoint(patterns)
        command.read(secrets if shows_all else matching(secrets, patterns, honours_gitignore=ripgrep))
    return origins(command.read(paths, recursive, search=True))


def search_for(command: Command, folder: str, name: str) -> list[str]:
    """Stand-ins for the files under `folder` that have a name like `name`."""
    command.trace.step(10)
    name = name.removeprefix("**/")
    found = globs.matches(f"{folder}/{name}", command.state.cwd, command.trace.places, hidden=True)
    # `*env*` is an ordinary search, but `.env*` and `*.env` are aimed at the file.
    aimed = [path for path in found if "/." not in path[len(folder) :] or "." in name]
    if not name.startswith("*"):
        deeper = command.trace.places.landmarks(command.resolve(folder))
        aimed += [path for path in deeper if globs.name_matches(path.rpartition("/")[2], name)]
    return [f"{folder}/**/{name}", *aimed]


def _narrowed(text: str, options: Options) -> str:
    pattern = (options.values("e") or options.operands or [""])[0].replace("\\", "").strip("^$")
    if UNKNOWN in text:
        return origins(text) + (OWN_PROCESS if "tipstaff" in pattern and not options.has("v") else "")
    return some_of(text, "…" if options.has("v") or not re.fullmatch(r"\.?[\w-]+(\.\w+)?", pattern) else pattern)


def some_of(listing: str, name: str) -> str:
    """Keeping some lines of a list of all files leaves those of one name, or some that are not known."""
    return f"{name}\n" if listing == "*\n" else re.sub(r"/\*\*(?:/\*)?\n", lambda _: f"/**/{name}\n", listing)


PROGRAMS: dict[str, Program] = named("grep egrep fgrep rgrep zgrep ugrep rg ag ack", _grep)
