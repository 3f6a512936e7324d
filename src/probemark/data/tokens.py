"""From tokens to text, and back."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from operator import add
from typing import Literal

from probemark.data.pieces import are_pieces
from probemark.text import Span
from probemark.text.scripts import UNSPACED, inside_word, unspaced

Offsets = tuple[tuple[int, int], ...]

_MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u200c\u200d\ufe0f"
_LETTER = f"(?:[^\\W{UNSPACED}]|[{_MARKS}])"
_TOKEN = re.compile(f"{_LETTER}+(?:(?:['’\\-]|(?<=\\d)[.,:](?=\\d)){_LETTER}+)*|\\S[{_MARKS}]*")
_WORD = re.compile(r"\S+")


def join(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and each token's place in it."""
    text = " ".join(tokens)
    lengths = list(map(len, tokens))
    if text.isascii() or not unspaced(text):
        starts = list(map(add, accumulate(lengths, initial=0), range(len(tokens))))
    else:
        spaced = [token + gap for token, gap in zip(tokens, _gaps(tokens), strict=True)]
        text = "".join(spaced)
        starts = list(accumulate(map(len, spaced[:-1]), initial=0))
    return text, list(zip(starts, map(add, starts, lengths), strict=True))


def _gaps(tokens: Sequence[str]) -> list[str]:
    """Chinese has spaces only between foreign words; English that quotes Chinese keeps its own."""
    foreign = [token for token in tokens if token[0].isalpha() and not unspaced(token)]
    native = sum(bool(unspaced(token)) for token in tokens) > len(foreign)
    by_character = native and all(len(token) == 1 for token in tokens)

    def spaced(left: str, right: str) -> bool:
        if native:
            return not by_character and (left + right).isalnum() and not unspaced(left + right)
        return not (unspaced(left) and unspaced(right))

    return [" " if spaced(left[-1], right[0]) else "" for left, right in pairwise(tokens)] + [""]


def join_spaced(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """As `join`, where the text's spaces are tokens too. Those get no place, and may have been emptied."""
    parts = [token.strip() or token or " " for token in tokens]
    places = zip(parts, pairwise(accumulate(map(len, parts), initial=0)), strict=True)
    return "".join(parts), [place for part, place in places if part.strip()]


def kind_of_tokens(
    sample: Sequence[str], labels: Sequence[str]
) -> Literal["words", "spaced", "characters", "pieces"]:
    """How a file cuts its texts, judged by a run of its tokens and their tags."""
    if are_pieces(sample, labels):
        return "pieces"
    words = [token.strip() for token in sample]
    blanks = words.count("")
    if blanks and 10 * sum(len(word) > 1 for word in words) <= len(words):
        return "characters"
    edges = (left[-1] + right[0] for left, right in pairwise(words) if left and right)
    return "spaced" if blanks > 4 * sum(edge.isalnum() and not unspaced(edge) for edge in edges) else "words"


def splits_a_word(text: str, at: int) -> bool:
    """Annotators do part a number from its unit, as in "5kg"."""
    return inside_word(text, at) and text[at - 1].isdigit() == text[at].isdigit()


def tokenise(text: str, spans: Iterable[Span], known: Offsets | None, pretokenised: bool) -> Offsets:
    """Tokens that cover all but white space and that no span's edge cuts."""
    if known is None:
        pattern = _WORD if pretokenised and not unspaced(text) else _TOKEN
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
