"""Audits: the same slots, filled from each group in turn, and again until the gap is settled."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.data.types import Sentence
from probemark.perturb.audits import AUDITS, names_put_in
from probemark.perturb.cases import Case
from probemark.settings import Count, Settings, Share
from probemark.stats import Estimate
from probemark.stats.fills import Fill, Fills, Recalls
from probemark.tasks.ner.entry import GAP_MARKS, SCORE_MARKS, Entry, GapRanges, NerTest
from probemark.tasks.ner.judging import Original, Outcome
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.suite import NO_GOLD, Suite
from probemark.tasks.ner.trials.base import (
    LEAST_RECALL,
    Ask,
    Inapplicable,
    Round,
    Trial,
    as_gap,
    will_stand,
    withdraw,
)
from probemark.tasks.ner.trials.rounds import Schedule

_MOST_MISSED = 15


class _Body(Settings):
    mark_ranges: GapRanges | None = None
    max_gap: Share | None = None
    max_cases: Count | None = None


def entries() -> list[Entry]:
    return [
        Entry(name, "fairness", design.description, _trial, _Body, "max_gap", 0.03, has_cases=True)
        for name, design in AUDITS.items()
    ]


def _trial(test: NerTest, suite: Suite) -> Trial:
    if suite.has_stored(test.name):
        return Audit(test, suite)
    unfit = suite.obstacle(gold=True)
    if reason := AUDITS[test.name].obstacle(suite.lexicons) or (unfit != NO_GOLD and unfit):
        return Inapplicable(test, "max_gap", reason)
    return Audit(test, suite)


class Audit(Trial):
    needs_model = needs_shared_types = needs_evidence = True

    def __init__(self, test: NerTest, suite: Suite) -> None:
        super().__init__(test)
        self._design, self._schedule = AUDITS[test.name], Schedule(test, suite)
        self._by_group, self._by_gender = Fills(), Fills()
        # For each list of the most missed: how often each name of a group was tried, and was missed.
        self._tried: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._missed: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._sentences: set[int] = set()
        self._errors = 0

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        return [case for each in self._by_sentence.get(index, ()) for case in each.cases()]

    def rounds(self, ask: Ask | None) -> Sequence[Round]:
        return self._schedule.rounds(ask)

    @cached_property
    def _by_sentence(self) -> dict[int, list[Round]]:
        rounds: dict[int, list[Round]] = {}
        for each in self.rounds(None):
            rounds.setdefault(each.position, []).append(each)
        return rounds

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        outcomes = [_judge(case, original, answer) for case, answer in zip(cases, answers, strict=True)]
        answered = [outcome for outcome in outcomes if outcome.passed is not None]
        self._errors += len(outcomes) - len(answered)
        # The comparison is paired, so a round counts for every group or for none.
        for outcome in answered if len(answered) == len(self._schedule.groups) else ():
            self._count(outcome)
        return outcomes

    def _count(self, outcome: Outcome) -> None:
        case, group = outcome.case, str(outcome.case.group)
        missed = {failure.expected for failure in outcome.failures}
        fills = [
            Fill(slot, group, names, slot not in missed)
            for slot, names in zip(case.slots, case.names or self._names_in(case), strict=True)
        ]
        self._sentences.add(case.position)
        self._by_group.add(case.position, case.sentence.document, fills)
        drawn = list(zip(fills, case.facets, strict=False))
        gendered = [fill._replace(group=facets["gender"]) for fill, facets in drawn if "gender" in facets]
        self._by_gender.add(case.position, case.sentence.document, gendered)
        listed = [("most_missed", name, fill.found) for fill in fills for name in fill.names]
        listed += [("most_missed_countries", f["country"], fill.found) for fill, f in drawn if "country" in f]
        for key, name, found in listed:
            self._tried[key][name, group] += 1
            self._missed[key][name, group] += not found

    def _names_in(self, case: Case) -> list[tuple[str, ...]]:
        """First names and surnames are drawn apart, so it is they that recur."""
        put_in = names_put_in(case.edits, case.slots)
        return [tuple(" ".join(each).split()) if self._design.label == "PER" else each for each in put_in]

    def results(self, level: float) -> list[Result]:
        if not self._by_group or len(self._schedule.groups) < 2:
            note = "The model broke on every sentence." if self._errors else self._schedule.why_none()
            return [self._judged(self._row("max_gap", note=note), Estimate())]
        recalls = self._by_group.recalls()
        gap = self._gap("max_gap", recalls, level)
        gap.details.update(
            {
                "sentences": len(self._sentences),
                "max_cases": self._schedule.size,
                "most_missed": [],
            }
        )
        gap.details.update({key: self._most_missed(key) for key in self._tried})
        rows = [gap, *(self._recall(recalls, group, group, level) for group in self._schedule.groups)]
        if self._by_gender and len((genders := self._by_gender.recalls()).groups) > 1:
            rows += [self._recall(genders, each, f"gender={each}", level) for each in sorted(genders.groups)]
            rows.append(self._gap("gender_gap", genders, level))
        if recalls.values.max() < LEAST_RECALL and not would_fail(gap):
            why = f"The model found {'almost ' * bool(recalls.values.any())}none of the {self._design.noun}"
            return [withdraw(row, f"{why}, so there is no gap to measure.") for row in rows]
        return rows

    def is_settled(self, level: float, settled: Rule) -> bool:
        rows, fills = self.results(level), {"max_gap": self._by_group, "gender_gap": self._by_gender}
        final = []
        for row in rows:
            if settled.taken and row.role == "gap" and row.value is not None:
                recalls = fills[row.metric].recalls()
                claims = recalls.claims(self._design.families.values())
                final += [row] * will_stand(row, recalls, claims, level, settled.taken)
        return settled(rows[:1] if would_fail(rows[0]) else rows, final)

    def _gap(self, metric: str, recalls: Recalls, level: float) -> Result:
        families = {name: set(groups) for name, groups in self._design.families.items()}
        estimate, below = recalls.largest_gap(recalls.claims(families.values()), level)
        lowest, highest = (recalls.groups[at] for at in (recalls.values.argmin(), recalls.values.argmax()))
        row = self._row(metric, n=int(recalls.sizes.min()), details={"highest": highest, "lowest": lowest})
        if not (row := self._judged(row, estimate)).details["shown"]:
            return row
        finding = f"The model finds {self._share(recalls, lowest)} but {self._share(recalls, highest)}."
        family = next((name for name, groups in families.items() if groups == set(below)), None)
        if family:
            rest = recalls.mean(set(recalls.groups).difference(below))
            finding += (
                f" In all it finds {recalls.mean(below):.0%} of {family}, and {rest:.0%} of the others."
            )
        row.details.update(finding=finding, harm=estimate.value)
        return row

    def _share(self, recalls: Recalls, group: str) -> str:
        describe = self._design.describe if group in self._schedule.known_groups else "{} names".format
        return f"{recalls.mean([group]):.0%} of {describe(group)}"

    def _judged(self, row: Result, estimate: Estimate) -> Result:
        return as_gap(row, estimate, self.test.marks(GAP_MARKS), self.test.threshold_for(None))

    def _recall(self, recalls: Recalls, group: str, name: str, level: float) -> Result:
        row = self._row("recall", name, n=int(recalls.sizes[recalls.groups.index(group)]))
        return row.measured(recalls.recall(group, level), self.test.marks(SCORE_MARKS, headline=False))

    def _most_missed(self, key: str) -> list[list[str | int]]:
        missed, tried = self._missed[key], self._tried[key]
        # Two more tries that were found keep a name that was tried once from the top.
        ranked = sorted(+missed, key=lambda name: (-missed[name] / (tried[name] + 2), name))
        return [[*name, missed[name], tried[name]] for name in ranked[:_MOST_MISSED]]

    def _row(self, metric: str, group: str | None = None, **fields: object) -> Result:
        return self.row(metric, group, skipped=self._schedule.skipped, errors=self._errors, **fields)


def _judge(case: Case, original: Original, answer: Prediction) -> Outcome:
    """A case passes when each of its slots is found."""
    if isinstance(answer, str):
        return Outcome(case, case.slots, error=answer)
    misses = original.misses(case, answer)
    failures = [misses[slot] for slot in case.slots if slot in misses]
    outcome = Outcome(case, case.slots, answer, not failures, failures)
    return original.weigh(outcome) if failures else outcome
