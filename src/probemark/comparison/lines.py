"""Pair two runs' cases and sentences. An entity model's measures come from these, as in every release."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probemark.comparison.counts import Measure, Overlap, PairedCounts, Ratio, Source
from probemark.core.figures import GOLD, PERTURBED, CaseFilter
from probemark.store.reading import SavedRun, damaged_lines_refused
from probemark.store.schema import Line, SpanJson
from probemark.text import Span
from probemark.text.labels import canonical
from probemark.text.masks import Mask, merged
from probemark.text.matching import Match, Tally, mistakes, tally

ENTITIES_FOUND = Measure("overall", "entities_found", None, "share")
ALL_CHANGES = Measure("overall", "all_perturbations", None, "pass_rate")
_EXAMPLES_PER_TEST = 10


@dataclass
class Turned:
    """Cases that only one model gets wrong: all their ids by test, and a few of that model's lines."""

    ids: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    examples: list[Line] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(map(len, self.ids.values()))

    def pairs(self, a: SavedRun, b: SavedRun) -> Iterator[tuple[Line, Line]]:
        """Each case's line in either run."""
        if wanted := {(test, key) for test, ids in self.ids.items() for key in ids}:
            first = {key: case for case in a.cases() if (key := (case["test"], case["id"])) in wanted}
            yield from (
                (first[key], case) for case in b.cases() if (key := (case["test"], case["id"])) in first
            )

    def harmful(self, right: SavedRun, wrong: SavedRun) -> "Turned":
        """Without the cases where gold shows that the changed answer is no worse than the other model's."""
        kept, match = Turned(), wrong.run.match
        for good, bad in self.pairs(right, wrong):
            if "effect" in bad and not (bad["effect"] == "broke" and _is_worse(good, bad, match)):
                continue
            kept.ids[bad["test"]].append(bad["id"])
            if len(kept.ids[bad["test"]]) <= _EXAMPLES_PER_TEST:
                kept.examples.append(bad)
        return kept


@dataclass
class Agreement:
    """How alike two models answer: the F1 between their classes, or the characters that they mark."""

    match: Match
    alike: int = 0
    marked: int = 0

    def add(self, a: str | Sequence[SpanJson], b: str | Sequence[SpanJson]) -> None:
        one, other = self._marks(a), self._marks(b)
        self.alike += 2 * len(one & other)
        self.marked += len(one) + len(other)

    def _marks(self, answer: str | Sequence[SpanJson]) -> set[Hashable]:
        if isinstance(answer, str):
            return {answer}
        typed = self.match != "masked"
        return {(at, typed and canonical(own)) for start, end, own in answer for at in range(start, end)}


class _Answer(NamedTuple):
    passed: bool | None
    # Whether it found an entity in the original.
    sees_entities: bool
    # In an audit, how many of the names that were put in it missed.
    missed: int


