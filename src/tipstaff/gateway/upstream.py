"""One provider: its address, credentials and connections."""

import re
import urllib.request
from collections.abc import Awaitable, Mapping
from urllib.parse import quote

import aiohttp
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from tipstaff.config.models import VARIABLE, Provider, key_variables
from tipstaff.gateway.endpoints import Endpoint
from tipstaff.gateway.limit_fields import field_at
from tipstaff.spend.refusal import Refusal

HOP_HEADERS = frozenset((
    "connection", "content-encoding", "content-length", "keep-alive", "proxy-authenticate", "proxy-authorization",
    "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade",
))  # fmt: skip
_CLIENT_ONLY = HOP_HEADERS | {
    "accept-encoding", "api-key", "authorization", "cookie", "expect", "host", "x-api-key", "x-tipstaff-key",
    "x-tipstaff-session", "forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip",
}  # fmt: skip
_SECRET_NAME = re.compile(r"key|token|secret|sig|auth|pass|code", re.IGNORECASE)
_SHORTEST_SECRET = 6

_STOP_ON_HANGUP = ("api.openai.com", ".azure.com", "api.anthropic.com", "api.deepseek.com")


class Upstream:
    def __init__(self, name: str, provider: Provider, environ: Mapping[str, str], *, by_login: bool = False) -> None:
        """`by_login` passes on the client's own `Authorization`, which is otherwise dropped."""
        self.name = name
        self.base_url = provider.base_url
        self._dropped = _CLIENT_ONLY - {"authorization"} if by_login else _CLIENT_ONLY
        self.read_timeout = provider.read_timeout
        self._base = URL(provider.base_url)
        host = self._base.host or ""
        self.limit_field = provider.limit_field or field_at(provider.base_url)
        known_to_stop = host.endswith(_STOP_ON_HANGUP)
        self.stops_on_hangup = known_to_stop if provider.stops_on_hangup is None else provider.stops_on_hangup
        values = {variable: environ.get(variable, "").strip() for variable in sorted(key_variables(provider))}
        self.unusable = next((_no_key(name, variable) for variable, value in values.items() if not value), None)
        self._headers = _filled(provider.headers, values) | _auth_header(provider, values)
        self._query = dict(self._base.query) | _filled(provider.query, values)
        self.secrets = _secrets(self._headers | self._query, [*values.values(), self._base.password or ""])
        self._urls: dict[str, URL] = {}
        self._proxy = None if _is_direct(host) else urllib.request.getproxies().get(self._base.scheme)
        self._provider = provider
        self._session: aiohttp.ClientSession | None = None

    def send(
        self, endpoint: Endpoint, headers: MultiMapping[str], query: Mapping[str, str], body: bytes
    ) -> Awaitable[aiohttp.ClientResponse]:
        outgoing = CIMultiDict([item for item in headers.items() if item[0].lower() not in self._dropped])
        outgoing.update(self._headers)
        outgoing["Content-Type"] = "application/json"
        url = self._urls.get(endpoint.upstream_path) or self._url(endpoint.upstream_path)
        if query:
            url = url.extend_query([item for item in query.items() if item[0] not in self._query])
        session = self._session or self._connect()
        return session.post(url, data=body, headers=outgoing, allow_redirects=False, proxy=self._proxy)

    def scrubbed(self, text: bytes) -> bytes:
        """Providers quote the key, or the URL that holds it, in their errors."""
        for secret in self.secrets:
            text = text.replace(secret.encode(), b"[redacted]").replace(quote(secret, safe="").encode(), b"[redacted]")
        return text

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _url(self, path: str) -> URL:
        root = self._base.path.rstrip("/")
        if path.startswith("/v1/"):  # Anthropic's SDK adds this itself, but people often write it too.
            root = root.removesuffix("/v1")
        self._urls[path] = self._base.with_path(root + path).with_query(self._query)
        return self._urls[path]

    def _connect(self) -> aiohttp.ClientSession:
        provider = self._provider
        # A request that meets a connection the provider has just closed is charged as lost, so idle ones are dropped
        # first: local servers close them after five seconds, and hosted ones after a minute or more.
        keepalive = 30 if self._base.scheme == "https" else 4
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=keepalive),
            timeout=aiohttp.ClientTimeout(sock_connect=provider.connect_timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session


def _auth_header(provider: Provider, values: Mapping[str, str]) -> dict[str, str]:
    if not provider.api_key_env:
        return {}
    key = values[provider.api_key_env]
    header = provider.auth_header or ("x-api-key" if provider.protocol == "anthropic" else "Authorization")
    return {header: f"Bearer {key}" if header.lower() == "authorization" else key}


def _filled(templates: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    return {name: VARIABLE.sub(lambda match: values[match[1]], text) for name, text in templates.items()}


def _secrets(named: Mapping[str, str], known: list[str]) -> list[str]:
    suspect = [value.removeprefix("Bearer ") for name, value in named.items() if _SECRET_NAME.search(name)]
    return sorted({secret for secret in [*known, *suspect] if len(secret) >= _SHORTEST_SECRET}, key=len, reverse=True)


def _is_direct(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.") or bool(urllib.request.proxy_bypass(host))


def _no_key(provider: str, variable: str) -> Refusal:
    reason = f"The provider `{provider}` needs the environment variable {variable}, which is not set."
    return Refusal("policy", "no-provider-key", reason, "Set it where Tipstaff is started.")
