"""What every table of the settings has in common."""

from collections.abc import Iterator
from typing import Self

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of settings. Subclasses repeat `frozen=True, kw_only=True`, which msgspec does not inherit in full."""

    def tightens(self, key: str, base: Self) -> bool:
        """Whether this table's `key`, which differs from `base`'s, allows no more than `base`'s does.

        An untrusted workspace file may change only the keys for which a subclass answers yes.
        """
        return False

    def loosened(self, base: Self) -> Iterator[str]:
        """The dotted keys that differ from `base` and are not known to tighten it."""
        for key in self.__struct_fields__:
            ours, theirs = getattr(self, key), getattr(base, key)
            if isinstance(ours, Section) and isinstance(theirs, Section):
                yield from (f"{key}.{inner}" for inner in ours.loosened(theirs))
            elif ours != theirs and not self.tightens(key, base):
                yield key


def no_higher(limit: float | None, base: float | None) -> bool:
    """Compares two limits, where None is no limit."""
    return base is None or (limit is not None and limit <= base)