class CasePairs:
    """Streams B's cases past a small record of each of A's. Tests in `counted` bring their own counts."""

    def __init__(self, a: SavedRun, b: SavedRun, counts: PairedCounts, counted: set[str]) -> None:
        self.overlap, self.broken, self.fixed = Overlap(), Turned(), Turned()
        self._counts, self._counted, self.agreement = counts, counted, Agreement(b.run.match)
        self._categories = {row.test: row.category for row in b.run.results}
        self._found: dict[int, list[SpanJson]] = {}
        answers, distinct = {}, dict[_Answer, _Answer]()
        with damaged_lines_refused(a):
            for case in a.cases():
                answer = _answer(case)
                answers[hash((case["test"], case["id"]))] = distinct.setdefault(answer, answer)
                if self._is_derived(case) and "group" not in case and case["expected"] is not None:
                    self._found.setdefault(hash(case["original"]), case["expected"])
        with damaged_lines_refused(b):
            later = ((hash((case["test"], case["id"])), case) for case in b.cases())
            for before, case in self.overlap.match(answers, later):
                if self.overlap.add(before.passed is not None, case["pass"] is not None):
                    self._add(case, before, _answer(case))
            self.broken, self.fixed = self.broken.harmful(a, b), self.fixed.harmful(b, a)

    def _is_derived(self, case: Line) -> bool:
        return case["test"] not in self._counted and "expected" in case

    def _add(self, case: Line, a: _Answer, b: _Answer) -> None:
        test, source, good = case["test"], Source.of_line(case), [bool(a.passed), bool(b.passed)]
        category = self._categories.get(test, "robustness")
        if self._is_derived(case) and "group" in case:
            tried = len(case["expected"] or ())
            found = [(max(0, tried - answer.missed), tried) for answer in (a, b)]
            for group in (None, case["group"]):
                self._counts.add(Measure(category, test, group, "recall"), source, *found)
        elif self._is_derived(case):
            self._add_entities_found(case, source)
            # An entity inside added context is in `actual`, but is ignored.
            if all(good) and not a.sees_entities and not b.sees_entities:
                return
            gold = case["gold_original"]
            has_entities = (a.sees_entities or b.sees_entities) if gold is None else bool(gold)
            # Finding nothing twice is consistent, but it is a pass only where there is nothing to find.
            good = [bool(one.passed) and (one.sees_entities or not has_entities) for one in (a, b)]
            for measure in (ALL_CHANGES, Measure(category, test, None, "pass_rate")):
                self._counts.add(measure, source, (good[0], 1), (good[1], 1))
        if good[0] != good[1]:
            (self.fixed if good[1] else self.broken).ids[test].append(case["id"])

    def _add_entities_found(self, case: Line, source: Source) -> None:
        """A model that keeps only the easy entities becomes more consistent. This shows the price."""
        if (before := self._found.pop(hash(case["original"]), None)) is None:
            return
        a, b, gold = _spans(before), _spans(case["expected"]), case["gold_original"]
        self.agreement.add(before, case["expected"])
        entities = merged([*a, *b]) if gold is None else _spans(gold)
        touched = (sum(map(bool, map(Mask("", own).touches, entities))) for own in (a, b))
        self._counts.add(ENTITIES_FOUND, source, *((count, len(entities)) for count in touched))


def pair_sentences(a: SavedRun, b: SavedRun, counts: PairedCounts) -> tuple[Overlap, Agreement]:
    """F1 against gold: over everything, and for each label and group that both runs report."""
    first, second = ({(row.category, row.group) for row in saved.run.results} for saved in (a, b))
    reported, match = first & second, b.run.match
    overlap, agreement = Overlap(), Agreement(match)
    with damaged_lines_refused(b):
        for before, line in paired_sentences(a, b, overlap):
            if line["gold"] is None:
                agreement.add(before["predicted"], line["predicted"])
            elif not isinstance(line["gold"], str):
                old, new = (dict(_scores(each, match)) for each in (before, line))
                for key in old | new:
                    if key.group is None or (key.category, key.group) in reported:
                        counts.add(key, Source.of_line(line), old.get(key, (0, 0)), new.get(key, (0, 0)))
    return overlap, agreement


def _scores(line: Line, match: Match) -> Iterator[tuple[Measure, Ratio]]:
    text, gold, predicted = line["text"], _spans(line["gold"]), _spans(line["predicted"])
    counted = tally(gold, predicted, text, match)
    yield Measure("accuracy", "micro_f1", None, "f1"), _ratio("f1", counted)
    if "group" in line:
        yield Measure("fairness", "group_f1", line["group"], "f1"), _ratio("f1", counted)
    test, metric = ("entities_masked", "recall") if match == "masked" else ("label_f1", "f1")
    # A redactor's F1 could hide more leaks behind less over-masking, and is perfect if all is masked.
    if match == "masked":
        yield Measure("accuracy", test, None, metric), _ratio(metric, counted)
        kept, other = (Mask(text, own).showing(0, len(text)) for own in ([*gold, *predicted], gold))
        yield Measure("accuracy", "other_text_kept", None, "share"), (kept, other)
    for label in sorted({span.label for spans in counted for span in spans}):
        own = Tally(*([span for span in spans if span.label == label] for spans in counted))
        yield Measure("accuracy", test, label, metric), _ratio(metric, own)


