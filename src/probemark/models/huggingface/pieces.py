"""From a token classifier's label for each word piece to entities in the text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from probemark.datasets import tags
from probemark.text import Span
from probemark.text.scripts import unspaced

_LINKS = frozenset("-\u2010\u2011'’.&")
# Corpora keep `U.S.` as one token, so only its first piece has a trained tag.
_INITIALISM = re.compile(r"(?<!\w)(?:[A-Za-z]\.){2,}(?!\w)")
_INITIAL = re.compile(r"(?<!\w)[^\W\d_]\. ")


def entities(text: str, pieces: Iterable[tuple[tuple[int, int], str]]) -> tuple[Span, ...]:
    """`pieces` holds each piece's offsets and tag. A word takes the tag of its first piece.

    Words are read off the text, so that they end at the same places under every tokenizer.
    """
    starts: list[int] = []
    ends: list[int] = []
    word_tags: list[str] = []
    in_initialism = {at for word in _INITIALISM.finditer(text) for at in range(word.start() + 1, word.end())}
    for (start, end), tag in pieces:
        while start < end and text[start].isspace():
            start += 1
        while start < end and text[end - 1].isspace():
            end -= 1
        if start == end:
            continue
        if ends and (start in in_initialism or _continues(text, ends[-1], start)):
            ends[-1] = max(ends[-1], end)
        else:
            starts.append(start)
            ends.append(end)
            word_tags.append(tag)
    spans: list[Span] = []
    opening = ""
    for first, last, label in tags.decode(word_tags):
        span = Span(starts[first], _with_marks(text, ends[last - 1]), label)
        prefix = tags.split(word_tags[first])[0]
        if spans and _one_name(text, spans[-1], span, resumed=opening == "B" and prefix in ("I", "E", "L")):
            spans[-1] = spans[-1]._replace(end=span.end)
        else:
            spans.append(span)
            opening = prefix
    return tuple(spans)


def entity_types(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(span.label for label in labels for span in tags.decode([label]))


def own_share(window: int, windows: int, pieces: Sequence[object], overlap: int) -> slice:
    """Where two windows overlap, each labels the half that it sees with more context."""
    first = overlap // 2 if window else 0
    return slice(first, len(pieces) - (overlap - overlap // 2 if window < windows - 1 else 0))


def _one_name(text: str, left: Span, right: Span, *, resumed: bool) -> bool:
    """Most corpora keep `Guinea-Bissau` as one token, so a model's tags inside it were never trained.

    Its parts are joined if the hyphen is tagged too, or if the tag after it carries on an entity.
    `Paris-London` with an O and then a B stays two names. The stop in `J. Lee` is such a link.
    """
    if left.label != right.label:
        return False
    if left.end == right.start:
        return text[left.end - 1] in _LINKS or text[right.start] in _LINKS
    return resumed and (
        text[left.end : right.start] in _LINKS or bool(_INITIAL.fullmatch(text, left.end - 1, right.start))
    )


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
