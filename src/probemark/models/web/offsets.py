"""Check a service's offsets against the text, whichever unit it counts in."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from probemark.models.base import Entities, Failure
from probemark.models.web.shapes import Reported
from probemark.models.web.tokens import fits, join_tokens
from probemark.text import Span, trim
from probemark.text.scripts import inside_word

_UNITS = ("characters", "utf16", "bytes")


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
                self._votes.update(unit for unit, placed in by_unit.items() if _whole_words(text, placed))
        return [self._choose(*parts) for parts in zip(texts, found, readings, strict=True)]

    def _readings(self, text: str, entities: list[Reported]) -> dict[str, list[Reported]]:
        units = self._units[:1] if text.isascii() or not entities else self._units
        readings = {unit: _in_characters(text, entities, unit) for unit in units}
        return {unit: placed for unit, placed in readings.items() if placed}

    def _choose(
        self, text: str, entities: list[Reported] | Failure, readings: dict[str, list[Reported]]
    ) -> Entities | Failure:
        if isinstance(entities, Failure):
            return entities
        if entities and not readings:
            start, end, _, word, _ = next(
                e for e in entities if not _in_characters(text, [e], self._units[0])
            )
            said = "" if word is None else f" for {word!r}"
            there = repr(text[start:end]) if 0 <= start < end <= len(text) else f"{len(text)} characters"
            return Failure(f"returned [{start}, {end}){said}, but the text has {there} (see --reply-offsets)")
        placed = readings[max(readings, key=self._votes.__getitem__)] if readings else []
        spans = ((trim(text, Span(*entity[:3])), entity.confidence) for entity in join_tokens(text, placed))
        return Entities.of((span, confidence) for span, confidence in spans if span)


def _in_characters(text: str, entities: list[Reported], unit: str) -> list[Reported] | None:
    """None if counting in `unit` does not fit the text."""
    position = None
    if unit != "characters" and not text.isascii():
        codec, size = ("utf-16-le", 2) if unit == "utf16" else ("utf-8", 1)
        widths = (len(char.encode(codec, "surrogatepass")) // size for char in text)
        position = {offset: at for at, offset in enumerate(accumulate(widths, initial=0))}
    placed = []
    for entity in entities:
        start, end = (position.get(offset, -1) if position else offset for offset in entity[:2])
        placed.append(entity._replace(start=start, end=end))
        if not fits(text, placed[-1]):
            return None
    return placed


def _whole_words(text: str, entities: list[Reported]) -> bool:
    return all(
        trim(text, span) == span and not inside_word(text, span.start) and not inside_word(text, span.end)
        for span in (Span(*entity[:3]) for entity in entities)
    )
