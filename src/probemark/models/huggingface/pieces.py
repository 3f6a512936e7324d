"""From a token classifier's label for each word piece to entities in the text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from probemark.data import tags
from probemark.models.base import Entities
from probemark.text import Span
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
    confidence: float | None


def entities(text: str, pieces: Iterable[TaggedPiece]) -> Entities:
    """A word takes the tag of its first piece, and an entity the mean confidence of its words."""
    words = _words(text, pieces)
    found: list[tuple[Span, list[TaggedPiece]]] = []
    for first, last, label in tags.decode([word.tag for word in words]):
        span = Span(words[first].start, _with_marks(text, words[last - 1].end), label)
        if found:
            left, parts = found[-1]
            resumed = tags.split(parts[0].tag)[0] == "B" and tags.split(words[first].tag)[0] in (
                "I",
                "E",
                "L",
            )
            if _one_name(text, left, span, resumed=resumed):
                parts += words[first:last]
                found[-1] = left._replace(end=span.end), parts
                continue
        found.append((span, words[first:last]))
    return Entities.of((span, _mean_confidence(parts)) for span, parts in found)


def _words(text: str, pieces: Iterable[TaggedPiece]) -> list[TaggedPiece]:
    """Words are read off the text, so that they end at the same places under every tokenizer."""
    words: list[TaggedPiece] = []
    in_initialism = {at for word in _INITIALISM.finditer(text) for at in range(word.start() + 1, word.end())}
    space = None
    for piece in pieces:
        start, end, tag, confidence = piece
        while start < end and text[start].isspace():
            start += 1
        while start < end and text[end - 1].isspace():
            end -= 1
        if start == end:
            space = piece
            continue
        if words and (start in in_initialism or _continues(text, words[-1].end, start)):
            words[-1] = words[-1]._replace(end=max(words[-1].end, end))
        elif space and space.end == start and space.tag != "O":
            # Before a rare letter, RoBERTa's first piece of a word is the space alone.
            words.append(space._replace(start=start, end=end))
        else:
            words.append(TaggedPiece(start, end, tag, confidence))
        space = None
    return words


def _mean_confidence(words: list[TaggedPiece]) -> float | None:
    known = [word.confidence for word in words if word.confidence is not None]
    return round(sum(known) / len(known), DIGITS) if known else None


def entity_types(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(span.label for label in labels for span in tags.decode([label]))


def _one_name(text: str, left: Span, right: Span, *, resumed: bool) -> bool:
    """Most corpora keep `Guinea-Bissau` as one token, so a model's tags inside it were never trained.

    Its parts are joined if the hyphen is tagged too, or if the tag after it carries on an entity.
    `Paris-London` with an O and then a B stays two names. The stop in `J. Lee` is such a link,
    and so is the comma in `7,50`.
    """
    if left.label != right.label:
        return False
    if left.end == right.start:
        return _is_link(text, left.end - 1) or _is_link(text, right.start)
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
