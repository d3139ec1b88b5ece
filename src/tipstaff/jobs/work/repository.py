"""Where a job's commits are kept: the user's own repository, or on a worker a mirror of the job's remote."""

import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.jobs.work.git import Git, GitError
from tipstaff.jobs.work.staging import below, commit_files

_NO_REPOSITORY = (
    "solve works in a git repository, so that each attempt gets a copy and your files stay as they are. "
    "Run `git init` here first; nothing needs to be committed."
)
_FILE_MODES = ("100644", "100755", "120000")


def top_of(folder: Path) -> Path:
    done = Git.as_user(folder).run("rev-parse", "--show-toplevel")
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise InputError(_NO_REPOSITORY if "not a git repository" in complaint else f"git: {complaint}")
    return Path(os.fsdecode(done.stdout).removesuffix("\n")).resolve()


class Repository:
    def __init__(self, folder: Path, remote: str | None = None) -> None:
        self.git, self.remote = Git.as_user(folder), remote
        common, self.hash_name = self.git("rev-parse", "--git-common-dir", "--show-object-format").rsplit("\n", 1)
        self.common = (folder / common).resolve()
        self.excludes = self._excludes()
        self._exchanging = threading.Lock()

    @classmethod
    def mirror(cls, folder: Path, remote: str) -> "Repository":
        if not folder.exists():
            folder.mkdir(parents=True)
            Git.as_user(folder)("init", "--quiet", "--bare", "--template=")
        return cls(folder, remote)

    def snapshot(self, leave_out: Sequence[str]) -> str:
        """A commit of the user's files as they stand. Their index, HEAD and stash are not touched."""
        head = self.resolve("HEAD")
        with tempfile.TemporaryDirectory(prefix="tipstaff-") as scratch:
            index = os.path.join(scratch, "index")
            with suppress(FileNotFoundError):
                shutil.copy2(self.git.folder / self.git("rev-parse", "--git-path", "index"), index)
            git = self.git.with_env(GIT_INDEX_FILE=index)
            return commit_files(git, head, "Uncommitted changes at the start", lambda path: below(path, leave_out))

    def resolve(self, name: str) -> str | None:
        return self.git.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def point(self, ref: str, commit: str) -> None:
        self.git("update-ref", ref, commit)

    def keep(self, ref: str, commit: str) -> None:
        """Saves a commit from git's garbage collection, and shares it with the other workers."""
        self.point(ref, commit)
        if self.remote:
            with self._exchanging:
                self.git("push", "--quiet", "--no-verify", "--no-signed", "--", self.remote, f"+{commit}:{ref}")

    def need(self, job: str, commit: str) -> None:
        with self._exchanging:
            if self.remote and not self.resolve(commit):
                refs = ref_of(job, "*")
                self.git("fetch", "--quiet", "--no-tags", "--update-shallow", "--", self.remote, f"+{refs}:{refs}")

    def forget(self, job: str) -> None:
        commands = self.git.output("for-each-ref", "--format=delete %(refname)", ref_of(job, ""))
        self.git("update-ref", "--stdin", stdin=commands)

    def hashes(self, start: str, commit: str) -> dict[str, str | None]:
        """The SHA-256 of each file that differs, or None for one that is gone."""
        fields = self.git.paths("diff-tree", "-r", "-z", "--no-renames", start, commit)
        blobs: dict[str, str | None] = {}
        for change, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob, _ = change.split()
            blobs[os.fsencode(path).decode(errors="backslashreplace")] = blob if mode in _FILE_MODES else None
        contents = self._contents([blob for blob in blobs.values() if blob])
        return {path: blob and hashlib.sha256(next(contents)).hexdigest() for path, blob in blobs.items()}

    def diff(self, start: str, commit: str) -> bytes:
        return self.git.output("diff-tree", "-r", "-p", "--binary", "--no-ext-diff", "--no-textconv", start, commit)

    def apply(self, diff: bytes) -> str | None:
        """Changes the user's files, all or none, and not their index. Returns why it could not."""
        if not diff or not self.git.run("apply", "--whitespace=nowarn", stdin=diff).returncode:
            return None
        if not self.git.run("apply", "--check", "--reverse", stdin=diff).returncode:
            return None
        return self.git.run("apply", "--check", stdin=diff).stderr.decode(errors="replace").strip()

    def _contents(self, blobs: list[str]) -> Iterator[memoryview]:
        batch, at = self.git.output("cat-file", "--batch", stdin="".join(f"{b}\n" for b in blobs).encode()), 0
        for blob in blobs:
            end = batch.index(b"\n", at)
            if not (size := batch[at:end].split()[-1]).isdigit():
                raise GitError(f"the object {blob} is missing")
            at = end + int(size) + 2
            yield memoryview(batch)[end + 1 : at - 1]

    def _excludes(self) -> bytes:
        """What the user ignores outside any .gitignore."""
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
        files = (Path(self.git.ask("config", "--path", "core.excludesFile") or usual), self.common / "info" / "exclude")
        return b"\n".join(file.read_bytes() for file in files if file.is_file())


def ref_of(job: str, name: str) -> str:
    return f"refs/tipstaff/{job}/{name}"
