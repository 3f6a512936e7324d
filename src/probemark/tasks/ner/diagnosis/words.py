"""Words, for measuring and comparing mentions. In a script without spaces each character is one."""

import re

from probemark.text.scripts import UNSPACED

_SPACED = rf"[^\s{UNSPACED}]"
_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|{_SPACED}+")
_HAS_LETTER = re.compile(r"[^\W_]").search


def word_spans(text: str) -> list[tuple[int, int]]:
    """Punctuation that stands alone, as it does in tokenised text, is no word."""
    return [word.span() for word in _WORD.finditer(text) if _HAS_LETTER(word[0])]
