"""Proves, before any agent starts, that Claude Code runs Tipstaff's hooks and keeps the settings that it is given."""

import json
import sys
import tempfile
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.hosts.files import Table, peek
from tipstaff.hosts.probe import Program

_WRITE_ENVIRONMENT = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"


async def self_test(claude: Program, pinned: Table) -> Table:
    """Only an administrator's settings outrank `--settings`, and they can come from places that only the host reads.

    So the host is started as far as its first hook, which notes the environment that it ended up with. The user's
    and the project's settings are left out, since their own hooks would run. Returns that environment.
    """
    with tempfile.TemporaryDirectory(prefix="tipstaff-") as folder:
        settings, seen = Path(folder, "settings.json"), Path(folder, "seen.json")
        hook = {"type": "command", "command": sys.executable, "args": ["-ISc", _WRITE_ENVIRONMENT, str(seen)]}
        settings.write_text(json.dumps({**pinned, "hooks": {"SessionStart": [{"hooks": [hook]}]}}))
        _, errors = await claude.output("--init-only", "--setting-sources", "", "--settings", str(settings))
        env = peek(seen)
    if not env:
        cause = errors[-500:] or "its managed settings may switch hooks off, or it may need updating"
        raise InputError(f"Claude Code did not run Tipstaff's hook, so it would not be governed: {cause}")
    return env
