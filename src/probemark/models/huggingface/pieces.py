"""From a token classifier's label for each word piece to entities in the text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

from probemark.data import tags
from probemark.models.base import Entities
from probemark.text import Span, trim
from probemark.text.scripts import unspaced

# A network's scores have about this many digits, and more would only fill the cache.
DIGITS = 6
_LINKS = frozenset("-\u2010\u2011'’.&")
# Corpora keep `U.S.` as one token, so only its first piece has a trained tag.
_INITIALISM = re.compile(r"(?<!\w)(?:[A-Za-z]\.){2,}(?!\w)")
_IN_NUMBER = re.compile(r"(?<=\d)[,:/](?=\d)")
_INITIAL = re.compile(r"(?<!\w)[^\W\d_]\. ")


class Pieces(NamedTuple):
    """A text's word pieces. `logits` has a row for each, and is None if there are none."""

    ids: list[int]
    offsets: list[tuple[int, int]]
    logits: Any
    windowed: bool


class TaggedPiece(NamedTuple):
    start: int
    end: int
    tag: str
    confidence: float


def entities(text: str, pieces: Iterable[TaggedPiece]) -> Entities:
    """A word takes the tag of its first piece, and an entity the mean confidence of its words."""
    words = _words(text, pieces)
    found: list[tuple[Span, list[TaggedPiece]]] = []
    for first, last, label in tags.decode([word.tag for word in words]):
        span = Span(words[first].start, _with_marks(text, words[last - 1].end), label)
        parts = words[first:last]
        if found and _one_name(text, found[-1][0], span, found[-1][1][0].tag, parts[0].tag):
            left, earlier = found.pop()
            span, parts = left._replace(end=span.end), earlier + parts
        found.append((span, parts))
    return Entities.of((span, round(fmean(w.confidence for w in parts), DIGITS)) for span, parts in found)


def _words(text: str, pieces: Iterable[TaggedPiece]) -> list[TaggedPiece]:
    """Words are read off the text, so that they end at the same places under every tokenizer."""
    words: list[TaggedPiece] = []
    in_initialism = {at for word in _INITIALISM.finditer(text) for at in range(word.start() + 1, word.end())}
    space = None
    for piece in pieces:
        if not (span := trim(text, Span(*piece[:3]))):
            space = piece
            continue
        start, end, tag = span
        if words and (start in in_initialism or _continues(text, words[-1].end, start)):
            words[-1] = words[-1]._replace(end=max(words[-1].end, end))
        elif space and space.end == start and space.tag != "O":
            # Before a rare letter, RoBERTa's first piece of a word is the space alone.
            words.append(space._replace(start=start, end=end))
        else:
            words.append(TaggedPiece(start, end, tag, piece.confidence))
        space = None
    return words


def _one_name(text: str, left: Span, right: Span, left_tag: str, right_tag: str) -> bool:
    """Most corpora keep `Guinea-Bissau` as one token, so a model's tags inside it were never trained.

    Its parts are joined if the hyphen is tagged too, or if the tag after it carries on an entity.
    `Paris-London` with an O and then a B stays two names. The stop in `J. Lee` is such a link,
    and so is the comma in `7,50`.
    """
    if left.label != right.label:
        return False
    if left.end == right.start:
        return _is_link(text, left.end - 1) or _is_link(text, right.start)
    resumed = tags.split(left_tag)[0] == "B" and tags.split(right_tag)[0] in ("I", "E", "L")
    return resumed and (
        (right.start == left.end + 1 and _is_link(text, left.end))
        or bool(_INITIAL.fullmatch(text, left.end - 1, right.start))
    )


def _is_link(text: str, at: int) -> bool:
    return text[at] in _LINKS or bool(_IN_NUMBER.match(text, at))


def _continues(text: str, word_end: int, start: int) -> bool:
    if start < word_end:
        # Two pieces of one character's bytes.
        return True
    if any(character.isspace() for character in text[word_end:start]):
        return False
    return _is_mark(text[start]) or (_joins(text[word_end - 1]) and _joins(text[start]))


def _with_marks(text: str, end: int) -> int:
    """A tokenizer that strips accents leaves a final combining mark out of its offsets."""
    while end < len(text) and _is_mark(text[end]):
        end += 1
    return end


def _is_mark(character: str) -> bool:
    return character >= "\u0300" and unicodedata.category(character)[0] == "M"


@lru_cache(maxsize=4096)
def _joins(character: str) -> bool:
    return unicodedata.category(character)[0] not in "PS" and not unspaced(character)
