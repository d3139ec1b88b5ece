"""Runs git so that it starts no program that an agent could have named."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.redact.formats import redact

_QUIET = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "gc.auto=0")
_OPTIONS = [word for setting in (*_QUIET, "maintenance.auto=false") for word in ("-c", setting)]
# A git hook that starts Tipstaff sets these for its own repository.
LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Tipstaff"), ("EMAIL", "tipstaff@localhost"))
}


class GitError(InputError):
    pass


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(repr=False)

    @classmethod
    def as_user(cls, folder: Path) -> "Git":
        """With the user's settings and credentials, but no hooks. Never for a folder that an agent has worked in."""
        env = {name: value for name, value in os.environ.items() if name not in LOCATING}
        return cls(folder, env | _IDENTITY | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"})

    @classmethod
    def sealed(cls, folder: Path, control: Path, objects: Path) -> "Git":
        """Reads no settings but those in `control`, so no filter, driver or hook exists for a file to call on."""
        where = {"GIT_DIR": str(control), "GIT_OBJECT_DIRECTORY": str(objects), "GIT_WORK_TREE": str(folder)}
        unset = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": ""}
        return cls(folder, {"PATH": os.environ.get("PATH", os.defpath), **where, **unset, **_IDENTITY})

    def with_env(self, **variables: str) -> "Git":
        return Git(self.folder, {**self.env, **variables})

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """In a session of its own, so that Ctrl-C does not end it half-way."""
        argv = ["git", *_OPTIONS, *arguments]
        try:
            return subprocess.run(
                argv, input=stdin, cwd=self.folder, env=self.env, capture_output=True, start_new_session=True
            )
        except OSError as error:
            raise GitError(f"git cannot be run in {self.folder}: {error.strerror}: {error.filename}") from error

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.run(*arguments, stdin=stdin)
        if done.returncode:
            raise GitError(redact(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}"))
        return done.stdout

    def __call__(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin)).removesuffix("\n")

    def paths(self, *arguments: str) -> list[str]:
        """For a command that was given `-z`."""
        return self(*arguments).split("\0")[:-1]

    def ask(self, *arguments: str) -> str | None:
        """None if git says no."""
        done = self.run(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def nul_separated(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
