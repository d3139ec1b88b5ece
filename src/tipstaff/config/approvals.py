"""`[approvals]`: how long a call waits for a person."""

from typing import Annotated, Self

from msgspec import Meta

from tipstaff.config.section import Section

MAX_WAIT_SECONDS = 540
"""Below the ten minutes after which hosts give up on a hook."""


class Approvals(Section, frozen=True, kw_only=True):
    wait_seconds: Annotated[float, Meta(ge=0, le=MAX_WAIT_SECONDS)] | None = None
    """By default two minutes if the run has a terminal or `tipstaff approve --watch` is running, and otherwise none."""

    def tightens(self, key: str, base: Self) -> bool:
        return self.wait_seconds == 0
