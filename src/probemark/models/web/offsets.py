"""Check a service's offsets against the text, whichever unit it counts in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from probemark.models.base import Entities, Failure
from probemark.models.python.ner import read_entities
from probemark.models.web.shapes import Reported
from probemark.text import Span, trim
from probemark.text.scripts import inside_word

_UNITS = ("characters", "utf16", "bytes")
_TAG = re.compile(r"[BIESLU]-.+")
# What a tokenizer adds to the words that it reports.
_PIECE_MARKS = re.compile(r"[#▁Ġ\s]")
_UNKNOWN = re.compile(r"\[UNK\]|<unk>|\ufffd")


class OffsetReader:
    """A unit must fit the words that the service reports. Where several do, its other answers decide."""

    def __init__(self, unit: str | None) -> None:
        self._units = (unit,) if unit else _UNITS
        self._votes: Counter[str] = Counter()

    def place(
        self, texts: Sequence[str], found: Sequence[list[Reported] | Failure]
    ) -> list[Entities | Failure]:
        readings = [
            {} if isinstance(entities, Failure) else self._readings(text, entities)
            for text, entities in zip(texts, found, strict=True)
        ]
        for text, by_unit in zip(texts, readings, strict=True):
            if not text.isascii():
                self._votes.update(unit for unit, spans in by_unit.items() if _whole_words(text, spans))
        return [self._choose(*parts) for parts in zip(texts, found, readings, strict=True)]

    def _readings(self, text: str, entities: list[Reported]) -> dict[str, list[Span]]:
        units = self._units[:1] if text.isascii() or not entities else self._units
        readings = {unit: _spans(text, entities, unit) for unit in units}
        return {unit: spans for unit, spans in readings.items() if spans}

    def _choose(
        self, text: str, entities: list[Reported] | Failure, readings: dict[str, list[Span]]
    ) -> Entities | Failure:
        if isinstance(entities, Failure):
            return entities
        if entities and not readings:
            start, end, _, word = next(e for e in entities if not _spans(text, [e], self._units[0]))
            said = "" if word is None else f" for {word!r}"
            there = repr(text[start:end]) if 0 <= start < end <= len(text) else f"{len(text)} characters"
            return Failure(f"returned [{start}, {end}){said}, but the text has {there} (see --offsets)")
        spans = readings[max(readings, key=self._votes.__getitem__)] if readings else []
        return read_entities(text, _join_tokens(text, spans))


def _spans(text: str, entities: list[Reported], unit: str) -> list[Span] | None:
    """The entities in characters, or None if counting in `unit` does not fit the text."""
    position = None
    if unit != "characters" and not text.isascii():
        codec, size = ("utf-16-le", 2) if unit == "utf16" else ("utf-8", 1)
        widths = (len(char.encode(codec, "surrogatepass")) // size for char in text)
        position = {offset: at for at, offset in enumerate(accumulate(widths, initial=0))}
    spans = []
    for start, end, label, word in entities:
        if position:
            start, end = position.get(start, -1), position.get(end, -1)
        if not 0 <= start < end <= len(text):
            return None
        if word is not None and not _UNKNOWN.search(word) and _plain(word) != _plain(text[start:end]):
            return None
        spans.append(Span(start, end, label))
    return spans


def _plain(word: str) -> str:
    """Without what tokenizers change: case, accents, spacing and invisible characters."""
    letters = unicodedata.normalize("NFKD", _PIECE_MARKS.sub("", word)).casefold()
    return "".join(char for char in letters if unicodedata.category(char) not in ("Mn", "Cf", "Zs"))


def _whole_words(text: str, spans: list[Span]) -> bool:
    return all(
        trim(text, span) == span and not inside_word(text, span.start) and not inside_word(text, span.end)
        for span in spans
    )


def _join_tokens(text: str, spans: list[Span]) -> list[Span]:
    """Some services return each token with a tag such as B-PER. A word takes its first piece's type."""
    spans = [span for span in spans if span.label != "O"]
    if not all(_TAG.fullmatch(span.label) for span in spans):
        return spans
    joined: list[Span] = []
    still_open = False
    for start, end, tag in sorted(filter(None, (trim(text, span) for span in spans))):
        prefix, label = tag.split("-", 1)
        last = joined[-1] if joined else None
        same_word = last and start <= last.end and (start < last.end or inside_word(text, start))
        follows = last and still_open and prefix in "IEL" and label == last.label
        if last and (same_word or (follows and not text[last.end : start].strip())):
            joined[-1] = last._replace(end=max(end, last.end))
        else:
            joined.append(Span(start, end, label))
        still_open = prefix in "BI"
    return joined
