"""Why a model call does not happen."""

from typing import Literal, NamedTuple


class Refusal(NamedTuple):
    ground: Literal["key", "money", "policy", "rate", "request", "unavailable"]
    rule: str
    reason: str
    remedy: str
    retry_seconds: int | None = None

    def __str__(self) -> str:
        return f"Tipstaff refused this call ({self.rule}): {self.reason} {self.remedy}"
