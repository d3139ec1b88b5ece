import pytest

from tipstaff.hosts.registry import recognise


@pytest.mark.parametrize(
    ("command", "name", "at"),
    [
        ("/usr/bin/claude -p codex", "claude", 0),
        ("npx -y @anthropic-ai/claude-code@latest", "claude", 2),
        ("env -u A CODEX_HOME=/srv/codex timeout 5m codex exec", "codex", 6),
        ("mise exec node@22 -- npx @openai/codex", "codex", 5),
        ("uv run --with extra dsh headless", "dsh", 4),
        ("uv run pytest tests/claude", None, 0),
        ("grep claude notes.txt", None, 0),
    ],
)
def test_a_host_is_found_behind_wrappers_only(command, name, at):
    host, found_at = recognise(command.split())
    assert (host and host.name, found_at) == (name, at)
