"""Programs that change the machine, and those that could switch the gate off."""

import re

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.programs.unlisted import unlisted

# Tipstaff's own commands that change nothing. Any other is the user's alone, including those added later.
_READ_ONLY = re.compile(
    r"(?:check|spend|log(?!.* erase)|doctor|verify|plan|panel|delegate|route"
    r"|trust(?!.* import)|config show|policy explain)(?: |$)|$"
)
_UNGOVERNED = re.compile(
    r"--dangerously-|--yolo|--bare|bypassPermissions|disableAllHooks|--setting-sources|hooks=false"
)
_HOST_VARIABLES = {"CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"}
_LISTING = frozenset({"-l", "--list", "-L", "-S", "list", "status", "--help", "--version", "-a", "print"})
_CONTAINER = Spec("v|volume= mount= pid= env-file@ f|file< o|output>")


def _tipstaff(command: Command) -> None:
    words = " ".join(word for word in command.args if not word.startswith("-"))
    asks_for_help = command.args[-1:] in (("--help",), ("-h",)) and len(command.args) <= 3 and "--" not in command.args
    if not _READ_ONLY.match(words) and not asks_for_help:
        command.hazard("tipstaff-admin")
    unlisted(command)


def _host(command: Command) -> None:
    words = " ".join(command.args)
    moved = _HOST_VARIABLES & command.state.variables.keys()
    if moved or _UNGOVERNED.search(words) or re.match(r"(?:config|mcp|plugin|features) (?!list|get)", words):
        command.hazard("tipstaff-admin")
    unlisted(command)


def _kill(command: Command) -> None:
    words = " ".join([*command.args, command.stdin or ""]).lower()
    if "tipstaff" in words or (command.name == "kill" and command.args[1:] and command.args[-1] == "-1"):
        command.hazard("tipstaff-admin")


def _change(command: Command) -> None:
    if _LISTING.isdisjoint(command.args) or command.name.startswith(("user", "wipefs")):
        command.hazard("system-change")


def _mount(command: Command) -> None:
    if any(word.startswith("/") for word in command.args):
        command.hazard("system-change")


def _format(command: Command) -> None:
    command.write([word for word in command.args if "/" in word or "." in word] if "-l" not in command.args else [])


def _service(command: Command) -> None:
    _kill(command)
    if {"enable", "disable", "mask", "poweroff", "reboot", "halt", "load", "bootstrap"} & set(command.args):
        command.hazard("system-change")


def _keychain(command: Command) -> None:
    if re.match(r"dump-keychain|export|find-\w+-password|lookup|show", "".join(command.args[:1])):
        command.hazard("credential-shown")


def _container(command: Command) -> None:
    """What runs inside a container is not judged, but what is handed to it from this machine is."""
    options = _CONTAINER.parse(command.args)
    mounts = [value for value in options.values("v") if ":" in value]
    mounts += [f"{m[1]}:" for value in options.values("mount") if (m := re.search(r"(?:src|source)=([^,]+)", value))]
    for mount in mounts:
        source = mount.partition(":")[0]
        if source.startswith(("/", ".")) and not mount.endswith(("/.env", "/.env:ro")):
            command.read([source], recursive=True)
    if options.has("privileged") and "host" in options.values("pid"):
        command.hazard("system-change")
    action, *rest = options.operands or [""]
    if action == "cp" and len(rest) == 2:
        command.pack([path for path in rest[:1] if ":" not in path])
        command.write([f"{path}/…" for path in rest[1:] if ":" not in path], mild=True)
    elif action in ("save", "export"):
        command.write(options.values("o"))
    elif action in ("pull", "push", "login"):
        command.reach(UNKNOWN)
    command.trace.opaque = True


PROGRAMS: dict[str, Program] = {
    **named("claude claude-code codex dsh", _host),
    **named("kill pkill killall", _kill),
    **named("shutdown reboot halt poweroff crontab visudo passwd chpasswd chsh useradd userdel usermod", _change),
    **named("adduser deluser iptables ip6tables nft ufw insmod rmmod modprobe swapoff setenforce csrutil", _change),
    **named("mount umount", _mount),
    **named("mkfs mke2fs mkswap wipefs fdisk sfdisk sgdisk parted blkdiscard", _format),
    **named("systemctl service launchctl", _service),
    **named("security secret-tool pass", _keychain),
    **named("docker podman nerdctl docker-compose", _container),
    "sysctl": lambda command: _change(command) if "=" in "".join(command.args) else None,
    "tipstaff": _tipstaff,
}
