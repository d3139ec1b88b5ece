"""Programs that make, copy, move, change and delete files."""

import posixpath
from collections.abc import Iterator, Sequence

from tipstaff.policy import disk, patches
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named, quiet
from tipstaff.policy.programs.options import Options, Spec
from tipstaff.policy.secret_files import is_dotenv
from tipstaff.policy.trace import STORED

_RM = Spec("r|R|recursive")
_RMDIR = Spec()
_SHRED = Spec("n|iterations= s|size= random-source=")
_COPY = Spec("r|R|a|recursive|archive t|target-directory= T|no-target-directory S|suffix= s|symbolic|symbolic-link")
_INSTALL = Spec("d|directory t|target-directory= T|no-target-directory m|mode= o|owner= g|group= S|suffix=")
_CREATE = Spec("m|mode= d|date= r|reference= t=")
_TRUNCATE = Spec("s|size= r|reference= l|length= o|offset=")
_MODE = Spec("R|recursive reference=")
_PATCH = Spec("i|input= o|output> d|directory~ p|strip= r|reject-file> F|fuzz= B= z= dry-run")
_SPLIT = Spec("a= b|bytes= C= l|lines= n|number= t= filter!")
_EDITOR = Spec("c|cmd= u= S= i= s e E")


def _remove(command: Command) -> str:
    options = command.options(_RM)
    command.delete(options.operands, options.has("r") or command.name not in ("rm", "unlink"))
    return ""


def _remove_empty(command: Command) -> None:
    for path in command.options(_RMDIR).operands:
        command.delete([path + "/…" if path.endswith("*") else path])


def _shred(command: Command) -> None:
    paths = command.options(_SHRED).operands
    command.write(paths)
    command.delete(paths)


def landings(command: Command, sources: Sequence[str], target: str, into: bool = False) -> Iterator[tuple[str, str]]:
    """Pairs each source with where it ends up: at `target`, or under it if that is a folder."""
    folder = command.resolve(target)
    places = command.trace.places
    into = into or len(sources) > 1 or target.endswith(("/", "/.", "..")) or target == "."
    into = into or disk.is_folder(folder) or places.holds_guarded(folder) or places.is_temporary_root(folder)
    for source in sources:
        name = posixpath.basename(source.rstrip("/"))
        yield source, f"{target}/{'…' if UNKNOWN in name or name in ('.', '..', '*') else name}" if into else target


def _transfers(command: Command, options: Options) -> Iterator[tuple[str, str]]:
    if options.has("t"):
        return landings(command, options.operands, options.last("t"), into=True)
    *sources, target = options.operands or [""]
    if options.has("T"):
        return ((source, target) for source in sources)
    return landings(command, sources, target)


def _copy(command: Command) -> str:
    options = command.options(_INSTALL if command.name == "install" else _COPY)
    if options.has("s") and command.name == "cp":
        return _link(command)
    if options.has("d") and command.name == "install":
        command.write(options.operands, mild=True)
        return ""
    recursive = options.has("r") or command.name == "ditto"
    for source, target in _transfers(command, options):
        content = command.pack([source]) if recursive else command.read([source])
        command.write([target], content, recursive)
    return ""


def _move(command: Command) -> str:
    for source, target in _transfers(command, command.options(_COPY)):
        content = command.read([source], recursive=True, search=True)
        folder = disk.is_folder(command.resolve(source))
        command.delete([source], folder)
        command.write([target], content, folder)
    return ""


def _link(command: Command) -> str:
    options = command.options(_COPY)
    if len(options.operands) == 1 and not options.has("t"):
        options.operands.append(".")
    for source, link in _transfers(command, options):
        place = command.absolute(link)
        folder = command.resolve(posixpath.dirname(place))
        pointed = posixpath.join(folder, source) if options.has("s") else command.absolute(source)
        # A link between two files of variables shows nothing: the new name is as protected as the old.
        if not (is_dotenv(source) and is_dotenv(link)):
            command.read([pointed])
        if not options.has("s"):
            # A hard link is a second name that no later call can tell from an ordinary file.
            command.write([pointed], mild=True)
        place = f"{folder.rstrip('/')}/{posixpath.basename(place)}"
        # The link itself is replaced, and not whatever an older one points to.
        command.trace.links[place] = ""
        command.write([place], STORED)
        command.trace.links[place] = pointed
    return ""


