"""Numbers, lists and notices as people read them."""

import re
import sys
from collections.abc import Callable, Sequence

from probemark.secrets import scrub

Notify = Callable[[str], None]
# Controls, odd spaces, zero-width and direction marks, lone surrogates and what XML forbids.
# Joiners are ordinary after an Arabic or Indic letter, and inside an emoji.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u180e\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e007f]"
    "|(?<![\u0620-\u0dff\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])[\u200c\u200d]"
)


def percent(share: float) -> str:
    """Whole percents, but never 0% or 100% for a share that is not."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def plural(number: int, noun: str, many: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else many or re.sub('ty$', 'tie', noun) + 's'}"


def listing(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def distinct(names: Sequence[str]) -> list[str]:
    """A name that comes more than once gets its place in the list."""
    return [f"{name} #{at}" if names.count(name) > 1 else name for at, name in enumerate(names, 1)]


def visible(text: str) -> str:
    """Spell out the characters that cannot be seen or that would steer a terminal. Lines stay."""
    if text.isascii() and text.isprintable():
        return text
    return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r\n", "\n"))


def say(message: str) -> None:
    """Write to standard error. Users' text inside the message cannot steer the terminal."""
    print(visible(scrub(message)), file=sys.stderr, flush=True)


def print_notice(notice: str) -> None:
    say(f"notice: {notice}")
