"""A server's URL and the user's headers for it, with their secrets filled in from the environment."""

import ipaddress
import re
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress

import aiohttp
from yarl import URL

from tipstaff.config.errors import InputError
from tipstaff.config.models import VARIABLE
from tipstaff.hosts.mcp.routing import TOKEN

_CONNECT_SECONDS = 10
_MAX_REDIRECTS = 3
_SHORTEST_SECRET = 6
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Endpoint:
    def __init__(self, url: str, headers: Sequence[str], environ: Mapping[str, str]) -> None:
        """No message from here quotes a header's value or the URL, since either may hold a secret."""
        self._environ = environ
        self._secrets: set[bytes] = set()
        self._headers = dict(map(self._header, headers))
        try:
            self._url = URL(self._filled(url))
        except ValueError:
            raise InputError("the server's URL is not valid") from None
        if not (host := self._url.host):
            raise InputError("the server's URL names no host")
        self.name = host
        self._proxy = None if _is_direct(host) else urllib.request.getproxies().get(self._url.scheme)
        self._session: aiohttp.ClientSession | None = None

    async def request(
        self, method: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> aiohttp.ClientResponse:
        """Follows a redirect only within the server's origin, so that the user's headers go nowhere else."""
        session, url = self._session or self._connect(), self._url
        for _ in range(_MAX_REDIRECTS):
            response = await session.request(
                method, url, data=body, headers=headers, allow_redirects=False, proxy=self._proxy
            )
            url = url.join(URL(response.headers.get("Location", "")))
            if response.status not in (307, 308) or url.origin() != self._url.origin():
                break
            response.release()
        return response

    def scrubbed(self, text: bytes) -> bytes:
        """A server may quote the credential that it rejects."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, b"[redacted]")
        return text

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _header(self, text: str) -> tuple[str, str]:
        name, colon, template = text.partition(":")
        if not (colon and TOKEN.fullmatch(name.strip())):
            raise InputError("a header is written as 'Name: value', as in 'Authorization: Bearer ${TOKEN}'")
        if _CONTROL.search(value := self._filled(template).strip()):
            raise InputError(f"the header {name} holds a line break or a control character")
        return name.strip(), value

    def _filled(self, template: str) -> str:
        def fill(match: re.Match[str]) -> str:
            if not (value := self._environ.get(match[1], "").strip()):
                raise InputError(f"the environment variable {match[1]} is not set")
            if len(value) >= _SHORTEST_SECRET:
                self._secrets.add(value.encode(errors="replace"))
            return value

        return VARIABLE.sub(fill, template)

    def _connect(self) -> aiohttp.ClientSession:
        # A local server closes an idle connection after five seconds, and a call that meets one cannot be sent again.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            headers=self._headers,
        )
        return self._session


def _is_direct(host: str) -> bool:
    with suppress(ValueError):
        if ipaddress.ip_address(host).is_loopback:
            return True
    return host == "localhost" or bool(urllib.request.proxy_bypass(host))
