"""What is assumed of a program that has no description: it reads the files that it names, and obeys common flags."""

import re
from collections.abc import Sequence

from tipstaff.policy import disk
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command
from tipstaff.policy.programs.files import landings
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
# There are too many launchers to list, so words that can only be a command are taken for one.
_STARTS = frozenset({"sh", "bash", "zsh", "sudo", "rm", "rimraf", "cat", "git", "curl", "wget"})
_COMMAND = re.compile(r"(?:rm|curl|wget) -|(?:ba|z)?sh -\w*c |sudo |rimraf |git (?:-|push|reset|clean|checkout)")
_TAKES_COMMAND = re.compile(r"--(?:run|command|cmd|exec)")
_ELSEWHERE = frozenset({"adb", "heroku", "fly", "flyctl", "vagrant", "lxc", "incus", "oc", "multipass"})


def unlisted(command: Command, args: Sequence[str] | None = None) -> str:
    args = command.args if args is None else args
    command.trace.opaque = True
    rewrites = not _REWRITES.isdisjoint(args)
    texts, flag = [command.stdin or ""], ""
    for index, word in enumerate(args):
        if word.rpartition("/")[2] in _STARTS and _launches(command, args, index):
            texts.append(command.run(args[index:]))
            break
        if word.startswith("-o/"):
            word = f"-o={word[2:]}"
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


def _launches(command: Command, args: Sequence[str], index: int) -> bool:
    if command.name in _ELSEWHERE:
        return False
    if index and (args[index - 1] == "--" or _TAKES_COMMAND.fullmatch(args[index - 1])):
        return True
    return _COMMAND.match(" ".join([args[index].rpartition("/")[2], *args[index + 1 : index + 3]])) is not None


def _argument(command: Command, flag: str, word: str, rewrites: bool) -> str:
    if flag and _TAKES_COMMAND.fullmatch(flag) and word.partition(" ")[0] in _STARTS:
        return word if command.name in _ELSEWHERE else command.script(word)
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
            command.write(landing for _, landing in landings(command, ["."], path))
    elif rewrites and "." in path and UNKNOWN not in path:
        command.edit([path])
    elif " " not in path or path.startswith(("/", "./", "../")):
        return command.read([path], search=True)
    return word
