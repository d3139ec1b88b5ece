"""Programs that pack, unpack, compress and encrypt files."""

import re

from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.trace import origins

_TAR = Spec(
    "c|r|u|create|append|update x|extract|get f|file= C|directory= T|files-from= X|exclude-from= exclude= "
    "I|use-compress-program! to-command! checkpoint-action= remove-files O|to-stdout b= transform= strip-components="
)
_ZIP = Spec("m|move P|password= b= n= t= O|out>")
_UNZIP = Spec("d= P= x= l|t|p|v|Z")
_COMPRESS = Spec("c|stdout|to-stdout|t|l|list|test k|keep o> S|suffix= r|recursive")
_GPG = Spec("o|output> r|recipient= u|local-user= passphrase= passphrase-file@ i|identity@ homedir= keyring=")
_CPIO = Spec("o|create p|pass-through F|O|file> D|directory~ H=")
_KEYGEN = Spec("f= t= b= C= N= P= m= R= F= y|l|e")


def _tar(command: Command) -> str:
    args = list(command.args)
    if args and re.fullmatch(r"[A-Za-z]{1,12}", args[0]):
        # In the old style, the letters come first and their values follow in order.
        letters, args = args[0], args[1:]
        spelled = [[f"-{c}", args.pop(0)] if c in "fCTXb" and args else [f"-{c}"] for c in letters]
        args = [word for flag in spelled for word in flag] + args
    options = command.options(_TAR, args)
    archive, places = options.last("f", "-"), [command.within(folder) for folder in options.values("C")] or [command]
    for action in options.values("checkpoint-action"):
        command.script(action.partition("exec=")[2])
    if not options.has("c"):
        text = command.read([archive])
        if options.has("x") and not options.has("O"):
            for place in places:
                place.write(options.operands or ["…"], mild=not options.operands)
        return origins(text)
    members = options.operands + command.read(options.values("T")).splitlines()
    text = "".join(place.pack(members, options.values("exclude")) for place in places)
    if options.has("remove-files"):
        places[-1].delete(members, recursive=True)
    command.write([archive], origins(text))
    return origins(text)


def _zip(command: Command) -> None:
    args = list(command.args)
    cut = next((i for i, word in enumerate(args) if word in ("-x", "--exclude")), len(args))
    options = command.options(_ZIP, args[:cut])
    members = options.operands[1:] + ((command.stdin or "").splitlines() if options.has("@") else [])
    command.pack(members, args[cut + 1 :])
    command.write(options.operands[:1])
    if options.has("m"):
        command.delete(members, recursive=True)


def _unzip(command: Command) -> None:
    options = command.options(_UNZIP)
    command.read(options.operands[:1])
    if not options.has("l"):
        members = options.operands[1:]
        command.within(options.last("d", ".")).write(members or ["…"], mild=not members)


def _lettered(command: Command) -> None:
    """`7z a out.7z files…`, and the others whose first operand says what to do."""
    action, archive, *members = [word for word in command.args if not word.startswith("-")] + ["", ""]
    if action[:1] in ("a", "u", "r", "c", "q"):
        command.pack([member for member in members if member])
        command.write([archive])
        command.delete(members if "-sdel" in command.args else [], recursive=True)
    else:
        command.read([archive])
        command.write([f"{word[2:]}/…" for word in command.args if word.startswith("-o")], mild=True)


def _compress(command: Command) -> str:
    options = command.options(_COMPRESS)
    text = command.read(options.operands or ["-"], options.has("r"))
    if not options.has("c", "o"):
        command.write(options.operands, recursive=options.has("r"))
    return origins(text)


def _cpio(command: Command) -> None:
    options = command.options(_CPIO)
    if options.has("o", "p"):
        command.pack((command.stdin or "").splitlines())
    if not options.has("o", "t"):
        command.write([f"{folder}/…" for folder in options.operands[:1] or "."], mild=True)


def _encrypt(command: Command) -> str:
    options = command.options(_GPG)
    if any(flag.startswith("export-secret") for flag in options.flags):
        command.hazard("credential-shown")
    return origins(command.read(options.operands or ["-"]))


def _openssl(command: Command) -> str:
    texts = [command.stdin or ""]
    # With these, a key is used and only its public half or a verdict is shown.
    private = {"-pubout", "-noout"}.isdisjoint(command.args) or "-text" in command.args
    to_file = "-out" in command.args and command.args[0] in ("rsa", "ec", "pkey", "pkcs8", "pkcs12")
    for flag, value in zip(command.args, command.args[1:], strict=False):
        if flag == "-in" and private and not to_file and command.args[0] not in ("x509", "req"):
            texts.append(command.read([value]))
        elif flag in ("-out", "-keyout"):
            command.write([value])
        elif flag == "-connect":
            texts.append(command.reach(value))
            command.send()
    return origins("".join(texts))


def _keygen(command: Command) -> None:
    options = command.options(_KEYGEN)
    if not options.has("y", "F"):
        command.write([options.last("f", f"{command.trace.places.home}/.ssh/id_rsa")])


PROGRAMS: dict[str, Program] = {
    **named("tar bsdtar", _tar),
    **named("7z 7za 7zz rar ar", _lettered),
    **named("gzip gunzip pigz bzip2 bunzip2 xz unxz lzma zstd unzstd lz4 brotli compress", _compress),
    **named("gpg gpg2 age", _encrypt),
    "zip": _zip,
    "unzip": _unzip,
    "cpio": _cpio,
    "openssl": _openssl,
    "ssh-keygen": _keygen,
}
