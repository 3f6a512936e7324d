"""Names in Chinese: its own, which put the surname first, and foreign ones, whose parts a dot divides."""

import re

from probemark.perturb.lexicons import Lexicons
from probemark.perturb.mentions.words import Word

_PART = re.compile(r"[^\s·•‧・･.]+")
_LONGEST_OWN_NAME = 3


def foreign_parts(text: str, start: int, end: int) -> list[Word]:
    return [Word(*found.span(), found[0]) for found in _PART.finditer(text, start, end)]


def own_name(name: Word, lexicons: Lexicons) -> tuple[Word, Word] | None:
    """The given name and the surname of `王安石`. `马丁` opens with a surname too, but is Martin."""
    start, end, text = name
    if not 1 < len(text) <= _LONGEST_OWN_NAME or not lexicons.names("gender").group_of(text[0], "last"):
        return None
    if lexicons.grammar.transliterating.issuperset(text[1:]) and not lexicons.gender_of(text[1:]):
        return None
    return Word(start + 1, end, text[1:]), Word(start, start + 1, text[0])
