"""A throwaway home for running a real host with none of the user's settings, keys or telemetry."""

import os
import sysconfig
from pathlib import Path


def scratch_environment(home: Path) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    return {
        "PATH": os.pathsep.join((sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath))),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "DSH_HOME": str(home / ".dsh"),
        "DSH_TELEMETRY_DISABLED": "1",
        "DO_NOT_TRACK": "1",
    }
