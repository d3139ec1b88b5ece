"""`[sandbox]`: whether the operating system keeps the agent away from Tipstaff."""

from typing import Literal, Self, get_args

from tipstaff.config.section import Section

Mode = Literal["off", "auto", "required"]


class Sandbox(Section, frozen=True, kw_only=True):
    mode: Mode = "auto"
    """`auto` uses a sandbox where one works; `required` refuses to start without one."""

    def tightens(self, key: str, base: Self) -> bool:
        return get_args(Mode).index(self.mode) > get_args(Mode).index(base.mode)
