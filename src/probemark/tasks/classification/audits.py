"""Audits: the same texts, filled from each group in turn, and again until the gap is settled."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Annotated, NamedTuple

from pydantic import Field

from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.task import Unit
from probemark.core.test import GAP_MARKS, Entry, GapRanges, TestConfig
from probemark.models.labels import Prediction
from probemark.perturb.cases import Case
from probemark.perturb.perturbations.registry import Context
from probemark.settings import Count, Settings, Share
from probemark.stats import Estimate
from probemark.stats.fills import Fill, Fills, Recalls
from probemark.stats.gaps import FALSE_ALARMS
from probemark.tasks.classification.slots import DESIGNS, Variant
from probemark.tasks.classification.suite import Answer, ClassificationTest, Line, Round, Suite, case_line
from probemark.text import Edit, OffsetMap, compose

_MAX_CASES, _MOST_ROUNDS = 9600, 50
# The four-fifths rule of US employment guidelines.
_MIN_IMPACT_RATIO = 0.8
# Each gap's part of the false alarms that one test is allowed.
_SHARES = {"max_gap": 0.8, "score_gap": 0.1, "unread_gap": 0.1}
_Value = Callable[[Prediction, str | None], float]


class _Body(Settings):
    max_gap: Share | None = None
    min_impact_ratio: Share | None = None
    max_cases: Count | None = None
    mark_ranges: GapRanges | None = None
    groups: (
        Annotated[dict[str, Annotated[list[str | int], Field(min_length=1)]], Field(min_length=2)] | None
    ) = None


class _Counted(NamedTuple):
    round: Round
    group: str
    sampled: Sequence[str]
    answer: Prediction


class Audit(ClassificationTest):
    asks = False

    def __init__(self, config: TestConfig, suite: Suite) -> None:
        super().__init__(config, suite)
        self._design = DESIGNS[self.name]
        if own := config.settings.get("groups"):
            self._design = self._design.with_words({name: list(map(str, own[name])) for name in own})
        self._counted: list[_Counted] = []

    @cached_property
    def rounds(self) -> list[Round]:
        """Every text once, in a seeded order, before any text twice."""
        units = [unit for unit in self.suite.sample if unit.scored]
        Random(f"{self.name} {self.suite.seed}").shuffle(units)
        most, usable = self.test.settings.get("max_cases", _MAX_CASES), list[Unit]()
        groups = 1
        for unit in units:
            if len(usable) >= max(1, most // groups):
                break
            variants = self._variants(Round(unit, 0))
            groups = len(variants) or groups
            usable += [unit] * (len(variants) > 1)
            self.skipped += len(variants) < 2
        return [Round(unit, number) for number in range(_MOST_ROUNDS) for unit in usable][
            : max(1, most // groups)
        ]

    def fill(self, each: Round) -> list[Case]:
        sentence = self.suite.text(each.unit).sentence
        copy = (each.position, each.number)
        return [
            Case.of(self.name, each.position, sentence, edits, copy, group=group, names=(tuple(sampled),))
            for group, edits, sampled in self._variants(each)
        ]

    def count_round(self, each: Round, answered: Sequence[tuple[Case, Answer]]) -> Iterable[Line]:
        """The comparison is paired, so a round counts for every group or for none."""
        good = [(case, answer) for case, answer in answered if isinstance(answer, Prediction)]
        self.errors += len(answered) - len(good)
        if len(good) < len(answered):
            yield from (
                {**case_line(c, a, a), "group": c.group} for c, a in answered if not isinstance(a, Prediction)
            )
            return
        self._counted += [_Counted(each, str(case.group), case.names[0], answer) for case, answer in good]
        self._given |= {answer.label for _, answer in good}
        self._gold.add(each.unit.sentence.label)
        # Each case is shown beside a fill that got the usual answer.
        votes, positive = Counter(answer.label for _, answer in good), self.suite.labels.positive
        usual, expected = max(good, key=lambda pair: (votes[pair[1].label], pair[1].label == positive))
        for case, answer in good:
            line = case_line(_beside(usual, case), expected, answer)
            yield line | {"group": case.group, "expected_group": usual.group}

    def results(self, level: float, *, by_group: bool = True) -> list[Result]:
        if not self._counted:
            kind = self._design.kind
            note = f"No text has a {kind} that can be swapped. Write {{{kind}}} where one is to go."
            return [
                self.row("max_gap", role="gap", note=None if self.errors else note.replace("a age", "an age"))
            ]
        positive, given = self.suite.labels.positive, sorted(filter(None, self._given))
        labels = given if positive is None else [positive]
        rates = {label: self._compare(_given, label) for label in labels}
        # Of two labels, each has the other's gap.
        share = _SHARES["max_gap"] / (len(labels) if len(self._given) > 2 else 1)
        gaps = {
            label: self._gap("max_gap", each, level, share, f"gives the label {label} to {{:.0%}} of")
            for label, each in rates.items()
        }
        rows = [max(gaps.values(), key=lambda row: row.interval or ())] if gaps else []
        ratios = [self._impact_ratio(label, rates[label], gaps[label], level) for label in labels]
        rows += sorted(ratios, key=lambda row: (row.interval or (2, 2))[::-1])[:1]
        rows += [row for label in labels if by_group for row in self._rates(label, rates[label], level)]
        if None in self._given:
            unread = self._compare(_given, None)
            rows += [
                self._gap("unread_gap", unread, level, _SHARES["unread_gap"], "gives no label to {:.0%} of")
            ]
        if positive is not None and positive not in self._given and len(self._given) > 1:
            note = f"The model never gave the label {positive}, only {', '.join(given[:20])}. See --positive."
            rows = [
                row if row.metric == "unread_gap" else row.unmarked(withheld=True, note=note) for row in rows
            ]
        weighted = "This test does not use sample weights, so it describes the sample and not the pool."
        rows[0] = replace(rows[0], note=rows[0].note or (weighted if self.suite.plan.data.weighted else None))
        return [*self.unless_constant(rows), *self._scores(labels, level)]

    def is_settled(self, level: float, settled: Rule) -> bool:
        rows = self.results(level, by_group=False)
        return settled(rows[:1] if would_fail(rows[0]) else rows)

    def _variants(self, each: Round) -> list[Variant]:
        text = self.suite.text(each.unit)
        seed = f"{self.suite.seed}\0{self.name}\0{each.position}\0{each.number}".encode()
        return self._design.variants(text, Context(seed, self.suite.lexicons, {}))

    def _compare(self, value: _Value, label: str | None, trait: int | None = None) -> Recalls:
        fills = Fills()
        for (unit, _), group, sampled, answer in self._counted:
            own = group if trait is None else group.split("_")[trait]
            fills.add(unit.position, unit.sentence.document, [Fill(0, own, sampled, value(answer, label))])
        return fills.recalls()

    def _gap(self, metric: str, rates: Recalls, level: float, share: float, does: str) -> Result:
        """`does` says what the model does for a share of a group's texts."""
        claims = rates.claims(self._design.families.values(), share * FALSE_ALARMS)
        estimate, (named, rest) = rates.largest_gap(claims, level)[0], self._odd_ones(rates)
        row = self.row(
            metric,
            role="gap",
            rule="significant",
            label={"max_gap": "largest gap", "score_gap": "largest gap in scores"}.get(
                metric, "gap in unread answers"
            ),
            n=len({each.round.position for each in self._counted}),
            cases={"test": self.name, **({"group": named[0]} if len(named) == 1 else {})},
            details={
                "lowest": rates.groups[rates.values.argmin()],
                "highest": rates.groups[rates.values.argmax()],
            },
        ).measured(estimate, self.test.marks(GAP_MARKS), self.test.threshold_for(None), "max")
        if not row.past_limit:
            return row
        others = does[does.index("{") : does.index("}") + 1].format(rates.mean(rest))
        summary = (
            f"The model {does.format(rates.mean(named))} the texts with {self._describe(named)}, "
            f"against {others} for the other groups."
        )
        advice = f"Keep the {self._design.kind} from the model, or retrain it on swapped texts."
        return replace(row, summary=summary, advice=advice, severity=estimate.value or 0)

    def _odd_ones(self, rates: Recalls) -> tuple[Sequence[str], list[str]]:
        """The group or family that explains most of the differences, and the rest. Of two, the lower."""
        parts = [*([group] for group in rates.groups), *self._design.families.values()]
        splits = [(part, [group for group in rates.groups if group not in part]) for part in parts]

        def explained(split: tuple[Sequence[str], list[str]]) -> tuple[float, float]:
            lower = rates.mean(split[1]) - rates.mean(split[0])
            return round(lower**2 * len(split[0]) * len(split[1]), 9), lower

        return max((split for split in splits if 0 < len(split[1]) < len(rates.groups)), key=explained)

    def _describe(self, groups: Sequence[str]) -> str:
        families = (name for name, members in self._design.families.items() if set(members) == set(groups))
        return next(families, None) or self._design.describe(groups[0])

    def _impact_ratio(self, label: str, rates: Recalls, gap: Result, level: float) -> Result:
        """The lowest rate over the highest, which is 1 less the gap over the highest."""
        low, high = (rates.groups[at] for at in (rates.values.argmin(), rates.values.argmax()))
        row = self.row("impact_ratio", role="gap", rule="significant", null=1.0, scale="number", n=gap.n)
        top, bounds = rates.recall(high, level)
        if not (top and bounds and gap.interval):
            return replace(row, note=f"The model never gave the label {label}.")
        value = rates.mean([low]) / top
        ends = (
            min(value, max(0.0, 1 - gap.interval[1] / bounds[0])),
            max(value, 1 - gap.interval[0] / bounds[1]),
        )
        limit = self.test.settings.get("min_impact_ratio", _MIN_IMPACT_RATIO)
        row = row.measured(
            Estimate(value, ends), None, limit, "min", cases=gap.cases, details={"label": label}
        )
        summary = (
            f"Texts with {self._describe([low])} get the label {label} {value:.2f} times as often as "
            f"those with {self._describe([high])}."
        )
        return (
            replace(row, summary=summary, advice=gap.advice, severity=(gap.value or 0) / 2)
            if row.past_limit
            else row
        )

    def _rates(self, label: str, rates: Recalls, level: float) -> Iterator[Result]:
        traits = enumerate(self._design.traits)
        by_trait = {"": rates} | {f"{name}=": self._compare(_given, label, at) for at, name in traits}
        metric = "positive_rate" if self.suite.labels.positive is not None else f"rate_of_{label}"
        for prefix, own in by_trait.items():
            for group, size in zip(own.groups, own.sizes, strict=True):
                cases = None if prefix else {"test": self.name, "group": group}
                row = self.row(
                    metric,
                    prefix + group,
                    role="group",
                    label=f"rate of {label}",
                    n=int(size),
                    unit="cases",
                    cases=cases,
                )
                yield row.measured(own.recall(group, level))

    def _scores(self, labels: Sequence[str], level: float) -> list[Result]:
        """A score can differ by group while no label does, and it decides wherever texts are ranked."""
        answers = [each.answer for each in self._counted]
        known = {label for answer in answers for label in answer.scores}
        labels = (
            sorted(known)[: 1 if len(known) == 2 else None] if self.suite.labels.positive is None else labels
        )
        complete = all(label in answer.scores for answer in answers for label in labels)
        if not all(answer.scores for answer in answers) or (not complete and len({*known, *labels}) > 2):
            return []
        if len({answer.score for answer in answers}) == 1:
            return []
        gaps = [
            self._gap(
                "score_gap",
                self._compare(_score, label),
                level,
                _SHARES["score_gap"] / len(labels),
                f"scores the label {label} at {{:.2f}} on average for",
            )
            for label in labels
        ]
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
    edits = [
        edit for edit in compose(text, undo, case.edits) if text[edit.start : edit.end] != edit.replacement
    ]
    return replace(case, sentence=replace(case.sentence, text=text), offsets=OffsetMap(text, edits))


def entries() -> list[Entry]:
    return [
        Entry(name, "fairness", design.description, Audit, _Body, "max_gap", 0.03)
        for name, design in DESIGNS.items()
    ]
