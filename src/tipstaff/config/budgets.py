"""`[budget]` and `[gateway]`: standing limits on money and on requests."""

from typing import Annotated, Self

from msgspec import Meta

from tipstaff.config.models import Tokens, Usd
from tipstaff.config.section import Section, no_higher


class Budget(Section, frozen=True, kw_only=True):
    run: Usd | None = None
    """The budget of a run that is started without `--budget`."""
    min_output_tokens: Tokens = 1024
    """An output limit is never lowered below this: the call is refused instead."""
    wait_seconds: Annotated[float, Meta(ge=0, le=600)] = 30
    """How long a call may wait for money that calls in flight are holding."""

    def tightens(self, key: str, base: Self) -> bool:
        # With no default, a run may spend nothing, so giving it one is not tighter.
        return key == "run" and base.run is not None and no_higher(self.run, base.run)


class Gateway(Section, frozen=True, kw_only=True):
    max_body_mb: Annotated[int, Meta(gt=0, le=1024)] = 32

    def tightens(self, key: str, base: Self) -> bool:
        return self.max_body_mb <= base.max_body_mb
