"""Find the mentions that a text generator named in the text that it was shown."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from probemark.models.base import Entities
from probemark.text import Span
from probemark.text.scripts import inside_word

_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


class Mention(NamedTuple):
    text: str
    label: str


def locate(text: str, mentions: Sequence[Mention]) -> Entities:
    """Mark each mention wherever it stands as whole words. Longer mentions choose first.

    Models often list a repeated name once, so all its exact occurrences count, and take its labels in
    order. One with none is looked for again without regard to case and spacing, and failing that is invented.
    """
    labels: dict[str, list[str]] = {}
    for mention in mentions:
        labels.setdefault(mention.text, []).append(mention.label)
    exact = {name: list(_exact(text, name)) for name in labels}
    spelt_as_listed = {place for places in exact.values() for place in places}
    folded = _fold(text) if not all(exact.values()) else ("", [])
    taken = bytearray(len(text))
    spans, invented = [], []
    for name in sorted(labels, key=len, reverse=True):
        places = exact[name] or list(_loose(text, folded, name))
        if not places:
            invented.append(name)
        given, used = labels[name], 0
        for start, end in places:
            # A loose match may be an ordinary word ("us" for "US"), so take no more than were listed.
            doubtful = not exact[name] and (used == len(given) or (start, end) in spelt_as_listed)
            if not doubtful and not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                spans.append(Span(start, end, given[min(used, len(given) - 1)]))
                used += 1
    return Entities(tuple(sorted(spans)), tuple(sorted(invented)))


def _starts(text: str, part: str) -> Iterator[int]:
    at = text.find(part) if part else -1
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def _exact(text: str, name: str) -> Iterator[tuple[int, int]]:
    for start in _starts(text, name):
        if not inside_word(text, start) and not inside_word(text, start + len(name)):
            yield start, start + len(name)


def _loose(text: str, folded: tuple[str, list[int]], name: str) -> Iterator[tuple[int, int]]:
    (plain, origins), wanted = folded, _fold(name)[0]
    for at in _starts(plain, wanted):
        start, end = origins[at], origins[at + len(wanted) - 1] + 1
        if (
            not inside_word(text, start)
            and not inside_word(text, end)
            and _fold(text[start:end])[0] == wanted
        ):
            yield start, end


def _fold(text: str) -> tuple[str, list[int]]:
    """The text without case, spaces or invisible characters, and where each character came from."""
    parts: list[str] = []
    origins: list[int] = []
    for at, char in enumerate(text.translate(_PLAIN_MARKS)):
        if not char.isspace() and unicodedata.category(char) != "Cf":
            parts.append(unicodedata.normalize("NFD", char.casefold()))
            origins += [at] * len(parts[-1])
    return "".join(parts), origins
