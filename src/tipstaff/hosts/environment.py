"""The agent's environment: the gateway's address and the run's token, and no provider's key."""

import re
from collections.abc import Mapping

from tipstaff.config.discovery import CONVENTIONS
from tipstaff.config.errors import InputError
from tipstaff.config.models import key_variables
from tipstaff.config.settings import Settings
from tipstaff.config.store import passwords

_OTHER_KEYS = re.compile(
    r"(ANTHROPIC|AZURE(_OPENAI)?|CEREBRAS|COHERE|DASHSCOPE|DEEPSEEK|FIREWORKS|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|KIMI"
    r"|MINIMAX|MISTRAL|MOONSHOT|OPENAI|OPENROUTER|PERPLEXITY|TOGETHER|XAI|ZAI)_(API|ADMIN)_KEY"
    r"|AWS_BEARER_TOKEN_BEDROCK|TIPSTAFF_KEY|TIPSTAFF_CHAIN_KEY"
)
_SHORTEST_KEY = 12
"""A shorter value, such as the dummy key of a local server, could be part of anything."""


def is_inside_run(environ: Mapping[str, str]) -> bool:
    """Whether `tipstaff run` started this process, which then joins that run and leaves the store alone."""
    if environ.get("TIPSTAFF_RUN") and not environ.get("TIPSTAFF_CONTROL"):
        raise InputError("TIPSTAFF_RUN is set, but TIPSTAFF_CONTROL was not passed on, so that run cannot be joined")
    return bool(environ.get("TIPSTAFF_CONTROL"))


def without_provider_keys(environ: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """Drops each key by its usual names, and any other variable that holds a copy of it."""
    names = {convention.key_variable for convention in CONVENTIONS} | set(filter(_OTHER_KEYS.fullmatch, environ))
    for provider in settings.providers.values():
        names |= key_variables(provider)
    keys = [key for name in names if len(key := environ.get(name, "").strip()) >= _SHORTEST_KEY]
    for password in passwords(settings.store, environ):
        names |= {name for name, value in environ.items() if value == password}
        keys += [password] if len(password) >= _SHORTEST_KEY else [f":{password}@", f"password={password}"]
    return {name: value for name, value in environ.items() if name not in names and not any(k in value for k in keys)}


def agent_environment(environ: Mapping[str, str], settings: Settings, url: str, token: str) -> dict[str, str]:
    env = without_provider_keys(environ, settings)
    env |= dict.fromkeys(("ANTHROPIC_API_KEY", "DEEPSEEK_API_KEY", "OPENAI_API_KEY", "TIPSTAFF_TOKEN"), token)
    env |= dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "DEEPSEEK_BASE_URL", "TIPSTAFF_URL"), url)
    env |= dict.fromkeys(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE", "DEEPSEEK_API_BASE", "DEEPSEEK_SEARCH_BASE_URL"), f"{url}/v1"
    )
    if any(name.lower().endswith("_proxy") for name in env):
        direct = ",".join(filter(None, (env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1")))
        env |= {"NO_PROXY": direct, "no_proxy": direct}
    return env
