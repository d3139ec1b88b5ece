"""`[ledger]`: what is kept, and for how long."""

from typing import Annotated

from msgspec import Meta

from tipstaff.config.section import Section


class Ledger(Section, frozen=True, kw_only=True):
    keep_details_days: Annotated[float, Meta(ge=0, le=36_500)] = 30
    """How long the redacted programs, paths and hosts of tool calls are kept. Records are kept for good."""
