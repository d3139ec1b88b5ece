"""Times binding evidence to a large checkout, beside `git status` on the same checkout."""

import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tipstaff.verify.tree import Tree
from tipstaff.verify.verifier import Verifier

TARGET = 2
_SUFFIXES = (".py", ".py", ".ts", ".go", ".json", ".md", ".png")
_IGNORED = ["build/", "*.log", "!keep.log", "/docs/_site", "**/generated/", *(f"*.kind{n}" for n in range(120))]


class Timing(NamedTuple):
    name: str
    wall_ms: float
    cpu_ms: float
    """Child processes included."""
    wall_ratio: float
    cpu_ratio: float
    has_target: bool

    @property
    def met(self) -> bool | None:
        return max(self.wall_ratio, self.cpu_ratio) <= TARGET if self.has_target else None


def measure(files: int, rounds: int, checkout: Path | None = None) -> list[Timing]:
    """On `checkout`, which is only read, or else on a generated one with that many files."""
    with tempfile.TemporaryDirectory(prefix="tipstaff-bench-") as scratch:
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1"}
        root = (checkout or Path(scratch, "checkout")).resolve()

        def git(*args: str) -> None:
            subprocess.run(["git", *args], cwd=root, env=env, check=True, capture_output=True)

        if checkout is None:
            _generate(root, files, git)
        kept = Tree(root)
        cases: dict[str, Callable[[], object]] = {
            "git status": lambda: git("--no-optional-locks", "status"),
            "binding, first time": lambda: _bind(Tree(root)),
            "binding, again": lambda: _bind(kept),
            "`true` as a check, with a look before and after": lambda: Verifier(root).run(
                [{"type": "command-exit", "command": "true"}], "bench"
            ),
        }
        # Interleaved, so that a busy moment weighs on all alike. The first round only warms the caches.
        samples = [[_time(case) for case in cases.values()] for _ in range(rounds + 1)][1:]
    medians = [
        [statistics.median(row[column][kind] for row in samples) for kind in (0, 1)] for column in range(len(cases))
    ]
    git_wall, git_cpu = medians[0]
    return [
        Timing(name, wall * 1000, cpu * 1000, wall / git_wall, cpu / git_cpu, name.startswith("binding"))
        for name, (wall, cpu) in zip(cases, medians, strict=True)
    ]


def _bind(tree: Tree) -> str:
    return tree.snapshot(tree.listing()).digest


def _generate(root: Path, files: int, git: Callable[..., None]) -> None:
    """About a dozen files to a folder, a long .gitignore, and a few edits that are not committed."""
    chance = random.Random(0)
    folders, paths = [root], []
    root.mkdir()
    (root / ".gitignore").write_text("\n".join(_IGNORED))
    for number in range(files):
        if chance.random() < 1 / 12:
            folders.append(chance.choice(folders[: 1 + len(folders) // 8]) / f"folder{len(folders)}")
            folders[-1].mkdir()
        paths.append(folders[-1] / f"file{number}{chance.choice(_SUFFIXES)}")
        paths[-1].write_text(f"line {number % 500}\n" * 20 * (1 + number % 500 // 10))
    time.sleep(1.1)  # Git reads again every file that is no older than its index, which would flatter the comparison.
    git("init")
    git("add", "-A")
    git("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", "commit", "-qm", "start")
    git("status")
    for path in chance.sample(paths, min(20, files)):
        path.write_text("edited\n")


def _time(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), _cpu()
    work()
    return time.perf_counter() - wall, _cpu() - cpu


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
