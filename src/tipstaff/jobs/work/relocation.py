"""Makes what points at the user's checkout point at a worktree, so that checks load the worktree's code."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tipstaff.jobs.work.git import LOCATING

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "MYPYPATH", "RUBYLIB", "PERL5LIB", "CLASSPATH")
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
_LARGEST_SCRIPT = 1 << 20


def editable_roots(root: Path, folder: Path, lines: Iterable[str], environ: Mapping[str, str]) -> tuple[str, ...]:
    """The folders under `root` from which any Python that these command lines may start has an editable install."""
    programs = [os.path.dirname(word) for line in lines for word in re.findall(r"[^\s'\";&|()]*bin/[\w.-]+", line)]
    bins = [*environ.get("PATH", "").split(os.pathsep), *programs, ".venv/bin", "venv/bin", "~/.local/bin"]
    prefixes = {(folder / os.path.expanduser(name)).parent for name in bins if name}
    found = {
        path
        for prefix in prefixes
        for packages in prefix.glob("lib/python*/*-packages")
        for file in _pointers(packages)
        for path in _import_roots(file, root)
    }
    return tuple(sorted(str(path.relative_to(root)) for path in found if path.is_relative_to(root)))


def moved(text: str, root: str, top: Path) -> str:
    """Rewrites each path into the checkout that the worktree has too. One into an ignored folder stays."""

    def move(match: re.Match[str]) -> str:
        inside = match[1] or ""
        return f"{top}{inside}" if os.path.lexists(f"{top}{inside}") else match[0]

    return re.sub(rf"(?<![\w./-]){re.escape(root)}(/[\w./@+-]*)?(?![\w.-])", move, text)


def environment(environ: Mapping[str, str], root: str, top: Path, python_roots: Iterable[str]) -> dict[str, str]:
    env = {name: value for name, value in environ.items() if name not in LOCATING}
    env |= {name: moved(env[name], root, top) for name in _SEARCH_PATHS if name in env}
    if first := [str(top / folder) for folder in python_roots]:
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [*first, env.get("PYTHONPATH")]))
    return env


def copy_privately(path: str, root: Path, top: Path) -> None:
    source, target = root / path, top / path
    if not target.parent.resolve().is_relative_to(top) or target.is_symlink():
        raise OSError(f"{path} leads out of the worktree")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not source.is_dir():
        shutil.copy2(source, target)
        return
    if target.exists():  # A submodule's empty folder, or links that an agent left to be copied through.
        shutil.rmtree(target)
    shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for parent, folders, files in os.walk(target):
        for link in (Path(parent, name) for name in (*folders, *files) if os.path.islink(os.path.join(parent, name))):
            if (pointed := link.readlink()).is_relative_to(root):
                link.unlink()
                link.symlink_to(top / pointed.relative_to(root))
        if "pyvenv.cfg" in files:
            _rehome_venv(Path(parent), root, top)


def _rehome_venv(venv: Path, root: Path, top: Path) -> None:
    """Its scripts name their interpreter, and its editable installs their source, by absolute path."""
    pointers = [file for packages in venv.glob("lib/python*/site-packages") for file in _pointers(packages)]
    for file in (*venv.glob("bin/*"), *pointers):
        if file.is_file() and not file.is_symlink() and file.stat().st_size < _LARGEST_SCRIPT:
            text = os.fsdecode(file.read_bytes())
            if "\0" not in text and str(root) in text:
                file.write_bytes(os.fsencode(moved(text, str(root), top)))


def _pointers(packages: Path) -> Iterator[Path]:
    return (file for pattern in _POINTERS for file in packages.glob(pattern) if os.access(file, os.R_OK))


def _import_roots(file: Path, root: Path) -> Iterator[Path]:
    """A .pth file lists folders to import from. A finder names the packages themselves."""
    text = file.read_text(errors="replace")
    if file.suffix != ".py":
        folders = (Path(os.path.realpath(line)) for line in text.splitlines() if line.startswith("/"))
        yield from (folder for folder in folders if not folder.name.endswith("-packages"))
        return
    for name, where in re.findall(r"""['"](\w+)['"][:,] ['"](/[^'"]+)['"]""", text):
        package = Path(os.path.realpath(where.removesuffix("/__init__.py").removesuffix(".py")))
        if package.name == name and package != root:
            yield package.parent
