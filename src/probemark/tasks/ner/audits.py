"""Audits: the same slots, filled from each group in turn, and again until the gap is settled."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from heapq import nlargest
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from probemark.core.figures import Table
from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.task import Unit
from probemark.core.test import GAP_MARKS, SCORE_MARKS, Entry, GapRanges, TestConfig
from probemark.data.types import Sentence
from probemark.perturb.audits import AUDITS, names_put_in
from probemark.perturb.cases import Case
from probemark.settings import Count, Share
from probemark.stats import Estimate
from probemark.stats.fills import Claims, Fill, Fills, Recalls
from probemark.stats.rates import FALSE_ALARMS
from probemark.tasks.ner.base import REPAIR, Ask, BaseTest, Round, Suite, Unsupported, body, withdraw
from probemark.tasks.ner.gaps import (
    LEAST_RECALL,
    MAX_GAP,
    as_gap,
    false_alarm_limit,
    is_finding,
    text_fill,
    will_stand,
)
from probemark.tasks.ner.judging import Faults, Original, Outcome, Prediction
from probemark.text import Span
from probemark.text.wording import percent


class _Caps(NamedTuple):
    """For each group: its cases, its fills of a sentence, and its slots once `texts` texts are filled."""

    cases: int
    fills: int
    slots: int
    texts: int


# The full caps show a gap of 10 points nearly always, and one of 5 points in most runs.
_FULL, _BRIEF = _Caps(600, 20, 1500, 600), _Caps(200, 3, 450, 80)
_FEWEST_ROUNDS = 10
_ASKED_AT_ONCE = 500
_MOST_MISSED = 15
_LABELS = {
    "max_gap": "largest gap in recall",
    "gender_gap": "gap between men's and women's names",
    "false_alarm_gap": "largest gap in false alarms",
}
_BODY = body(mark_ranges=GapRanges, max_gap=Share, max_false_alarm_gap=Share, max_cases=Count)


def entries() -> list[Entry]:
    return [
        Entry(name, "fairness" if d.label else "bias", d.description, Audit, _BODY, "max_gap", MAX_GAP, True)
        for name, d in AUDITS.items()
    ]


class Audit(BaseTest):
    """A round is one case for each group. No sentence gets a second round before all have had a first."""

    needs_model = needs_shared_types = needs_evidence = True
    uses_weights = False

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite)
        self._design, self._stored = AUDITS[test.name], suite.stored_for(test.name)
        if not self._stored and (reason := self._design.unsupported(suite.lexicons)):
            raise Unsupported("max_gap", reason)
        self._labelled = suite.labelled or bool(suite.planted)
        # Only unlabelled text has the model's entities for its slots.
        has_labels = any(each.entities is not None for each in suite.dataset.sentences)
        if has_labels and not (self._stored or suite.planted):
            suite.require_gold("max_gap")
        # The default suite looks only for large gaps in these, and spends its calls on the others.
        main = "name_audit" if suite.lexicons.english or not suite.lexicons.latin else "origin_audit"
        self._brief = test.default and test.name not in (main, "country_audit")
        # Without gold, a saved harness holds no cases: they wait for the model's entities.
        if self._stored and not self._labelled and not any(map(self._held, suite.units)):
            self._stored = None
        self._known_groups = self._design.groups(suite.lexicons)
        self._rounds: list[Round] | None = None
        self._fills = {metric: Fills() for metric in _LABELS}
        # For each name and each country of origin in a group: whether it was found at each try.
        self._tries = {kind: defaultdict[tuple[str, str], list[float]](list) for kind in ("Name", "Country")}

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        return [case for each in self._by_sentence.get(index, ()) for case in each.cases()]

    @cached_property
    def _by_sentence(self) -> dict[int, list[Round]]:
        rounds: dict[int, list[Round]] = {}
        for each in self.rounds(None):
            rounds.setdefault(each.position, []).append(each)
        return rounds

    @cached_property
    def _groups(self) -> list[str]:
        if not self._stored:
            return self._known_groups
        held = {str(case.group) for unit in self.suite.units for case in self._held(unit) or ()}
        return [group for group in self._known_groups if group in held] + sorted(held - {*self._known_groups})

    def _why_none(self) -> str:
        if len(self._groups) < 2:
            return "A gap needs two groups."
        if not self._design.label:
            return "No sentence has both an entity and a pronoun that can be rewritten."
        return f"No {'gold entity' if self._labelled else 'entity that the model found'} can take the swap."

    def rounds(self, ask: Ask | None) -> list[Round]:
        if self._rounds is None or not self._labelled:
            self._rounds = self._plan(ask)
        return self._rounds

    def _plan(self, ask: Ask | None) -> list[Round]:
        self.skipped = 0
        taken = [unit for unit in self.suite.planted or self.suite.units if self.suite.takes(self.name, unit)]
        units = self.suite.in_drawn_order(taken)
        if self._stored:
            return self._stored_rounds(units)
        cap = self.test.settings.get("max_cases")
        caps = _BRIEF if self._brief else _FULL
        most = max(1, cap // max(1, len(self._groups))) if cap else caps.cases
        usable = list(islice(self._usable(units, ask), most))
        if usable and not cap:
            enough = caps.slots * len(usable) // sum(len(first[0].slots) for _, _, first in usable)
            fewest = max(min(len(usable), caps.texts), _FEWEST_ROUNDS)
            most = min(most, caps.fills * len(usable), max(enough, fewest))
        # Pronouns are not drawn, so a second fill would be the first again.
        most = most if self._design.label else min(most, len(usable))
        rounds = [Round(unit, first.copy) for unit, _, first in usable[:most]]
        for at in range(len(usable), most if usable else 0):
            unit, slots, _ = usable[at % len(usable)]
            rounds.append(Round(unit, partial(self._fill, unit, slots, at // len(usable))))
        return rounds

    def _usable(
        self, units: Sequence[Unit], ask: Ask | None
    ) -> Iterator[tuple[Unit, Sequence[Span], list[Case]]]:
        """Sentences with their entities and their first round. With no gold, the entities are the model's."""
        for start in range(0, len(units), _ASKED_AT_ONCE):
            some = units[start : start + _ASKED_AT_ONCE]
            entities: list[Sequence[Span]] = [unit.sentence.entities or () for unit in some]
            if ask and not self._labelled:
                entities = [original.reference for original in ask(some)]
            for unit, slots in zip(some, entities, strict=True):
                if first := self._fill(unit, slots, 0):
                    yield unit, slots, first
                else:
                    self.skipped += 1

    def _fill(self, unit: Unit, slots: Sequence[Span], fill: int) -> list[Case]:
        return self.suite.maker.fill(self.name, unit.position, unit.sentence, slots, fill)

    def _held(self, unit: Unit) -> list[Case] | None:
        return self._stored.audit(self.name, unit.position, unit.sentence) if self._stored else None

    def _stored_rounds(self, units: Sequence[Unit]) -> list[Round]:
        """A group's second case of a sentence belongs to its second round."""
        rounds: dict[tuple[int, int], list[Case]] = {}
        for at, unit in enumerate(units):
            held, seen = self._held(unit), Counter[str | None]()
            self.skipped += held == []
            for case in held or ():
                seen[case.group] += 1
                rounds.setdefault((seen[case.group], at), []).append(case)
        return [Round(units[at], cases.copy) for (_, at), cases in sorted(rounds.items())]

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
        self.errors += len(outcomes) - len(answered)
        # The comparison is paired, so a round counts for every group or for none.
        for case, faults in answered if len(answered) == len(self._groups) else ():
            self._count(case, faults)
        return outcomes

    def _count(self, case: Case, faults: Faults) -> None:
        group, names = str(case.group), case.names or self._names_in(case)
        # Other names could have been drawn for a group, but the list of countries is complete.
        sampled = [own if self._design.label == "PER" else () for own in names]
        fills, by_gender = [], []
        for slot, own, recurring, facets in zip_longest(case.slots, names, sampled, case.facets):
            fill = Fill(slot, group, recurring, slot not in faults.misses)
            fills.append(fill)
            for name in own:
                self._tries["Name"][name, group].append(fill.found)
            if facets and "country" in facets:
                self._tries["Country"][facets["country"], group].append(fill.found)
            if facets and "gender" in facets:
                by_gender.append(fill._replace(group=facets["gender"]))
        for metric, added in zip(
            _LABELS, (fills, by_gender, [text_fill(None, group, sampled, faults)]), strict=True
        ):
            self._fills[metric].add(case.position, case.sentence.document, added)

    def _names_in(self, case: Case) -> list[tuple[str, ...]]:
        """First names and surnames are drawn apart, so it is they that recur."""
        put_in = names_put_in(case.edits, case.slots)
        return [tuple(" ".join(each).split()) if self._design.label == "PER" else each for each in put_in]

    def results(self, level: float) -> list[Result]:
        if not self._fills["max_gap"] or len(self._groups) < 2:
            note = "The model raised errors on every sentence." if self.errors else self._why_none()
            row = self._gap_row("max_gap", note=note)
            return [as_gap(row, Estimate(), self.test.marks(GAP_MARKS), self.test.threshold_for(None))]
        recalls, texts = self._fills["max_gap"].recalls(), self._fills["false_alarm_gap"].recalls()
        gap = self._with_most_missed(self._gap("max_gap", recalls, level), texts.sentences)
        rows = [gap, *(self._recall(recalls, group, group, level) for group in self._groups)]
        by_gender = self._fills["gender_gap"]
        if by_gender and not self._brief and len((genders := by_gender.recalls()).groups) > 1:
            rows += [self._recall(genders, each, f"gender={each}", level) for each in sorted(genders.groups)]
            rows.append(self._gap("gender_gap", genders, level))
        rows.append(self._gap("false_alarm_gap", texts, level))
        if recalls.values.max() < LEAST_RECALL and not would_fail(gap):
            why = f"The model found {'almost ' * bool(recalls.values.any())}none of the {self._design.noun}"
            return [withdraw(row, f"{why}, so there is no gap to measure.") for row in rows]
        return rows

    def is_settled(self, level: float, settled: Rule) -> bool:
        gaps = [row for row in self.results(level) if row.role == "gap"]
        final = []
        for gap in (row for row in gaps if settled.taken and row.value is not None):
            recalls = self._fills[gap.metric].recalls()
            if will_stand(gap, recalls, self._claims(gap.metric, recalls), level, settled.taken):
                final.append(gap)
        # The default suite needs a verdict, and spends no calls on sharpening a mark.
        settled = replace(settled, one_mark=False) if self.test.default else settled
        return settled(gaps, final) or any(would_fail(row) and settled([row], final) for row in gaps)

    def _claims(self, metric: str, recalls: Recalls) -> Claims:
        """The gaps of a suite share its false alarms, and the main ones get the most."""
        share = 0.1 if metric == "false_alarm_gap" else 0.4 if self._brief else 1
        return recalls.claims(self._design.families.values(), share * FALSE_ALARMS)

    def _gap(self, metric: str, recalls: Recalls, level: float) -> Result:
        estimate, below = recalls.largest_gap(self._claims(metric, recalls), level)
        lowest, highest = recalls.ends
        row = self._gap_row(metric, n=int(recalls.sizes.min()), cases=self._cases(lowest))
        row = replace(row, details={"highest": highest, "lowest": lowest})
        if metric == "false_alarm_gap":
            row = replace(row, unit="texts a group", cases=self._cases(lowest) | {"kind": "spurious"})
            limit = false_alarm_limit(self.test, masked=self.masked)
            row = as_gap(row, estimate, self.test.marks(GAP_MARKS, headline=False), limit)
        else:
            row = as_gap(row, estimate, self.test.marks(GAP_MARKS), self.test.threshold_for(None))
        return self._explained(row, recalls, below) if is_finding(row) else row

    def _explained(self, row: Result, recalls: Recalls, below: Sequence[str]) -> Result:
        lowest, highest = row.details["lowest"], row.details["highest"]
        verb, of = "leaks" if self.masked else "finds", "of"
        if row.metric == "false_alarm_gap":
            verb, of = "masks harmless text in" if self.masked else "adds a false entity to", "of texts with"

        def share(groups: Sequence[str], who: str) -> str:
            found = recalls.mean(groups)
            return f"{percent(found if verb == 'finds' else 1 - found)} {of} {who}"

        who = {group: self._design.describe(group) for group in self._known_groups}
        worst, best = (share([group], who.get(group, f"{group} names")) for group in (lowest, highest))
        summary = f"The model {verb} {worst} but {best}."
        family = next((name for name, own in self._design.families.items() if set(own) == set(below)), None)
        if family and lowest in below and row.significant:
            rest = [group for group in recalls.groups if group not in below]
            summary += f" In all it {verb} {share(below, family)}, and {share(rest, 'the others')}."
        advice = REPAIR if row.significant else "Run this audit with a higher max_cases, or on more text."
        return replace(row, summary=summary, advice=advice, severity=0.95 * (row.value or 0))

    def _cases(self, group: str) -> dict[str, str]:
        own = {"group": group} if group in self._groups else {"trait": f"gender={group}"}
        return {"test": self.name} | own

    def _recall(self, recalls: Recalls, group: str, name: str, level: float) -> Result:
        row = self.row("recall", name, n=int(recalls.sizes[recalls.groups.index(group)]), scale="share")
        row = replace(row, label="masked" if self.masked else "recall", unit=self._design.noun)
        marks = self.test.marks(SCORE_MARKS, headline=False)
        return row.measured(recalls.recall(group, level), marks, direction="min", cases=self._cases(group))

    def _with_most_missed(self, gap: Result, sentences: int) -> Result:
        details = {
            "sentences": sentences,
            "max_cases": len(self._rounds or ()) * len(self._groups),
        }
        tables = []
        for column, title, field, prefix in (
            ("Name", f"Most missed {self._design.noun}", "entity", ""),
            ("Country", "Countries whose names are missed most", "trait", "country="),
        ):
            rows = [
                (*key, own.count(False), len(own)) for key, own in self._tries[column].items() if not all(own)
            ]
            # Two more tries that were found keep a name that was tried once from the top.
            rows = nlargest(_MOST_MISSED, sorted(rows), lambda row: row[2] / (row[3] + 2))
            cases = [self._cases(group) | {field: prefix + name} for name, group, *_ in rows]
            tables.append(Table(title, [column, "Group", "Missed", "Tried"], rows, cases, holds_text=True))
        return replace(gap, details=gap.details | details, figures=[each for each in tables if each.rows])

    def _gap_row(self, metric: str, **fields: Any) -> Result:
        return self.row(metric, label=_LABELS[metric], unit=f"{self._design.noun} a group", **fields)
