"""Builds the command that puts a program in the sandbox, and proves that it works before relying on it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import tipstaff
from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.hosts.sandbox.credentials import credential_files

_ENTRY = (sys.executable, "-I", "-S", str(Path(__file__).with_name("entry.py")))
_BLANK = Path(__file__).with_name("blank")
"""Stands in for a hidden file. /dev/null would be unreadable there, and Git refuses a tree that holds a device."""
_PROBE_SECONDS = 10


class Walls(NamedTuple):
    prefix: tuple[str, ...] = ()
    """Goes before a command. Empty where there is no sandbox."""
    why_not: str = ""


def build_walls(config: Config, workspace: Path, scratch: Path, *, host_has_sandbox: bool) -> Walls:
    """A host's own sandbox must still work inside ours, or ours would take away more than it gives."""
    mode = config.settings.sandbox.mode
    walls = (
        Walls(why_not="`sandbox.mode` is off")
        if mode == "off"
        else _tried(config, workspace, scratch, host_has_sandbox)
    )
    if mode == "required" and not walls.prefix:
        raise InputError(f"`sandbox.mode` requires a sandbox, but {walls.why_not}")
    return walls


def agent_process(sandbox: int) -> int | None:
    """The agent's process id, or None until it has one. bubblewrap passes on no signals, so they go to it directly."""
    if sys.platform == "darwin":
        return sandbox
    children: dict[int, list[tuple[int, int]]] = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # The process has ended.
            fields = file.read_bytes().rpartition(b")")[2].split()
            children.setdefault(int(fields[1]), []).append((int(fields[19]), int(file.parent.name)))
    # Below bubblewrap is its own init process, whose oldest child is the agent.
    agents = [agent for _, init in children.get(sandbox, ()) for agent in children.get(init, ())]
    return min(agents)[1] if agents else None


def _tried(config: Config, workspace: Path, scratch: Path, host_has_sandbox: bool) -> Walls:
    home, workspace = config.home.resolve(), workspace.resolve()
    if workspace.is_relative_to(home):
        return Walls(why_not="the workspace is inside Tipstaff's home")
    name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
    program = shutil.which(name)
    if program is None:
        return Walls(why_not=f"{name} is not installed")
    # Tipstaff's own code holds the plugin and the hook, unless it is itself what the agent is working on.
    package = Path(tipstaff.__file__).resolve().parent
    kept = [*config.files, scratch, *([] if package.is_relative_to(workspace) else [package])]
    read_only = [path.resolve() for path in kept if path.exists() and not path.resolve().is_relative_to(home)]
    secret = [file for file in credential_files(config, os.environ) if not file.is_relative_to(home)]
    prefix, nested = (_seatbelt if sys.platform == "darwin" else _bubblewrap)(program, home, read_only, secret)
    hidden = ("/bin/sh", "-c", '! test -r "$0"', str(home / "chain.key"))
    probe = [*prefix, *(nested if host_has_sandbox else ()), *hidden]
    try:
        done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Walls(why_not=f"{name} does not work here ({type(error).__name__})")
    if done.returncode:
        complaint = (done.stderr.splitlines() or ["it hid nothing"])[-1]
        return Walls(why_not=f"{name} does not work here ({complaint})")
    return Walls(prefix)


def _bubblewrap(
    program: str, home: Path, read_only: Sequence[Path], secret: Sequence[Path]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    own_processes = ("--unshare-pid", "--proc", "/proc", "--die-with-parent")
    binds = [word for path in read_only for word in ("--ro-bind", str(path), str(path))]
    binds += [word for file in secret for word in ("--ro-bind", str(_BLANK), str(file))]
    hide = ("--tmpfs", str(home), "--remount-ro", str(home))
    prefix = (program, "--dev-bind", "/", "/", *binds, *hide, *own_processes, "--", *_ENTRY)
    return prefix, (program, "--ro-bind", "/", "/", *own_processes, "--")


def _seatbelt(
    program: str, home: Path, read_only: Sequence[Path], secret: Sequence[Path]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    def under(path: Path) -> str:
        return f"(subpath {json.dumps(os.fspath(path), ensure_ascii=False)})"

    open_to_all = "(version 1) (allow default)"
    profile = (
        f"{open_to_all} (deny file-read* file-write* {' '.join(map(under, (home, *secret)))}) "
        f"(deny file-write* {' '.join(map(under, read_only))}) "
        "(deny process-info* signal) (allow process-info* signal (target same-sandbox))"
    )
    return (program, "-p", profile, *_ENTRY), (program, "-p", open_to_all)
