"""Starts Claude Code with `--settings`, which outranks the user's and the project's own and changes neither."""

import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tipstaff.config.errors import InputError
from tipstaff.hosts import flags
from tipstaff.hosts.claude.selftest import self_test
from tipstaff.hosts.claude.settings import HOOKS_OFF, extra_roots, flag_settings, user_file
from tipstaff.hosts.files import Table, at, peek
from tipstaff.hosts.hooks import dialects
from tipstaff.hosts.hooks.commands import claude_hooks, to_run
from tipstaff.hosts.hooks.entries import with_hooks
from tipstaff.hosts.hooks.listener import socket_of
from tipstaff.hosts.host import Host, Launch
from tipstaff.hosts.probe import Program

_UNGOVERNED = {
    **dict.fromkeys(("--bare", "--safe-mode"), "switches hooks off"),
    "--managed-settings": "can switch hooks off",
    **dict.fromkeys(("--cloud", "--environment", "--remote", "ultrareview"), "runs the agent on another machine"),
    **dict.fromkeys(
        ("--bg", "--background", "--desktop", "agents", "attach", "respawn", "remote-control"),
        "runs the agent outside this run; use `tipstaff setup claude` for it",
    ),
}
_CLOUDS = ("ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "BEDROCK", "FOUNDRY", "GATEWAY", "MANTLE", "VERTEX")
_DETOURS = (*(f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS), "ANTHROPIC_UNIX_SOCKET")
_CLEARED = (*_DETOURS, *HOOKS_OFF)
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


@asynccontextmanager
async def _attach(launch: Launch) -> AsyncIterator[None]:
    start = launch.program_at + 1
    arguments = launch.argv[start:]
    settings = flag_settings(arguments, launch.workspace)
    events: tuple[str, ...] = ("SessionStart",)
    if launch.run:
        flags.refuse(arguments, "Claude Code", _UNGOVERNED)
        launch.run.interactive = {"-p", "--print"}.isdisjoint(flags.options(arguments)) and sys.stdout.isatty()
        pinned = await _pinned(launch, launch.run.token, settings)
        seen = await self_test(Program(launch.argv[:start], launch.env, launch.workspace), pinned)
        for name in ("ANTHROPIC_BASE_URL", *_DETOURS):
            if seen.get(name, "") != pinned["env"][name]:
                raise InputError(f"Claude Code's managed settings set {name}, so its calls would miss the gateway")
        settings |= pinned | {"env": _env_of(settings) | pinned["env"]}
        events = dialects.CLAUDE.events
    file = launch.scratch / "claude-settings.json"
    file.write_text(json.dumps(with_hooks(settings, claude_hooks(events, to_run(socket_of(launch))), "--settings")))
    launch.argv[start:] = ["--settings", str(file), *flags.without(arguments, "--settings")]
    yield


async def _pinned(launch: Launch, token: str, given: Table) -> Table:
    """The settings that no other may change. Also completes the agent's environment and the gateway."""
    # Not the project's settings: a checkout must not choose where the user's login is sent.
    own = {**launch.user_env, **_env_of(peek(user_file(launch.user_env))), **_env_of(given)}
    for name in (*_KEYS, *_CLEARED):
        launch.env.pop(name, None)
    # Claude Code turns tool search off at any address but Anthropic's, and then sends every tool with every call.
    launch.env.setdefault("ENABLE_TOOL_SEARCH", "true")
    direct = ",".join(filter(None, (own.get("no_proxy") or own.get("NO_PROXY"), "127.0.0.1")))
    env = dict.fromkeys((*_KEYS, *_CLEARED), "")
    env |= {"ANTHROPIC_BASE_URL": str(launch.gateway_url), "NO_PROXY": direct, "no_proxy": direct}
    headers = own.get("ANTHROPIC_CUSTOM_HEADERS")
    if launch.gateway and not any(own.get(name) for name in _KEYS) and await _uses_login(launch):
        launch.gateway.accept_login("anthropic", own.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")
        env["ANTHROPIC_CUSTOM_HEADERS"] = "\n".join(filter(None, (headers, f"x-tipstaff-key: {token}")))
    else:
        env["ANTHROPIC_AUTH_TOKEN"] = token  # As an API key, it would need the user's approval at every start.
    return {"env": env, "disableAllHooks": False, "apiKeyHelper": ""}


async def _uses_login(launch: Launch) -> bool:
    claude = Program(launch.argv[: launch.program_at + 1], launch.env, launch.workspace)
    status, _ = await claude.output("--setting-sources", "user", "auth", "status")
    return any(f'"authMethod": "{method}"' in status for method in ("claude.ai", "oauth_token"))


def _env_of(settings: Table) -> dict[str, str]:
    env = at(settings, "env")
    return {name: str(value) for name, value in env.items()} if isinstance(env, dict) else {}


CLAUDE = Host(
    "claude",
    ("claude", "claude.exe", "claude-code", "claude-code@*"),
    _attach,
    lambda launch: extra_roots(launch.argv[launch.program_at + 1 :], launch.workspace, launch.user_env),
)
