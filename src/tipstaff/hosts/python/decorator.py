"""Wraps a function so that each call of it is judged first. The wrapper is the same kind of function."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any, Protocol

from tipstaff.hosts.python.arguments import Declared, by_name, from_the_model
from tipstaff.hosts.python.judge import Ruling


class RefusedError(Exception):
    """Raised in place of returning the refusal, by a tool that is declared with `raises=True`."""

    def __init__(self, ruling: Ruling) -> None:
        super().__init__(ruling.message)
        self.ruling = ruling


class Gatekeeper(Protocol):
    def rule(self, tool: str, named: dict[str, Any], shown: dict[str, Any], declared: Declared) -> Ruling: ...

    async def rule_async(
        self, tool: str, named: dict[str, Any], shown: dict[str, Any], declared: Declared
    ) -> Ruling: ...

    def finished(self, ruling: Ruling, *, error: bool = False) -> None: ...


def governed(
    function: Callable[..., Any], keeper: Gatekeeper, name: str | None, declared: Declared, raises: bool
) -> Callable[..., Any]:
    if not callable(function):
        raise TypeError("`Governor.tool` takes a function: put it below the framework's own decorator")
    tool = name or getattr(function, "__name__", type(function).__name__)
    signature = inspect.signature(function)
    declared.check(tool, signature)

    def described(args: Any, kwargs: Any) -> tuple[str, dict[str, Any], dict[str, Any], Declared]:
        named = by_name(signature, args, kwargs)
        return tool, named, from_the_model(named), declared

    def refusal(ruling: Ruling) -> str:
        if raises:
            raise RefusedError(ruling)
        return ruling.message

    @contextmanager
    def running(ruling: Ruling) -> Iterator[None]:
        error = True
        try:
            yield
            error = False
        except GeneratorExit:  # The caller has read all that it wants.
            error = False
            raise
        finally:
            keeper.finished(ruling, error=error)

    def call(*args: Any, **kwargs: Any) -> Any:
        if not (ruling := keeper.rule(*described(args, kwargs))):
            return refusal(ruling)
        with running(ruling):
            return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        if not (ruling := await keeper.rule_async(*described(args, kwargs))):
            return refusal(ruling)
        with running(ruling):
            return await function(*args, **kwargs)

    def stream(*args: Any, **kwargs: Any) -> Any:
        if not (ruling := keeper.rule(*described(args, kwargs))):
            yield refusal(ruling)
            return None
        with running(ruling):
            return (yield from function(*args, **kwargs))

    async def stream_async(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        if not (ruling := await keeper.rule_async(*described(args, kwargs))):
            yield refusal(ruling)
            return
        with running(ruling):
            async with aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item

    kinds: tuple[tuple[Callable[[Any], bool], Callable[..., Any]], ...] = (
        (inspect.iscoroutinefunction, call_async),
        (inspect.isgeneratorfunction, stream),
        (inspect.isasyncgenfunction, stream_async),
    )
    # An object that is called is of the kind of its `__call__`.
    forms = (function, type(function).__call__)
    return functools.wraps(function)(next((wrapper for is_kind, wrapper in kinds if any(map(is_kind, forms))), call))
