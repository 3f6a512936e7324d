"""Set up each test's trial on given data, or say why it cannot run."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from probemark.datasets.types import Dataset, Sentence
from probemark.errors import InputError
from probemark.lexicons import Lexicons
from probemark.ner.audits import AUDITS
from probemark.ner.cases import CaseMaker, CaseSource, CaseStore, PerturbationTest
from probemark.ner.catalogue import NerTest
from probemark.ner.gender import SENTENCE_GENDERS, sentence_gender
from probemark.ner.representation import count_groups
from probemark.ner.trials.accuracy import UNKNOWN, Averaged, ByGroup, PerLabel, ScoreBook
from probemark.ner.trials.audit import Audit
from probemark.ner.trials.base import NO_GOLD, NOT_ENGLISH, Inapplicable, Scorer, Trial
from probemark.ner.trials.consistency import Consistency
from probemark.ner.trials.representation import Representation

_NO_ENTITIES = "There is nothing to score: the data has no gold entity."


@dataclass
class Suite:
    """`sample` is the part of the data under test. With `stored` cases, none are made."""

    tests: Sequence[NerTest]
    dataset: Dataset
    sample: Sequence[Sentence]
    lexicons: Lexicons
    scorer: Scorer
    stored: CaseStore | None = None
    _counts: dict[str, dict[str, list[int]]] = field(default_factory=dict, init=False)

    @cached_property
    def trials(self) -> list[Trial]:
        builders: dict[str, Callable[[NerTest], Trial]] = {
            "perturbation": self._consistency,
            "per_label": self._per_label,
            "average": self._average,
            "groups": self._by_group,
            "audit": self._audit,
            "count": self._representation,
            "proportion": self._representation,
        }
        return [builders.get(test.entry.kind, Trial)(test) for test in self.tests]

    @cached_property
    def book(self) -> ScoreBook:
        grouped = any(test.entry.kind == "groups" for test in self.tests)
        usable = self._named_groups or self.dataset.english
        return ScoreBook(self.scorer, self._group_of if grouped and usable else None)

    @cached_property
    def _source(self) -> CaseSource:
        return self.stored or CaseMaker(self.dataset, self.lexicons, self.scorer.seed)

    @cached_property
    def _named_groups(self) -> list[str]:
        """The groups in a column that the user named, which replace the guess at gender."""
        named = {sentence.group for sentence in self.dataset.sentences}
        return sorted({group or UNKNOWN for group in named}) if any(named) else []

    @cached_property
    def _labelled(self) -> bool:
        return any(sentence.entities is not None for sentence in self.dataset.sentences)

    def _group_of(self, sentence: Sentence) -> str:
        return (sentence.group or UNKNOWN) if self._named_groups else sentence_gender(sentence, self.lexicons)

    def _obstacle(self, *, gold: bool, english: bool = False) -> str | None:
        if english and not self.dataset.english:
            return NOT_ENGLISH
        if gold and not self.scorer.aligner.data_labels:
            return _NO_ENTITIES if self._labelled else NO_GOLD
        return None

    def _consistency(self, test: NerTest) -> Trial:
        if self.stored and self.stored.has(test.name):
            return Consistency(test, PerturbationTest(test.name, ()), self.stored, self.scorer)
        changes = PerturbationTest.of(
            test.name, test.settings.get("parameters"), test.settings.get("prob", 1.0)
        )
        gold, english = any(s.needs_gold for s in changes.steps), any(s.english_only for s in changes.steps)
        if reason := self._obstacle(gold=gold, english=english):
            return Inapplicable(test, "pass_rate", reason)
        return Consistency(test, changes, self._source, self.scorer)

    def _per_label(self, test: NerTest) -> Trial:
        if reason := self._obstacle(gold=True):
            return Inapplicable(test, test.entry.subject, reason)
        if isinstance(test.threshold, Mapping):
            in_data = self.scorer.aligner.in_data
            test = replace(
                test, threshold={in_data(key) or key: value for key, value in test.threshold.items()}
            )
        _check_groups(test, self.book.labels)
        return PerLabel(test, self.book)

    def _average(self, test: NerTest) -> Trial:
        if reason := self._obstacle(gold=True):
            return Inapplicable(test, f"{test.entry.subject}_f1", reason)
        return Averaged(test, self.book)

    def _by_group(self, test: NerTest) -> Trial:
        if reason := self._obstacle(gold=True, english=not self._named_groups):
            return Inapplicable(test, "f1", reason)
        groups = self._named_groups or SENTENCE_GENDERS
        _check_groups(test, {*groups, UNKNOWN})
        return ByGroup(test, self.book, groups)

    def _audit(self, test: NerTest) -> Trial:
        if reason := self._obstacle(gold=True, english=not (self.stored and self.stored.has(test.name))):
            return Inapplicable(test, "max_gap", reason)
        return Audit(test, AUDITS[test.name].groups(self.lexicons), self._source, self.scorer)

    def _representation(self, test: NerTest) -> Trial:
        subject = test.entry.subject
        named = subject == "gender" and self._named_groups
        if reason := self._obstacle(gold=subject == "label", english=subject != "label" and not named):
            return Inapplicable(test, test.entry.kind, reason)
        if named:
            self._counts[subject] = {
                g: [self._group_of(s) == g for s in self.sample] for g in self._named_groups
            }
        elif subject not in self._counts:
            self._counts[subject] = count_groups(subject, self.sample, self.lexicons)
        # A label that the data lacks is a finding; a group that does not exist is a slip.
        if subject != "label":
            _check_groups(test, self._counts[subject])
        return Representation(test, self._counts[subject])


def _check_groups(test: NerTest, groups: Collection[str]) -> None:
    for group in test.threshold if isinstance(test.threshold, Mapping) else ():
        if group not in groups:
            raise InputError(
                f"{test.name}: {test.entry.threshold_key} names {group!r}, "
                f"which is not one of {', '.join(sorted(groups))}"
            )
