"""Login sessions and invitations: tokens that always expire."""

from typing import Literal, NamedTuple

from tipstaff.accounts.tokens import LOGIN_PREFIX, new_id, new_token, token_hash
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.records import LoginClosed, LoginOpened

SESSION_SECONDS = 12 * 3600
INVITATION_SECONDS = 7 * 86_400
MAX_SECONDS = 30 * 86_400


class Login(NamedTuple):
    id: str
    token: str
    expires: int


def open_login(
    book: Book, kind: Literal["session", "invitation"], seconds: float, member: str | None, key: str | None = None
) -> Login:
    """`key` is the one that it was made with: the login is held to that key's limits, and ends with it."""
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"a session must end in the future, and within {MAX_SECONDS // 86_400} days")
    login = Login(new_id(), new_token(LOGIN_PREFIX), book.now + int(seconds * 1e6))
    book.sql.execute(
        "INSERT INTO logins (id, org, kind, member, key, hash, expires) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (login.id, book.org, kind, member, key, token_hash(login.token), login.expires),
    )
    book.append(LoginOpened(login.id, kind, iso_time(login.expires), member, key))
    return login


def close_logins(book: Book, by: Literal["id", "member"], value: str) -> int:
    """Closes one login, or all of a member's. Returns how many were open."""
    statement = f"UPDATE logins SET closed = ? WHERE org = ? AND {by} = ? AND closed IS NULL AND expires > ?"
    closed = sorted(book.sql.execute(f"{statement} RETURNING id", (book.now, book.org, value, book.now)))
    for (login,) in closed:
        book.append(LoginClosed(login))
    return len(closed)
