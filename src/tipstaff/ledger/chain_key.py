"""Where the key of the chains comes from: the environment, or else a file in Tipstaff's home."""

import os
from pathlib import Path

from tipstaff.config.errors import StoreError
from tipstaff.config.home import make_private
from tipstaff.config.store import CHAIN_KEY_VARIABLE

SHORTEST = 32


class ChainKey:
    def __init__(self, home: Path) -> None:
        self.file = home / "chain.key"
        self._given = os.environb.get(CHAIN_KEY_VARIABLE.encode(), b"").strip()
        self.source = CHAIN_KEY_VARIABLE if self._given else str(self.file)

    def find(self) -> bytes | None:
        try:
            key = self._given or self.file.read_bytes().strip()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreError(f"cannot read {self.file}: {error.strerror}") from error
        if len(key) < SHORTEST:
            raise StoreError(f"{self.source} is too short for a chain key, which has at least {SHORTEST} characters")
        return key

    def keep(self, key: bytes | None = None) -> bytes:
        """Saves this key, or a new one, unless there is one already. Returns the one in force."""
        if found := self.find():
            return found
        key, draft = key or os.urandom(32).hex().encode(), self.file.with_suffix(".new")
        try:
            make_private(draft.parent)
            draft.touch(0o600)
            with draft.open("wb", buffering=0) as stream:
                stream.write(key + b"\n")
                os.fsync(stream)
            draft.rename(self.file)
        except OSError as error:
            raise StoreError(f"cannot write {self.file} ({error.strerror}); set {CHAIN_KEY_VARIABLE}") from error
        return key
