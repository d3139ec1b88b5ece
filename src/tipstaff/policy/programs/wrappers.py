"""Programs that run another command, which is judged as if it stood alone."""

import re
import shlex
from functools import partial

from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.programs.output import show_loaded
from tipstaff.policy.programs.unlisted import unlisted
from tipstaff.policy.shell.expand import LOADED
from tipstaff.policy.trace import ENVIRONMENT

# Each program's flags, and how many operands stand before the command.
_WRAPPERS = {
    "nohup setsid exec busybox toybox caffeinate unbuffer chronic fakeroot eatmydata noglob nocorrect": ("a=", 0),
    "torsocks proxychains proxychains4 catchsegv valgrind firejail setpriv prlimit arch cross-env shx": ("", 0),
    "numactl xcrun entr retry daemonize pkgx wsl rtk": ("", 0),
    "time": ("o|output> f|format=", 0),
    "nice ionice": ("n|adjustment= c|class=", 0),
    "stdbuf": ("i= o= e=", 0),
    "timeout": ("s|signal= k|kill-after=", 1),
    "taskset chrt faketime gosu su-exec chroot setarch": ("", 1),
    "strace ltrace": ("o|output> e= p= s= u= E=", 0),
    "xvfb-run": ("s|server-args= n= f= e>", 0),
    "unshare nsenter systemd-run": ("t|target= w|wd~ p|property= unit=", 0),
    "sshpass": ("p= f@", 0),
    "sudo doas pkexec run0": ("u|user= g|group= p|prompt= C= D|chdir~ h|host= r= t= T= U=", 0),
    "npx bunx pnpx uvx": ("p|package|from= with= python= c|call!", 0),
}
_RUNNER_FLAGS = Spec(
    "with|with-editable|with-requirements= p|python= extra= group= package= project= directory|cwd|C|dir~ env-file@ "
    "n|name= prefix= spec= filter|F= w|workspace= c|call! f|e|file@",
    ordered=True,
)
_RUNS = frozenset({"run", "exec", "x", "dlx"})
_PYTHON_SCRIPT = re.compile(r"-|https?://.*|.*\.py")
_INSTALLS = re.compile("install|i|add|sync|ci|update|upgrade|download|get|fetch|create|publish|lock")
_REMOVES = frozenset({"uninstall", "remove", "rm", "un"})
_ENV = Spec("u|unset= C|chdir~ S|split-string= a|argv0=", ordered=True)
_SCRIPTED = Spec("c|command= s|shell= u|user= g= w|timeout= n|interval= E=")
_ASSIGNMENT = re.compile(r"[^=/ ]+=")


def _assign_and_run(command: Command, words: list[str]) -> str:
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        command.state = command.state.assign(name, value)
    return command.run(words)


def _wrap(spec: Spec, skipped: int, command: Command) -> str:
    command.wraps = command.name not in ("sudo", "doas", "pkexec", "run0", "npx", "bunx", "pnpx", "uvx")
    options = command.options(spec)
    words = options.operands[skipped:]
    if command.name == "sudo" and options.has("e", "edit"):
        return command.run(["sudoedit", *words])
    if command.name == "sudo" and options.has("s", "i", "shell", "login"):
        return command.run(["sh", "-c", " ".join(words)] if words else ["sh"])
    if words and command.name.endswith("x") and words[0].rfind("@") > 0:
        words[0] = words[0].rpartition("@")[0]
    return _assign_and_run(command, words[words[:1] == ["--"] :])


def _env(command: Command) -> str:
    options = command.options(_ENV)
    words = [word for word in options.operands if word != "-"]
    if options.has("S"):
        command.wraps = True
        return command.script(f"env {options.last('S')} {shlex.join(words)}")
    if all(_ASSIGNMENT.match(word) for word in words):
        show_loaded(command)
        return ENVIRONMENT
    command.wraps = True
    return _assign_and_run(command, words)


def _scripted(command: Command) -> str:
    """`su -c TEXT`, `script -c TEXT`, `flock FILE -c TEXT` and `flock FILE COMMAND…`."""
    options = _SCRIPTED.parse(command.args)
    if options.has("c"):
        return command.script(options.last("c"))
    if "--" in command.args:
        return command.run(command.args[command.args.index("--") + 1 :])
    if options.operands[1:]:
        return command.run(command.args[command.args.index(options.operands[1]) :])
    return command.run(["sh"]) if command.stdin else ""


def _watch(command: Command) -> str:
    command.wraps = True
    return command.script(" ".join(command.options(Spec("n|interval=", ordered=True)).operands))


def _session(command: Command) -> None:
    """Terminal multiplexers and task runners, which take whole commands as words."""
    options = command.options(Spec("s|t|S|n|names= c= L= x= y= w|warmup= r|runs= e= p|prepare!"))
    words = options.operands[command.name == "tmux" :]
    if any(" " in word for word in words):
        for word in words:
            command.script(word)
    elif words:
        command.run(command.args[command.args.index(words[0]) :])


def _dotenv(command: Command) -> str:
    options = command.options(_RUNNER_FLAGS)
    action, *rest = options.operands or [""]
    command.state = command.state.assign(LOADED, options.last("f", ".env"))
    if action in ("list", "get") or options.has("p"):
        show_loaded(command)
        return ENVIRONMENT
    return command.run(command.options(_RUNNER_FLAGS, rest).operands if action == "run" else options.operands)


def _manager(command: Command) -> str:
    """Package managers. They install from the network, and many also run commands: `uv run …`, `pnpm exec …`."""
    action, *rest = command.options(_RUNNER_FLAGS, _after_group(command)).operands or [""]
    if action in _RUNS and (command.name not in ("npm", "yarn", "pnpm", "bun", "go", "cargo") or action != "run"):
        options = command.options(_RUNNER_FLAGS, rest)
        words = options.operands[command.name == "direnv" :]
        words = words[words.index("--") + 1 :] if "--" in words and command.name == "mise" else words
        if options.has("m", "module"):
            return command.run(["python", "-m", *words])
        return command.run(["python", *words] if words and _PYTHON_SCRIPT.fullmatch(words[0]) else words)
    if action in _REMOVES and any(word.lower().startswith("tipstaff") for word in rest):
        command.hazard("tipstaff-admin")
    if _INSTALLS.fullmatch(action):
        command.reach()
    if action == "venv":
        command.write(command.options(_RUNNER_FLAGS, rest).operands[:1], mild=True)
        return ""
    return unlisted(command)


def _after_group(command: Command) -> tuple[str, ...]:
    """`uv pip install` and `uv tool run` have one word more than the others."""
    return command.args[command.args[:1] in (("pip",), ("tool",)) :]


PROGRAMS: dict[str, Program] = {
    **{
        name: partial(_wrap, Spec(spec, ordered=True), skipped)
        for names, (spec, skipped) in _WRAPPERS.items()
        for name in names.split()
    },
    **named("su runuser sg script flock", _scripted),
    **named("tmux screen concurrently hyperfine watchexec", _session),
    **named("dotenv dotenvx env-cmd", _dotenv),
    **named("uv pip pipx poetry pipenv pdm hatch rye pixi conda mamba micromamba npm pnpm yarn bundle gem", _manager),
    **named("cargo go composer apt apt-get dnf yum apk brew direnv mise asdf rbenv pyenv opam stack cabal", _manager),
    "env": _env,
    "watch": _watch,
}
