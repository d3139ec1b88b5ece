"""Masks secret values in what is sent to a model, since a script can open a file that the tool gate never sees."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from tipstaff.governor.workspace_secrets import WorkspaceSecrets
from tipstaff.ledger.chain import Signer
from tipstaff.redact.masking import Needles, masked
from tipstaff.redact.placeholders import PREFIX
from tipstaff.redact.values import is_random


class Masks:
    def __init__(self, signer: Signer) -> None:
        self._signer = signer
        self._keys: frozenset[str] = frozenset()
        self._workspaces: dict[str | None, WorkspaceSecrets] = {}
        self._needles = lru_cache(maxsize=64)(Needles)

    def add_provider_keys(self, keys: Iterable[str]) -> None:
        self._keys |= {key for key in keys if is_random(key, named_secret=True)}

    @contextmanager
    def watching(self, run: str, roots: Sequence[str]) -> Iterator[None]:
        secrets = self._workspaces[run] = WorkspaceSecrets(roots)
        # The first walk is made while the agent starts, and so before it can move a file away.
        asyncio.get_running_loop().run_in_executor(None, secrets.values)
        try:
            yield
        finally:
            self._workspaces.pop(run).close()

    async def apply(self, run: str | None, document: bytes) -> bytes:
        """Returns `document` itself if it holds no secret."""
        found = self._needles(self._keys).suspects(document)
        if workspace := self._workspaces.get(run):
            return await asyncio.to_thread(self._with_workspace, workspace, found, document)
        return await asyncio.to_thread(self._masked, found, document) if found else document

    def _with_workspace(self, workspace: WorkspaceSecrets, keys: list[str], document: bytes) -> bytes:
        found = [*keys, *self._needles(workspace.values()).suspects(document)]
        return self._masked([value for value in found if not workspace.is_tracked(value)], document)

    def _masked(self, values: list[str], document: bytes) -> bytes:
        # Keyed, so that a placeholder is the same in every turn and run, yet confirms no guess at the value.
        placeholders = {value: f"{PREFIX}{self._signer.fingerprint(value)[:12]}]]" for value in values}
        return masked(document, placeholders) if values else document