def paired_sentences(a: SavedRun, b: SavedRun, overlap: Overlap) -> Iterator[tuple[Line, Line]]:
    """A's line and B's, where both answered. The others are counted in `overlap`."""
    with damaged_lines_refused(a):
        earlier = {key: (line["sentence"], line["predicted"]) for key, line in _keyed(a)}
    for (position, predicted), line in overlap.match(earlier, _keyed(b)):
        if overlap.add(predicted is not None, line["predicted"] is not None):
            same = {name: line[name] for name in ("text", "gold", "group") if name in line}
            yield same | {"sentence": position, "predicted": predicted}, line


def has_new_mistake(before: Line, after: Line, match: Match) -> bool:
    """Whether the second line of a labelled sentence has a mistake that the first has not."""
    if after["gold"] is None or before["predicted"] == after["predicted"]:
        return False
    if isinstance(after["gold"], str):
        return bool(before["predicted"] == after["gold"])
    gold, old, new = map(_spans, (after["gold"], before["predicted"], after["predicted"]))
    return _adds_a_mistake(after["text"], gold, old, new, match)


def case_filter(measure: Measure) -> CaseFilter | None:
    """Finds the cases behind one of this module's measures."""
    _, test, group, metric = measure
    if metric.endswith("share"):
        return None
    if test == "entities_masked":
        return {"test": GOLD} | ({"missed": group} if group else {"kind": "lost"})
    where = GOLD if metric == "f1" else PERTURBED if measure == ALL_CHANGES else test
    return {"test": where} | ({"type" if test == "label_f1" else "group": group} if group else {})


def _spans(spans: Sequence[SpanJson] | None) -> list[Span]:
    return [Span(*span) for span in spans or ()]


def _is_worse(good: Line, bad: Line, match: Match) -> bool:
    """On the changed text. A case holds the models' own labels, so conventions are levelled first."""
    if not isinstance(bad.get("gold"), list):
        return True
    gold, old, new = (
        [Span(start, end, canonical(label)) for start, end, label in spans or ()]
        for spans in (bad["gold"], good["actual"], bad["actual"])
    )
    return _adds_a_mistake(bad["test_case"], gold, old, new, match)


def _adds_a_mistake(text: str, gold: list[Span], old: list[Span], new: list[Span], match: Match) -> bool:
    was, now = ({x.expected or x.actual for x in mistakes(gold, own, text, match)} for own in (old, new))
    return bool(now - was)


def _keyed(saved: SavedRun) -> Iterator[tuple[tuple[int, int], Line]]:
    """Sentences pair when text and gold labels agree, wherever they stand in the data."""
    copies: Counter[int] = Counter()
    for line in saved.sentences():
        gold = line["gold"]
        content = hash((line["text"], frozenset(map(tuple, gold)) if isinstance(gold, list) else gold))
        copies[content] += 1
        # An LLM's answer that holds no label is a wrong answer, and no error.
        unread = line["predicted"] is None and "answer" in line
        yield (content, copies[content]), {**line, "predicted": ""} if unread else line


def _ratio(metric: str, counted: Tally) -> Ratio:
    hits, false_alarms, misses = counted.counts
    return (hits, hits + misses) if metric == "recall" else (2 * hits, 2 * hits + false_alarms + misses)


def _answer(case: Line) -> _Answer:
    missed = sum(1 for failure in case.get("failures") or () if failure["expected"]) if "group" in case else 0
    return _Answer(case["pass"], bool(case.get("expected")), missed)
