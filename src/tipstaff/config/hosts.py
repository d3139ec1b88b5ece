"""`[hosts.*]`: choices that concern one agent host."""

from typing import Self

from tipstaff.config.section import Section


class Dsh(Section, frozen=True, kw_only=True):
    attach_session_log: bool = False
    """Let DeepSeek Harness send its session log and plugin list with every model request, as it does ungoverned."""

    def tightens(self, key: str, base: Self) -> bool:
        return not self.attach_session_log


class Hosts(Section, frozen=True, kw_only=True):
    dsh: Dsh = Dsh()
