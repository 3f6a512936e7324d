"""A dataset with the cases that a Harness holds for it, so that every model meets the same ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from probemark.core.config import Config
from probemark.core.custom import is_custom
from probemark.core.evaluation import print_notice
from probemark.core.plan import Plan
from probemark.core.selection import Selection
from probemark.core.test import CaseTest, TestConfig
from probemark.data import Dataset, Sentence
from probemark.perturb.cases import Case
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.store.case_file import StoredCases, read_cases


@dataclass
class HeldCases(StoredCases):
    """A sentence of the data that has no case of a test counts as skipped, as when cases are made."""

    data_size: int = 0

    def audit(self, name: str, index: int, sentence: Sentence) -> list[Case] | None:
        return self.tests.get(name, {}).get(index, [] if index < self.data_size else None)


@dataclass
class CaseSet:
    """`name` is None for a dataset that was given alone.

    Built-in tests make the same cases each time, so theirs are held only once they were loaded or edited.
    """

    name: str | None
    dataset: Dataset
    # The tests to run: the config's, or those of an edited file in place of its perturbations.
    tests: list[str] = field(default_factory=list)
    cases: HeldCases = field(init=False)

    def __post_init__(self) -> None:
        self.cases = HeldCases(self.dataset.source, data_size=len(self.dataset.sentences))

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
