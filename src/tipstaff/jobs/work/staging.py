"""Turns the files in a folder into a commit. Unlike `git add`, it never runs git inside a nested repository."""

import os
from collections.abc import Callable, Sequence

from tipstaff.jobs.work.git import Git, nul_separated

_LITTER = ("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "node_modules/", ".venv/")


def changed_paths(git: Git, *options: str) -> list[str]:
    """Those that differ from the index, but for new ones that are ignored or that tools leave behind."""
    litter = [f"--exclude={pattern}" for pattern in _LITTER]
    listing = git.paths("ls-files", "-z", "--exclude-standard", *litter, *options)
    return list(dict.fromkeys(listing))


def commit_files(git: Git, parent: str | None, message: str, leave_out: Callable[[str], bool]) -> str:
    """Returns `parent` if they do not differ from it."""
    root = os.path.realpath(git.folder)
    gone: list[str] = []
    present: list[str] = []
    for path in changed_paths(git, "--modified", "--others"):
        full = os.path.join(root, path)
        if leave_out(path) or (os.path.lexists(os.path.join(full, ".git")) and not os.path.islink(full)):
            continue
        (present if _is_file(full) else gone).append(path)
    if gone:
        git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(gone))
    if present:
        git("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated(present))
    tree = git("write-tree")
    if parent and tree == git("rev-parse", f"{parent}^{{tree}}"):
        return parent
    return commit_tree(git, tree, [parent] if parent else [], message)


def commit_tree(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    lineage = [word for parent in parents for word in ("-p", parent)]
    return git("commit-tree", "--no-gpg-sign", *lineage, tree, stdin=f"{message}\n".encode(errors="replace"))


def below(path: str, folders: Sequence[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def _is_file(full: str) -> bool:
    """A file that is reached through a link to a folder is not where its path says."""
    folder = os.path.dirname(full)
    return (os.path.islink(full) or os.path.isfile(full)) and os.path.realpath(folder) == folder
