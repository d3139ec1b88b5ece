"""`[routing]` and `[pools.*]`: how a model is chosen for a client that asks for `auto` or a pool."""

from typing import Annotated

from msgspec import Meta

from tipstaff.config.models import Seconds
from tipstaff.config.section import Section

AUTO = "auto"
"""The pool of every declared model, unless the user declares a pool or a model of this name."""
Weight = Annotated[float, Meta(ge=0, le=1000)]


class Weights(Section, frozen=True, kw_only=True):
    quality: Weight = 0.55
    price: Weight = 0.25
    latency: Weight = 0.10
    spread: Weight = 0.10


class Pool(Section, frozen=True, kw_only=True):
    models: Annotated[tuple[str, ...], Meta(min_length=1)]
    skill: str | None = None
    """Whose verified outcomes give a model's quality. By default, those of all skills."""
    weights: Weights | None = None


class Routing(Section, frozen=True, kw_only=True):
    weights: Weights = Weights()
    max_attempts: Annotated[int, Meta(ge=1, le=20)] = 3
    """How many models one call may be sent to."""
    rest_seconds: Seconds = 5
    """How long a failing model is left alone at first. It doubles with each failed probe, up to twelve times this."""
