"""Finds the files that would open the store to an agent, wherever they are kept."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from tipstaff.config.load import Config
from tipstaff.config.store import passwords

# Where libpq looks: its usual file, and the variable that names another.
_LIBPQ_FILES = {
    ".pgpass": "PGPASSFILE",
    ".pg_service.conf": "PGSERVICEFILE",
    ".postgresql/postgresql.key": "PGSSLKEY",
}
_FILE_OPTION = re.compile(r"[?&](?:passfile|sslkey)=([^&]+)")


def credential_files(config: Config, environ: Mapping[str, str]) -> list[Path]:
    """With links followed, since one may lead out of Tipstaff's home."""
    files = [config.home / "chain.key", *filter(_holds_password, config.files)]
    if url := config.settings.store:
        files += [Path.home() / usual for usual in _LIBPQ_FILES]
        files += [Path(environ[variable]) for variable in _LIBPQ_FILES.values() if variable in environ]
        files += [Path(unquote(name)) for name in _FILE_OPTION.findall(url)]
    return sorted({file.resolve() for file in files if os.path.isfile(file)})


def _holds_password(file: Path) -> bool:
    if not os.path.isfile(file):
        return False
    try:
        return bool(passwords(str(tomllib.loads(file.read_text("utf-8-sig")).get("store")), {}))
    except (OSError, ValueError):  # It has changed since it was loaded, and may hold anything.
        return True
