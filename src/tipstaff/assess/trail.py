"""The numbered steps of one assessment. Every figure in a report is a value of one of them."""

from collections.abc import Iterable

from tipstaff.assess.report import Signal

ENGINE = "tipstaff"


def rounded(value: float) -> float:
    return round(value, 4) + 0.0


class Trail:
    def __init__(self) -> None:
        self.signals: list[Signal] = []
        self._given: dict[tuple[object, ...], int] = {}

    def given(self, kind: str, subject: str, producer: str, source: str, **values: float) -> int:
        """An input. The same one always has the same number."""
        key = (kind, subject, producer, source, *values.items())
        if key not in self._given:
            self._given[key] = self._add(kind, subject, values, producer, source, ())
        return self._given[key]

    def derived(self, kind: str, subject: str, parents: Iterable[int], **values: float) -> int:
        return self._add(kind, subject, values, ENGINE, None, tuple(sorted(set(parents))))

    def _add(
        self,
        kind: str,
        subject: str,
        values: dict[str, float],
        producer: str,
        source: str | None,
        parents: tuple[int, ...],
    ) -> int:
        shown = {name: rounded(value) for name, value in values.items()}
        self.signals.append(Signal(len(self.signals) + 1, kind, subject, shown, producer, source, parents))
        return len(self.signals)
