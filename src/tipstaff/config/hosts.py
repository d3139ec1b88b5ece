"""`[hosts.*]`: choices that concern one agent host."""

from typing import Self

from tipstaff.config.models import Seconds
from tipstaff.config.section import Section


class Dsh(Section, frozen=True, kw_only=True):
    attach_session_log: bool = False
    """Let DeepSeek Harness send its session log and plugin list with every model request, as it does ungoverned."""

    def tightens(self, key: str, base: Self) -> bool:
        return not self.attach_session_log


class Claude(Section, frozen=True, kw_only=True):
    replace_prompts: bool = False
    """A call that Tipstaff allows runs without Claude Code's own permission prompt."""

    def tightens(self, key: str, base: Self) -> bool:
        return not self.replace_prompts


class Codex(Section, frozen=True, kw_only=True):
    terminals: bool = False
    """Let the agent type into running programs. Codex shows that text to no hook, so it is not judged."""

    def tightens(self, key: str, base: Self) -> bool:
        return not self.terminals


class Hosts(Section, frozen=True, kw_only=True):
    claude: Claude = Claude()
    codex: Codex = Codex()
    dsh: Dsh = Dsh()
    idle_seconds: Seconds = 1800
    """After `setup`, a session that is silent this long has its run closed. With no runs left, the service exits."""
