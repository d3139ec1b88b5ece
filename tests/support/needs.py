"""What a test needs from outside the project, and what happens when that is absent."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def absent(message):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)


def program(name, install):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or absent(f"{name} is not installed: {install}")


def data(relative):
    """A public data set, which is kept outside the project."""
    path = Path(os.environ.get("BENCH_DATA", ROOT.parent / "shared" / "data")) / relative
    if not path.exists():
        pytest.skip(f"the data set {relative} is absent: set BENCH_DATA to the folder that holds it")
    return path