def _create(command: Command) -> str:
    paths = command.options(_CREATE).operands
    places = command.trace.places
    # `mkdir -p` of a folder that is there changes nothing.
    there = [p for p in paths if command.name == "mkdir" and places.holds_workspace(command.resolve(p))]
    command.write([path for path in paths if path not in there], mild=True)
    return ""


def _truncate(command: Command) -> None:
    paths = command.options(_TRUNCATE).operands
    command.write(paths)
    # Emptying every file is as final as deleting them.
    command.delete(path for path in paths if path.endswith("*"))


def _change_mode(command: Command) -> str:
    # A mode such as `-x` looks like a flag.
    args = [
        f"a{word}" if word[:1] == "-" and not word.strip("-rwxXstai") and word != "--" else word
        for word in command.args
    ]
    options = command.options(_MODE, args)
    paths = options.operands if options.has("reference") else options.operands[1:]
    command.write(paths, recursive=options.has("R"), mild=True)
    if options.has("R") and options.operands[:1] in (["0"], ["000"], ["0000"], ["a-rwx"]):
        command.delete(paths, recursive=True)
    return ""


def _tee(command: Command) -> str:
    content = command.stdin or UNKNOWN
    command.write(command.options(_RMDIR).operands, content)
    return content


def _dd(command: Command) -> str:
    operands = dict(word.partition("=")[::2] for word in command.args)
    content = command.read([operands.get("if", "-")])
    command.write([operands.get("of", "-")], content)
    return content


def _split(command: Command) -> None:
    operands = command.options(_SPLIT).operands
    command.write(operands[1:2], command.read(operands[:1]))


def _patch(command: Command) -> None:
    options = command.options(_PATCH)
    diff = command.read(options.values("i") + options.operands[1:2]) or command.stdin or ""
    if not options.has("dry-run"):
        strip = options.last("p", "0")
        command.edit(options.operands[:1] or patches.diff_paths(diff, int(strip[:3]) if strip.isdecimal() else 0))


def _apply_patch(command: Command) -> None:
    patches.trace_patch(command.trace, "\n".join(command.args) or command.stdin or "", command.state.cwd)


def _editor(command: Command) -> None:
    options = command.options(_EDITOR)
    command.edit([path for path in options.operands if not path.startswith("+")])
    for line in [*options.values("c"), *options.operands, *(command.stdin or "").splitlines()[:1000]]:
        if line.lstrip("+:").startswith("!") and command.name != "ed":
            command.script(line.lstrip("+:!"))


def _rewrite_after_pattern(command: Command) -> None:
    """`rename` and `sd` take a pattern, and perhaps a replacement, before their files."""
    operands = command.options(_RMDIR).operands
    command.edit(operands[1:] if operands and operands[0].startswith(("s/", "y/")) else operands[2:])


def _convert(command: Command) -> None:
    """`ffmpeg` and ImageMagick write to their last word."""
    command.read([word for word in command.args[:-1] if word[:1] != "-" and UNKNOWN not in word], search=True)
    command.write([word for word in command.args[1:][-1:] if command.args[-2] != "-i" and UNKNOWN not in word])
    for address in command.args:
        if "://" in address:
            command.reach(address)


PROGRAMS: dict[str, Program] = {
    **named("rm unlink trash trash-put rimraf del-cli srm wipe", _remove),
    **named("cp install ditto", _copy),
    **named("mkdir touch mkfifo mknod", _create),
    **named("truncate fallocate", _truncate),
    **named("chmod chown chgrp chattr chflags setfacl", _change_mode),
    **named("tee sponge", _tee),
    **named("ln link", _link),
    **named("split csplit", _split),
    **named("apply_patch applypatch", _apply_patch),
    **named("vi vim nvim ex ed nano pico emacs micro sudoedit dos2unix unix2dos", _editor),
    **named("rename sd", _rewrite_after_pattern),
    **named("stat test [ du df file wc tree lsattr getfacl sync sleep wait type hash let return break continue", quiet),
    **named("md5sum sha1sum sha256sum sha512sum shasum cksum md5 b2sum ulimit umask shopt jobs ssh-add", quiet),
    **named("ffmpeg convert magick", _convert),
    "rmdir": _remove_empty,
    "shred": _shred,
    "mv": _move,
    "dd": _dd,
    "patch": _patch,
}
