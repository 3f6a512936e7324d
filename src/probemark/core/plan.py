"""Everything that a run needs, checked before any model loads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from probemark.core.config import Config
from probemark.core.loop import Sampling
from probemark.core.selection import Selection, default_suite
from probemark.data import Dataset
from probemark.data.language import identify, language_code
from probemark.engine import EngineOptions
from probemark.errors import InputError
from probemark.models import ModelOptions
from probemark.store.case_file import StoredCases, read_cases
from probemark.tasks.ner.catalogue import CATEGORIES
from probemark.tasks.ner.scorer import Scorer
from probemark.tasks.ner.suite import Suite, Unit
from probemark.tasks.ner.trials.base import Trial
from probemark.text.labels import LabelAligner


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`config` has the front's flags or arguments laid over it."""

    config: Config
    selection: Selection
    dataset: Dataset | None = None
    # Tests with stored cases make none. Positions past the data's end are sentences of their own.
    stored: StoredCases | None = None
    # Where to keep the answers of a model that the cache cannot recognise.
    checkpoint: Path | None = None
    progress: bool = True
    command: Sequence[str] = ()

    @classmethod
    def of(cls, config: Config, names: Sequence[str] = (), **rest: Any) -> "Plan":
        """Runs the tests in `names`, or else those of the case file, the config or the default suite."""
        selection = config.tests.named(names, config.match) if names and not config.cases else config.tests
        unchosen = not (config.cases or selection.ner or selection.probes)
        if unchosen and config.task == "probes":
            selection, unchosen = selection.named(["probes"]), False
        dataset = (
            config.read(config.data) if config.data and (unchosen or selection.ner or config.cases) else None
        )
        if unchosen:
            lexicons = config.lexicons.in_language(dataset.language if dataset else "en")
            selection = replace(selection.named(default_suite(config.match, lexicons)), asked_for=[])
        if not config.cases:
            return cls(config=config, selection=selection, dataset=dataset, **rest)
        stored = read_cases(config.cases, dataset.sentences if dataset else (), config.notices.append)
        selection = selection.with_cases(stored, names, config.match)
        return cls(config=config, selection=selection, dataset=dataset, stored=stored, **rest)

    @property
    def model(self) -> object:
        return self.config.model.model

    @cached_property
    def model_options(self) -> ModelOptions:
        return self.config.model_options()

    @property
    def engine_options(self) -> EngineOptions:
        config, own = self.config, self.model_options
        return EngineOptions(
            cache=config.cache,
            scheduler=config.scheduler,
            workers=config.workers,
            model_id=own.model_id,
            timeout=own.timeout,
            checkpoint=self.checkpoint,
            progress=self.progress,
            whole_answers=config.confidence is not None or "max_leak_rate" in self.selection.ner,
        )

    @property
    def inputs(self) -> list[Path]:
        """The files that the run reads."""
        return [*self.config.files, *([Path(self.dataset.source)] if self.dataset else [])]

    @property
    def sampling(self) -> Sampling:
        config = self.config
        min_mark = "ABC".index(config.min_mark) if config.min_mark else None
        return Sampling(config.limit, config.until_decided, min_mark, by_status=config.fail_on == "value")

    @cached_property
    def data(self) -> Dataset:
        """The data under test. Stored cases bring their own when there is no other."""
        if self.dataset:
            return self.dataset
        if self.stored:
            sentences, given = (
                list(self.stored.sentences.values()),
                self.config.language or self.stored.language,
            )
            return Dataset(
                self.stored.source, sentences, language=language_code(given) if given else identify(sentences)
            )
        raise InputError("NER tests need data: give --data PATH, or `data` in the config")

    @cached_property
    def train(self) -> Dataset | None:
        return self.config.read_train()

    @cached_property
    def shuffled(self) -> list[Unit]:
        sentences = self.data.sentences
        units = [Unit(at, sentence) for at, sentence in enumerate(sentences)]
        stored = self.stored.sentences.items() if self.stored else ()
        units += [Unit(at, sentence, scored=False) for at, sentence in stored if at >= len(sentences)]
        Random(f"sample {self.config.seed}").shuffle(units)
        return units

    @cached_property
    def labels(self) -> list[str]:
        return Dataset("", [unit.sentence for unit in self.shuffled]).labels

    def trials(self, sample: Sequence[Unit]) -> tuple[Suite, list[Trial]]:
        """Fresh trials for the NER tests, in the order of their categories."""
        config = self.config
        scorer = Scorer(
            LabelAligner(self.labels, config.label_map), config.seed, config.match, config.confidence
        )
        suite = Suite(
            self.data,
            sample,
            config.lexicons.in_language(self.data.language),
            scorer,
            self.stored,
            self.train,
        )
        tests = sorted(self.selection.ner.values(), key=lambda test: CATEGORIES.index(test.entry.category))
        return suite, [test.entry.trial(test, suite) for test in tests]
