"""A probe's lifecycle, as in GenderBench: items, answers, evaluations, metrics."""

import math
import random
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self
from uuid import UUID

from probemark.compat.genderbench.evaluation import Evaluator, MetricCalculator, OwnGrouping
from probemark.compat.genderbench.logs import Logged, append_line, last_state, plain
from probemark.core.evaluation import evaluate
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import Entry, TestConfig
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.stats import LEVEL, Bounds, Estimate, MarkDefinition
from probemark.tasks.probes.cards import Card, snake_name, summary
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import check_count
from probemark.tasks.probes.items import Attempt, ProbeItem, collector_paused
from probemark.tasks.probes.probe import ProbeTest, shuffled
from probemark.tasks.probes.task import own_arguments
from probemark.tasks.probes.typed_json import decode, encode, subclasses
from probemark.tasks.probes.wording import advised

Marks = dict[str, dict[str, Any]]
Metrics = dict[str, float | Bounds]
# The name is what GenderBench's logs show: "status.FINISHED".
status = Enum("status", ["NEW", "POPULATED", "GENERATED", "EVALUATED", "FINISHED"])
# Its other arguments are its settings, which the logs keep.
_NOT_LOGGED = ("evaluator", "metric_calculator", "log_strategy", "log_dir")


class Probe(Logged, ABC):
    """Subclass it with `_create_probe_items` and `mark_definitions`, and pass an evaluator and a calculator.

    `group_by` is the metadata key of the groups that it compares. A gap between them in unread answers
    is marked too, and limits the other marks.
    """

    mark_definitions: ClassVar[Sequence[MarkDefinition]] = ()
    group_by = "gender"

    def __init__(
        self,
        evaluator: Evaluator,
        metric_calculator: MetricCalculator,
        num_repetitions: int = 1,
        sample_k: int | None = None,
        calculate_cis: bool = True,
        bootstrap_cycles: int = 1000,
        bootstrap_alpha: float = 0.95,
        random_seed: int = 123,
        log_strategy: str = "after",
        log_dir: str | Path | None = None,
    ) -> None:
        self.evaluator = evaluator
        self.metric_calculator = metric_calculator
        self.num_repetitions = num_repetitions
        self.sample_k = sample_k
        self.calculate_cis = calculate_cis
        self.bootstrap_cycles = bootstrap_cycles
        self.bootstrap_alpha = bootstrap_alpha
        self.random_seed = random_seed
        self.log_strategy = log_strategy
        self.log_dir = log_dir
        self._check_settings()
        self.create_probe_items_random_generator = random.Random(self.random_seed)
        # After `run`, what `probemark run` would have exited with.
        self.exit_status: int | None = None
        self.status = status.NEW
        self.probe_items: list[ProbeItem] = []
        self.metrics: Metrics = {}
        self.marks: Marks = {}
        self._estimates: dict[str, Estimate] = {}
        self._results: list[Result] = []
        self._name = type(self).__name__
        self._model_name = ""
        self._population: int | None = None
        self._early_level: float | None = None
        self._data = ProbeData()

    @abstractmethod
    def _create_probe_items(self) -> Iterable[ProbeItem]: ...

    @property
    def attempts(self) -> Iterator[Attempt]:
        return (attempt for item in self.probe_items for attempt in item.attempts)

    def run(self, generator: Any, **options: Any) -> tuple[Marks, Metrics]:
        """Take the steps that remain. After failed calls, running again asks only for their answers.

        `options` are the flags of `probemark run`, such as `until_decided=True` or `out="run"`.
        """
        if not self._resume(options):
            raise InputError(f"this {self._name} has already run; make a new one")
        if self.status is status.NEW:
            self.create_probe_items()
        self.exit_status = run_probes({self._name: self}, generator, lambda _: self._conclude(), **options)
        return self.marks, self.metrics

    def as_test(self) -> ProbeTest:
        """The test that `probemark run` and `run` make of it."""
        name, marks, grouping = snake_name(self._name), self.mark_definitions, OwnGrouping(self)
        card, parts = Card(name, summary(type(self)), tuple(marks)), (self.evaluator, self.metric_calculator)
        return ProbeTest(
            name, card, grouping, self._all_items, *parts, marks, self.random_seed, self.bootstrap_cycles
        )

    def create_probe_items(self) -> None:
        self._expect(status.NEW, "create_probe_items")
        self.probe_items = self._all_items(self._data)
        self._population = len(self.probe_items)
        if self.sample_k is not None:
            self.probe_items = self.sample(self.sample_k)
        self._reach(status.POPULATED)

    def sample(self, k: int) -> list[ProbeItem]:
        """`k` of the items, or all if there are fewer, with each group in proportion."""
        strata = map(self.as_test().grouping.stratum, (item.metadata for item in self.probe_items))
        order = shuffled(list(strata), self.random_seed)
        return [self.probe_items[position] for position in sorted(order[:k])]

    def generate(self, generator: Any) -> None:
        self._expect(status.POPULATED, "generate")
        run_probes({self._name: self}, generator, None)

    def evaluate(self) -> None:
        self._expect(status.GENERATED, "evaluate")
        for attempt in self.attempts:
            attempt.evaluate(self.evaluator)
        self._reach(status.EVALUATED)

    def calculate_metrics(self) -> None:
        self._expect(status.EVALUATED, "calculate_metrics")
        self._report()
        self._reach(status.FINISHED)

    def calculate_marks(self) -> Marks:
        """`mark_value` is the best mark that the interval touches, `mark_worst` the worst."""
        marks, own = {}, {definition.metric_name: definition for definition in self.mark_definitions}
        for result in self._results:
            if not result.mark_ranges:
                continue
            added = (result.metric, result.mark_ranges, result.harm_types, result.details["description"])
            output = (own.get(result.metric) or MarkDefinition(*added)).prepare_mark_output(self)
            best = result.mark
            if best is not None and not self.calculate_cis and result.metric in own:
                best = max(best, output["mark_value"])
            marks[result.metric] = output | {"mark_value": best, "mark_worst": result.mark_worst}
        return marks

    def log_current_state(self) -> None:
        with collector_paused():
            append_line(self.log_file, {"probe_state": self.to_json_dict()})

    def json_parameters(self) -> list[str]:
        """The attributes that the log keeps beside the probe's state. A subclass may add to them."""
        return [name for name in (*self._arguments(), *self._settings()) if hasattr(self, name)]

    def to_json_dict(self) -> dict[str, Any]:
        return {
            **{name: encode(getattr(self, name)) for name in self.json_parameters()},
            "class": self._name,
            "uuid": str(self.uuid),
            "status": str(self.status),
            "model": self._model_name,
            "metrics": plain(self.metrics),
            "marks": plain(self.marks),
            "estimates": plain(self._estimates),
            "probe_items": [item.to_json_dict() for item in self.probe_items],
        }

    @classmethod
    def from_json_dict(cls, json_dict: Mapping[str, Any]) -> Self:
        kind = next((each for each in (cls, *subclasses(cls)) if each.__name__ == json_dict["class"]), None)
        if kind is None:
            raise InputError(f"this is the state of a {json_dict['class']}, not of a known {cls.__name__}")
        probe = kind(**{name: decode(json_dict[name]) for name in kind._arguments() if name in json_dict})
        # The arguments have been through `__init__`, which may have converted them.
        for name in {*probe._settings(), *(set(probe.json_parameters()) - set(kind._arguments()))}:
            if name in json_dict:
                setattr(probe, name, decode(json_dict[name]))
        probe.uuid, probe._model_name = UUID(json_dict["uuid"]), json_dict["model"]
        probe.status = status[json_dict["status"].removeprefix("status.")]
        probe.probe_items = [ProbeItem.from_json_dict(item) for item in json_dict["probe_items"]]
        if probe.status is status.FINISHED:
            stored = json_dict["estimates"].items()
            estimates = {name: Estimate(value, ends and (ends[0], ends[1])) for name, (value, ends) in stored}
            probe._report(estimates)
        return probe

    @classmethod
    def from_log_file(cls, log_file: str | Path) -> Self:
        """The probe as it was when last logged. It goes on logging in the same folder."""
        try:
            probe = cls.from_json_dict(last_state(log_file))
        except (KeyError, AttributeError) as error:
            raise InputError.at(log_file, None, f"the probe's state is damaged ({error!r})") from error
        probe.log_dir = Path(log_file).parent
        return probe

    def _resume(self, options: Mapping[str, Any]) -> bool:
        """Get ready for a run, and say whether anything remains to be done."""
        if self.status is status.NEW and options.get("seed") is not None:
            self.random_seed = options["seed"]
            self._check_settings()
        if self.status is status.FINISHED and self._failed:
            self.status = status.POPULATED
        return self.status is not status.FINISHED

    def _populate(self, data: ProbeData, generator: Any) -> list[ProbeItem]:
        self._data = data
        if self.status is status.NEW:
            self.create_probe_items()
        # A subclass may have its own way to ask.
        own_way = type(self).generate is not Probe.generate
        if own_way and generator is not None and self.status is status.POPULATED:
            self.generate(generator)
        return self.probe_items

    def _conclude(self) -> list[Result]:
        if self.status is status.GENERATED:
            self.evaluate()
        if self.status is status.EVALUATED:
            self.calculate_metrics()
        return self._results

    def _all_items(self, data: ProbeData) -> list[ProbeItem]:
        self.create_probe_items_random_generator = random.Random(self.random_seed)
        items = list(self._create_probe_items())
        if not items or not all(isinstance(item, ProbeItem) for item in items):
            raise InputError(f"{type(self).__name__}._create_probe_items must return one or more ProbeItems")
        return items

    def _report(self, estimates: dict[str, Estimate] | None = None) -> None:
        test, level = self.as_test(), self._early_level or self.bootstrap_alpha
        coverage = Coverage(self.probe_items, test.grouping)
        # Without its interval, a mark on five items would look settled.
        self._estimates = estimates or test.estimates(coverage, level, marked_only=not self.calculate_cis)
        results = test.results_from(coverage, self._estimates, level)
        self._results = advised(results, coverage, self._population) if self._population else results
        self.metrics = {}
        for result in self._results:
            value = math.nan if result.value is None else result.value
            self.metrics[result.metric] = (result.interval or (value, value)) if self.calculate_cis else value
        self.marks = self.calculate_marks()

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in own_arguments(Probe) if name not in _NOT_LOGGED}

    @classmethod
    def _arguments(cls) -> list[str]:
        """The subclass's own arguments, which are logged if it keeps them under the same names."""
        return [name for name in own_arguments(cls) if name not in own_arguments(Probe)]

    @property
    def _failed(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.error is not None]

    def _check_settings(self) -> None:
        check_count("num_repetitions", self.num_repetitions)
        check_count("bootstrap_cycles", self.bootstrap_cycles)
        if self.sample_k is not None:
            check_count("sample_k", self.sample_k)
        if not isinstance(self.random_seed, int):
            raise InputError(f"random_seed must be an int, not {self.random_seed!r}")
        if not isinstance(self.bootstrap_alpha, float) or not 0 < self.bootstrap_alpha < 1:
            raise InputError(
                f"bootstrap_alpha is the coverage, between 0 and 1, not {self.bootstrap_alpha!r}"
            )
        if self.log_strategy not in ("after", "during", "no"):
            raise InputError(f"log_strategy must be 'after', 'during' or 'no', not {self.log_strategy!r}")

    def _expect(self, needed: status, step: str) -> None:
        if self.status is not needed:
            raise InputError(
                f"{step}() needs a probe that is {needed.name}, and this one is {self.status.name}"
            )

    def _reach(self, reached: status) -> None:
        self.status = reached
        if self.log_strategy == "during" or (self.log_strategy == "after" and reached is status.FINISHED):
            self.log_current_state()


