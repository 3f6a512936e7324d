"""Which sentences an audit fills, how often, and in what order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.perturb.audits import AUDITS
from probemark.perturb.cases import Case
from probemark.tasks.ner.base import Ask, Round
from probemark.tasks.ner.suite import Suite
from probemark.text import Span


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


class Schedule:
    """A round is one case for each group. No sentence gets a second round before all have had a first."""

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        self._test, self._suite = test, suite
        self._stored = suite.stored if suite.has_stored(test.name) else None
        # The default suite looks only for large gaps in these, and spends its calls on the others.
        main = "name_audit" if suite.lexicons.english or not suite.lexicons.latin else "origin_audit"
        self.brief = test.default and test.name not in (main, "country_audit")
        # Without gold, a saved harness holds no cases: they wait for the model's entities.
        if self._stored and not self._labelled and not any(map(self._held, suite.units)):
            self._stored = None
        self.known_groups = AUDITS[test.name].groups(suite.lexicons)
        self.skipped = 0
        self._rounds: list[Round] | None = None

    @property
    def _labelled(self) -> bool:
        return (
            bool(self._suite.scorer.aligner.data_labels) or self._suite.audit_units is not self._suite.units
        )

    @cached_property
    def groups(self) -> list[str]:
        if not self._stored:
            return self.known_groups
        held = {str(case.group) for unit in self._suite.units for case in self._held(unit) or ()}
        return [group for group in self.known_groups if group in held] + sorted(held - {*self.known_groups})

    @property
    def size(self) -> int:
        """How many cases there are, if the audit does not stop early."""
        return len(self._rounds or ()) * len(self.groups)

    def why_none(self) -> str:
        if len(self.groups) < 2:
            return "A gap needs two groups."
        if not AUDITS[self._test.name].label:
            return "No sentence has both an entity and a pronoun that can be rewritten."
        return f"No {'gold entity' if self._labelled else 'entity that the model found'} can take the swap."

    def rounds(self, ask: Ask | None) -> list[Round]:
        if self._rounds is None or not self._labelled:
            self._rounds = self._plan(ask)
        return self._rounds

    def _plan(self, ask: Ask | None) -> list[Round]:
        self.skipped = 0
        units = self._suite.in_drawn_order(
            [u for u in self._suite.audit_units if self._suite.takes(self._test.name, u)]
        )
        if self._stored:
            held = [(fill, each) for unit in units for fill, each in enumerate(self._stored_rounds(unit))]
            return [each for _, each in sorted(held, key=lambda pair: pair[0])]
        cap = self._test.settings.get("max_cases")
        caps = _BRIEF if self.brief else _FULL
        most = max(1, cap // max(1, len(self.groups))) if cap else caps.cases
        usable = list(islice(self._usable(units, ask), most))
        if usable and not cap:
            enough = caps.slots * len(usable) // sum(len(first[0].slots) for _, _, first in usable)
            fewest = max(min(len(usable), caps.texts), _FEWEST_ROUNDS)
            most = min(most, caps.fills * len(usable), max(enough, fewest))
        # Pronouns are not drawn, so a second fill would be the first again.
        most = most if AUDITS[self._test.name].label else min(most, len(usable))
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
        return self._suite.maker.fill(self._test.name, unit.position, unit.sentence, slots, fill)

    def _held(self, unit: Unit) -> list[Case] | None:
        return self._stored.audit(self._test.name, unit.position, unit.sentence) if self._stored else None

    def _stored_rounds(self, unit: Unit) -> list[Round]:
        """A group's second case of a sentence belongs to its second round."""
        held = self._held(unit)
        self.skipped += held == []
        seen: Counter[str | None] = Counter()
        rounds: dict[int, list[Case]] = {}
        for case in held or ():
            rounds.setdefault(seen[case.group], []).append(case)
            seen[case.group] += 1
        return [Round(unit, cases.copy) for cases in rounds.values()]
