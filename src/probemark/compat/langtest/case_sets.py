"""The cases that a Harness holds for each dataset, and running every model on the same ones."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from probemark.core.config import Config
from probemark.core.custom import is_custom
from probemark.core.evaluation import evaluate
from probemark.core.plan import Plan
from probemark.core.selection import Selection
from probemark.core.sources import ModelSource
from probemark.core.test import CaseTest, TestConfig
from probemark.data import Dataset
from probemark.data.files import StrPath
from probemark.models.base import Model
from probemark.perturb.cases import Case
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.store.case_file import StoredCases, read_cases
from probemark.store.reading import SavedRun
from probemark.text.wording import plural, print_notice

_ANSWERS = "probemark-answers"
_SEE_NOTE = "See `note` in generated_results()."


@dataclass
class CaseSet:
    """`name` is None for a dataset that was given alone.

    Built-in tests make the same cases each time, so theirs are held only once they were loaded or edited.
    """

    name: str | None
    dataset: Dataset
    # The tests to run: the config's, or those of an edited file in place of its perturbations.
    tests: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.cases = StoredCases(self.dataset.source, data_size=len(self.dataset.sentences))

    def generate(self, config: Config) -> None:
        """Take on the config's tests, or those of its case file."""
        selection = Selection(config)
        self.tests = list(selection.configured)
        self.keep_cases(lambda name: name in self.tests)
        if config.cases:
            stored = read_cases(config.cases, self.dataset.sentences, print_notice)
            self.tests = list(selection.with_cases(stored))
            self.cases = replace(self.cases, sentences=stored.sentences, tests=stored.tests)
        for made in self.set_up(config):
            if made.unsupported:
                print_notice(f"No cases for {made.name}. {made.unsupported}")
        self.hold(config, lambda test: bool(own_steps(test.name)))

    def set_up(self, config: Config) -> list[CaseTest]:
        tests = {name: test for name, test in self.test_configs(config).items() if not is_custom(test)}
        plan = Plan(config=config.model_copy(update={"limit": None}), tests=tests, dataset=self.dataset)
        return replace(plan, stored=self.cases).set_up()[1] if tests else []

    def with_cases(self, config: Config) -> list[CaseTest]:
        return [made for made in self.set_up(config) if made.test.entry.has_cases and not made.unsupported]

    def cases_of(self, made: CaseTest) -> Iterator[Case]:
        if held := self.cases.tests.get(made.name):
            return (case for position in sorted(held) for case in held[position])
        return (
            case for at, sentence in enumerate(self.dataset.sentences) for case in made.cases(at, sentence)
        )

    def hold(self, config: Config, wanted: Callable[[TestConfig], bool]) -> None:
        for made in self.with_cases(config):
            if wanted(made.test):
                cases = list(self.cases_of(made))
                self.cases.tests[made.name] = {}
                for case in cases:
                    self.cases.add(case)

    def reconfigured(self, old: Config, new: Config) -> "CaseSet":
        def recipe(config: Config, name: str) -> object:
            test = Selection(config).configured.get(name)
            return test and (config.lexicons.custom, *map(test.settings.get, ("prob", "parameters")))

        changed = CaseSet(self.name, self.dataset)
        changed.cases = replace(self.cases)
        changed.keep_cases(lambda name: recipe(old, name) == recipe(new, name))
        changed.generate(new)
        return changed

    def keep_cases(self, wanted: Callable[[str], bool]) -> None:
        held = self.cases
        held.tests = {name: cases for name, cases in held.tests.items() if wanted(name)}
        held.sentences = {
            at: sentence
            for at, sentence in held.sentences.items()
            if any(at in cases for cases in held.tests.values())
        }

    def test_configs(self, config: Config) -> dict[str, TestConfig]:
        selection = Selection(config)
        return {name: selection.configured.get(name) or selection.for_cases(name) for name in self.tests}


def own_steps(test: str) -> list[str]:
    """The user's own perturbations in a test."""
    return [step for step in test.split("-") if step in PERTURBATIONS and not PERTURBATIONS[step].built_in]


class NamedRun(NamedTuple):
    """A name is None unless there are several of its kind."""

    model_name: str | None
    dataset_name: str | None
    saved: SavedRun

    @property
    def name(self) -> str:
        return " on ".join(filter(None, [self.model_name, self.dataset_name])) or self.saved.run.model


class Checkpoint(NamedTuple):
    """A saved harness, with the answers of models that the cache cannot recognise in another process."""

    folder: Path
    every: int = Model.batch_size

    def start(self, resumed: "Checkpoint | None") -> None:
        """Earlier answers go, since the model may have changed, unless they are being `resumed`."""
        if resumed and resumed.folder.resolve() == self.folder.resolve():
            return
        if (self.folder / _ANSWERS).exists():
            shutil.rmtree(self.folder / _ANSWERS)
        if resumed and (resumed.folder / _ANSWERS).exists():
            shutil.copytree(resumed.folder / _ANSWERS, self.folder / _ANSWERS)

    def applied_to(self, config: Config, model_number: int) -> Config:
        """Answers are saved after each batch, so a function's batches are cut to the checkpoint's size."""
        spec = config.model.model
        is_function = not isinstance(spec, str) or spec.startswith("python:")
        if is_function and self.every < (config.model_options().batch_size or Model.batch_size):
            config = config.overlaid(batch_size=self.every)
        config._checkpoint = self.folder / _ANSWERS / str(model_number)
        return config


def run_all(
    models: Mapping[str | None, ModelSource],
    case_sets: Sequence[CaseSet],
    config: Config,
    out: StrPath | None,
    checkpoint: Checkpoint | None,
) -> list[NamedRun]:
    notify_once = cache(print_notice)
    runs: list[NamedRun] = []
    for (number, name), case_set in product(enumerate(models, 1), case_sets):
        own = config.overlaid(model=models[name])
        own = checkpoint.applied_to(own, number) if checkpoint else own
        own._stored = case_set.cases
        tests = list(case_set.test_configs(own).values())
        folder = None if out is None else Path(out, _folder_name(len(runs) + 1, name, case_set.name))
        saved = evaluate(None, case_set.dataset, tests, out=folder, config=own, notify=notify_once).saved
        runs.append(NamedRun(name, case_set.name, saved))
        if failed := saved.run.requests.failed:
            notify_once(f"{saved.run.model} failed on {plural(failed, 'input')}. {_SEE_NOTE}")
    return [] if config.dry_run else runs


def _folder_name(number: int, *names: str | None) -> str:
    """A single run takes the folder itself."""
    parts = [re.sub(r"[^\w.]+", "-", name)[-40:].strip("-.") for name in names if name]
    return "-".join([str(number), *parts]) if parts else ""
