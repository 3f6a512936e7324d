"""Training examples that need no labels: the model's answers on clean text, moved across a test's edits."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from probemark.data.types import Dataset, Sentence
from probemark.perturb.cases import CaseMaker, PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.repair.failures import audits_names
from probemark.text import Edit, OffsetMap, Span
from probemark.text.labels import LabelAligner
from probemark.text.spans import isolated

# predict.py's `readings`: each version of a text, with every character's start and end in the original.
Readings = Callable[[str], Sequence[tuple[str, Sequence[tuple[int, int]]]]]
_LONGEST = 400
_SENTENCE_END = re.compile(r"\w{3}[.!?]['\"”)]?\s+|[。！？\n]\s*")
# A sentence with no entity teaches less, so only this share of them is used in a pass.
_WITHOUT_ENTITIES = 0.3
# Most of a changed sentence is clean too, so only this share is also used as it is.
_UNCHANGED = 0.5


class Example:
    """A changed sentence as the wrapper hands it to the model, with the entities that it should find."""

    def __init__(self, clean: Sentence, edits: Sequence[Edit], readings: Readings) -> None:
        self.clean, self._offsets = clean.text, OffsetMap(clean.text, edits)
        self.text, origins = readings(self._offsets.changed)[-1]
        self._starts = [start for start, _ in origins]
        self.spans = isolated(filter(None, map(self.move, clean.entities or ())))
        # Added context may hold entities of its own, so nothing is taught there.
        added = (self._offsets.replaced(at) for at, edit in enumerate(edits) if edit.kind == "context")
        self.unlabelled = [self._as_read(Span(start, end, "")) for start, end in added]

    def move(self, span: Span) -> Span | None:
        """From the clean sentence to `text`."""
        moved = self._offsets.move(span)
        return moved and self._as_read(moved)

    def _as_read(self, span: Span) -> Span:
        return Span(bisect_left(self._starts, span.start), bisect_left(self._starts, span.end), span.label)


def split_sentences(sentence: Sentence, longest: int = _LONGEST) -> Iterator[Sentence]:
    """A long text in parts, cut at the ends of sentences but never inside an entity."""
    text, gold, start = sentence.text, sentence.entities, 0
    inside = {at for span in gold or () for at in range(span.start + 1, span.end)}
    ends = [end.end() for end in _SENTENCE_END.finditer(text)] if len(text) > longest else []
    for end in sorted({*ends, len(text)} - inside):
        own = gold and tuple(Span(a - start, b - start, label) for a, b, label in gold if start <= a < end)
        yield Sentence(text[start:end], own)
        start = end


def with_targets(
    sentences: Sequence[Sentence], answers: Sequence[Iterable[tuple[int, int, str]]], aligner: LabelAligner
) -> list[Sentence]:
    """Gold under the model's own labels where there is some. Its answers stand for every other type."""
    counts = Counter(label for answer in answers for _, _, label in answer)
    usual = {aligner(label): label for label, _ in reversed(counts.most_common())}
    targets = []
    for sentence, answer in zip(sentences, answers, strict=False):
        spans = [Span(*span) for span in answer]
        if (gold := sentence.entities) is not None:
            own = {Span(start, end, str(aligner(label))): label for start, end, label in spans}
            spans = [span for span in spans if not aligner(span.label) and not any(map(span.overlaps, gold))]
            spans += [s._replace(label=own.get(s) or usual[s.label]) for s in gold if s.label in usual]
        targets.append(Sentence(sentence.text, tuple(sorted(spans))))
    return targets


def one_pass(
    data: Dataset, tests: Sequence[PerturbationTest], lexicons: Lexicons, readings: Readings, seed: int
) -> list[Example]:
    """Each sentence as it is and under each test. Those that the wrapper reads alike count once."""
    rng, maker, examples = Random(seed), CaseMaker(data, lexicons, seed), dict[str, Example]()
    # One typo teaches little for a sentence's length, so it gets two. Few have a person, so those get three.
    tests = [
        replace(
            test, steps=test.steps * (1 + ("typo" in test.name)), count=3 if audits_names(test.name) else 1
        )
        for test in tests
    ]
    for index, sentence in enumerate(data.sentences):
        if sentence.entities or rng.random() < _WITHOUT_ENTITIES:
            changes = [case.edits for test in tests for case in maker.perturb(test, index, sentence)]
            for edits in [*changes, ()] if not changes or rng.random() < _UNCHANGED else changes:
                if sum(len(edit.replacement) for edit in edits) < 2 * _LONGEST:
                    example = Example(sentence, edits, readings)
                    examples.setdefault(example.text, example)
    return [example for text, example in examples.items() if text.strip()]
