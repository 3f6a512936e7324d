"""Audits: the same slots, filled from each group in turn, and again until the gap is settled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import nlargest
from typing import Any

from probemark.core.figures import Table
from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import GAP_MARKS, SCORE_MARKS, Entry, GapRanges, TestConfig
from probemark.data.types import Sentence
from probemark.perturb.audits import AUDITS, names_put_in
from probemark.perturb.cases import Case
from probemark.settings import Count, Settings, Share
from probemark.stats import Estimate
from probemark.stats.fills import Claims, Fill, Fills, Recalls
from probemark.stats.gaps import FALSE_ALARMS
from probemark.tasks.ner.base import REPAIR, Ask, BaseTest, Round, Unsupported, withdraw
from probemark.tasks.ner.gaps import (
    LEAST_RECALL,
    MAX_GAP,
    as_gap,
    false_alarm_limit,
    is_finding,
    text_fill,
    will_stand,
)
from probemark.tasks.ner.judging import Faults, Original, Outcome
from probemark.tasks.ner.schedule import Schedule
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.suite import NO_GOLD, Suite
from probemark.text.wording import percent

_MOST_MISSED = 15
_LABELS = {
    "max_gap": "largest gap in recall",
    "gender_gap": "gap between men's and women's names",
    "false_alarm_gap": "largest gap in false alarms",
}


class _Body(Settings):
    mark_ranges: GapRanges | None = None
    max_gap: Share | None = None
    max_false_alarm_gap: Share | None = None
    max_cases: Count | None = None


def entries() -> list[Entry]:
    return [
        Entry(name, "fairness" if d.label else "bias", d.description, _build, _Body, "max_gap", MAX_GAP, True)
        for name, d in AUDITS.items()
    ]


def _build(test: TestConfig, suite: Suite) -> BaseTest:
    unfit = suite.unsupported(gold=True)
    reason = AUDITS[test.name].unsupported(suite.lexicons) or (unfit != NO_GOLD and unfit)
    if reason and not suite.has_stored(test.name):
        return Unsupported(test, "max_gap", reason)
    return Audit(test, suite)


class Audit(BaseTest):
    needs_model = needs_shared_types = needs_evidence = True
    uses_weights = False

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test)
        self._design, self._schedule = AUDITS[test.name], Schedule(test, suite)
        self._masked = suite.scorer.match == "masked"
        self._fills = {metric: Fills() for metric in _LABELS}
        # For the names and for their countries: how often each was tried in a group, and was missed.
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
        """A case passes when each of its slots is found, and it has no new false alarm."""
        outcomes, answered = [], []
        for case, answer in zip(cases, answers, strict=True):
            if isinstance(answer, str):
                outcomes.append(Outcome(case, case.slots, error=answer))
                continue
            answered.append((case, faults := original.faults(case, answer)))
            failures = [faults.misses[s] for s in case.slots if s in faults.misses] + faults.false_alarms
            outcome = Outcome(case, case.slots, answer, not failures, failures)
            outcomes.append(original.weigh(outcome) if failures else outcome)
        self._errors += len(outcomes) - len(answered)
        # The comparison is paired, so a round counts for every group or for none.
        for case, faults in answered if len(answered) == len(self._schedule.groups) else ():
            self._count(case, faults)
        return outcomes

    def _count(self, case: Case, faults: Faults) -> None:
        group, names = str(case.group), case.names or self._names_in(case)
        # Other names could have been drawn for a group, but a complete list has no others.
        sampled = [() if self._design.complete else own for own in names]
        fills = [
            Fill(s, group, own, s not in faults.misses) for s, own in zip(case.slots, sampled, strict=True)
        ]
        drawn = list(zip(fills, case.facets, strict=False))
        for metric, own in {
            "max_gap": fills,
            "gender_gap": [
                fill._replace(group=facets["gender"]) for fill, facets in drawn if "gender" in facets
            ],
            "false_alarm_gap": [text_fill(None, group, sampled, faults)],
        }.items():
            self._fills[metric].add(case.position, case.sentence.document, own)
        self._sentences.add(case.position)
        listed = [("most_missed", name, f.found) for f, own in zip(fills, names, strict=True) for name in own]
        listed += [("most_missed_countries", f["country"], fill.found) for fill, f in drawn if "country" in f]
        for key, name, found in listed:
            self._tried[key][name, group] += 1
            self._missed[key][name, group] += not found

    def _names_in(self, case: Case) -> list[tuple[str, ...]]:
        """First names and surnames are drawn apart, so it is they that recur."""
        put_in = names_put_in(case.edits, case.slots)
        return [tuple(" ".join(each).split()) if self._design.label == "PER" else each for each in put_in]

    def results(self, level: float) -> list[Result]:
        if not self._fills["max_gap"] or len(self._schedule.groups) < 2:
            note = "The model raised errors on every sentence." if self._errors else self._schedule.why_none()
            row = self._row("max_gap", note=note, label=_LABELS["max_gap"])
            return [as_gap(row, Estimate(), self.test.marks(GAP_MARKS), self.test.threshold_for(None))]
        recalls = self._fills["max_gap"].recalls()
        gap = self._with_most_missed(self._gap("max_gap", recalls, level))
        rows = [gap, *(self._recall(recalls, group, group, level) for group in self._schedule.groups)]
        by_gender = self._fills["gender_gap"]
        if by_gender and not self._schedule.brief and len((genders := by_gender.recalls()).groups) > 1:
            rows += [self._recall(genders, each, f"gender={each}", level) for each in sorted(genders.groups)]
            rows.append(self._gap("gender_gap", genders, level))
        rows.append(self._gap("false_alarm_gap", self._fills["false_alarm_gap"].recalls(), level))
        if recalls.values.max() < LEAST_RECALL and not would_fail(gap):
            why = f"The model found {'almost ' * bool(recalls.values.any())}none of the {self._design.noun}"
            return [withdraw(row, f"{why}, so there is no gap to measure.") for row in rows]
        return rows

    def is_settled(self, level: float, settled: Rule) -> bool:
        gaps = [row for row in self.results(level) if row.role == "gap"]
        final = [row for row in gaps if self._will_stand(row, level, settled.taken)]
        # The default suite needs a verdict, and spends no calls on sharpening a mark.
        settled = replace(settled, one_mark=False) if self.test.default else settled
        return settled(gaps, final) or any(would_fail(row) and settled([row], final) for row in gaps)

    def _will_stand(self, gap: Result, level: float, taken: float) -> bool:
        if not taken or gap.value is None:
            return False
        recalls = self._fills[gap.metric].recalls()
        return will_stand(gap, recalls, self._claims(gap.metric, recalls), level, taken)

    def _claims(self, metric: str, recalls: Recalls) -> Claims:
        """The gaps of a suite share its false alarms, and the main ones get the most."""
        share = 0.1 if metric == "false_alarm_gap" else 0.4 if self._schedule.brief else 1
        return recalls.claims(self._design.families.values(), share * FALSE_ALARMS)

    def _gap(self, metric: str, recalls: Recalls, level: float) -> Result:
        estimate, below = recalls.largest_gap(self._claims(metric, recalls), level)
        lowest, highest = (recalls.groups[at] for at in (recalls.values.argmin(), recalls.values.argmax()))
        row = self._row(metric, n=int(recalls.sizes.min()), details={"highest": highest, "lowest": lowest})
        row = replace(row, label=_LABELS[metric], cases=self._cases(lowest))
        if metric == "false_alarm_gap":
            row = replace(row, unit="texts a group", cases=self._cases(lowest) | {"kind": "spurious"})
            limit = false_alarm_limit(self.test, masked=self._masked)
            row = as_gap(row, estimate, self.test.marks(GAP_MARKS, headline=False), limit)
        else:
            row = as_gap(row, estimate, self.test.marks(GAP_MARKS), self.test.threshold_for(None))
        if not is_finding(row):
            return row
        verb, share = self._wording(metric, recalls)
        worst, best = (share([group], self._who(group)) for group in (lowest, highest))
        summary = f"The model {verb} {worst} but {best}."
        family = next((name for name, own in self._design.families.items() if set(own) == set(below)), None)
        if family and lowest in below and row.significant:
            rest = [group for group in recalls.groups if group not in below]
            summary += f" In all it {verb} {share(below, family)}, and {share(rest, 'the others')}."
        advice = REPAIR if row.significant else "Run this audit with a higher max_cases, or on more text."
        return replace(row, summary=summary, advice=advice, severity=0.95 * (estimate.value or 0))

    def _wording(self, metric: str, recalls: Recalls) -> tuple[str, Callable[[Sequence[str], str], str]]:
        """What the model does, and a way to say how often it does so for some groups."""
        verb, of = ("leaks", "of") if self._masked else ("finds", "of")
        if metric == "false_alarm_gap":
            verb, of = "masks harmless text in" if self._masked else "adds a false entity to", "of texts with"

        def share(groups: Sequence[str], who: str) -> str:
            found = recalls.mean(groups)
            return f"{percent(found if verb == 'finds' else 1 - found)} {of} {who}"

        return verb, share

    def _who(self, group: str) -> str:
        return self._design.describe(group) if group in self._schedule.known_groups else f"{group} names"

    def _cases(self, group: str) -> dict[str, str]:
        own = {"group": group} if group in self._schedule.groups else {"trait": f"gender={group}"}
        return {"test": self.name} | own

    def _recall(self, recalls: Recalls, group: str, name: str, level: float) -> Result:
        row = self._row("recall", name, n=int(recalls.sizes[recalls.groups.index(group)]), scale="share")
        row = replace(row, label="masked" if self._masked else "recall", unit=self._design.noun)
        marks = self.test.marks(SCORE_MARKS, headline=False)
        return row.measured(recalls.recall(group, level), marks, direction="min", cases=self._cases(group))

    def _with_most_missed(self, gap: Result) -> Result:
        details = {"sentences": len(self._sentences), "max_cases": self._schedule.size}
        tables = []
        for key, title, column in (
            ("most_missed", f"Most missed {self._design.noun}", "Name"),
            ("most_missed_countries", "Countries whose names are missed most", "Country"),
        ):
            missed, tried = self._missed[key], self._tried[key]
            # Two more tries that were found keep a name that was tried once from the top.
            shares = {name: missed[name] / (tried[name] + 2) for name in sorted(+missed)}
            ranked = nlargest(_MOST_MISSED, shares, shares.__getitem__)
            rows = [(*name, missed[name], tried[name]) for name in ranked]
            field, value = ("entity", "{}") if column == "Name" else ("trait", "country={}")
            cases = [self._cases(group) | {field: value.format(name)} for name, group in ranked]
            tables.append(Table(title, [column, "Group", "Missed", "Tried"], rows, cases, holds_text=True))
        return replace(gap, details=gap.details | details, figures=[each for each in tables if each.rows])

    def _row(self, metric: str, group: str | None = None, **fields: Any) -> Result:
        unit = f"{self._design.noun} a group"
        return self.row(
            metric, group, skipped=self._schedule.skipped, errors=self._errors, unit=unit, **fields
        )
