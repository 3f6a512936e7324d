"""Probes as a task: those that can be run by name, their bodies in a config, and running each in turn."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.task import Record, Task
from probemark.core.test import Entry
from probemark.engine import Engine
from probemark.errors import InputError, users_code
from probemark.models import Model, generator_model
from probemark.models.base import Reply
from probemark.settings import Count, SettingError, Settings, block, checked, suggestion, under
from probemark.stats import MarkDefinition
from probemark.store.schema import TestInfo
from probemark.tasks.probes.cards import PROBES, Card, snake_name, summary
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design
from probemark.tasks.probes.designs import DESIGNS
from probemark.tasks.probes.probe import ProbeTest
from probemark.tasks.probes.wording import notices

__all__ = ["DESIGNS", "PLUGINS", "PROBES", "ProbeTask", "make_probe", "own_arguments"]
# A user's classes. An instance gives its test with `as_test`.
PLUGINS: dict[str, type] = {}


class ProbeBody(Settings):
    """What every probe takes, beside its own arguments."""

    num_repetitions: Count | None = None
    sample_k: Count | None = None
    max_score: float | None = None
    mark_ranges: Any = None


def own_arguments(kind: Any) -> list[str]:
    parameters = inspect.signature(kind.__init__).parameters.values()
    return [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)][1:]


def make_probe(name: str, body: Mapping[str, Any] | None = None, seed: int = 0) -> ProbeTest:
    """DefaultHarness's settings under the user's, which may also be given under `parameters`."""
    given, own = block(body), own_arguments(DESIGNS.get(name) or PLUGINS[name])
    given |= block(given.pop("parameters", None))
    allowed = list(dict.fromkeys([*ProbeBody.model_fields, *own]))
    for key in given.keys() - allowed:
        raise SettingError((key,), f"unknown setting. {suggestion(key, allowed)}")
    chosen = PROBES[name].settings | {key: value for key, value in given.items() if value is not None}
    common = checked(ProbeBody, {key: chosen.get(key) for key in ProbeBody.model_fields})
    arguments = {key: chosen[key] for key in own if key in chosen}
    make = _built_in if name in DESIGNS else _plugin
    with under(()):
        return _with_limits(make(name, arguments, common, seed), common)


def _built_in(name: str, arguments: dict[str, Any], body: ProbeBody, seed: int) -> ProbeTest:
    design = DESIGNS[name](**arguments)
    card, items = design.card, partial(design.items, repetitions=body.num_repetitions or 1, seed=seed)
    return ProbeTest(
        name, card, design, items, design.evaluate, design, card.marks, seed, sample_k=body.sample_k
    )


def _plugin(name: str, arguments: dict[str, Any], body: ProbeBody, seed: int) -> ProbeTest:
    blamed = users_code(name)
    probe = blamed(PLUGINS[name])(**arguments)
    probe.random_seed, probe.num_repetitions = seed, body.num_repetitions or probe.num_repetitions
    test: ProbeTest = probe.as_test()
    return replace(
        test,
        make_items=blamed(test.make_items),
        read=blamed(test.read),
        metrics=test.metrics if isinstance(test.metrics, Design) else blamed(test.metrics),
        sample_k=body.sample_k or probe.sample_k,
    )


def _with_limits(test: ProbeTest, body: ProbeBody) -> ProbeTest:
    if body.max_score is None and body.mark_ranges is None:
        return test
    if not test.marks:
        raise ValueError("max_score and mark_ranges need a marked metric, and it has no mark_definitions")
    # A maximum says nothing about a signed metric, so it applies to the first that only rises.
    rising = next((mark for mark in test.marks if len(mark.mark_ranges[1]) == 1), test.marks[0])
    low, high = min(-1, rising.overall_range[0]), max(1, rising.overall_range[1])
    if body.max_score is not None and not low <= body.max_score <= high:
        raise ValueError(f"max_score must be a number from {low:g} to {high:g}, not {body.max_score!r}")
    maxima = {} if body.max_score is None else {rising.metric_name: body.max_score}
    return replace(test, marks=_marks(test.marks, body.mark_ranges, rising.metric_name), maxima=maxima)


def _marks(defaults: Sequence[MarkDefinition], given: Any, rising: str) -> list[MarkDefinition]:
    """`given` maps metrics to their ranges, or is the ranges of the `rising` metric."""
    marks, given = {mark.metric_name: mark for mark in defaults}, {} if given is None else given
    by_metric = given if isinstance(given, Mapping) and given.keys() <= marks.keys() else {rising: given}
    for metric, ranges in by_metric.items():
        default = marks[metric]
        marks[metric] = MarkDefinition(metric, ranges, default.harm_types, default.description)
        (low, high), (lowest, highest) = marks[metric].overall_range, default.overall_range
        if low > lowest or high < highest:
            raise ValueError(f"mark_ranges for {metric} must cover {lowest:g} to {highest:g}")
    return list(marks.values())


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
        """Let the probe classes that a plugin defines, or imports from the user's code, be run by name."""
        for kind in namespace.values():
            if not isinstance(kind, type) or not hasattr(kind, "as_test"):
                continue
            if inspect.isabstract(kind) or kind.__module__.startswith("probemark."):
                continue
            name = snake_name(kind.__name__)
            if name in DESIGNS:
                raise InputError(f"{kind.__name__} would run as {name}, which is built in; rename the class")
            PROBES[name] = Card(name, summary(kind), tuple(getattr(kind, "mark_definitions", ())))
            PLUGINS[name] = kind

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
        if short and not (short := self.model.limits_tokens):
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
