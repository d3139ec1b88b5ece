"""One commit, checked out in a folder of its own.

The `.git` in it is a throwaway that borrows the repository's objects, so nothing that an agent does with git reaches
the user's branches, settings or hooks. Tipstaff never reads it, and works through a control folder that is elsewhere.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tipstaff.jobs.work.git import Git, GitError
from tipstaff.jobs.work.repository import Repository
from tipstaff.jobs.work.staging import below, changed_paths, commit_files, commit_tree


class Worktree:
    def __init__(self, repository: Repository, commit: str, top: Path, control: Path) -> None:
        self.top, self.commit = top, commit
        self.git = Git.sealed(top, control, repository.common / "objects")
        self._prepared_folders: list[str] = []
        self._prepared_files: dict[str, int | None] = {}
        top.mkdir()
        _lay_out(control, repository, commit)
        self.git("read-tree", "--reset", "-u", commit)
        _lay_out(top / ".git", repository, commit)
        (top / ".git/objects/info/alternates").write_bytes(bytes(repository.common / "objects") + b"\n")
        shutil.copy2(control / "index", top / ".git/index")

    def note_prepared(self) -> None:
        """What set-up has made or changed so far is no part of the work, unless the agent then edits the file."""
        for path in changed_paths(self.git, "--modified", "--others", "--directory", "--no-empty-directory"):
            if path.endswith("/"):
                self._prepared_folders.append(path)
            else:
                self._prepared_files[path] = self._changed_at(path)

    def capture(self, message: str, private: Collection[str] = ()) -> str:
        """Commits the files as they now stand, but for those at or below the `private` paths."""
        if self.top.resolve() != self.top:
            raise GitError("the worktree was replaced by a link")
        folders = [*self._prepared_folders, *private]

        def leave_out(path: str) -> bool:
            return below(path, folders) or self._prepared_files.get(path, -1) == self._changed_at(path)

        return commit_files(self.git, self.commit, message, leave_out)

    def merge(self, other: str, message: str) -> str | list[str]:
        """The merge's commit, or the paths that conflict."""
        done = self.git.run("merge", "--quiet", "--no-commit", "--no-ff", other)
        if not done.returncode:
            return commit_tree(self.git, self.git("write-tree"), [self.commit, other], message)
        if conflicts := {line.partition("\t")[2] for line in self.git.paths("ls-files", "-z", "--unmerged")}:
            return sorted(conflicts)
        raise GitError(f"git merge failed: {done.stderr.decode(errors='replace').strip()}")

    def _changed_at(self, path: str) -> int | None:
        with suppress(OSError):
            return os.lstat(self.top / path).st_ctime_ns
        return None


@contextmanager
def checked_out(repository: Repository, commit: str, name: str, area: Path, hidden: Path) -> Iterator[Worktree]:
    """Below `area`, with its control folder below `hidden`. Both are removed afterwards."""
    outer, control = Path(tempfile.mkdtemp(dir=area)), Path(tempfile.mkdtemp(dir=hidden))
    try:
        yield Worktree(repository, commit, outer / (name or "work"), control)
    finally:
        remove(outer)
        remove(control)


def remove(folder: Path) -> None:
    """Even where a tool has left folders read-only, as Go does."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        for parent, names, _ in os.walk(folder):
            for path in (Path(parent, name) for name in names if not Path(parent, name).is_symlink()):
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


def _lay_out(folder: Path, repository: Repository, commit: str) -> None:
    """The least that git takes for a repository, with a detached HEAD."""
    for part in ("refs", "objects/info", "info"):
        (folder / part).mkdir(parents=True)
    extension = f"[extensions]\nobjectFormat = {repository.hash_name}\n" * (repository.hash_name != "sha1")
    (folder / "config").write_text(f"[core]\nrepositoryFormatVersion = {int(bool(extension))}\n{extension}")
    (folder / "HEAD").write_text(f"{commit}\n")
    (folder / "info/exclude").write_bytes(repository.excludes)
    with suppress(FileNotFoundError):
        shutil.copyfile(repository.common / "shallow", folder / "shallow")
