"""`store`: where the store is, if not in Tipstaff's home. Its password is never shown."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

CHAIN_KEY_VARIABLE = "TIPSTAFF_CHAIN_KEY"
# With a bare @ or / in it, libpq would take part of a password for a host, and quote that in its errors.
_URL = re.compile(r"(postgres(?:ql)?://)(?:([^:@/]*)(?::([^@/]*))?@)?([^@?]*)(?:\?([^@]*))?")


def check_url(url: str) -> None:
    if not _URL.fullmatch(url):
        raise ValueError(
            "`store` must look like postgresql://user:password@host/database, "
            "with any @, / or % in a name or password written as %40, %2F or %25"
        )


def shown_url(url: str) -> str:
    match = _URL.fullmatch(url)
    return f"{match[1]}{f'{match[2]}@' if match[2] else ''}{match[4]}" if match else "postgresql://…"


def passwords(url: str | None, environ: Mapping[str, str]) -> set[str]:
    """Each spelling of what opens the database."""
    if not (match := _URL.fullmatch(url or "")):
        return set()
    written = {match[3], *re.findall(r"password=([^&]*)", match[5] or "")} - {None, ""}
    plain = set(map(unquote, written)) or {environ.get("PGPASSWORD", "")} - {""}
    return written | plain | {quote(password, safe="", errors="replace") for password in plain}
