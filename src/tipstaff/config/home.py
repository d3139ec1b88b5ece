"""Where Tipstaff keeps its state."""

import os
from pathlib import Path

SETTINGS_FILE = "tipstaff.toml"
STORE_FILE = "tipstaff.db"


def tipstaff_home() -> Path:
    if chosen := os.environ.get("TIPSTAFF_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("tipstaff")


def make_private(folder: Path) -> Path:
    """Creates a folder that only its owner can enter."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
