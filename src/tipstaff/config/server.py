"""`[server]`: who may reach `tipstaff serve`, and by what name."""

import re

from tipstaff.config.section import Section


class Server(Section, frozen=True, kw_only=True):
    allowed_hosts: tuple[str, ...] = ()
    """Names that the server answers to, besides `localhost` and IP addresses. `*.example.com` covers subdomains."""

    def __post_init__(self) -> None:
        for name in self.allowed_hosts:
            if not re.fullmatch(r"\*|(\*\.)?[\w.-]+", name, re.ASCII):
                raise ValueError(f"`allowed_hosts` takes names like ai.example.com, with no scheme or port: {name!r}")
