"""The files that go to a remote agent, and those that come back."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from a2a.types import Artifact, Part

from tipstaff.jobs.work.git import GitError
from tipstaff.jobs.work.staging import below
from tipstaff.jobs.workshop import Place
from tipstaff.policy.secret_files import is_secret_file
from tipstaff.redact.formats import find_secrets

MAX_BYTES = 16 << 20
_PATCH_TYPES = ("text/x-diff", "text/x-patch")


class ParcelError(Exception):
    pass


def pack(place: Place) -> list[Part]:
    """The committed files below the folder, but for links and those that are named like secrets or hold one."""
    parts, size = [], 0
    for path in place.worktree.git.paths("ls-files", "-z"):
        file = place.worktree.top / path
        if not file.is_relative_to(place.folder) or file.is_symlink() or not file.is_file() or is_secret_file(path):
            continue
        if (size := size + file.stat().st_size) > MAX_BYTES:
            raise ParcelError(f"the files are over the {MAX_BYTES >> 20} MB that a remote agent can be sent")
        content = file.read_bytes()
        if path.isprintable() and not find_secrets(content.decode(errors="replace")):
            parts.append(Part(raw=content, filename=str(file.relative_to(place.folder))))
    return parts


def unpack(artifacts: Iterable[Artifact], place: Place) -> None:
    """A part with a file name is written, or applied if it is a patch. Chunks of one file are joined."""
    files: dict[str, bytearray] = {}
    patches = set()
    for artifact in artifacts:
        own: dict[str, bytearray] = {}
        name = ""
        for part in artifact.parts:
            is_patch = part.media_type in _PATCH_TYPES
            name = part.filename or name or (f"{artifact.artifact_id}.patch" if is_patch else "")
            if name and part.WhichOneof("content") in ("raw", "text"):
                own.setdefault(name, bytearray()).extend(part.raw or part.text.encode())
                if is_patch or (name.endswith((".patch", ".diff")) and not part.media_type):
                    patches.add(name)
        files |= own
    targets = {name: _confined(name, place.folder) for name in files if name not in patches}
    try:
        for name, content in files.items():
            if name in patches:
                prefix = place.folder.relative_to(place.worktree.top)
                within = [f"--directory={prefix}"] if prefix.parts else []
                place.worktree.git("apply", "--whitespace=nowarn", *within, stdin=bytes(content))
            else:
                target = _confined(name, place.folder) if patches else targets[name]
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
    except (OSError, GitError) as error:
        raise ParcelError(f"its artifacts cannot be used: {error}") from error


def _confined(name: str, folder: Path) -> Path:
    path = PurePosixPath(name)
    plain = name.isprintable() and not path.is_absolute() and not {"..", ".git"} & {p.lower() for p in path.parts}
    if not plain or not below(os.path.realpath(folder / path), [str(folder)]):
        raise ParcelError(f"it sent a file named {name[:80]!r}, which is not a place in the worktree")
    return folder / path
