"""Puts Tipstaff's hooks in the user's `settings.json`."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.config.settings import Settings
from tipstaff.hosts.claude.selftest import self_test
from tipstaff.hosts.claude.settings import HOOKS_OFF, user_file
from tipstaff.hosts.files import at, peek
from tipstaff.hosts.hooks import dialects
from tipstaff.hosts.hooks.commands import Target, claude_hooks
from tipstaff.hosts.hooks.entries import write_hooks
from tipstaff.hosts.installer import Installer
from tipstaff.hosts.probe import Program


async def _install(target: Target, settings: Settings, env: Mapping[str, str]) -> list[Path]:
    file = user_file(env)
    for keys in (("disableAllHooks",), *(("env", name) for name in HOOKS_OFF)):
        if str(at(peek(file), *keys)).lower() in ("true", "1", "yes", "on"):
            raise InputError(f"{file}: `{'.'.join(keys)}` switches hooks off, so Claude Code would not be governed")
    # An editor's extension reads the same settings, and brings a copy that is not on the PATH.
    if program := shutil.which("claude", path=env.get("PATH")):
        await self_test(Program([program], env, Path("/")), {})
    return [file] if write_hooks(file, claude_hooks(dialects.CLAUDE.events, target)) else []


def _undo(env: Mapping[str, str]) -> list[Path]:
    return [user_file(env)] if write_hooks(user_file(env), {}) else []


CLAUDE = Installer(dialects.CLAUDE.title, _install, _undo)
