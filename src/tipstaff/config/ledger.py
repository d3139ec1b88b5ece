"""`[ledger]`: what is kept, and for how long."""

from typing import Annotated

from msgspec import Meta

from tipstaff.config.section import Section


class Ledger(Section, frozen=True, kw_only=True):
    keep_details_days: Annotated[float, Meta(ge=0, le=36_500)] = 30
    """How long the redacted programs, paths and hosts of tool calls are kept. Records are kept for good."""
    lost_after_seconds: Annotated[int, Meta(ge=2, le=86_400)] = 30
    """How long this process may be cut off from a working PostgreSQL store before others take it for dead."""
