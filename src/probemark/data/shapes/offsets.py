"""Texts with spans, whose offsets may count tokens, or something other than Python's characters."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple, TypeVar

from probemark.data.collector import Collector, Origin
from probemark.data.shapes.cells import Annotation
from probemark.data.tokens import join, splits_a_word
from probemark.errors import BadRow, shown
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
_STRAY_SHARE = 0.1
T = TypeVar("T")


class Annotated(NamedTuple):
    at: Origin
    text: str | list[str]
    annotations: Sequence[Annotation] | None

    @property
    def joined(self) -> str:
        if isinstance(self.text, str):
            return self.text
        return join(words)[0] if (words := list(filter(None, self.text))) else ""


def block_of(items: Iterator[T], size: Callable[[T], int]) -> list[T]:
    """The next items: enough to judge a file by, and few enough to hold."""
    block, total = [], 0
    for item in items:
        block.append(item)
        if (total := total + size(item)) > 4_000_000 or len(block) == 10_000:
            break
    return block


def add_annotated(
    texts: Iterable[Annotated], out: Collector, *, whole_words: bool = True, is_gliner: bool = False
) -> None:
    """Spans inside words are bad rows if `whole_words`, unless the user keeps them."""
    texts, option, layout = iter(texts), out.options.offsets, out.layout
    unit = option if option in UNITS else "characters"
    while block := block_of(texts, lambda each: len(each.text)):
        if option not in UNITS and unit == layout.offsets == "characters":
            _look_for_tokens(block, is_gliner, out)
            if option != "inclusive" and layout.offsets != "tokens":
                unit = _likeliest(block, out)
        layout.offsets = unit if unit in ("utf16", "bytes") else layout.offsets
        layout.inclusive_ends |= option == "inclusive"
        counts = "tokens" if layout.offsets == "tokens" else unit
        out.detected["offsets"] = f"{counts}, end {'inclusive' if layout.inclusive_ends else 'exclusive'}"
        for each in block:
            try:
                if counts == "tokens" and isinstance(each.text, list):
                    _add_over_tokens(each, out)
                else:
                    _add(each, _Counted(each.joined, unit), whole_words, out)
            except BadRow as cause:
                out.bad(each.at.line, cause)


def _add(each: Annotated, counted: "_Counted", whole_words: bool, out: Collector) -> None:
    masked: list[Span] = []
    keep: list[Span] = []
    for given in each.annotations or ():
        span = counted.span(given._replace(end=given.end + 1) if out.layout.inclusive_ends else given)
        if counted.splits_a_word(span):
            if whole_words and not out.options.keep_misaligned:
                raise BadRow(
                    f"span [{given.start}, {given.end}) is misaligned: "
                    f"{shown(counted.text[span.start : span.end])} starts or ends inside a word "
                    "(--keep-misaligned keeps it, and --offsets says what offsets count)"
                )
            out.remark(each.at.line, "Misaligned spans kept, which start or end inside a word")
        (keep if given.keep else masked).append(span)
    keep = list({*keep} - {*masked})  # a span must be masked if any annotator says so
    out.add_text(each.at, counted.text, None if each.annotations is None else masked + keep, keep)


def _add_over_tokens(each: Annotated, out: Collector) -> None:
    more, length = out.layout.inclusive_ends, len(each.text)
    given = [(Span(one.start, one.end + more, one.label), one.keep) for one in each.annotations or ()]
    spans = sorted({span for span, _ in given})
    for start, end, _ in spans:
        if not 0 <= start < end <= length:
            raise BadRow(f"span [{start}, {end}) is empty or lies outside the {length} tokens")
    keep = sorted(set(spans) - {span for span, kept in given if not kept})
    out.add_token_spans(each.at, each.text, None if each.annotations is None else spans, keep=keep)


def _look_for_tokens(texts: Sequence[Annotated], is_gliner: bool, out: Collector) -> None:
    """Note in the layout whether spans count tokens and, as in GLiNER's files, include their last."""
    lists = (each for each in texts if isinstance(each.text, list))
    edges = [(one.start, one.end, len(each.text)) for each in lists for one in each.annotations or ()]
    if 2 * sum(end <= length for _, end, length in edges) <= len(edges):
        return
    out.layout.offsets = "tokens"
    if out.options.offsets:
        return
    # Only an inclusive span can end where it starts, and only an exclusive one at the number of tokens.
    empty = sum(start == end for start, end, _ in edges)
    full = sum(end == length for _, end, length in edges)
    if empty > _STRAY_SHARE * len(edges) and full >= empty:
        raise out.error(
            "some spans include their last token and some do not. Pass --offsets inclusive or exclusive."
        )
    if empty > _STRAY_SHARE * len(edges) or (is_gliner and empty >= full):
        out.layout.inclusive_ends = True
        out.notices.append(
            "Its spans are read as including their last token, as GLiNER's do. "
            "If they do not, pass --offsets exclusive."
        )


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
        example = f"{out.unit} {telling[0].at.line}"
        if 2 * other < plain:
            out.notices.append(f"Its offsets fit {UNITS[unit]}, and are read so ({example}). See --offsets.")
            return unit
        if other == plain and unquoted and unit != "bytes" and not out.sample.size:
            out.notices.append(
                f"Its offsets are read as characters, but also fit {UNITS[unit]} ({example}). "
                f"Settle it with --offsets characters or --offsets {unit}."
            )
    return "characters"


def _differs(each: Annotated, unit: str) -> bool:
    ends = [one.end for one in each.annotations or ()]
    return bool(ends and _WIDE[unit].search(each.joined, 0, max(ends) + 1))


def _misfits(each: Annotated, unit: str) -> int:
    counted, fitting = _Counted(each.joined, unit), 0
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
        start, end, label, quote, place, _ = given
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
