"""`[trust]`: how outcomes are weighed."""

from typing import Annotated

from msgspec import Meta

from tipstaff.config.section import Section

_Weight = Annotated[float, Meta(ge=0, le=1)]


class Trust(Section, frozen=True, kw_only=True):
    half_life_days: Annotated[float, Meta(ge=1)] = 90
    """An outcome this much older than the newest one weighs half as much. `inf` turns fading off."""
    imported_weight: _Weight = 0.5
    """Of an imported outcome, beside one that checks on this ledger prove."""
    unverified_weight: _Weight = 0.25
    """Of a score with no evidence."""
