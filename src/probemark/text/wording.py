"""Numbers and lists as sentences for people write them."""

import re
from collections.abc import Sequence


def percent(share: float) -> str:
    """Whole percents, but never 0% or 100% for a share that is not."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def plural(number: int, noun: str, many: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else many or re.sub('ty$', 'tie', noun) + 's'}"


def listing(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
