"""What Claude Code's own settings and flags say."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.hosts import flags
from tipstaff.hosts.files import Table, at, parse_table, peek, read_text, strings

HOOKS_OFF = "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"
"""Variables that switch hooks off."""
_FOLDERS = "permissions", "additionalDirectories"


def user_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")


def settings_files(workspace: Path, env: Mapping[str, str]) -> tuple[Path, Path, Path]:
    """The user's, the project's, and the user's for this project."""
    return user_file(env), workspace / ".claude/settings.json", workspace / ".claude/settings.local.json"


def flag_settings(arguments: Sequence[str], workspace: Path) -> Table:
    """Claude Code reads only the last `--settings`, which is JSON or names a file."""
    given = [*flags.values(arguments, "--settings")] or ["{}"]
    if given[-1].lstrip().startswith("{"):
        return parse_table(given[-1], "--settings")
    if not (file := workspace / given[-1]).exists():
        raise InputError(f"--settings: there is no file {file}")
    return parse_table(read_text(file), file)


def extra_roots(arguments: Sequence[str], workspace: Path, env: Mapping[str, str]) -> list[str]:
    """A checkout's own settings count only once the user has trusted it, as in Claude Code itself."""
    user, project, local = settings_files(workspace, env)
    own = [peek(user), flag_settings(arguments, workspace)]
    trusted = _is_trusted(workspace, env)
    tables = [*own, peek(project)] if trusted else [*own]
    if at(table := peek(local), *_FOLDERS) and (trusted or not _is_tracked(local)):
        tables.append(table)
    return [
        *flags.values(arguments, "--add-dir", greedy=True),
        *(folder for table in tables for folder in strings(at(table, *_FOLDERS))),
        *(folder for table in own for folder in strings(table.get("autoMemoryDirectory"))),
    ]


def _is_trusted(workspace: Path, env: Mapping[str, str]) -> bool:
    state = peek(Path(env.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"))
    repository = next((folder for folder in (workspace, *workspace.parents) if (folder / ".git").exists()), workspace)
    return any(at(state, "projects", str(each), "hasTrustDialogAccepted") is True for each in (workspace, repository))


def _is_tracked(file: Path) -> bool:
    file = file.resolve()
    argv = ["git", "-c", "core.fsmonitor=false", "ls-files", "--", file.name]
    try:
        return bool(subprocess.run(argv, cwd=file.parent, capture_output=True, check=False).stdout)
    except FileNotFoundError:  # Without git, nothing shows that the user wrote it.
        return True
