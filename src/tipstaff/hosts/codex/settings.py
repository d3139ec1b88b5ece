"""What Codex's own settings and flags say."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tipstaff.hosts import flags
from tipstaff.hosts.files import Table, at, peek, strings

TERMINALS = "unified_exec_tty"
"""The feature with which an agent starts a program and then types into it."""


def codex_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path.home() / ".codex")


def settings_files(workspace: Path, env: Mapping[str, str]) -> tuple[Path, Path]:
    """The user's, and the project's."""
    return codex_home(env) / "config.toml", workspace / ".codex/config.toml"


def working_root(arguments: Sequence[str], workspace: Path) -> Path:
    return workspace.joinpath(*flags.values(arguments, "-C", "--cd"))


def own_layers(arguments: Sequence[str], env: Mapping[str, str]) -> list[Table]:
    """The settings that the user wrote, from the weakest to the strongest."""
    names = [] if "--ignore-user-config" in flags.options(arguments) else ["config.toml"]
    names += [f"{profile}.config.toml" for profile in flags.values(arguments, "-p", "--profile")]
    return [*(peek(codex_home(env) / name, tomllib.loads) for name in names), *_overrides(arguments)]


def strongest(layers: Sequence[Table], *keys: str) -> object:
    return next((value for layer in reversed(layers) if (value := at(layer, *keys)) is not None), None)


def extra_roots(arguments: Sequence[str], workspace: Path, env: Mapping[str, str]) -> list[str]:
    """A checkout's own settings count only once the user has trusted it, as in Codex itself."""
    root, layers = working_root(arguments, workspace), own_layers(arguments, env)
    roots = [str(root)] if root != workspace else []
    roots += [str(root / folder) for folder in flags.values(arguments, "--add-dir")]
    if "--worktree" in flags.options(arguments):
        roots.append(str(codex_home(env) / "worktrees"))
    if strongest(layers, "projects", str(root.resolve()), "trust_level") == "trusted":
        layers.append(peek(settings_files(root, env)[1], tomllib.loads))
    return roots + [
        each for layer in layers for each in strings(at(layer, "sandbox_workspace_write", "writable_roots"))
    ]


def _overrides(arguments: Sequence[str]) -> Iterator[Table]:
    for override in flags.values(arguments, "-c", "--config"):
        key, _, value = override.partition("=")
        table = {key.strip(): value.strip()}  # Codex takes what is not TOML as text.
        with suppress(tomllib.TOMLDecodeError):
            table = tomllib.loads(override)
        yield table
