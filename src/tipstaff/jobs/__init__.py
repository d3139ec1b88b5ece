"""Gets a task or a plan done by the cheapest agents that pass its checks, and survives a crash on the way.

submit ──► workflows ──► deciding ──► attempts ──► judging ──► receipt
a `Job`    the order,    who is       one agent,   checks in   read from
in store   on DBOS       next         one worktree a fresh one the journal
"""

from importlib.util import find_spec

from tipstaff.config.errors import InputError


def require_extra() -> None:
    if not (find_spec("dbos") and find_spec("a2a")):
        raise InputError('this needs the `jobs` extra: in a checkout, run `pip install ".[jobs]"`')
