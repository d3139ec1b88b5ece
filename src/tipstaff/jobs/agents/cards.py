"""Finds a remote agent by its card, and connects to it."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx
from a2a.client import (
    A2ACardResolver,
    AuthInterceptor,
    Client,
    ClientCallContext,
    ClientConfig,
    CredentialService,
    create_client,
)
from a2a.types import AgentCard
from a2a.utils.errors import A2AError

from tipstaff.config.agents import CLAIMED, Agent

FAULTS = (A2AError, httpx.HTTPError, OSError, ValueError)
"""What the SDK raises when the other side is absent, refuses or talks nonsense."""
CARD_SECONDS = 10
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_MAX_CLAIMS = 100


class _Token(CredentialService):
    def __init__(self, token: str) -> None:
        self._token = token

    async def get_credentials(self, security_scheme_name: str, context: ClientCallContext | None) -> str | None:
        return self._token


@asynccontextmanager
async def connected(agent: Agent, environ: Mapping[str, str]) -> AsyncIterator[tuple[Client, AgentCard]]:
    """The credential goes where the card says that it should, and as a bearer token if the card is silent."""
    url, token = urlsplit(agent.a2a or ""), environ.get(agent.token_env or "", "").strip()
    if agent.token_env and not token:
        raise ValueError(f"{agent.token_env} is not set")
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    timeout = httpx.Timeout(None, connect=CARD_SECONDS)
    async with httpx.AsyncClient(timeout=timeout, trust_env=url.hostname not in _LOOPBACK) as http:
        base, path = (f"{url.scheme}://{url.netloc}", url.path) if url.path.endswith(".json") else (url.geturl(), None)
        card = await A2ACardResolver(http, base).get_agent_card(path, {"timeout": CARD_SECONDS, "headers": bearer})
        _keep_to_host(card, url.geturl())
        if not card.security_requirements:
            http.headers.update(bearer)
        elif not token:
            raise ValueError("its card asks for a credential; name the variable that holds one in `token_env`")
        config = ClientConfig(httpx_client=http, polling=True, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
        yield await create_client(card, config, [AuthInterceptor(_Token(token))]), card


def claims_of(card: AgentCard) -> dict[str, float]:
    names = [name.casefold() for skill in card.skills for name in (skill.id, *skill.tags) if 0 < len(name) <= 64]
    return dict.fromkeys(names[:_MAX_CLAIMS], CLAIMED)


def _keep_to_host(card: AgentCard, declared: str) -> None:
    """The user named one host for their code and their credential, and a card cannot name another."""
    home = urlsplit(declared)
    hosts = _LOOPBACK if home.hostname in _LOOPBACK else {home.hostname}
    for index in reversed(range(len(card.supported_interfaces))):
        there = urlsplit(card.supported_interfaces[index].url)
        if there.hostname not in hosts or there.scheme not in (home.scheme, "https"):
            del card.supported_interfaces[index]
    if not card.supported_interfaces:
        raise ValueError(f"its card offers no address on {home.scheme}://{home.hostname}")
