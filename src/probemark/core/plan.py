"""Everything that a run needs, checked before any model loads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from probemark.core.config import Config
from probemark.core.loop import Loop
from probemark.core.selection import Selection, with_task
from probemark.core.task import Record, Unit, task_class
from probemark.core.test import CaseTest, TestConfig
from probemark.data import Dataset
from probemark.data.language import identify
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import ModelOptions
from probemark.store.case_file import StoredCases, read_cases
from probemark.store.schema import RunSummary
from probemark.text.wording import Notify


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`config` has the front's flags or arguments laid over it."""

    config: Config
    tests: dict[str, TestConfig]
    # The tests and categories that the user asked for, each of which must have data.
    named: Sequence[str] = ()
    notices: Sequence[str] = ()
    dataset: Dataset | None = None
    # Tests with stored cases make none. Positions past the data's end are sentences of their own.
    stored: StoredCases | None = None

    @classmethod
    def of(cls, config: Config, chosen: str | Sequence[str | TestConfig] | None = None) -> "Plan":
        """Runs the `chosen` tests, or else those of the case file, the config or the default suite."""
        ready, names = _split(chosen)
        config = with_task(config, names)
        selection, stored = Selection(config), config._stored
        from_file = bool(config.cases) and stored is None
        tests = (ready | selection.named(names)) if chosen and not from_file else selection.configured
        default = None if tests or from_file else task_class(config.task or "ner")
        tasks = [default] if default else [task_class(test.entry.task) for test in tests.values()]
        reads = from_file or any(task.reads_data for task in tasks)
        # A config's data may be there for those of its tests that this run leaves out.
        for_others = "data" not in config._flags and bool(selection.configured.keys() - tests.keys())
        if config.data and not reads and not for_others:
            raise InputError(
                "Probes bring their own prompts, and would ignore the data. "
                "To test a model on your own texts, use --task classification with --prompt."
            )
        dataset = config.read(config.data) if config.data and reads else None
        if default:
            suite = selection.named(default.default_suite(config, dataset))
            tests = {name: replace(test, default=True) for name, test in suite.items()}
        elif from_file and config.cases:
            with config.text_hidden():
                stored = read_cases(config.cases, dataset.sentences if dataset else (), config.notices.append)
            tests = selection.with_cases(stored, names)
        if not tests:
            raise InputError("No test is chosen. `probemark list` shows them all.")
        named = [] if default else [*ready, *names] or list(tests)
        notices = [*config.notices, *selection.notices]
        return cls(config=config, tests=tests, named=named, notices=notices, dataset=dataset, stored=stored)

    @property
    def model(self) -> object:
        return self.config.model.model

    def require_model(self) -> object:
        if self.model is None:
            raise InputError("These tests need a model: give --model SPEC, or `model` in the config")
        return self.model

    @cached_property
    def model_options(self) -> ModelOptions:
        language = self.data.language if self.dataset or self.stored else None
        return replace(self.config.model_options(), data_language=language)

    @property
    def inputs(self) -> list[Path]:
        """The files that the run reads."""
        return [*self.config.files, *([Path(self.dataset.source)] if self.dataset else [])]

    @cached_property
    def data(self) -> Dataset:
        """The data under test. Stored cases bring their own when there is no other."""
        if self.dataset:
            return self.dataset
        if self.stored:
            sentences = list(self.stored.sentences.values())
            language = identify(sentences, self.config.language or self.stored.language)
            return Dataset(self.stored.source, sentences, language=language)
        raise InputError("These tests need data: give --data PATH, or `data` in the config")

    @cached_property
    def train(self) -> Dataset | None:
        return self.config.read_train()

    @cached_property
    def shuffled(self) -> list[Unit]:
        data = self.data
        stored = self.stored.sentences.items() if self.stored else ()
        if not (extra := [Unit(at, sentence, scored=False) for at, sentence in stored if at >= data.size]):
            return [Unit(*each) for each in data.shuffled(self.config.seed)]
        units = [*(Unit(*each) for each in data.numbered()), *extra]
        Random(f"sample {self.config.seed}").shuffle(units)
        return units

    @cached_property
    def labels(self) -> list[str]:
        return sorted({*self.data.labels, *Dataset("", [unit.sentence for unit in self.shuffled]).labels})

    def set_up(self, notify: Notify = lambda _: None) -> tuple[list[Unit], list[CaseTest]]:
        """The sample, and the tests that make cases or scores from it, with no model."""
        for notice in self.data.notices if self.dataset else ():
            notify(notice)
        name = next(iter(self.tests.values())).entry.task
        task = task_class(name)(replace(self, config=self.config.without_model()), Engine)
        loop = Loop(next(task.studies(Record(RunSummary(), None, notify))), self.config)
        return loop.sample, list(loop.tests)


def _split(chosen: str | Sequence[str | TestConfig] | None) -> tuple[dict[str, TestConfig], list[str]]:
    """Tests that a front has set up itself, and names."""
    given = [chosen] if isinstance(chosen, str) else list(chosen or ())
    if odd := [each for each in given if not isinstance(each, str | TestConfig)]:
        raise InputError(f"tests holds names, not a {type(odd[0]).__name__}")
    names = [
        name.strip() for each in given if isinstance(each, str) for name in each.split(",") if name.strip()
    ]
    ready = {test.name: test for test in given if isinstance(test, TestConfig)}
    if chosen is not None and not (names or ready):
        raise InputError("--tests names no test. `probemark list` shows them all.")
    return ready, names
