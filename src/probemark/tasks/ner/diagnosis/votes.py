"""How the same words are labelled elsewhere in the data."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.tasks.ner.diagnosis.words import pieces
from probemark.text import Span

Key = tuple[str, ...]
# Longer mentions hardly recur.
_MOST_PIECES = 12


class Votes(NamedTuple):
    """The places where a mention has a label, and those where it has another or none."""

    same: int
    other: int


def key(mention: str) -> Key:
    return tuple(piece[0] for piece in pieces(mention))


class Ballot:
    """Counts, in one pass over the data, the labels on each occurrence of the given mentions."""

    def __init__(self, wanted: Iterable[str], data: Iterable[Sentence], train: Iterable[Sentence]) -> None:
        self._keys = {each for each in map(key, wanted) if 0 < len(each) <= _MOST_PIECES}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for each in self._keys:
            self._lengths[each[0]].add(len(each))
        # By scope: the whole data, one document of it, or one text.
        self._counts: defaultdict[tuple[object, Key], Counter[str | None]] = defaultdict(Counter)
        for sentence in data:
            self._count(sentence, (None, sentence.text, *_document(sentence)))
        for sentence in train:
            self._count(sentence, (None,))

    def votes(self, sentence: Sentence, span: Span) -> tuple[Votes, Votes]:
        """From all other texts, and from those of them in the same document."""
        mention = key(sentence.text[span.start : span.end])

        def within(scope: object) -> Votes:
            empty: Counter[str | None] = Counter()
            here, there = (self._counts.get((each, mention), empty) for each in (sentence.text, scope))
            others = there - here
            return Votes(others[span.label], others.total() - others[span.label])

        return within(None), Votes(0, 0) if sentence.document is None else within(sentence.document)

    def _count(self, sentence: Sentence, scopes: Iterable[object]) -> None:
        for mention, label in self._occurrences(sentence) if sentence.entities is not None else ():
            for scope in scopes:
                self._counts[scope, mention][label] += 1

    def _occurrences(self, sentence: Sentence) -> Iterator[tuple[Key, str | None]]:
        """Part of a longer name, as "York" is of "New York", says nothing and is left out."""
        found, gold = list(pieces(sentence.text)), sorted(sentence.entities or ())
        words = [piece[0] for piece in found]
        labels = {span[:2]: span.label for span in gold}
        starts, reach = [span.start for span in gold], [0, *accumulate((span.end for span in gold), max)]
        for at, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if len(mention := tuple(words[at : at + length])) == length and mention in self._keys:
                    start, end = found[at].start(), found[at + length - 1].end()
                    if (start, end) in labels or reach[bisect_right(starts, start)] < end:
                        yield mention, labels.get((start, end))


def _document(sentence: Sentence) -> tuple[int, ...]:
    return () if sentence.document is None else (sentence.document,)
