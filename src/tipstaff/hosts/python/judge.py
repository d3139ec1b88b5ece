"""What a program asks of its run, wherever that run is kept."""

import itertools
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tipstaff.config.errors import InputError
from tipstaff.governor.tools import explained
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision, Verdict

log = logging.getLogger("tipstaff")


@dataclass(frozen=True, slots=True)
class Ruling:
    """The answer to one tool call. It is true only if the call may go ahead."""

    tool: str
    call_id: str
    verdict: Verdict
    rule: str
    reason: str
    remedy: str
    message: str
    """What to tell the model, or the person who is asked to approve."""

    @classmethod
    def of(cls, tool: str, call_id: str, decision: Decision) -> "Ruling":
        message = decision.reason if decision.verdict == "allow" else explained(decision)
        return cls(tool, call_id, decision.verdict, decision.rule, decision.reason, decision.remedy, message)

    def __bool__(self) -> bool:
        return self.verdict == "allow"


class Access(NamedTuple):
    """Where the run's model calls go, and the key that they carry."""

    url: str
    token: str


def unjudged(cause: str) -> Decision:
    reason = f"It could not be judged: {cause}."
    return Decision("deny", "not-judged", reason, "Tell the user, who can mend it.")


class Judge(ABC):
    """Belongs to one event loop. A fault while a call is judged refuses that call."""

    def __init__(self, run: str | None) -> None:
        self.run = run
        self.last_receipt: dict[str, Any] | None = None
        """Taken as the program leaves the run, since it cannot be read afterwards."""
        # Several programs may share a run, and a client may use one id twice, so calls are numbered here.
        self._prefix = os.urandom(4).hex()
        self._numbers = itertools.count(1)

    async def admit(self, call: ToolCall, also: Sequence[ToolCall] = (), *, can_prompt: bool = False) -> Ruling:
        """`also` holds the calls that this one amounts to. An `ask` must be given to `answered`."""
        call_id = f"{self._prefix}-{next(self._numbers)}"
        return await _ruling(call.tool, call_id, self._admit(call, also, call_id, can_prompt))

    async def answered(self, ask: Ruling, approved: bool | None) -> Ruling:
        """With None, the prompt reached nobody, and the call is left to `tipstaff approve`."""
        return await _ruling(ask.tool, ask.call_id, self._answered(ask.call_id, approved))

    @abstractmethod
    def finished(self, ruling: Ruling, error: bool) -> None: ...

    @abstractmethod
    async def access(self) -> Access: ...

    @abstractmethod
    async def receipt(self) -> dict[str, Any]: ...

    @abstractmethod
    async def _admit(self, call: ToolCall, also: Sequence[ToolCall], call_id: str, can_prompt: bool) -> Decision: ...

    @abstractmethod
    async def _answered(self, call_id: str, approved: bool | None) -> Decision: ...

    def ending(self, exit_status: int) -> None:  # noqa: B027
        """Only a run of the program's own ends with it."""


async def _ruling(tool: str, call_id: str, deciding: Awaitable[Decision]) -> Ruling:
    try:
        decision = await deciding
    except ConnectionError as error:
        decision = unjudged(str(error))
    except Exception as error:
        # The exception's own text may quote the call's arguments.
        log.error("a call was refused, since judging it failed (%s)", type(error).__name__)
        decision = unjudged(type(error).__name__)
    return Ruling.of(tool, call_id, decision)


class Ungoverned(Judge):
    """The minimal profile."""

    def __init__(self) -> None:
        super().__init__(None)
        self.last_receipt = {"profile": "minimal"}
        log.warning("profile minimal: nothing is governed, capped or recorded")

    def finished(self, ruling: Ruling, error: bool) -> None:
        pass

    async def access(self) -> Access:
        raise InputError("the minimal profile has no gateway: choose another profile, or call the provider directly")

    async def receipt(self) -> dict[str, Any]:
        return {"profile": "minimal"}

    async def _admit(self, call: ToolCall, also: Sequence[ToolCall], call_id: str, can_prompt: bool) -> Decision:
        return Decision("allow", "ungoverned", "The minimal profile judges nothing.")

    async def _answered(self, call_id: str, approved: bool | None) -> Decision:
        return unjudged("the minimal profile asks nothing")
