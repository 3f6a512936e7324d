"""From tokens to text, and back."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from operator import add

from probemark.text import Span

Offsets = tuple[tuple[int, int], ...]

# Thai, Lao, Tibetan, Myanmar, Khmer, Han and kana, with their punctuation.
_UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u2fdf\u3001-\u312f\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U000323af"
)
_unspaced = re.compile(f"[{_UNSPACED}]").search
# Korean has spaces, but writes particles on to names, so its entities also end inside words.
_clitic_script = re.compile(f"[{_UNSPACED}\uac00-\ud7af]").search
_MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u200c\u200d\ufe0f"
_LETTER = f"(?:[^\\W{_UNSPACED}]|[{_MARKS}])"
_TOKEN = re.compile(f"{_LETTER}+(?:(?:['’\\-]|(?<=\\d)[.,:](?=\\d)){_LETTER}+)*|\\S[{_MARKS}]*")
_WORD = re.compile(r"\S+")


def join(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and each token's place in it."""
    text = " ".join(tokens)
    lengths = list(map(len, tokens))
    if text.isascii() or not _unspaced(text):
        starts = list(map(add, accumulate(lengths, initial=0), range(len(tokens))))
    else:
        spaced = [token + gap for token, gap in zip(tokens, _gaps(tokens), strict=True)]
        text = "".join(spaced)
        starts = list(accumulate(map(len, spaced[:-1]), initial=0))
    return text, list(zip(starts, map(add, starts, lengths), strict=True))


def _gaps(tokens: Sequence[str]) -> list[str]:
    """Chinese has spaces only between foreign words; English that quotes Chinese keeps its own."""
    foreign = [token for token in tokens if token[0].isalpha() and not _unspaced(token)]
    native = sum(bool(_unspaced(token)) for token in tokens) > len(foreign)
    by_character = native and all(len(token) == 1 for token in tokens)

    def spaced(left: str, right: str) -> bool:
        if native:
            return not by_character and (left + right).isalnum() and not _unspaced(left + right)
        return not (_unspaced(left) and _unspaced(right))

    return [" " if spaced(left[-1], right[0]) else "" for left, right in pairwise(tokens)] + [""]


def inside_word(text: str, position: int) -> bool:
    if not 0 < position < len(text):
        return False
    before, after = text[position - 1], text[position]
    if _clitic_script(before + after) or before.isdigit() != after.isdigit():
        return False
    return before.isalnum() and (after.isalnum() or unicodedata.category(after) in ("Mn", "Mc"))


def tokenise(text: str, spans: Iterable[Span], known: Offsets | None, pretokenised: bool) -> Offsets:
    """Tokens that cover all but white space and that no span's edge cuts."""
    if known is None:
        pattern = _WORD if pretokenised and not _unspaced(text) else _TOKEN
        known = tuple(found.span() for found in pattern.finditer(text))
    edges = {edge for span in spans for edge in span[:2]}
    cuts = sorted({0, len(text), *edges, *(edge for token in known for edge in token)})
    whole = {token for token in known if text[token[0] : token[1]] == text[token[0] : token[1]].strip()}
    tokens = []
    for start, end in pairwise(cuts):
        if (start, end) in whole and start < end:
            tokens.append((start, end))
        else:
            tokens += [found.span() for found in _WORD.finditer(text, start, end)]
    return tuple(tokens)
