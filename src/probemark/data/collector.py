"""Where every reader puts its sentences, its guesses and its bad rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from heapq import heappush, heappushpop
from itertools import accumulate, islice, pairwise
from random import Random
from typing import Any, NamedTuple, cast

from probemark.data import checks, tags
from probemark.data.files import limits
from probemark.data.language import identify
from probemark.data.options import ReadOptions
from probemark.data.tokens import Offsets, join, join_spaced, joined_pieces, place_tokens
from probemark.data.types import Dataset, Layout, Pool, Sentence
from probemark.errors import BadRow, InputError, ProbemarkError
from probemark.text import Span, trim
from probemark.text.wording import plural

TOO_LONG = f"longer than the limit of {limits.TEXT_CHARACTERS:,} characters. Split it."
# A file within all three is held whole, whatever the limit, since some tests look at all of the data.
HELD_TEXTS, HELD_CHARACTERS, HELD_BYTES = 100_000, 10_000_000, 50 * 2**20
_LISTED, _PLACES = 20, 5
_RECENT_DOCUMENTS = 10_000
_SURROGATE = re.compile("[\ud800-\udfff]")


class Origin(NamedTuple):
    """What a file says of a sentence beside its text and spans, in the order of Sentence's fields."""

    line: int
    group: str | None
    document: int | None
    weight: float
    label: str | None


class Sample:
    """The sentences to hold: all, or those of a large file that draw the `limit` lowest random numbers."""

    def __init__(self, limit: int | None = None, seed: int = 0) -> None:
        self.limit, self.is_large = limit, False
        self.size = self._characters = 0
        self._labels: set[str] = set()
        self._held: list[Sentence] = []
        # A heap of the numbers, negated, so that the highest is the next to go.
        self._drawn: list[tuple[float, int, Sentence]] = []
        self._draw = Random(f"sample {seed}").random

    def add(self, sentence: Sentence) -> None:
        self.size += 1
        self._characters += len(sentence.text)
        self._held.append(sentence)
        self.is_large |= self.size > HELD_TEXTS or self._characters > HELD_CHARACTERS
        if self.limit is None or not self.is_large:
            return
        for position, held in enumerate(self._held, self.size - len(self._held)):
            if held.entities:
                self._labels.update(span.label for span in held.entities)
            push = heappush if len(self._drawn) < self.limit else heappushpop
            push(self._drawn, (-self._draw(), position, held))
        self._held.clear()

    def result(self) -> tuple[list[Sentence], Pool | None]:
        if not self._drawn:
            return self._held, None
        _, positions, sentences = zip(*sorted(self._drawn, reverse=True), strict=True)
        return list(sentences), Pool(self.size, positions, frozenset(self._labels))


