"""Which tests run, and with what settings: from a config's `tests` block and from names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from probemark.core.config import Config, located
from probemark.core.custom import custom_entries
from probemark.core.task import TASKS, task_class
from probemark.core.test import CHAINS, Entry, TestConfig
from probemark.errors import InputError
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.settings import Count, Settings, Share, block, checked, suggestion, under
from probemark.store.case_file import StoredCases

Tests = dict[str, TestConfig]
_DEFAULT_CHAIN = ["lowercase", "add_typo"]
_CHAIN_KEY = re.compile(r"perturbations\d*")
_SEE_LIST = "`probemark list` shows them all."


class _Defaults(Settings):
    min_pass_rate: Share | None = None
    min_score: Share | None = None
    max_cases: Count | None = None
    min_representation: Any = None


def catalogue(config: Config) -> dict[str, Entry]:
    """The tests of the config's task, the user's own, and the probes, which suit any run of an LLM."""
    first = "ner" if config.task in (None, "probes") else str(config.task)
    entries: dict[str, Entry] = {}
    built_in = ((task, e) for task in (first, "probes") for e in task_class(task).catalogue(config).values())
    for task, entry in (*built_in, *((first, entry) for entry in custom_entries(first))):
        if entry.name in entries:
            raise InputError(f"Your test would run as {entry.name}, which is built in; rename the class")
        entries[entry.name] = replace(entry, task=task)
    return entries


def with_task(config: Config, names: Sequence[str] = ()) -> Config:
    """The config with the task that its tests imply, and with the options that its task implies."""
    if config.task is None:
        blocks = config.tests.items() if isinstance(config.tests, Mapping) else ()
        listed = (tests for key, tests in blocks if key != "defaults" and isinstance(tests, Mapping | list))
        known = {name for entry in catalogue(config).values() for name in (entry.name, entry.category)}
        unknown = {
            name for name in map(str, chain(names, *listed)) if name not in known and not _is_chain(name)
        }
        candidates = (config.overlaid(task=task) for task in TASKS if unknown)
        return next((with_task(each) for each in candidates if unknown & catalogue(each).keys()), config)
    implied = task_class(config.task).implies
    return config.overlaid(**{key: value for key, value in implied.items() if key not in config.given})


class Selection:
    """Building one checks the config's `tests` block, whose tests are then in `configured`."""

    def __init__(self, config: Config) -> None:
        self.entries, self.notices = catalogue(config), list[str]()
        # The tests that naming each category runs.
        self.categories: dict[str, list[str]] = {entry.category: [] for entry in self.entries.values()}
        for entry in (entry for entry in self.entries.values() if entry.in_category):
            self.categories[entry.category].append(entry.name)
        self.configured: Tests = {}
        with located(config.file_of("tests")), under(("tests",)):
            categories = block(config.tests)
            self._defaults = checked(_Defaults, categories.pop("defaults", None), ("defaults",)).given
            for category, tests in categories.items():
                with under((category,)):
                    self._read(category, tests)
        if self._defaults.pop("min_representation", None) is not None:
            self.notices.append(
                "defaults.min_representation is ignored. Give each test a min_count or min_proportion."
            )

    def named(self, names: Sequence[str]) -> Tests:
        """These tests and categories, each with its settings from the config if it has any."""
        chosen: Tests = {}
        chains = {name: test for name, test in self.configured.items() if test.entry.name == CHAINS}
        for name in chain.from_iterable(self.categories.get(name, [name]) for name in names):
            if name in self.configured:
                chosen[name] = self.configured[name]
            elif name == CHAINS and chains:
                chosen |= chains
            elif name in self.entries:
                chosen |= self._tests(self.entries[name], {})
            elif _is_chain(name) and {CHAINS, *name.split("-")} <= self.entries.keys():
                chosen |= self._tests(self.entries[CHAINS], {"perturbations": name.split("-")})
            else:
                hint = suggestion(name, [*self.entries, *self.categories], _SEE_LIST)
                raise InputError(f"There is no test named {name!r}. {hint}")
        return chosen

    def with_cases(self, stored: StoredCases, names: Sequence[str] = ()) -> Tests:
        """A case file's tests, and those of the config or of `names` that have no cases of their own."""
        known = [name for name in names if name not in stored.tests]
        chosen = self.named(known) if names else self.configured
        in_file = [name for name in stored.tests if not names or name in names or name in chosen]
        caseless = {name: test for name, test in chosen.items() if not test.entry.has_cases}
        for name in known:
            if name in chosen and name not in caseless:
                raise InputError.at(stored.source, None, f"it has no cases of {name}")
        return {name: self.for_cases(name) for name in in_file} | caseless

    def for_cases(self, name: str) -> TestConfig:
        """The test that stored cases belong to. Its name may be the user's own."""
        if name in self.entries and not self.entries[name].has_cases:
            raise InputError(f"{name} is a test without cases; give your cases another test name")
        if name in self.configured:
            return self.configured[name]
        if not (entry := self.entries.get(name) or self.entries.get(CHAINS)):
            raise InputError(f"This task has no test {name}, so it cannot run its cases")
        if name not in self.entries and not _is_chain(name):
            entry = replace(entry, name=name, description="Cases from a file.")
        return TestConfig(name, entry, self._default(entry))

    def _read(self, category: str, tests: Any) -> None:
        entries = self.entries
        if category not in self.categories:
            hint = suggestion(category, self.categories)
            hint = f"It goes under {entries[category].category}." if category in entries else hint
            raise InputError(f"unknown category. {hint}")
        if isinstance(tests, list | tuple | set) and all(isinstance(name, str) for name in tests):
            tests = dict.fromkeys(sorted(tests) if isinstance(tests, set) else tests)
        for name, body in block(tests).items():
            with under((name,)):
                if name not in entries:
                    raise InputError(f"unknown test. {suggestion(name, entries, _SEE_LIST)}")
                if entries[name].category != category:
                    raise InputError(f"this test goes under {entries[name].category}")
                self.configured |= self._tests(entries[name], block(body))

    def _tests(self, entry: Entry, body: dict[str, Any]) -> Tests:
        """One, or one for each chain."""
        names = [entry.name]
        if entry.check:
            entry.check(body)
            return {entry.name: TestConfig(entry.name, entry, None, body)}
        if entry.name == CHAINS:
            chains = {key: body.pop(key) for key in list(body) if _CHAIN_KEY.fullmatch(key)}
            names = [
                _chain(*chain, self.entries)
                for chain in (chains or {"perturbations": _DEFAULT_CHAIN}).items()
            ]
        if "min_pass_rate" not in entry.body.model_fields and body.pop("min_pass_rate", None) is not None:
            self.notices.append(f"{entry.name} ignores min_pass_rate: it passes only if every group does.")
        if "max_cases" in entry.body.model_fields:
            body.setdefault("max_cases", self._defaults.get("max_cases"))
        settings = checked(entry.body, body, name=entry.name, notices=self.notices).given
        written = settings.pop(entry.threshold_key or "", self._default(entry))
        return {name: TestConfig(name, entry, written, settings) for name in names}

    def _default(self, entry: Entry) -> float | None:
        return self._defaults.get(entry.threshold_key or "") if entry.takes_defaults else None


def _is_chain(name: str) -> bool:
    return all(step in PERTURBATIONS for step in name.split("-"))


def _chain(key: str, steps: Any, entries: Mapping[str, Entry]) -> str:
    with under((key,)):
        if not isinstance(steps, list | tuple) or len(steps) < 2:
            raise InputError("expected a list of two or more perturbations")
        for step in map(str, steps):
            if step not in PERTURBATIONS or step not in entries:
                raise InputError(
                    f"{step!r} is no perturbation of this task. {suggestion(step, PERTURBATIONS, _SEE_LIST)}"
                )
    return "-".join(steps)
