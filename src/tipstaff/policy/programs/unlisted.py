"""What is assumed of a program that has no description: it reads the files that it names, and obeys common flags."""

import re
from collections.abc import Sequence

from tipstaff.policy import disk
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command
from tipstaff.policy.trace import origins

_PATH = re.compile(r"[^\n=:;|&<>(){}$\"'`]{1,1024}")
_URL = re.compile(r"(?:git\+)?(?:https?|s?ftp|ssh|git|wss?|s3|gs)://")
_OUTPUT = re.compile(r"(?i)-o|--?(?:out(?:put)?(?:-?(?:file|dir|path|directory))?|dest|destination|log-?file)")
_SETTINGS = re.compile(
    r"-.*(?:env|key(?:-?file|store)?|cert|config|ident|credentials?|secret|password|state|pem|ssl|tls).*|--?(?:ks|rc)",
    re.IGNORECASE,
)
_TEXT = re.compile(r"-[mk]|--?(?:exclude|ignore|skip|omit|message|body|title|filter|grep|pattern|name|query)(?!-f).*")
_REWRITES = frozenset({"--in-place", "--inplace", "--write", "--fix"})
# `eval "$(pyenv init -)"` and its like print settings for the shell, as their manuals tell users to run them.
_SETS_UP = re.compile(r"(?:[\w.-]*(?:init|hook|env|activate|completions?|export)|--(?:bash|zsh))")
_SET_UP_TOOLS = frozenset({"ssh-agent", "dircolors", "lesspipe", "register-python-argcomplete", "dbus-launch"})


def unlisted(command: Command, args: Sequence[str] | None = None) -> str:
    args = command.args if args is None else args
    command.trace.opaque = True
    rewrites = not _REWRITES.isdisjoint(args)
    texts, flag = [command.stdin or ""], ""
    for index, word in enumerate(args):
        if word == "--" and args[index + 1 :] and args[index + 1] in ("sh", "bash", "rm", "cat", "git", "curl"):
            texts.append(command.run(args[index + 1 :]))
            break
        if word.startswith("-"):
            flag, equals, word = word.partition("=")
            if not equals:
                continue
        elif "=@" in word:
            word = word.partition("=")[2]
        texts.append(_argument(command, flag, word, rewrites))
        flag = ""
    if command.name in _SET_UP_TOOLS or any(_SETS_UP.fullmatch(word) for word in args[:2]):
        return ""
    return origins("".join(texts))


def _argument(command: Command, flag: str, word: str, rewrites: bool) -> str:
    if _URL.match(word):
        return command.reach(word)
    path = word.removeprefix("@").removeprefix("file://").removeprefix("fileb://").partition("::")[0]
    if not _PATH.fullmatch(path) or (flag and _TEXT.fullmatch(flag)):
        return word
    if path.endswith(".key") and "/" not in path and not disk.exists(command.absolute(path)):
        # More likely a setting's name, such as `session.key`, than a file.
        return word
    if flag and _SETTINGS.fullmatch(flag) and "from" not in flag:
        command.trace.touch("load", path, command.state.cwd, command.argv)
    elif flag and _OUTPUT.fullmatch(flag):
        if UNKNOWN not in path and ("/" in path or "." in path):
            command.write([path])
    elif rewrites and "." in path and UNKNOWN not in path:
        command.edit([path])
    elif " " not in path or path.startswith(("/", "./", "../")):
        return command.read([path], search=True)
    return word
