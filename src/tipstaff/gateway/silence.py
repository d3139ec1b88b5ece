"""A limit on silence. One timer serves a whole call, where a read timeout would be set again for every chunk."""

import asyncio
from types import TracebackType


class Silence:
    """Raises `TimeoutError` out of its block once `seconds` pass with no call to `heard`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._timeout = asyncio.timeout(None)

    def heard(self) -> None:
        self._last = self._loop.time()

    async def __aenter__(self) -> None:
        await self._timeout.__aenter__()
        self.heard()
        self._timer = self._loop.call_later(self._seconds, self._look)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._timer.cancel()
        await self._timeout.__aexit__(kind, error, trace)

    def _look(self) -> None:
        left = self._last + self._seconds - self._loop.time()
        if left > 0:
            self._timer = self._loop.call_later(left, self._look)
        else:
            self._timeout.reschedule(0)
