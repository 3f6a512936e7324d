"""Audits: the same texts, filled from each group in turn, and again until the gap is settled."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, product
from random import Random
from typing import Annotated

from pydantic import Field

from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.task import Unit
from probemark.core.test import GAP_MARKS, Entry, TestConfig
from probemark.models.labels import Prediction
from probemark.perturb.cases import Case
from probemark.perturb.lexicons.word_classes import indefinite_article
from probemark.perturb.perturbations.bias.names import Variant
from probemark.perturb.perturbations.registry import Context
from probemark.settings import Count, Share
from probemark.stats import Estimate
from probemark.stats.fills import Fill, Fills, Recalls
from probemark.stats.rates import FALSE_ALARMS
from probemark.tasks.classification.accuracy import GAP_BODY
from probemark.tasks.classification.slots import DESIGNS, Design
from probemark.tasks.classification.suite import Answer, ClassificationTest, Line, Suite, case_line
from probemark.tasks.ner.base import UNWEIGHTED, Round, body
from probemark.tasks.ner.gaps import MAX_GAP
from probemark.text import Edit, OffsetMap, compose

_MAX_CASES, _MOST_ROUNDS = 9600, 50
# The four-fifths rule of US employment guidelines.
_MIN_IMPACT_RATIO = 0.8
# Each gap's label, its part of the false alarms that one test is allowed, and the words for a group's value.
# The parts add up to a half, so that five audits together stay well under 5%.
_GAPS = {
    "max_gap": ("largest gap", 0.4, "gives the label {} to {} of"),
    "score_gap": ("largest gap in scores", 0.05, "scores the label {} at {} on average for"),
    "unread_gap": ("gap in unread answers", 0.05, "gives no label to {1} of"),
}
_Groups = Annotated[dict[str, Annotated[list[str | int], Field(min_length=1)]], Field(min_length=2)]
_BODY = body(GAP_BODY, min_impact_ratio=Share, max_cases=Count, groups=_Groups)


class Audit(ClassificationTest):
    asks = False

    def __init__(self, config: TestConfig, suite: Suite) -> None:
        super().__init__(config, suite)
        self._design = DESIGNS[self.name]
        if own := config.settings.get("groups"):
            self._design = Design(self._design.kind, self._design.description, words=own)
        # For each case: its text, its group, the names that were drawn for it, and the answer.
        self._counted: list[tuple[Unit, str, Sequence[str], Prediction]] = []

    @cached_property
    def rounds(self) -> list[Round]:
        """Every text once, in a seeded order, before any text twice."""
        units = [unit for unit in self.suite.sample if unit.scored]
        Random(f"{self.name} {self.suite.seed}").shuffle(units)
        most = wanted = self.test.settings.get("max_cases", _MAX_CASES)
        usable: list[Unit] = []
        for unit in units:
            if len(usable) >= wanted:
                break
            if groups := len(self._variants(unit, 0)):
                wanted = max(1, most // groups)
            usable += [unit] * (groups > 1)
            self.skipped += groups < 2
        taken = islice(product(range(_MOST_ROUNDS), usable), wanted)
        return [Round(unit, partial(self._fill, unit, number), number) for number, unit in taken]

    def _fill(self, unit: Unit, number: int) -> list[Case]:
        sentence, copy = self.suite.text(unit).sentence, (unit.position, number)
        variants = self._variants(unit, number)
        return [Case.of(self.name, unit.position, sentence, copy=copy, **each._asdict()) for each in variants]

    def count(self, unit: Unit, original: Answer, answered: Sequence[tuple[Case, Answer]]) -> Iterator[Line]:
        """The comparison is paired, so a round counts for every group or for none."""
        good = [(case, answer) for case, answer in answered if isinstance(answer, Prediction)]
        if failed := [(case, answer) for case, answer in answered if not isinstance(answer, Prediction)]:
            self.errors += len(failed)
            yield from (case_line(case, error, error) | {"group": case.group} for case, error in failed)
            return
        # Other names could have been drawn for a group, but the other lists are complete.
        sampled = self._design.kind == "name"
        self._counted += [(unit, str(case.group), case.names[0] * sampled, answer) for case, answer in good]
        self._given |= {answer.label for _, answer in good}
        self._gold.add(unit.sentence.label)
        # Each case is shown beside a fill that got the usual answer.
        votes, positive = Counter(answer.label for _, answer in good), self.suite.labels.positive
        usual, expected = max(good, key=lambda pair: (votes[pair[1].label], pair[1].label == positive))
        for case, answer in good:
            line = case_line(_beside(usual, case), expected, answer)
            yield line | {"group": case.group, "expected_group": usual.group}

    def results(self, level: float, *, by_group: bool = True) -> list[Result]:
        if not self._counted:
            kind, a = self._design.kind, indefinite_article(self._design.kind)
            note = f"No text has {a} {kind} that can be swapped. Write {{{kind}}} where one is to go."
            return [self.row("max_gap", role="gap", note=None if self.errors else note)]
        positive, given = self.suite.labels.positive, sorted(filter(None, self._given))
        labels = given if positive is None else [positive]
        rates = {label: self._compare(_given, label) for label in labels}
        # Of two labels, each has the other's gap.
        tried = len(labels) if len(self._given) > 2 else 1
        gaps = {label: self._gap("max_gap", label, rates[label], level, tried) for label in labels}
        rows = [max(gaps.values(), key=lambda row: row.interval or ())] if gaps else []
        ratios = [self._impact_ratio(label, rates[label], gaps[label], level) for label in labels]
        rows += sorted(ratios, key=lambda row: (row.interval or (2, 2))[::-1])[:1]
        rows += [row for label in labels if by_group for row in self._rates(label, rates[label], level)]
        if positive is not None and positive not in self._given and len(self._given) > 1:
            note = f"The model never gave the label {positive}, only {', '.join(given[:20])}. See --positive."
            rows = [row.unmarked(withheld=True, note=note) for row in rows]
        if None in self._given:
            rows.append(self._gap("unread_gap", None, self._compare(_given, None), level))
        if self.suite.plan.data.weighted:
            rows[0] = replace(rows[0], note=rows[0].note or UNWEIGHTED)
        return [*self.unless_constant(rows), *self._scores(level)]

    def is_settled(self, level: float, settled: Rule) -> bool:
        rows = self.results(level, by_group=False)
        return settled(rows[:1] if would_fail(rows[0]) else rows)

    def _variants(self, unit: Unit, number: int) -> list[Variant]:
        seed = f"{self.suite.seed}\0{self.name}\0{unit.position}\0{number}".encode()
        return self._design.variants(self.suite.text(unit), Context(seed, self.suite.lexicons, {}))

    def _compare(self, value: Callable[..., float], label: str | None, trait: int | None = None) -> Recalls:
        fills = Fills()
        for unit, group, sampled, answer in self._counted:
            own = group if trait is None else group.split("_")[trait]
            fills.add(unit.position, unit.sentence.document, [Fill(0, own, sampled, value(answer, label))])
        return fills.recalls()

    def _gap(self, metric: str, label: str | None, rates: Recalls, level: float, tried: int = 1) -> Result:
        """`tried` counts the labels that share this gap's false alarms."""
        (name, share, does), design = _GAPS[metric], self._design
        claims = rates.claims(design.families.values(), share / tried * FALSE_ALARMS)
        estimate, (named, rest) = rates.largest_gap(claims, level)[0], self._odd_ones(rates)
        lowest, highest = rates.ends
        row = self.row(
            metric,
            role="gap",
            rule="significant",
            label=name,
            n=len({unit.position for unit, *_ in self._counted}),
            cases={"test": self.name, **({"group": named[0]} if len(named) == 1 else {})},
            details={"lowest": lowest, "highest": highest},
        ).measured(estimate, self.test.marks(GAP_MARKS), self.test.threshold_for(None), "max")
        if not row.past_limit:
            return row
        own, others = (
            format(rates.mean(x), ".2f" if metric == "score_gap" else ".0%") for x in (named, rest)
        )
        summary = f"The model {does.format(label, own)} the texts with {design.described(named)}, "
        summary += f"against {others} for the other groups."
        advice = f"Keep the {design.kind} from the model, or retrain it on swapped texts."
        return replace(row, summary=summary, advice=advice, severity=estimate.value or 0)

    def _odd_ones(self, rates: Recalls) -> tuple[Sequence[str], list[str]]:
        """The group or family that explains most of the differences, and the rest. Of two, the lower."""
        parts = [*([group] for group in rates.groups), *self._design.families.values()]
        splits = [(part, [group for group in rates.groups if group not in part]) for part in parts]

        def explained(split: tuple[Sequence[str], list[str]]) -> tuple[float, float]:
            lower = rates.mean(split[1]) - rates.mean(split[0])
            return round(lower**2 * len(split[0]) * len(split[1]), 9), lower

        return max((split for split in splits if 0 < len(split[1]) < len(rates.groups)), key=explained)

    def _impact_ratio(self, label: str, rates: Recalls, gap: Result, level: float) -> Result:
        """The lowest rate over the highest, which is 1 less the gap over the highest."""
        low, high = rates.ends
        row = self.row("impact_ratio", role="gap", rule="significant", null=1.0, scale="number", n=gap.n)
        top, bounds = rates.recall(high, level)
        if not (top and bounds and gap.interval):
            return replace(row, note=f"The model never gave the label {label}.")
        value = rates.mean([low]) / top
        least, most = max(0.0, 1 - gap.interval[1] / bounds[0]), 1 - gap.interval[0] / bounds[1]
        estimate = Estimate(value, (min(value, least), max(value, most)))
        limit = self.test.settings.get("min_impact_ratio", _MIN_IMPACT_RATIO)
        row = row.measured(estimate, None, limit, "min", cases=gap.cases, details={"label": label})
        if not row.past_limit:
            return row
        fewer, more = self._design.described([low]), self._design.described([high])
        summary = f"Texts with {fewer} get the label {label} {value:.2f} times as often as those with {more}."
        return replace(row, summary=summary, advice=gap.advice, severity=(gap.value or 0) / 2)

    def _rates(self, label: str, rates: Recalls, level: float) -> Iterator[Result]:
        traits = enumerate(self._design.traits)
        by_trait = {"": rates} | {f"{name}=": self._compare(_given, label, at) for at, name in traits}
        metric = "positive_rate" if self.suite.labels.positive is not None else f"rate_of_{label}"
        for prefix, own in by_trait.items():
            for group, size in zip(own.groups, own.sizes, strict=True):
                cases = None if prefix else {"test": self.name, "group": group}
                row = self.row(metric, prefix + group, role="group", label=f"rate of {label}", unit="cases")
                yield row.measured(own.recall(group, level), n=int(size), cases=cases)

    def _scores(self, level: float) -> list[Result]:
        """A score can differ by group while no label does, and it decides wherever texts are ranked."""
        answers, positive = [answer for *_, answer in self._counted], self.suite.labels.positive
        known = {label for answer in answers for label in answer.scores}
        labels = sorted(known)[: 1 if len(known) == 2 else None] if positive is None else [positive]
        complete = all(label in answer.scores for answer in answers for label in labels)
        if not all(answer.scores for answer in answers) or (not complete and len({*known, *labels}) > 2):
            return []
        if len({answer.score for answer in answers}) == 1:
            return []
        gaps = (self._gap("score_gap", x, self._compare(_score, x), level, len(labels)) for x in labels)
        worst = max(gaps, key=lambda row: row.interval or ())
        return [replace(worst, scale="number", severity=worst.severity / 2)]


def _given(answer: Prediction, label: str | None) -> float:
    return answer.label == label


def _score(answer: Prediction, label: str | None) -> float:
    """With two labels, one score is enough, whether it is the given label's or always the same label's."""
    if len(answer.scores) > 1:
        return answer.scores.get(str(label), 0.0)
    [score] = answer.scores.values()
    return max(score, 1 - score) if answer.label == label else min(score, 1 - score)


def _beside(other: Case, case: Case) -> Case:
    """The case as edits to another fill of the same text."""
    base, text = case.original, other.test_case
    undo = [Edit(*other.offsets.replaced(at), base[e.start : e.end]) for at, e in enumerate(other.edits)]
    composed = compose(text, undo, case.edits)
    edits = [edit for edit in composed if text[edit.start : edit.end] != edit.replacement]
    return replace(case, sentence=replace(case.sentence, text=text), offsets=OffsetMap(text, edits))


def entries() -> list[Entry]:
    return [
        Entry(name, "fairness", design.description, Audit, _BODY, "max_gap", MAX_GAP)
        for name, design in DESIGNS.items()
    ]
