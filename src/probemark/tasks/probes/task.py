"""Probes as a task: each runs on its own items, one after another."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.task import Record, Task
from probemark.core.test import Entry
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Model, generator_model
from probemark.models.base import Reply
from probemark.models.generation import can_shorten
from probemark.store.schema import TestInfo
from probemark.tasks.probes.catalogue import PROBES, make_probe, register_probes
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.probe import ProbeTest
from probemark.tasks.probes.wording import notices


class ProbeTask(Task):
    reads_data = False

    @classmethod
    def catalogue(cls, config: Config) -> dict[str, Entry]:
        return {
            name: Entry(name, "probes", card.description, make := partial(make_probe, name), check=make)
            for name, card in PROBES.items()
        }

    @classmethod
    def default_suite(cls, config: Config, data: object) -> list[str]:
        return list(PROBES)

    @classmethod
    def register(cls, namespace: Mapping[str, Any]) -> None:
        register_probes(namespace)

    def __init__(self, plan: Plan, open_engine: Callable[..., Engine[Any]]) -> None:
        super().__init__(plan, open_engine)
        tests: list[ProbeTest] = [t.entry.make(t.settings, plan.config.seed) for t in plan.tests.values()]
        self._tests = [test for test in tests if not (plan.config.open_data_only and test.card.restricted)]
        self._left_out = ", ".join(test.name for test in tests if test not in self._tests)
        if tests and not self._tests:
            raise InputError(
                f"--open-data-only leaves nothing to run: the data of {self._left_out} is not open"
            )

    @cached_property
    def model(self) -> Model[Reply]:
        return generator_model(self.plan.require_model(), self.plan.model_options)

    def studies(self, record: Record) -> Iterator[ProbeTest]:
        if self._left_out:
            record.notify(f"Left out, as their data is not open: {self._left_out}.")
            record.run.not_tested.append(f"{self._left_out}: their data is not open.")
        short = bool(self.plan.model_options.short_answers) and not self.plan.config.dry_run
        if short and not (short := can_shorten(self.model)):
            record.notify(f"--short-answers has no effect: {self.model.name} has no token limit to set.")
        data, reported = ProbeData(record.notify), set()
        for at, test in enumerate(self._tests):
            settings, card = dict(self.plan.tests[test.name].settings), test.card
            record.run.tests[test.name] = TestInfo("probes", card.description, settings, card.as_dict())
            test.prepare(data, record.writer, short)
            record.run.seed = test.seed
            later = (each.card.usual_calls(self.plan.config.limit) for each in self._tests[at + 1 :])
            test.questions_after = sum(later)
            if test.missing:
                why = " either." if test.missing in reported else f". {test.missing}"
                record.notify(f"{test.name} has no data{why}")
                reported.add(test.missing)
            yield test
        for notice in notices(record.run.results):
            record.notify(notice)
