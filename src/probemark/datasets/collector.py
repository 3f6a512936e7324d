"""Where every reader puts its sentences, its guesses and its bad rows."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import cast

from probemark.datasets import tags
from probemark.datasets.errors import BadRow, plural, shown
from probemark.datasets.language import is_english
from probemark.datasets.options import ReadOptions
from probemark.datasets.tokens import Offsets, join, splits_a_word
from probemark.datasets.types import Dataset, Layout, Sentence
from probemark.errors import InputError, ProbemarkError
from probemark.files import limits
from probemark.text import Span, trim

TOO_LONG = f"longer than the limit of {limits.TEXT_CHARACTERS:,} characters. Split it."
_LISTED = 20
_SURROGATE = re.compile("[\ud800-\udfff]")


class Collector:
    def __init__(self, source: str, options: ReadOptions) -> None:
        self.source = source
        self.options = options
        self.layout = Layout()
        self.detected: dict[str, str] = {}
        self.notices: list[str] = []
        # What a position in this source is called: line, row or record.
        self.unit = "line"
        self.sentences: list[Sentence] = []
        self._document_starts: set[int] = set()
        self._bad: list[tuple[int, str]] = []
        self._bad_count = 0
        self._remarks: Counter[str] = Counter()
        self._remark_lines: dict[str, list[int]] = {}
        self._edges: Counter[tuple[str, str]] = Counter()
        self._touching = 0
        self._has_middles = False
        # Short sentences share their offset pairs, which saves most of a corpus's memory.
        self._pairs: dict[tuple[int, int], tuple[int, int]] = {}

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(
            f"{self.source}, {self.unit} {line}: {cause}" if line else f"{self.source}: {cause}"
        )

    def set_format(self, name: str) -> None:
        self.detected["format"] = self.layout.format = name

    def bad(self, line: int, cause: object) -> None:
        self._bad_count += 1
        if len(self._bad) < _LISTED:
            self._bad.append((line, str(cause)))

    @contextmanager
    def row(self, line: int) -> Iterator[None]:
        """A BadRow raised inside is noted, and reading goes on."""
        try:
            yield
        except BadRow as cause:
            self.bad(line, cause)

    @contextmanager
    def library(self, what: str) -> Iterator[None]:
        """spaCy, pyarrow, datasets and the hub's client raise dozens of classes for bad input."""
        try:
            yield
        except (ProbemarkError, MemoryError):
            raise
        except Exception as error:
            raise self.error(
                f"{what}: {' '.join(str(error).split())[:300] or type(error).__name__}"
            ) from None

    def remark(self, line: int, what: str, count: int = 1) -> None:
        """Count something that the user should hear of once, with the first few places."""
        self._remarks[what] += count
        places = self._remark_lines.setdefault(what, [])
        if len(places) <= 5 and line not in places:
            places.append(line)

    def new_document(self) -> None:
        self._document_starts.add(len(self.sentences))

    def add_tokens(
        self, line: int, tokens: Sequence[str], labels: Sequence[str | None] | None, group: str | None = None
    ) -> None:
        if labels is not None and len(labels) != len(tokens):
            raise BadRow(f"{plural(len(tokens), 'token')} but {plural(len(labels), 'tag')}")
        if labels is not None and None in labels:
            self.remark(line, "Sentences with an unlabelled token (tag -1), read as having no gold labels")
            labels = None
        spans = None if labels is None else self._decode(line, cast(Sequence[str], labels))
        self.add_token_spans(line, tokens, spans, group)

    def add_token_spans(
        self, line: int, tokens: Sequence[str], spans: Sequence[Span] | None, group: str | None = None
    ) -> None:
        words = list(map(str.strip, tokens))
        if "" in words:
            self.remark(line, "Blank tokens left out", words.count(""))
            spans = spans and self._past_blanks(line, words, spans)
            words = list(filter(None, words))
        if not words:
            self.remark(line, "Empty texts left out")
            return
        text, places = join(words)
        offsets = tuple(map(self._pairs.setdefault, places, places) if len(text) < 2000 else places)
        entities = None
        if spans is not None:
            entities = tuple(Span(places[start][0], places[end - 1][1], label) for start, end, label in spans)
        self._append(Sentence(text, entities, offsets, line, group))

    def add_text(
        self,
        line: int,
        text: str,
        spans: Iterable[Span] | None = None,
        group: str | None = None,
        tokens: Offsets | None = None,
    ) -> None:
        """Add a text as it stands. Given `tokens`, the spans are known to lie on them."""
        entities = None if spans is None else self._checked(line, text, spans, aligned=tokens is not None)
        if text.strip():
            self._append(Sentence(text, entities, tokens, line, group))
        else:
            self.remark(line, "Empty texts left out")

    def _append(self, sentence: Sentence) -> None:
        text = sentence.text
        if len(text) > limits.TEXT_CHARACTERS:
            raise self.error(f"the text is {TOO_LONG}", sentence.line)
        if not text.isascii() and _SURROGATE.search(text):
            self.remark(sentence.line, "Texts with half a surrogate pair, which was replaced by U+FFFD")
            sentence = replace(sentence, text=_SURROGATE.sub("\ufffd", text))
        if sentence.entities and len(sentence.entities) > 1:
            _refuse_overlaps(text, sentence.entities)
        self.sentences.append(sentence)

    def _decode(self, line: int, labels: Sequence[str]) -> list[Span]:
        spans = tags.decode(labels)
        if len(spans) > 1:
            self._touching += sum(a.end == b.start and a.label == b.label for a, b in pairwise(spans))
        for start, end, _ in spans:
            self._edges[tags.split(labels[start])[0], tags.split(labels[end - 1])[0]] += 1
            self._has_middles = self._has_middles or (end - start > 2 and labels[start + 1].startswith("M-"))
        if scheme := self.options.scheme:
            kept = tags.decode(labels, scheme)
            if len(kept) < len(spans):
                self.remark(line, f"Entities dropped for breaking strict {scheme}", len(spans) - len(kept))
            return kept
        return spans

    def _past_blanks(self, line: int, words: list[str], spans: Sequence[Span]) -> list[Span]:
        position = list(accumulate(map(bool, words), initial=0))
        moved = [Span(position[start], position[end], label) for start, end, label in spans]
        kept = [span for span in moved if span.start < span.end]
        if len(kept) < len(moved):
            self.remark(line, "Entities left out for holding only blank tokens", len(moved) - len(kept))
        return kept

    def _checked(self, line: int, text: str, spans: Iterable[Span], aligned: bool) -> tuple[Span, ...]:
        kept = set()
        for span in spans:
            place = f"span [{span.start}, {span.end})"
            if not 0 <= span.start < span.end <= len(text):
                raise BadRow(f"{place} is empty or lies outside the text's {len(text)} characters")
            trimmed = trim(text, span)
            if trimmed is None:
                raise BadRow(f"{place} holds only white space")
            if not aligned and (splits_a_word(text, trimmed.start) or splits_a_word(text, trimmed.end)):
                if not self.options.keep_misaligned:
                    raise BadRow(
                        f"{place} is misaligned: {shown(text[span.start : span.end])} starts or ends "
                        "inside a word (--keep-misaligned keeps it)"
                    )
                self.remark(line, "Misaligned spans kept, which start or end inside a word")
            if trimmed in kept:
                self.remark(line, "Repeated spans counted once")
            kept.add(trimmed)
        return tuple(sorted(kept))

    def finish(self) -> Dataset:
        self._report_bad_rows()
        if not self.sentences:
            raise self.error("it holds no sentences")
        for what, count in self._remarks.items():
            self.notices.append(f"{what}: {count:,} ({self._places(self._remark_lines[what], 5)}).")
        labelled = any(sentence.entities is not None for sentence in self.sentences)
        self.detected["labels"] = "gold" if labelled else "none"
        self._report_look_alike_labels()
        if labelled and self.layout.shape in ("token rows", "tag lists"):
            self._report_scheme()
        sentences = self._documents() if self.options.doc_wise else self.sentences
        english = is_english(sentences, self.options.language)
        self.detected["language"] = self.options.language or ("English" if english else "not English")
        notices = [f"{self.source}: {notice.removeprefix(f'{self.source}: ')}" for notice in self.notices]
        return Dataset(self.source, sentences, self.detected, notices, self._bad_count, english, self.layout)

    def _places(self, lines: Sequence[int], most: int) -> str:
        listed = ", ".join(map(str, lines[:most])) + (", ..." if len(lines) > most else "")
        return f"{self.unit}{'s' * (len(lines) > 1)} {listed}"

    def _report_bad_rows(self) -> None:
        if not self._bad:
            return
        self._bad.sort()
        rows = plural(self._bad_count, "bad row")
        if self.options.skip_bad_rows and self.sentences:
            places = self._places([line for line, _ in self._bad], _LISTED - 1)
            self.notices.append(f"Skipped {rows}, each with its sentence ({places}).")
            return
        listing = [str(self.error(cause, line)) for line, cause in self._bad]
        if self._bad_count > len(listing):
            listing.append(f"... and {self._bad_count - len(listing):,} more.")
        advice = "Fix the file, or pass --skip-bad-rows." if self.sentences else "No sentence could be read."
        raise InputError("\n".join([*listing, f"{rows}. {advice}"]))

    def _report_look_alike_labels(self) -> None:
        alike = defaultdict(list)
        found = sorted({span.label for sentence in self.sentences for span in sentence.entities or ()})
        if tagged := [label for label in found if label.startswith("I-") and f"B-{label[2:]}" in found]:
            self.notices.append(
                f"Labels such as {shown(tagged[0])} look like tags, but are read as types: "
                "each span is one entity."
            )
        for label in found:
            alike["".join(filter(str.isalnum, unicodedata.normalize("NFKC", label))).casefold()].append(label)
        for labels in alike.values():
            if len(labels) > 1:
                self.notices.append(
                    f"Labels {' and '.join(map(shown, labels))} may be one label, spelt two ways."
                )

    def _report_scheme(self) -> None:
        scheme = self.options.scheme or tags.guess_scheme(self._edges, self._touching)
        if scheme == "BIOES" and self._has_middles and not self.options.scheme:
            scheme = "BMES"
        self.detected["scheme"] = self.layout.scheme = scheme
        self.detected["tag_rule"] = "strict" if self.options.scheme else "lenient"
        self.layout.bare_tags = set(self._edges) == {("", "")}
        if not self.options.scheme and (repairs := tags.count_repairs(self._edges, scheme)):
            self.notices.append(
                f"Entities whose tags break {scheme}, kept by the lenient rule: {repairs:,}. "
                f"--scheme {scheme} applies the strict rule, which drops them."
            )

    def _documents(self) -> list[Sentence]:
        if not self._document_starts:
            self.notices.append("It marks no documents, so --doc-wise leaves its texts as they are.")
            return self.sentences
        numbers = accumulate(index in self._document_starts for index in range(len(self.sentences)))
        grouped = groupby(zip(numbers, self.sentences, strict=True), key=lambda pair: pair[0])
        documents = [_merged([sentence for _, sentence in pairs]) for _, pairs in grouped]
        for document in documents:
            if len(document.text) > limits.TEXT_CHARACTERS:
                raise self.error(f"the document is {TOO_LONG}", document.line)
        self.detected["unit"] = "document"
        return documents


def _refuse_overlaps(text: str, spans: Sequence[Span]) -> None:
    for left, right in pairwise(spans):
        if right.start < left.end:
            one, other = (f"{shown(text[start:end])} [{start}, {end})" for start, end, _ in (left, right))
            raise BadRow(f"spans {one} and {other} overlap, and only flat entities can be scored")


def _merged(sentences: Sequence[Sentence]) -> Sentence:
    shifts = accumulate((len(sentence.text) + 1 for sentence in sentences), initial=0)
    placed = list(zip(sentences, shifts, strict=False))
    entities = tuple(Span(a + by, b + by, label) for s, by in placed for a, b, label in s.entities or ())
    tokens = tuple((a + by, b + by) for s, by in placed for a, b in s.tokens or ())
    return Sentence(
        " ".join(sentence.text for sentence in sentences),
        entities if all(sentence.entities is not None for sentence in sentences) else None,
        tokens if all(sentence.tokens for sentence in sentences) else None,
        sentences[0].line,
        sentences[0].group,
    )
