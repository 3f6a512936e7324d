"""Pair two runs' NER cases and scored sentences."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from probemark.runs.compare.counts import Measure, Overlap, PairedCounts
from probemark.runs.damage import damaged_lines_refused
from probemark.runs.reading import SavedRun
from probemark.runs.schema import CaseLine, SentenceLine, SpanJson

ENTITIES_FOUND = Measure("overall", "entities_found", None, "share")
ALL_CHANGES = Measure("overall", "all_perturbations", None, "pass_rate")
_EXAMPLES_PER_TEST = 10


@dataclass
class Turned:
    """Cases that went one way between the runs: all their ids by test, and a few of their lines."""

    ids: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # From the run in which the case does not pass.
    examples: list[CaseLine] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(map(len, self.ids.values()))

    def collect_examples(self, saved: SavedRun) -> None:
        wanted = {(test, key) for test, ids in self.ids.items() for key in ids[:_EXAMPLES_PER_TEST]}
        for case in saved.cases():
            if not wanted:
                break
            if (key := (case["test"], case["id"])) in wanted:
                wanted.remove(key)
                self.examples.append(case)


class _Answer(NamedTuple):
    passed: bool | None
    # Whether it found an entity in the original, and in either text.
    sees_entities: bool
    says_something: bool
    # In an audit, how many of the names that were put in it missed.
    missed: int


class CasePairs:
    """Streams B's cases past a small record of each of A's."""

    def __init__(self, a: SavedRun, b: SavedRun, counts: PairedCounts) -> None:
        self.overlap, self.broken, self.fixed = Overlap(), Turned(), Turned()
        self._counts = counts
        self._categories = {row.test: row.category for row in b.run.results}
        self._found: dict[int, list[SpanJson]] = {}
        answers = self._read(a)
        with damaged_lines_refused(b):
            for case in b.cases():
                if (before := answers.pop(hash((case["test"], case["id"])), None)) is None:
                    self.overlap.only_b += 1
                else:
                    self._add(case, before, _answer(case))
        self.overlap.only_a = len(answers)
        self.broken.collect_examples(b)
        self.fixed.collect_examples(a)

    def _read(self, saved: SavedRun) -> dict[int, _Answer]:
        answers, distinct = {}, dict[_Answer, _Answer]()
        with damaged_lines_refused(saved):
            for case in saved.cases():
                answer = _answer(case)
                answers[hash((case["test"], case["id"]))] = distinct.setdefault(answer, answer)
                if "group" not in case and case["expected"] is not None:
                    self._found.setdefault(hash(case["original"]), case["expected"])
        return answers

    def _add(self, case: CaseLine, a: _Answer, b: _Answer) -> None:
        self.overlap.shared += 1
        if a.passed is None or b.passed is None:
            self.overlap.errored += 1
            return
        test, original = case["test"], case["original"]
        category = self._categories.get(test, "robustness")
        if "group" in case:
            tried = len(case["expected"] or ())
            found_a, found_b = (max(0, tried - answer.missed) for answer in (a, b))
            for group in (None, case["group"]):
                self._counts.add(
                    Measure(category, test, group, "recall"), original, (found_a, tried), (found_b, tried)
                )
            self._turn(case, a.passed, b.passed)
            return
        self._add_entities_found(case)
        if not a.says_something and not b.says_something:
            return
        gold = case["gold_original"]
        has_entities = (a.sees_entities or b.sees_entities) if gold is None else bool(gold)
        # Finding nothing twice is consistent, but it is a pass only where there is nothing to find.
        good_a, good_b = (bool(one.passed) and (one.says_something or not has_entities) for one in (a, b))
        for measure in (ALL_CHANGES, Measure(category, test, None, "pass_rate")):
            self._counts.add(measure, original, (good_a, 1), (good_b, 1))
        self._turn(case, good_a, good_b)

    def _add_entities_found(self, case: CaseLine) -> None:
        """A model that keeps only the easy entities becomes more consistent. This shows the price."""
        if (a := self._found.pop(hash(case["original"]), None)) is None:
            return
        b, gold = case["expected"] or [], case["gold_original"]
        if gold is None:
            gold = _merged([*a, *b])
        size = len(gold)
        self._counts.add(
            ENTITIES_FOUND, case["original"], (_touched(gold, a), size), (_touched(gold, b), size)
        )

    def _turn(self, case: CaseLine, good_a: bool, good_b: bool) -> None:
        if good_a != good_b:
            (self.fixed if good_b else self.broken).ids[case["test"]].append(case["id"])


def pair_sentences(a: SavedRun, b: SavedRun, counts: PairedCounts) -> Overlap:
    """F1 against gold: over everything, and for each label and group that both runs report."""
    reported = [{(row.category, row.group) for row in saved.run.results} for saved in (a, b)]
    both = reported[0] & reported[1]
    with damaged_lines_refused(a):
        earlier = {key: line["predicted"] for key, line in _keyed(a)}
    overlap = Overlap()
    with damaged_lines_refused(b):
        for key, line in _keyed(b):
            if key not in earlier:
                overlap.only_b += 1
                continue
            overlap.shared += 1
            if (predicted := earlier.pop(key)) is None or line["predicted"] is None:
                overlap.errored += 1
                continue
            spans = [set(map(tuple, own)) for own in (line["gold"], predicted, line["predicted"])]
            whole = _f1_parts(*spans)
            counts.add(Measure("accuracy", "micro_f1", None, "f1"), line["text"], *whole)
            if "group" in line and ("fairness", line["group"]) in both:
                counts.add(Measure("fairness", "group_f1", line["group"], "f1"), line["text"], *whole)
            for label in sorted({span[2] for own in spans for span in own}):
                if ("accuracy", label) in both:
                    parts = _f1_parts(*({span for span in own if span[2] == label} for own in spans))
                    counts.add(Measure("accuracy", "label_f1", label, "f1"), line["text"], *parts)
    overlap.only_a = len(earlier)
    return overlap


def _keyed(saved: SavedRun) -> Iterator[tuple[tuple[int, int], SentenceLine]]:
    """Sentences pair when text and gold labels agree, wherever they stand in the data."""
    copies: Counter[int] = Counter()
    for line in saved.sentences():
        content = hash((line["text"], *sorted(map(tuple, line["gold"]))))
        copies[content] += 1
        yield (content, copies[content]), line


def _f1_parts(gold: set[tuple[object, ...]], *answers: set[tuple[object, ...]]) -> list[tuple[int, int]]:
    return [(2 * len(gold & found), len(gold) + len(found)) for found in answers]


def _answer(case: CaseLine) -> _Answer:
    sees = bool(case["expected"])
    # An entity inside added context is in `actual`, but is ignored.
    says = sees or case["pass"] is False
    missed = sum(1 for failure in case.get("failures") or () if failure["expected"]) if "group" in case else 0
    return _Answer(case["pass"], sees, says, missed)


def _merged(spans: Sequence[SpanJson]) -> list[SpanJson]:
    merged: list[SpanJson] = []
    for start, end, _ in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    return merged


def _touched(entities: Sequence[SpanJson], found: Sequence[SpanJson]) -> int:
    """How many of the entities overlap a found one."""
    ordered = sorted(found)
    starts, reach = (
        [span[0] for span in ordered],
        list(accumulate((span[1] for span in ordered), max, initial=0)),
    )
    return sum(reach[bisect_left(starts, entity[1])] > entity[0] for entity in entities)
