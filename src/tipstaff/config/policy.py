"""`[policy]`: what a tool call may do."""

from tipstaff.config.section import Section


class Policy(Section, frozen=True, kw_only=True):
    pass
