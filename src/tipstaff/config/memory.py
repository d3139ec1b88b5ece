"""`[memory]`: which notes reach the model."""

from typing import Annotated, Self

from msgspec import Meta

from tipstaff.config.section import Section


class Memory(Section, frozen=True, kw_only=True):
    enabled: bool = True
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.7
    max_tokens: Annotated[int, Meta(ge=0, le=100_000)] = 2048
    """For the whole prompt section."""
    max_items: Annotated[int, Meta(ge=0, le=100)] = 6
    providers: tuple[str, ...] = ()
    """Long-term providers from other packages, by the names of their entry points."""
    provider_timeout: Annotated[float, Meta(gt=0, le=60)] = 2

    def tightens(self, key: str, base: Self) -> bool:
        if key == "min_confidence":
            return self.min_confidence >= base.min_confidence
        return key in ("enabled", "max_tokens", "max_items") and getattr(self, key) <= getattr(base, key)
