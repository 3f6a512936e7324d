"""What the NER tests of one run share: the data, its groups, the source of cases and the scorer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, TypeVar, cast

from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.data.types import Dataset, Sentence
from probemark.perturb.cases import CaseMaker
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.mentions.people import sentence_gender
from probemark.store.case_file import StoredCases
from probemark.tasks.ner.scorer import Scorer

T = TypeVar("T")

UNKNOWN = "unknown"
NO_GOLD = "This test needs gold labels, and the data has none."
_NO_ENTITIES = "There is nothing to score: the data has no gold entity."


@dataclass
class Suite:
    """`units` are the part of the data under test. Cases are made only for tests that have none `stored`."""

    dataset: Dataset
    units: Sequence[Unit]
    lexicons: Lexicons
    scorer: Scorer
    stored: StoredCases | None = None
    # The model's training data, if the user gave it.
    train: Dataset | None = None
    tests: Mapping[str, TestConfig] = field(default_factory=dict)
    # Whether --min-mark is given, which takes narrower intervals.
    needs_marks: bool = False
    notices: list[str] = field(default_factory=list, init=False)
    _shared: dict[tuple[Any, ...], object] = field(default_factory=dict, init=False)

    def shared(self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(suite, *arguments)`, made once for all the tests that ask for it."""
        if (key := (make, *arguments)) not in self._shared:
            self._shared[key] = make(self, *arguments)
        return cast(T, self._shared[key])

    @cached_property
    def sample(self) -> list[Sentence]:
        return [unit.sentence for unit in self.units if unit.scored]

    @cached_property
    def audit_units(self) -> Sequence[Unit]:
        """The sentences that audits fill. A task may set others."""
        return self.units

    def in_drawn_order(self, units: Sequence[Unit]) -> list[Unit]:
        """A seeded order, which is the same in the data and in a case file."""

        def place(unit: Unit) -> bytes:
            key = f"{self.scorer.seed}\0{unit.sentence.text}"
            return blake2b(key.encode("utf-8", "surrogatepass"), digest_size=8).digest()

        return sorted(units, key=place)

    @cached_property
    def maker(self) -> CaseMaker:
        return CaseMaker(self.dataset, self.lexicons, self.scorer.seed)

    def source(self, test: str) -> CaseMaker | StoredCases:
        return self.stored if self.stored and self.stored.has(test) else self.maker

    def has_stored(self, test: str) -> bool:
        return bool(self.stored and self.stored.has(test))

    def takes(self, test: str, unit: Unit) -> bool:
        """A sentence that came with stored cases is no data for the other tests."""
        return unit.scored or self.has_stored(test)

    @cached_property
    def named_groups(self) -> list[str]:
        """The groups in a column that the user named, which replace the guess at gender."""
        named = {sentence.group for sentence in self.dataset.sentences}
        return sorted({group or UNKNOWN for group in named}) if any(named) else []

    def group_of(self, sentence: Sentence) -> str:
        return (sentence.group or UNKNOWN) if self.named_groups else sentence_gender(sentence, self.lexicons)

    def unsupported(self, *, gold: bool) -> str | None:
        """Why a test that needs gold labels cannot run on this data."""
        if gold and not self.scorer.aligner.data_labels:
            labelled = any(sentence.entities is not None for sentence in self.dataset.sentences)
            return _NO_ENTITIES if labelled else NO_GOLD
        return None
