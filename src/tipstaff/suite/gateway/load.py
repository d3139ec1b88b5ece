"""A provider and a client that do next to nothing, so that the gateway between them is what gets measured."""

import asyncio
import re
import time
from contextlib import suppress
from typing import NamedTuple

from tipstaff.suite.gateway.cases import PACE_SECONDS, Case, replies

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_STREAMS = re.compile(rb'"stream": ?true')
_BUFFER = 1 << 20


class LoadError(Exception):
    """A reply was an error or incomplete, so the figures would mean nothing."""


class Load(NamedTuple):
    seconds: float
    latencies: list[float]


class CannedProvider:
    def __init__(self) -> None:
        self.calls = 0
        whole, chunks = replies()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n%b\r\n\r\n"
        self._whole = head % (b"application/json", b"Content-Length: %d" % len(whole)) + whole
        self._chunks = [b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks]
        self._chunks[0] = head % (b"text/event-stream", b"Transfer-Encoding: chunked") + self._chunks[0]
        self._chunks[-1] += b"0\r\n\r\n"

    async def start(self) -> asyncio.Server:
        return await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=_BUFFER)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                _, body = await _read_message(reader)
                self.calls += 1
                if len(body) > 4096 or not _STREAMS.search(body):
                    writer.write(self._whole)
                    continue
                for chunk in self._chunks:
                    await asyncio.sleep(PACE_SECONDS)
                    if writer.is_closing():
                        return
                    writer.write(chunk)
        writer.close()


async def apply_load(port: int, headers: dict[str, str], case: Case, connections: int, seconds: float) -> Load:
    """Each connection sends its next request as soon as it has the whole of the last reply."""
    fields = {"Host": "127.0.0.1", "Content-Type": "application/json", "Content-Length": len(case.body), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    request = f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n".encode() + case.body
    latencies: list[float] = []
    began = time.perf_counter()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=_BUFFER)
        try:
            while (sent := time.perf_counter()) < began + seconds:
                writer.write(request)
                status, body = await _read_message(reader)
                if b" 200 " not in status[:16] or (b"[DONE]" if case.streams else b'"choices"') not in body:
                    raise LoadError(f"{status.splitlines()[0].decode()}: {body[-300:]!r}")
                latencies.append(time.perf_counter() - sent)
        finally:
            writer.close()

    await asyncio.gather(*(client() for _ in range(connections)))
    return Load(time.perf_counter() - began, latencies)


async def _read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await reader.readuntil(b"\r\n\r\n")
    length = _LENGTH.search(head)
    return head, await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n"))
