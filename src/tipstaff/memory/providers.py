"""Long-term providers: other packages that recall notes from somewhere else."""

import threading
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple, Protocol

from tipstaff.config.errors import InputError, nearest
from tipstaff.memory.identity import Identity

ENTRY_POINTS = "tipstaff.memory"
MAX_ITEMS = 100


class Recalled(NamedTuple):
    text: str
    confidence: float = 1


class Provider(Protocol):
    def recall(self, identity: Identity, task: str, limit: int) -> Iterable[Recalled]:
        """What is relevant to `task`. The provider must return only what `identity` may see."""


def load_providers(names: Iterable[str]) -> dict[str, Provider]:
    """Each entry point is called with no arguments, and returns the provider."""
    providers = {}
    for name in names:
        from importlib.metadata import entry_points

        installed = entry_points(group=ENTRY_POINTS)
        if name not in installed.names:
            raise InputError(
                f"`memory.providers` names `{name}`, which is not installed{nearest(name, installed.names)}"
            )
        try:
            providers[name] = installed[name].load()()
        except Exception as error:
            raise InputError(f"the memory provider `{name}` cannot be started: {error!r}") from error
    return providers


def ask(
    providers: Mapping[str, Provider], identity: Identity, task: str, timeout: float
) -> dict[str, list[Recalled] | str]:
    """Asks all at once. In place of the items of one that fails or is late, there is what went wrong."""
    answers: dict[str, list[Recalled] | str] = dict.fromkeys(providers, f"did not answer within {timeout:g} s")

    def ask_one(name: str) -> None:
        try:
            items = islice(providers[name].recall(identity, task, MAX_ITEMS), MAX_ITEMS)
            answers[name] = [Recalled(str(item.text), float(item.confidence)) for item in items]
        except Exception as error:  # Its message is left out, since it may quote a credential.
            answers[name] = f"failed with {type(error).__name__}"

    # Daemon threads, since an executor would hold up the program's exit for a provider that hangs.
    threads = [threading.Thread(target=ask_one, args=(name,), daemon=True) for name in providers]
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return dict(answers)
