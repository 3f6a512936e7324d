"""Everything that a run needs, checked before any model loads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from probemark.config.selection import Selection
from probemark.datasets import Dataset
from probemark.engine import EngineOptions
from probemark.errors import InputError
from probemark.lexicons import Lexicons
from probemark.models import ModelOptions
from probemark.ner.cases import Case
from probemark.ner.catalogue import CATEGORIES
from probemark.ner.evaluation import Unit
from probemark.ner.labels import LabelAligner
from probemark.ner.suite import Suite
from probemark.ner.trials.base import Scorer
from probemark.runs.case_file import StoredCases


@dataclass(frozen=True, kw_only=True)
class Plan:
    selection: Selection
    model: object = None
    dataset: Dataset | None = None
    # With stored cases, none are made. Their positions past the data's end are sentences of their own.
    stored: StoredCases | None = None
    lexicons: Lexicons = field(default_factory=Lexicons)
    label_map: Mapping[str, str | None] = field(default_factory=dict)
    seed: int = 0
    limit: int | None = None
    shrink: int = 3
    until_decided: bool = False
    strict: bool = False
    min_mark: int | None = None
    open_data_only: bool = False
    model_options: ModelOptions = field(default_factory=ModelOptions)
    engine_options: EngineOptions = field(default_factory=EngineOptions)
    command: Sequence[str] = ()

    @cached_property
    def data(self) -> Dataset:
        """The data under test. Stored cases bring their own when there is no other."""
        if self.dataset:
            return self.dataset
        if self.stored:
            return Dataset(self.stored.source, list(self.stored.sentences.values()))
        raise InputError("NER tests need data: give --data PATH, or `data` in the config")

    @cached_property
    def shuffled(self) -> list[Unit]:
        """The sample in seeded random order. A smaller `limit` takes part of a larger one's sample."""
        units = [Unit(at, sentence) for at, sentence in enumerate(self.data.sentences)]
        stored = self.stored.sentences.items() if self.stored else ()
        units += [
            Unit(at, sentence, scored=False) for at, sentence in stored if at >= len(self.data.sentences)
        ]
        Random(f"sample {self.seed}").shuffle(units)
        return units[: self.limit]

    @cached_property
    def units(self) -> list[Unit]:
        return sorted(self.shuffled, key=lambda unit: unit.position)

    def suite(self) -> Suite:
        """Fresh trials for the NER tests, in the order of their categories."""
        tests = sorted(self.selection.ner.values(), key=lambda test: CATEGORIES.index(test.entry.category))
        extra = [unit.sentence for unit in self.units if not unit.scored]
        labels = sorted({*self.data.labels, *Dataset("", extra).labels})
        sample = [unit.sentence for unit in self.units if unit.scored]
        scorer = Scorer(LabelAligner(labels, self.label_map), self.seed)
        return Suite(tests, self.data, sample, self.lexicons, scorer, self.stored)

    def cases(self) -> Iterator[Case]:
        """The cases that a run of this plan would test."""
        trials = self.suite().trials
        for position, sentence, _ in self.units:
            for trial in trials:
                yield from trial.cases(position, sentence)