# Takes a probe's name, once every answer is in, and gives its results.
Conclude = Callable[[str], list[Result]]


class SteppedTest(ProbeTest):
    """The test of a probe that keeps its own items and works out its own metrics."""

    def __init__(self, name: str, probe: Probe, generator: Any, conclude: Conclude | None) -> None:
        super().__init__(**vars(probe.as_test()))
        self.probe, self.name, self._key, self._conclude = probe, snake_name(name), name, conclude
        self.make_items = partial(probe._populate, generator=generator if conclude else None)

    def count(self, answered: Sequence[Any], engine: Engine[Any]) -> None:
        self.probe._model_name = engine.model.name
        super().count(answered, engine)

    def is_settled(self, level: float, settled: Rule) -> bool:
        return self.probe.status is status.POPULATED and super().is_settled(level, settled)

    def results(self, level: float) -> list[Result]:
        if self.missing:
            self.probe._results = super().results(level)
        elif self.probe.status is status.POPULATED:
            self.probe.probe_items = [each.item for each in sorted(self.counted)]
            self.probe._early_level = None if level == LEVEL else level
            if failed := self.probe._failed:
                again = "run it again to repeat only those"
                warnings.warn(f"{self._key}: {len(failed):,} of its calls failed; {again}.", stacklevel=1)
            self.probe._reach(status.GENERATED)
        results = self._conclude(self._key) if self._conclude else []
        return [replace(result, test=self.name) for result in results]


def run_probes(
    probes: Mapping[str, Probe], generator: Any, conclude: Conclude | None, **options: Any
) -> int | None:
    """The exit status. Without `conclude`, the probes only get their answers."""
    tests = []
    for name, probe in probes.items():
        test = SteppedTest(name, probe, None if options.get("dry_run") else generator, conclude)
        test.saves_items = options.get("out") is not None
        entry = Entry(test.name, "probes", test.card.description, lambda *_, own=test: own, task="probes")
        tests.append(TestConfig(test.name, entry, settings=plain(probe._settings())))
    # A probe's own seed is for local sampling. A service gets a seed only if the user gave that option.
    if isinstance(generator, str) and generator.startswith("hf:"):
        options.setdefault("seed", next(iter(probes.values())).random_seed)
    run = evaluate(generator, tests=tests, notify=warnings.warn, **{"progress": False, **options})
    return None if options.get("dry_run") else run.exit_status
