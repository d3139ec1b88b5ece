"""Checks the names that people give to organisations, members and keys."""

import re

from tipstaff.config.errors import InputError
from tipstaff.ledger.labels import MAX_LABEL, label

ORG_NAME = r"\w[\w.@-]{0,63}"


def check_org_name(org: str) -> None:
    if not re.fullmatch(ORG_NAME, org):
        raise InputError("an organisation's name has up to 64 letters, digits and . _ @ -, and starts with no symbol")


def check_name(name: str, what: str) -> None:
    if not name.strip() or label(name) != name:
        raise InputError(f"{what} has 1 to {MAX_LABEL} characters, and must not look like a secret")
