import asyncio
import inspect


async def until(condition, seconds=60):
    """Waits for a plain or an asynchronous function to return something true."""
    async with asyncio.timeout(seconds):
        while not (await result if inspect.isawaitable(result := condition()) else result):  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def answers(status, send):
    """Waits until a request, sent again and again, gets this status."""

    async def has_status():
        return (await send())[0] == status

    await until(has_status)
