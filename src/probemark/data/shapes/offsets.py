"""Texts with character spans, whose offsets may count something other than Python's characters."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from probemark.data.collector import Collector
from probemark.data.columns.spans import Annotation
from probemark.data.errors import BadRow, shown
from probemark.data.tokens import splits_a_word
from probemark.text import Span, trim

UNITS = {
    "characters": "characters",
    "utf16": "UTF-16 units, in which an emoji is two",
    "lf": "a count in which CRLF is one",
    "bytes": "UTF-8 bytes",
}
# What a text must hold for a unit to differ from characters.
_WIDE = {
    "utf16": re.compile("[\U00010000-\U0010ffff]"),
    "lf": re.compile("\r\n"),
    "bytes": re.compile(r"[^\0-\x7f]"),
}


class Annotated(NamedTuple):
    line: int
    text: str
    annotations: Sequence[Annotation] | None
    group: str | None = None
    document: int | None = None


def add_annotated(texts: Sequence[Annotated], out: Collector, *, whole_words: bool = True) -> None:
    """Spans inside words are bad rows if `whole_words`, unless the user keeps them."""
    option = out.options.offsets
    unit = option if option in UNITS else "characters" if option == "inclusive" else _likeliest(texts, out)
    out.layout.inclusive_ends = option == "inclusive"
    out.layout.offsets = unit if unit in ("utf16", "bytes") else "characters"
    out.detected["offsets"] = f"{unit}, end {'inclusive' if option == 'inclusive' else 'exclusive'}"
    for each in texts:
        out.document = each.document
        with out.row(each.line):
            counted = _Counted(each.text, unit)
            spans = [
                counted.span(one._replace(end=one.end + (option == "inclusive")))
                for one in each.annotations or ()
            ]
            for span, given in zip(spans, each.annotations or (), strict=True):
                if counted.splits_a_word(span):
                    if whole_words and not out.options.keep_misaligned:
                        raise BadRow(
                            f"span [{given.start}, {given.end}) is misaligned: "
                            f"{shown(counted.text[span.start : span.end])} starts or ends inside a word "
                            "(--keep-misaligned keeps it, and --offsets says what offsets count)"
                        )
                    out.remark(each.line, "Misaligned spans kept, which start or end inside a word")
            out.add_text(each.line, counted.text, None if each.annotations is None else spans, each.group)


def in_unit(text: str, unit: str) -> list[int]:
    """The offset, in "utf16" or "bytes", of each position in the text."""
    codec, size = ("utf-16-le", 2) if unit == "utf16" else ("utf-8", 1)
    return list(accumulate((len(char.encode(codec, "surrogatepass")) // size for char in text), initial=0))


def _likeliest(texts: Sequence[Annotated], out: Collector) -> str:
    """The unit in which spans fit their quotes, or else the edges of words. Doubt gets a notice."""
    for unit in ("utf16", "lf", "bytes"):
        telling = [each for each in texts if _differs(each, unit)]
        plain = sum(_misfits(each, "characters") for each in telling)
        unquoted = any(one.quote is None for each in telling for one in each.annotations or ())
        # Bytes are rare, so a slip or two that happens to fit them shows nothing.
        if not telling or (unit == "bytes" and plain < (3 if unquoted else 1)):
            continue
        other = sum(_misfits(each, unit) for each in telling)
        example = f"{out.unit} {telling[0].line}"
        if 2 * other < plain:
            out.notices.append(f"Its offsets fit {UNITS[unit]}, and are read so ({example}). See --offsets.")
            return unit
        if other == plain and unquoted and unit != "bytes":
            out.notices.append(
                f"Its offsets are read as characters, but also fit {UNITS[unit]} ({example}). "
                f"Settle it with --offsets characters or --offsets {unit}."
            )
    return "characters"


def _differs(each: Annotated, unit: str) -> bool:
    return bool(
        each.annotations and _WIDE[unit].search(each.text, 0, max(one.end for one in each.annotations) + 1)
    )


def _misfits(each: Annotated, unit: str) -> int:
    counted, fitting = _Counted(each.text, unit), 0
    for one in each.annotations or ():
        with suppress(BadRow):
            span = counted.exactly(one)
            fitting += one.quote is not None or (
                bool(trim(counted.text, span)) and not counted.splits_a_word(span)
            )
    return len(each.annotations or ()) - fitting


class _Counted:
    """A text whose offsets count `unit`."""

    def __init__(self, text: str, unit: str) -> None:
        self.text = text.replace("\r\n", "\n") if unit == "lf" else text
        self.unit = unit
        self._positions: dict[int, int] | None = None
        self._other: _Counted | None = None
        if unit in ("utf16", "bytes") and _WIDE[unit].search(text):
            self._positions = {offset: position for position, offset in enumerate(in_unit(text, unit))}

    def span(self, given: Annotation) -> Span:
        """A quote settles its own span, so that a file joined from two tools' exports is read."""
        try:
            return self.exactly(given)
        except BadRow:
            if given.quote is not None:
                self._other = self._other or _Counted(
                    self.text, "characters" if self.unit == "utf16" else "utf16"
                )
                with suppress(BadRow):
                    return self._other.exactly(given)
            raise

    def exactly(self, given: Annotation) -> Span:
        start, end, label, quote, place = given
        name = f"span [{start}, {end})"
        if self._positions:
            start, end = self._positions.get(start, -1), self._positions.get(end, -1)
        if not 0 <= start < end <= len(self.text):
            size = f"{len(self.text)} characters" + f", counted in {self.unit}" * bool(self._positions)
            raise BadRow(f"{name} is empty or lies outside the text's {size} (see --offsets)", place)
        if quote is not None:
            found = self.text[start:end]
            if found.split() not in (quote.split(), quote.replace("\\n", "\n").split()):
                raise BadRow(f"{name} is misaligned: it covers {shown(found)}, not {shown(quote)}", place)
        return Span(start, end, label)

    def splits_a_word(self, span: Span) -> bool:
        return any(splits_a_word(self.text, edge) for edge in (trim(self.text, span) or ())[:2])
