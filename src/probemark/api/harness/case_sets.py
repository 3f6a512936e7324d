"""A dataset with the cases that a Harness holds for it, so that every model meets the same ones."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from probemark.config.loading import Config
from probemark.config.selection import Selection
from probemark.datasets import Dataset, Sentence
from probemark.ner.cases import Case
from probemark.ner.catalogue import NerTest
from probemark.ner.trials.base import Inapplicable
from probemark.pipeline.plan import Plan
from probemark.runs.case_file import StoredCases


@dataclass
class HeldCases(StoredCases):
    """A sentence of the data that has no case of a test counts as skipped, as when cases are made."""

    data_size: int = 0

    def audit(self, name: str, index: int, sentence: Sentence) -> list[Case] | None:
        return self.tests.get(name, {}).get(index, [] if index < self.data_size else None)


@dataclass
class CaseSet:
    """`name` is None for a dataset that was given alone."""

    name: str | None
    dataset: Dataset
    # The tests to run: the config's, or those of an edited file in place of its perturbations.
    tests: list[str] = field(default_factory=list)
    cases: HeldCases = field(init=False)

    def __post_init__(self) -> None:
        self.cases = HeldCases(self.dataset.source, data_size=len(self.dataset.sentences))

    def generate(self, config: Config, seed: int, notify: Callable[[str], None]) -> None:
        """Take on the config's tests, and make the cases of those that have none."""
        self.tests = list(config.selection.ner)
        self.keep_cases(lambda name: name in self.tests)
        plan = replace(self.plan(config, seed), stored=None)
        for trial in plan.suite().trials:
            name = trial.test.name
            if isinstance(trial, Inapplicable):
                notify(f"No cases for {name}. {trial.reason}")
            elif trial.test.entry.has_cases and name not in self.cases.tests:
                made = (trial.cases(at, sentence) for at, sentence in enumerate(self.dataset.sentences))
                self.cases.tests[name] = {at: cases for at, cases in enumerate(made) if cases}

    def reconfigured(self, old: Config, new: Config, seed: int, notify: Callable[[str], None]) -> "CaseSet":
        def recipe(config: Config, name: str) -> object:
            test = config.selection.ner.get(name)
            return test and (
                config.lexicons.custom,
                test.settings.get("prob"),
                test.settings.get("parameters"),
            )

        changed = CaseSet(self.name, self.dataset)
        changed.cases = replace(self.cases)
        changed.keep_cases(lambda name: recipe(old, name) == recipe(new, name))
        changed.generate(new, seed, notify)
        return changed

    def keep_cases(self, wanted: Callable[[str], bool]) -> None:
        held = self.cases
        held.tests = {name: cases for name, cases in held.tests.items() if wanted(name)}
        held.sentences = {
            at: sentence
            for at, sentence in held.sentences.items()
            if any(at in cases for cases in held.tests.values())
        }

    def plan_tests(self, selection: Selection) -> dict[str, NerTest]:
        return {name: selection.ner.get(name) or selection.for_cases(name) for name in self.tests}

    def plan(self, config: Config, seed: int, **rest: Any) -> Plan:
        return Plan(
            selection=replace(config.selection, ner=self.plan_tests(config.selection)),
            dataset=self.dataset,
            stored=self.cases,
            lexicons=config.lexicons,
            label_map=config.label_map,
            seed=seed,
            **rest,
        )
