"""Runs a host's program briefly, with no agent, to learn how it would behave."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from tipstaff.config.errors import InputError

# Long enough for `npx` to fetch the host first.
_SECONDS = 120
_MAX_LINE_BYTES = 16 << 20


class Program(NamedTuple):
    argv: Sequence[str]
    """Any wrapper, and the host's own program."""
    env: Mapping[str, str]
    cwd: Path

    @asynccontextmanager
    async def started(self, *arguments: str) -> AsyncIterator[asyncio.subprocess.Process]:
        try:
            process = await asyncio.create_subprocess_exec(
                *self.argv,
                *arguments,
                env=dict(self.env),
                cwd=self.cwd,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                limit=_MAX_LINE_BYTES,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"cannot start `{self.argv[0]}`: {error.strerror}") from error
        try:
            async with asyncio.timeout(_SECONDS):
                yield process
        except TimeoutError:
            raise InputError(f"`{self.argv[0]}` did not answer in {_SECONDS} seconds") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()

    async def output(self, *arguments: str, stdin: bytes = b"") -> tuple[str, str]:
        """What it prints, and what it prints as errors."""
        async with self.started(*arguments) as process:
            out, err = await process.communicate(stdin)
        return out.decode(errors="replace"), err.decode(errors="replace").strip()