class Collector:
    def __init__(self, source: str, options: ReadOptions, sample: Sample | None = None) -> None:
        self.source = source
        self.options = options
        self.sample = sample or Sample()
        self.layout = Layout(shape="spans")
        self.detected: dict[str, str] = {}
        self.notices: list[str] = []
        # What a position in this source is called: line, row or record.
        self.unit = "line"
        # The number of the document being read, once the file has marked one.
        self._document: int | None = None
        self._documents = 0
        self._document_numbers: dict[str, int] = {}
        # Under --doc-wise, the sentences of a document that has not ended.
        self._open: list[Sentence] = []
        self._bad: list[tuple[int, str]] = []
        self._bad_count = 0
        self._remarks: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._edges: Counter[tuple[str, str]] = Counter()
        self._touching = 0
        self._has_middles = False
        # Short sentences share their offset pairs, which saves most of a corpus's memory.
        self._pairs: dict[tuple[int, int], tuple[int, int]] = {}

    def error(self, cause: str, line: int | None = None) -> InputError:
        place = f", {self.unit} {line}" if line else ""
        return InputError(f"{self.source}{place}: {cause}")

    def set_format(self, name: str, unit: str = "line") -> None:
        self.detected["format"] = self.layout.format = name
        self.unit = unit

    def override(self, **options: Any) -> None:
        """Go on as if the user had given these options."""
        self.options = replace(self.options, **options)

    def expect(self, rows: Iterable[object]) -> None:
        """Refuse more texts than can be held, before any is built. Counting rows is far quicker."""
        if self.sample.limit is None and any(islice(filter(None, rows), limits.SENTENCES, None)):
            raise self.error(limits.TOO_MANY)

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
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise self.error(f"{what}: {cause}") from None

    def numbered(self, records: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        with self.library("it cannot be read"):
            yield from enumerate(records, 1)

    def remark(self, line: int, what: str, count: int = 1) -> None:
        """Count something that the user should hear of once, with the first few places."""
        if count:
            lines = self._remarks[what]
            lines[line if len(lines) <= _PLACES else next(iter(lines))] += count

    def new_document(self, name: str | None = None) -> None:
        """What follows belongs to a new document, or to the one that had this name before."""
        if len(self._document_numbers) > _RECENT_DOCUMENTS and self.sample.limit and self.sample.is_large:
            self._document_numbers.clear()
        self._document = self._document_numbers.setdefault(name, self._documents) if name else self._documents
        self._documents = max(self._documents, self._document + 1)

    def at(
        self, line: int, group: str | None = None, weight: float = 1.0, label: str | None = None
    ) -> Origin:
        self._documents = self._documents or 1  # what comes before the first mark is a document too
        return Origin(line, group, self._document, weight, label)

    def add_tokens(
        self,
        at: Origin,
        tokens: Sequence[str],
        labels: Sequence[str | None] | None,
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
            self.remark(at.line, "Sentences with an unlabelled token (tag -1), read as having no gold labels")
            labels = None
        spans = None if labels is None else self._decode(at.line, cast(Sequence[str], labels))
        if inner and spans is not None:
            spans = sorted({*spans, *(span for layer in inner for span in self._decode(at.line, layer))})
        self.add_token_spans(at, tokens, spans, written)

    def add_token_spans(
        self,
        at: Origin,
        tokens: Sequence[str],
        spans: Sequence[Span] | None,
        written: str | None = None,
        keep: Collection[Span] = (),
    ) -> None:
        words = list(map(str.strip, tokens))
        has_spaces = self.layout.tokens in ("spaced", "characters")
        if "" in words:
            if not has_spaces and not written:
                self.remark(at.line, "Blank tokens left out", words.count(""))
            spans = spans and self._past_blanks(at.line, words, spans)
            keep = self._past_blanks(at.line, words, keep)
            words = list(filter(None, words))
        if not words:
            self.remark(at.line, "Empty texts left out")
            return
        text, places = join_spaced(tokens) if has_spaces else join(words)
        if "\n" in text and "\n" in "".join(words):
            self.remark(at.line, "Sentences with a line break inside a token")
        raw = self._as_written(at.line, words, spans, written) if written or self.options.raw_text else None
        text, places = raw or (text, places)
        entities, kept = None if spans is None else _placed(spans, places), _placed(keep, places)
        if raw:
            # The parts of a contraction share one place.
            places = [place for place in dict.fromkeys(places) if place[0] < place[1]]
            entities = entities and tuple(sorted(set(entities)))
        offsets = tuple(map(self._pairs.setdefault, places, places) if len(text) < 2000 else places)
        self._append(Sentence(text, entities, offsets, *at, kept))

    def _as_written(
        self, line: int, words: list[str], spans: Sequence[Span] | None, written: str | None
    ) -> tuple[str, list[tuple[int, int]]] | None:
        if not written:
            self.remark(line, "Sentences with no `# text =` line for --raw-text, read from their tokens")
            return None
        places = place_tokens(words, written)
        edges = (edge for span in spans or () for edge in (span.start, span.end - 1))
        if not places or any(places[edge][0] == places[edge][1] for edge in edges):
            self.remark(line, "Sentences whose raw text does not match their tokens, read from the tokens")
            return None
        self.layout.raw_text = True
        self.detected["text"] = "raw"
        return written, places

    def add_text(
        self,
        at: Origin,
        text: str,
        spans: Iterable[Span] | None = None,
        keep: Iterable[Span] = (),
        tokens: Offsets | None = None,
    ) -> None:
        """Add a text as it stands. Its spans are known to lie in it."""
        entities = None if spans is None else self._trimmed(at.line, text, spans)
        if text.strip():
            self._append(Sentence(text, entities, tokens, *at, self._trimmed(at.line, text, keep)))
        else:
            self.remark(at.line, "Empty texts left out")

    def _append(self, sentence: Sentence) -> None:
        text = sentence.text
        if not text.isascii() and _SURROGATE.search(text):
            self.remark(sentence.line, "Texts with half a surrogate pair, which was replaced by U+FFFD")
            sentence = replace(sentence, text=_SURROGATE.sub("\ufffd", text))
        if "\0" in text:
            self.remark(sentence.line, "Texts with a NUL character, which may mean that the file is damaged")
        if not self.options.doc_wise:
            self._hold(sentence, "text")
            return
        if self._open and self._open[0].document != sentence.document:
            self._hold(_merged(self._open), "document")
            self._open = []
        self._open.append(sentence)

    def _hold(self, sentence: Sentence, what: str) -> None:
        if len(sentence.text) > limits.TEXT_CHARACTERS:
            raise self.error(f"the {what} is {TOO_LONG}", sentence.line)
        if self.sample.limit is None and self.sample.size >= limits.SENTENCES:
            raise self.error(limits.TOO_MANY)
        done = self.options.finished
        if (isinstance(done, int) and self.sample.size >= done) or (
            done == "nonempty" and sentence.entities == ()
        ):
            self.remark(sentence.line, "Unfinished rows, which are not scored against labels")
            sentence = replace(sentence, entities=None, label=None, keep=())
        self.sample.add(sentence)

    def _decode(self, line: int, labels: Sequence[str]) -> list[Span]:
        spans = tags.decode(labels)
        if len(spans) > 1:
            self._touching += sum(a.end == b.start and a.label == b.label for a, b in pairwise(spans))
        for start, end, _ in spans:
            self._edges[tags.split(labels[start])[0], tags.split(labels[end - 1])[0]] += 1
            self._has_middles = self._has_middles or (end - start > 2 and labels[start + 1].startswith("M-"))
        if scheme := self.options.scheme:
            kept = tags.decode(labels, scheme)
            self.remark(line, f"Entities dropped for breaking strict {scheme}", len(spans) - len(kept))
            return kept
        return spans

    def _past_blanks(self, line: int, words: list[str], spans: Iterable[Span]) -> list[Span]:
        position = list(accumulate(map(bool, words), initial=0))
        moved = [Span(position[start], position[end], label) for start, end, label in spans]
        kept = [span for span in moved if span.start < span.end]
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
        self._end_documents()
        self._report_bad_rows()
        sentences, pool = self.sample.result()
        if not sentences:
            raise self.error("it holds no sentences")
        for line, what in checks.doubtful_gold(sentences):
            self.remark(line, what)
        for what, lines in self._remarks.items():
            self.notices.append(f"{what}: {lines.total():,} ({self._places(list(lines), _PLACES)}).")
        labelled = any(sentence.entities is not None for sentence in sentences)
        self.detected["labels"] = "gold" if labelled or any(s.label for s in sentences) else "none"
        sentences = self._in_documents(sentences)
        dataset = Dataset(self.source, sentences, self.detected, [], self._bad_count, self.layout, pool=pool)
        self.notices += checks.look_alike_labels(dataset.labels)
        self.notices += checks.look_alike_labels(sorted({s.label for s in sentences if s.label}))
        may_hold_markup = not dataset.labels and self.options.format != "text"
        if may_hold_markup and (cause := checks.markup_in([sentence.text for sentence in sentences])):
            self.notices.append(f"The text {cause}. Convert it to CoNLL, or the model sees the markup.")
        if labelled and self.layout.shape in ("token rows", "tag lists"):
            self._report_scheme()
        if self.layout.tokens != "words":
            self.detected["tokens"] = self.layout.tokens
        if self.layout.tokens == "pieces":
            self.notices.append(
                "Its tokens are a tokenizer's word pieces. They are joined into words, each with the tag of "
                "its first piece. Use the text from before tokenising if you have it (--text-column)."
            )
        dataset.language = self.detected["language"] = identify(sentences, self.options.language)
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
        rows, some = plural(self._bad_count, "bad row"), self.sample.size > 0
        if self.options.skip_bad_rows and some:
            places = self._places([line for line, _ in self._bad], _LISTED - 1)
            self.notices.append(f"Skipped {rows}, each with its sentence ({places}).")
            return
        listing = [message for _, message in self._bad]
        if self._bad_count > len(listing):
            listing.append(f"... and {self._bad_count - len(listing):,} more.")
        advice = "Fix the file, or pass --skip-bad-rows." if some else "No sentence could be read."
        raise InputError("\n".join([*listing, f"{rows}. {advice}"]))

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

    def _end_documents(self) -> None:
        if self._open and self._document is not None:
            self._hold(_merged(self._open), "document")
            self.detected["unit"] = "document"
        elif self._open:
            self.notices.append("It marks no documents, so --doc-wise leaves its texts as they are.")
            for sentence in self._open:
                self._hold(sentence, "text")

    def _in_documents(self, sentences: list[Sentence]) -> list[Sentence]:
        if self._document is None or self.options.doc_wise:
            return sentences
        if (count := len({sentence.document for sentence in sentences})) == 1:
            # A lone mark, such as a -DOCSTART- on the first line, parts nothing.
            return [replace(sentence, document=None) for sentence in sentences]
        self.detected["documents"] = f"{count:,}"
        return [replace(s, document=0) if s.document is None else s for s in sentences]


def _placed(spans: Iterable[Span], places: Sequence[tuple[int, int]]) -> tuple[Span, ...]:
    return tuple([Span(places[start][0], places[end - 1][1], label) for start, end, label in spans])


def _merged(sentences: Sequence[Sentence]) -> Sentence:
    shifts = accumulate((len(sentence.text) + 1 for sentence in sentences), initial=0)
    placed = list(zip(sentences, shifts, strict=False))
    entities = tuple(Span(a + by, b + by, label) for s, by in placed for a, b, label in s.entities or ())
    tokens = tuple((a + by, b + by) for s, by in placed for a, b in s.tokens or ())
    return replace(
        sentences[0],
        text=" ".join(sentence.text for sentence in sentences),
        entities=entities if all(sentence.entities is not None for sentence in sentences) else None,
        tokens=tokens if all(sentence.tokens for sentence in sentences) else None,
        keep=tuple(Span(a + by, b + by, label) for s, by in placed for a, b, label in s.keep),
        document=None,
    )
