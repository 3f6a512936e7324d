"""Pair two runs' NER cases and scored sentences."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import NamedTuple

from probemark.store.compare.counts import Measure, Overlap, PairedCounts
from probemark.store.damage import damaged_lines_refused
from probemark.store.reading import SavedRun
from probemark.store.schema import CaseLine, SentenceLine, SpanJson
from probemark.text import Span
from probemark.text.masks import merged
from probemark.text.matching import Difference, Tally, mistakes, tally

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

    def lines(self, saved: SavedRun) -> Iterator[CaseLine]:
        """Give the run in which these cases do not pass."""
        wanted = {(test, key) for test, ids in self.ids.items() for key in ids}
        return (case for case in (saved.cases() if wanted else ()) if (case["test"], case["id"]) in wanted)

    def collect_examples(self, saved: SavedRun) -> None:
        first = Turned({test: ids[:_EXAMPLES_PER_TEST] for test, ids in self.ids.items()})
        self.examples = list(islice(first.lines(saved), first.count))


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
            self.overlap.newly_errored += a.passed is not None
            return
        test, cluster = case["test"], _cluster(case, case["original"])
        category = self._categories.get(test, "robustness")
        if "group" in case:
            tried = len(case["expected"] or ())
            found_a, found_b = (max(0, tried - answer.missed) for answer in (a, b))
            for group in (None, case["group"]):
                self._counts.add(
                    Measure(category, test, group, "recall"), cluster, (found_a, tried), (found_b, tried)
                )
            self._turn(case, a.passed, b.passed)
            return
        self._add_entities_found(case, cluster)
        if not a.says_something and not b.says_something:
            return
        gold = case["gold_original"]
        has_entities = (a.sees_entities or b.sees_entities) if gold is None else bool(gold)
        # Finding nothing twice is consistent, but it is a pass only where there is nothing to find.
        good_a, good_b = (bool(one.passed) and (one.says_something or not has_entities) for one in (a, b))
        for measure in (ALL_CHANGES, Measure(category, test, None, "pass_rate")):
            self._counts.add(measure, cluster, (good_a, 1), (good_b, 1))
        self._turn(case, good_a, good_b)

    def _add_entities_found(self, case: CaseLine, cluster: Hashable) -> None:
        """A model that keeps only the easy entities becomes more consistent. This shows the price."""
        if (a := self._found.pop(hash(case["original"]), None)) is None:
            return
        b, gold = case["expected"] or [], case["gold_original"]
        if gold is None:
            gold = [[*span] for span in merged(_spans([*a, *b]))]
        size = len(gold)
        self._counts.add(ENTITIES_FOUND, cluster, (_touched(gold, a), size), (_touched(gold, b), size))

    def _turn(self, case: CaseLine, good_a: bool, good_b: bool) -> None:
        if good_a != good_b:
            (self.fixed if good_b else self.broken).ids[case["test"]].append(case["id"])


def pair_sentences(a: SavedRun, b: SavedRun, counts: PairedCounts) -> Overlap:
    """F1 against gold: over everything, and for each label and group that both runs report."""
    reported = [{(row.category, row.group) for row in saved.run.results} for saved in (a, b)]
    both, match, overlap = reported[0] & reported[1], b.run.match, Overlap()
    with damaged_lines_refused(b):
        for line, earlier in _paired_sentences(a, b, overlap):
            gold, cluster = _spans(line["gold"]), _cluster(line, line["text"])
            tallies = [tally(gold, _spans(own), line["text"], match) for own in (earlier, line["predicted"])]
            measures = {Measure("accuracy", "micro_f1", None, "f1"): tallies}
            if "group" in line and ("fairness", line["group"]) in both:
                measures[Measure("fairness", "group_f1", line["group"], "f1")] = tallies
            # F1 could hide more leaks behind less over-masking, and a mask's own type means nothing.
            by_label = ("entities_masked", "recall") if match == "masked" else ("label_f1", "f1")
            if match == "masked":
                measures[Measure("accuracy", "entities_masked", None, "recall")] = tallies
            for label in sorted({span.label for one in tallies for spans in one for span in spans}):
                if ("accuracy", label) in both:
                    measures[Measure("accuracy", by_label[0], label, by_label[1])] = [
                        Tally(*([span for span in spans if span.label == label] for spans in one))
                        for one in tallies
                    ]
            for measure, own in measures.items():
                counts.add(measure, cluster, *(_ratio(measure.metric, *one.counts) for one in own))
    return overlap


def new_mistakes(
    earlier: SavedRun, later: SavedRun
) -> Iterator[tuple[SentenceLine, list[SpanJson], list[Difference]]]:
    """The later run's sentences that have mistakes that the earlier did not make, with its predictions."""
    with damaged_lines_refused(later):
        for line, before in _paired_sentences(earlier, later, Overlap()):
            if before == line["predicted"]:
                continue
            old, new = (
                mistakes(_spans(line["gold"]), _spans(own), line["text"], later.run.match)
                for own in (before, line["predicted"])
            )
            known = {one.expected or one.actual for one in old}
            if fresh := [one for one in new if (one.expected or one.actual) not in known]:
                yield line, before, fresh


def _paired_sentences(
    a: SavedRun, b: SavedRun, overlap: Overlap
) -> Iterator[tuple[SentenceLine, list[SpanJson]]]:
    """B's lines with A's predictions, where both answered. The others are counted in `overlap`."""
    with damaged_lines_refused(a):
        earlier = {key: line["predicted"] for key, line in _keyed(a)}
    for key, line in _keyed(b):
        if key not in earlier:
            overlap.only_b += 1
            continue
        overlap.shared += 1
        if (predicted := earlier.pop(key)) is None or line["predicted"] is None:
            overlap.errored += 1
            overlap.newly_errored += predicted is not None
        else:
            yield line, predicted
    overlap.only_a = len(earlier)


def _keyed(saved: SavedRun) -> Iterator[tuple[tuple[int, int], SentenceLine]]:
    """Sentences pair when text and gold labels agree, wherever they stand in the data."""
    copies: Counter[int] = Counter()
    for line in saved.sentences():
        content = hash((line["text"], *sorted(map(tuple, line["gold"]))))
        copies[content] += 1
        yield (content, copies[content]), line


def _cluster(line: CaseLine | SentenceLine, text: str) -> Hashable:
    """What was sampled: the document where the data marks them, or else the text."""
    return line.get("document", text)


def _spans(spans: Sequence[SpanJson] | None) -> list[Span]:
    return [Span(*span) for span in spans or ()]


def _ratio(metric: str, hits: int, false_alarms: int, misses: int) -> tuple[int, int]:
    return (hits, hits + misses) if metric == "recall" else (2 * hits, 2 * hits + false_alarms + misses)


def _answer(case: CaseLine) -> _Answer:
    sees = bool(case["expected"])
    # An entity inside added context is in `actual`, but is ignored.
    says = sees or case["pass"] is False
    missed = sum(1 for failure in case.get("failures") or () if failure["expected"]) if "group" in case else 0
    return _Answer(case["pass"], sees, says, missed)


def _touched(entities: Sequence[SpanJson], found: Sequence[SpanJson]) -> int:
    """How many of the entities overlap a found one."""
    ordered = sorted(found)
    starts, reach = (
        [span[0] for span in ordered],
        list(accumulate((span[1] for span in ordered), max, initial=0)),
    )
    return sum(reach[bisect_left(starts, entity[1])] > entity[0] for entity in entities)
