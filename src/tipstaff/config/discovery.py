"""Finds providers from the environment variables that their own clients read, for users who declare none."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.config.models import Protocol, Provider


class Convention(NamedTuple):
    provider: str
    protocol: Protocol
    key_variable: str
    url_variable: str
    public_url: str
    auth_header: str | None = None


CONVENTIONS = (
    Convention("deepseek", "anthropic", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "https://api.deepseek.com/anthropic"),
    Convention(
        "anthropic",
        "anthropic",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        "Authorization",
    ),
    Convention("anthropic", "anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    Convention("openai", "openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
    Convention("openai", "openai", "CODEX_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
    Convention("openrouter", "openai", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
)


def with_discovered_providers(config: Config, environ: Mapping[str, str]) -> Config:
    if config.settings.providers:
        return config
    providers: dict[str, Provider] = {}
    # A base URL with no key at all is a server that needs none.
    for keyed in (True, False):
        for each in CONVENTIONS:
            if each.provider not in providers and environ.get(each.key_variable if keyed else each.url_variable):
                providers[each.provider] = _provider(each, environ, keyed=keyed)
    if "deepseek" in providers and not environ.get("DEEPSEEK_BASE_URL"):
        providers["deepseek-openai"] = Provider(base_url="https://api.deepseek.com", api_key_env="DEEPSEEK_API_KEY")
    return replace(config, settings=msgspec.structs.replace(config.settings, providers=providers))


def _provider(convention: Convention, environ: Mapping[str, str], *, keyed: bool) -> Provider:
    try:
        return Provider(
            base_url=environ.get(convention.url_variable) or convention.public_url,
            protocol=convention.protocol,
            api_key_env=convention.key_variable if keyed else None,
            auth_header=convention.auth_header,
        )
    except ValueError as error:
        raise InputError(f"{convention.url_variable}: {error}") from error
