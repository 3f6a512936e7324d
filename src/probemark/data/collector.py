"""Where every reader puts its sentences, its guesses and its bad rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from operator import attrgetter
from typing import cast

from probemark.data import checks, tags
from probemark.data.errors import BadRow, plural
from probemark.data.files import limits
from probemark.data.language import identify, language_code
from probemark.data.options import ReadOptions
from probemark.data.pieces import joined_pieces
from probemark.data.raw_text import place_tokens
from probemark.data.tokens import Offsets, join, join_spaced
from probemark.data.types import Dataset, Layout, Sentence
from probemark.errors import InputError, ProbemarkError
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
        # The number of the document being read, once the file has marked one.
        self.document: int | None = None
        self._document_numbers: dict[object, int] = {}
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
            place = getattr(cause, "place", None)
            self._bad.append((line, f"{place}: {cause}" if place else str(self.error(str(cause), line))))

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

    def new_document(self, name: str | None = None) -> None:
        """What follows belongs to a new document, or to the one that had this name before."""
        numbers = self._document_numbers
        if self.document is None and self.sentences:
            self.sentences[:] = [replace(sentence, document=0) for sentence in self.sentences]
            numbers[object()] = 0
        self.document = numbers.setdefault(name or object(), len(numbers))

    def add_tokens(
        self,
        line: int,
        tokens: Sequence[str],
        labels: Sequence[str | None] | None,
        group: str | None = None,
        written: str | None = None,
        inner: Sequence[Sequence[str]] = (),
    ) -> None:
        """`written` is the text before it was tokenised, and `inner` holds further layers of tags."""
        if labels is not None and len(labels) != len(tokens):
            raise BadRow(f"{plural(len(tokens), 'token')} but {plural(len(labels), 'tag')}")
        if self.layout.tokens == "pieces":
            words = joined_pieces([token.strip() for token in tokens])
            tokens = [word for _, word in words]
            labels = labels and [labels[first] for first, _ in words]
            inner = [[layer[first] for first, _ in words] for layer in inner]
        if labels is not None and None in labels:
            self.remark(line, "Sentences with an unlabelled token (tag -1), read as having no gold labels")
            labels = None
        spans = None if labels is None else self._decode(line, cast(Sequence[str], labels))
        if inner and spans is not None:
            spans = sorted({*spans, *(span for layer in inner for span in self._decode(line, layer))})
        self.add_token_spans(line, tokens, spans, group, written)

    def add_token_spans(
        self,
        line: int,
        tokens: Sequence[str],
        spans: Sequence[Span] | None,
        group: str | None = None,
        written: str | None = None,
    ) -> None:
        words = list(map(str.strip, tokens))
        has_spaces = self.layout.tokens in ("spaced", "characters")
        if "" in words:
            if not has_spaces:
                self.remark(line, "Blank tokens left out", words.count(""))
            spans = spans and self._past_blanks(line, words, spans)
            words = list(filter(None, words))
        if not words:
            self.remark(line, "Empty texts left out")
            return
        text, places = join_spaced(tokens) if has_spaces else join(words)
        if "\n" in text and "\n" in "".join(words):
            self.remark(line, "Sentences with a line break inside a token")
        if self.options.raw_text:
            text, places = self._as_written(line, words, spans, written) or (text, places)
        entities = None
        if spans is not None:
            entities = tuple(Span(places[start][0], places[end - 1][1], label) for start, end, label in spans)
        if self.options.raw_text:
            # The parts of a contraction share one place.
            places = [place for place in dict.fromkeys(places) if place[0] < place[1]]
            entities = entities and tuple(sorted(set(entities)))
        offsets = tuple(map(self._pairs.setdefault, places, places) if len(text) < 2000 else places)
        self._append(Sentence(text, entities, offsets, line, group, self.document))

    def _as_written(
        self, line: int, words: list[str], spans: Sequence[Span] | None, written: str | None
    ) -> tuple[str, list[tuple[int, int]]] | None:
        if not written:
            self.remark(line, "Sentences with no `# text =` line for --raw-text, read from their tokens")
            return None
        places = place_tokens(words, written)
        if not places or any(
            a == b for span in spans or () for a, b in (places[span.start], places[span.end - 1])
        ):
            self.remark(line, "Sentences whose raw text does not match their tokens, read from the tokens")
            return None
        self.layout.raw_text = True
        self.detected["text"] = "raw"
        return written, places

    def add_text(
        self,
        line: int,
        text: str,
        spans: Iterable[Span] | None = None,
        group: str | None = None,
        tokens: Offsets | None = None,
    ) -> None:
        """Add a text as it stands. Its spans are known to lie in it."""
        entities = None if spans is None else self._trimmed(line, text, spans)
        if text.strip():
            self._append(Sentence(text, entities, tokens, line, group, self.document))
        else:
            self.remark(line, "Empty texts left out")

    def _append(self, sentence: Sentence) -> None:
        text = sentence.text
        if len(text) > limits.TEXT_CHARACTERS:
            raise self.error(f"the text is {TOO_LONG}", sentence.line)
        if not text.isascii() and _SURROGATE.search(text):
            self.remark(sentence.line, "Texts with half a surrogate pair, which was replaced by U+FFFD")
            sentence = replace(sentence, text=_SURROGATE.sub("\ufffd", text))
        if "\0" in text:
            self.remark(sentence.line, "Texts with a NUL character, which may mean that the file is damaged")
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

    def _trimmed(self, line: int, text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
        kept = set()
        for span in spans:
            trimmed = trim(text, span)
            if trimmed is None:
                raise BadRow(f"span [{span.start}, {span.end}) holds only white space")
            if trimmed in kept:
                self.remark(line, "Repeated spans counted once")
            kept.add(trimmed)
        return tuple(sorted(kept))

    def finish(self) -> Dataset:
        self._report_bad_rows()
        if not self.sentences:
            raise self.error("it holds no sentences")
        for line, what in checks.doubtful_gold(self.sentences):
            self.remark(line, what)
        for what, count in self._remarks.items():
            self.notices.append(f"{what}: {count:,} ({self._places(self._remark_lines[what], 5)}).")
        labelled = any(sentence.entities is not None for sentence in self.sentences)
        self.detected["labels"] = "gold" if labelled else "none"
        dataset = Dataset(self.source, self._in_documents(), self.detected, [], self._bad_count, self.layout)
        self.notices += checks.look_alike_labels(dataset.labels)
        may_hold_markup = not dataset.labels and self.options.format != "text"
        if may_hold_markup and (cause := checks.markup_in([sentence.text for sentence in self.sentences])):
            self.notices.append(f"The text {cause}. Convert it to CoNLL, or the model sees the markup.")
        if labelled and self.layout.shape in ("token rows", "tag lists"):
            self._report_scheme()
        self._report_tokens()
        given = self.options.language
        dataset.language = self.detected["language"] = (
            language_code(given) if given else identify(self.sentences)
        )
        named = f"{self.source}: "
        dataset.notices = [named + notice.removeprefix(named) for notice in self.notices]
        return dataset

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
        listing = [message for _, message in self._bad]
        if self._bad_count > len(listing):
            listing.append(f"... and {self._bad_count - len(listing):,} more.")
        advice = "Fix the file, or pass --skip-bad-rows." if self.sentences else "No sentence could be read."
        raise InputError("\n".join([*listing, f"{rows}. {advice}"]))

    def _report_tokens(self) -> None:
        if self.layout.tokens != "words":
            self.detected["tokens"] = self.layout.tokens
        if self.layout.tokens == "pieces":
            self.notices.append(
                "Its tokens are a tokenizer's word pieces. They are joined into words, each with the tag of "
                "its first piece. Use the text from before tokenising if you have it (--text-column)."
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

    def _in_documents(self) -> list[Sentence]:
        count = len({sentence.document for sentence in self.sentences})
        if not self.options.doc_wise:
            if count > 1:
                self.detected["documents"] = f"{count:,}"
            elif self.document is not None:
                # A lone mark, such as a -DOCSTART- on the first line, parts nothing.
                return [replace(sentence, document=None) for sentence in self.sentences]
            return self.sentences
        if self.document is None:
            self.notices.append("It marks no documents, so --doc-wise leaves its texts as they are.")
            return self.sentences
        documents = [_merged(list(run)) for _, run in groupby(self.sentences, attrgetter("document"))]
        for document in documents:
            if len(document.text) > limits.TEXT_CHARACTERS:
                raise self.error(f"the document is {TOO_LONG}", document.line)
        self.detected["unit"] = "document"
        return documents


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
