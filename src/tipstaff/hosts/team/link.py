"""Talks to a team's server for one run."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

import aiohttp
import msgspec

from tipstaff.accounts.remote_runs import MAX_REPORTED, REPORTABLE_KINDS, Bill, Filed, Opened, Reported
from tipstaff.config.errors import StoreError
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.store import Store
from tipstaff.spend.budgets import Payer

log = logging.getLogger("tipstaff")

T = TypeVar("T")

_TIMEOUT = aiohttp.ClientTimeout(total=15)
_REPORT_SECONDS = 1
_NOT_FIELDS = ("org", "seq", "time", "run", "detail")


class Link:
    """A server that cannot be reached is a store that cannot be written, so its faults are `StoreError`s."""

    def __init__(self, url: str, http: aiohttp.ClientSession) -> None:
        self.url = url
        self._http = http
        self._token = ""
        self._source: tuple[Store, Payer] | None = None
        self._reporting = asyncio.Lock()
        self._reported = 0
        """Our sequence number of the last record that the server is known to have."""
        self._count = 0
        self._asks: dict[int, int] = {}
        """The server's sequence number for each `ask`, by ours."""

    async def open(self, key: str, host: str, budget_usd: float | None, *, isolated: bool) -> Opened:
        opened = await self._post("/runs", key, {"host": host, "budget_usd": budget_usd, "isolated": isolated}, Opened)
        self._token = opened.token
        return opened

    @asynccontextmanager
    async def reporting(self, store: Store, payer: Payer) -> AsyncIterator[None]:
        """Meanwhile, the run's records here are copied to the server."""
        self._source = store, payer
        task = asyncio.create_task(self._keep_reporting())
        try:
            yield
        finally:
            async with self._reporting:  # A report that is under way must not be sent again.
                task.cancel()
            # The store closes with the run, so this is the last chance to read it.
            await store.write(payer.org, lambda book: None)
            try:
                await self.report()
            except StoreError as error:
                log.warning("this run's last records are only in `tipstaff log` here, since it %s", error)

    async def report(self) -> None:
        """Returns once the server's ledger has all of the run's records so far."""
        async with self._reporting:
            while batch := await asyncio.to_thread(self._unreported):
                reports = [Reported(self._fields(entry), entry.get("detail")) for entry in batch]
                filed = await self._post("/run/records", self._token, {"after": self._count, "reports": reports}, Filed)
                numbered = zip(batch, filed.seqs, strict=True)
                self._asks |= {entry["seq"]: seq for entry, seq in numbered if entry.get("verdict") == "ask"}
                self._reported, self._count = batch[-1]["seq"], self._count + len(batch)

    async def end(self, exit_status: int | None) -> Bill:
        return await self._post("/run/end", self._token, {"exit_status": exit_status}, Bill)

    async def _keep_reporting(self) -> None:
        while True:
            await asyncio.sleep(_REPORT_SECONDS)
            with suppress(StoreError):  # The records wait, and the next tool call is refused if this goes on.
                await self.report()

    def _unreported(self) -> list[dict[str, Any]]:
        if self._source is None:
            return []
        store, payer = self._source
        with store.database.reading() as sql:
            waiting = entries(sql, Filter(payer.org, payer.run, REPORTABLE_KINDS), {payer.org: self._reported})
            return list(islice(waiting, MAX_REPORTED))

    def _fields(self, entry: dict[str, Any]) -> dict[str, Any]:
        fields = {name: value for name, value in entry.items() if name not in _NOT_FIELDS}
        return fields | ({"decision": self._asks.get(entry["decision"], 0)} if "decision" in entry else {})

    async def _post(self, path: str, credential: str, body: object, kind: type[T]) -> T:
        headers = {"Authorization": f"Bearer {credential}", "Content-Type": "application/json"}
        data = msgspec.json.encode(body)
        try:
            async with self._http.post(
                f"{self.url}/api{path}", data=data, headers=headers, allow_redirects=False
            ) as reply:
                content = await reply.read()
            if reply.status >= 300:
                raise StoreError(
                    f"was refused by the team's server ({reply.status}): {content[:300].decode(errors='replace')}"
                )
            return msgspec.json.decode(content, type=kind)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise StoreError(f"cannot reach the team's server at {self.url} ({type(error).__name__})") from error


@asynccontextmanager
async def linked(url: str) -> AsyncIterator[Link]:
    async with aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=True) as http:
        yield Link(url.rstrip("/").removesuffix("/v1"), http)
