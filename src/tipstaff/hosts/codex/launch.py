"""Starts Codex with `-c` overrides, which outrank its settings and profiles and change neither."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import tomlkit

from tipstaff.config.errors import InputError
from tipstaff.hosts import flags
from tipstaff.hosts.codex.server import Survey, require_active, survey, trust_in
from tipstaff.hosts.codex.settings import TERMINALS, extra_roots, own_layers, strongest, working_root
from tipstaff.hosts.files import Table, at
from tipstaff.hosts.hooks import dialects
from tipstaff.hosts.hooks.commands import codex_hooks, to_run
from tipstaff.hosts.hooks.listener import socket_of
from tipstaff.hosts.host import Host, Launch
from tipstaff.hosts.probe import Program

_UNGOVERNED = {
    **dict.fromkeys(("--oss", "--local-provider"), "bypasses the gateway; declare the model in tipstaff.toml"),
    **dict.fromkeys(("--cloud", "cloud", "--remote"), "runs the agent elsewhere"),
    **dict.fromkeys(
        ("agents", "queue", "remote-control"), "runs the agent outside this run; use `tipstaff setup codex` for it"
    ),
}
_PROVIDER = "tipstaff"


@asynccontextmanager
async def _attach(launch: Launch) -> AsyncIterator[None]:
    start = launch.program_at + 1
    arguments = launch.argv[start:]
    if launch.run:
        flags.refuse(arguments, "Codex", _UNGOVERNED)
        launch.run.interactive = {"exec", "e"}.isdisjoint(flags.options(arguments))
    layers = own_layers(arguments, launch.user_env)
    codex = Program(launch.argv[:start], launch.env, working_root(arguments, launch.workspace))
    hooks = codex_hooks(dialects.CODEX.events if launch.run else ("SessionStart",), to_run(socket_of(launch)))
    ours: Table = {f"hooks.{event}": [{"hooks": [hook]}] for event, hook in hooks.items()} | {"features.hooks": True}
    theirs = _settings_flags(arguments)
    found, login = await asyncio.gather(survey(codex, [*theirs, *_flags(ours)]), _uses_login(codex, launch, layers))
    ours["hooks.state"] = trust_in(_from_flags(found))
    if launch.run:
        ours |= _routing(launch, _login_url(layers) if login else None)
        _verify(await survey(codex, [*theirs, *_flags(ours)]), launch, len(hooks))
    # The last override wins. The shared background server would know none of them, and would outlive the run.
    end = start + len(flags.options(arguments))
    launch.argv[end:end] = _flags(ours)
    if "--no-daemon" not in arguments:
        launch.argv.insert(start, "--no-daemon")
    yield


def _routing(launch: Launch, login_url: str | None) -> Table:
    settings = launch.config.settings
    provider: Table = {"name": "Tipstaff", "base_url": f"{launch.gateway_url}/v1", "supports_websockets": False}
    if login_url and launch.gateway:
        launch.gateway.accept_login("openai", login_url)
        provider |= {"requires_openai_auth": True, "env_http_headers": {"x-tipstaff-key": "TIPSTAFF_TOKEN"}}
    else:
        provider["env_key"] = "TIPSTAFF_TOKEN"
    routing: Table = {"model_provider": _PROVIDER, f"model_providers.{_PROVIDER}": provider}
    if not login_url or settings.models:
        routing["web_search"] = "disabled"  # Codex puts no limit on searches, so no budget could cover a call.
    if not settings.hosts.codex.terminals:
        routing[f"features.{TERMINALS}"] = False
    return routing


async def _uses_login(codex: Program, launch: Launch, layers: Sequence[Table]) -> bool:
    if launch.user_env.get("CODEX_API_KEY") or strongest(layers, "model_provider") not in (None, "openai"):
        return False
    return "using ChatGPT" in "".join(await codex.output("login", "status"))


def _login_url(layers: Sequence[Table]) -> str:
    """Not from the project's settings: a checkout must not choose where the user's login is sent."""
    site = str(strongest(layers, "chatgpt_base_url") or "https://chatgpt.com/backend-api")
    return str(strongest(layers, "openai_base_url") or f"{site.rstrip('/')}/codex")


def _verify(found: Survey, launch: Launch, hooks: int) -> None:
    """An administrator's settings outrank the overrides, so Codex is asked what it ended up with."""
    require_active(_from_flags(found), hooks)
    provider = at(found.requirements, "modelProvider") or found.config.get("model_provider")
    if at(found.config, "model_providers", str(provider), "base_url") != f"{launch.gateway_url}/v1":
        raise InputError(f"Codex is held to the provider `{provider}`, so its model calls would miss the gateway")


def _from_flags(found: Survey) -> list[Table]:
    return [hook for hook in found.hooks if hook["source"] == "sessionFlags"]


def _settings_flags(arguments: Sequence[str]) -> list[str]:
    """The user's flags that change settings, for Codex to weigh with Tipstaff's."""
    pairs = [("-c", value) for value in flags.values(arguments, "-c", "--config")]
    if any(value.lstrip().startswith("hooks") for _, value in pairs):
        raise InputError("Tipstaff's hooks would replace those given with `-c hooks…`: put yours in Codex's settings")
    pairs += [(flag, value) for flag in ("--enable", "--disable") for value in flags.values(arguments, flag)]
    return [word for pair in pairs for word in pair]


def _flags(overrides: Table) -> list[str]:
    return [word for key, value in overrides.items() for word in ("-c", f"{key}={_inline(value)}")]


def _inline(value: object) -> str:
    array = tomlkit.array()  # Whatever is in an array is written on one line.
    array.append(value)
    return array.as_string()[1:-1]


CODEX = Host(
    "codex",
    ("codex", "codex@*", "codex.js", "codex-*-linux-*", "codex-*-apple-darwin"),
    _attach,
    lambda launch: extra_roots(launch.argv[launch.program_at + 1 :], launch.workspace, launch.user_env),
)
