"""Makes text that an agent or a provider chose fit to be stored."""

import re
from functools import lru_cache

from tipstaff.redact.formats import redact

MAX_LABEL = 120
MAX_DETAIL = 1000
# A secret of no known format still looks like this: a long word that mixes letters and digits.
_RANDOM_WORD = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{16,}")


def label(text: str) -> str:
    """A name or an id, for a record."""
    return _cached_label(text[: 4 * MAX_LABEL])


@lru_cache(maxsize=4096)
def _cached_label(text: str) -> str:
    return redact(_storable(text))[:MAX_LABEL]


def detail(text: str) -> str:
    """Programs, paths and hosts, for the erasable table beside the chain."""
    return _RANDOM_WORD.sub("[redacted]", redact(_storable(text[: 4 * MAX_DETAIL])))[:MAX_DETAIL]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "?")
