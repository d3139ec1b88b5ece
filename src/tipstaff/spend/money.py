"""Money is a whole number of billionths of a dollar."""

from decimal import Decimal

Nano = int


def from_usd(usd: float | Decimal) -> Nano:
    return int(Decimal(str(usd)) * 10**9)


def to_usd(amount: Nano) -> float:
    return amount / 1e9


def dollars(amount: Nano) -> str:
    """For people: cents at least, and enough places that a small amount does not read as nothing."""
    places = 4 if amount >= 10**7 else 6 if amount >= 10**3 else 9
    whole, _, fraction = f"{amount / 1e9:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
