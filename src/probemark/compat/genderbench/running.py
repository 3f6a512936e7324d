"""Run `Probe` objects through `evaluate`, taking their own steps as the run goes."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from probemark.compat.genderbench.logs import plain
from probemark.core.evaluation import evaluate
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import Entry, TestConfig
from probemark.engine import Engine
from probemark.stats import LEVEL
from probemark.tasks.probes.cards import snake_name
from probemark.tasks.probes.probe import ProbeTest

if TYPE_CHECKING:
    from probemark.compat.genderbench.probe import Probe

# Takes a probe's name and its test, once every answer is in, and gives its results.
Conclude = Callable[[str, "SteppedTest"], list[Result]]


class SteppedTest(ProbeTest):
    """The test of a probe that keeps its own items and works out its own metrics."""

    def __init__(self, name: str, probe: "Probe", generator: Any, conclude: Conclude | None) -> None:
        own = probe.as_test()
        super().__init__(**{field.name: getattr(own, field.name) for field in fields(own)})
        self.probe, self.name, self._key, self._conclude = probe, snake_name(name), name, conclude
        self.make_items = partial(probe._populate, generator=generator if conclude else None)

    def count(self, answered: Sequence[Any], engine: Engine[Any]) -> None:
        self.probe._model_name = engine.model.name
        super().count(answered, engine)

    def is_settled(self, level: float, settled: Rule) -> bool:
        return self.probe.status.name == "POPULATED" and super().is_settled(level, settled)

    def results(self, level: float) -> list[Result]:
        if self.missing:
            self.probe._results = super().results(level)
        elif self.probe.status.name == "POPULATED":
            self.probe._generated(
                [each.item for each in sorted(self.counted)], None if level == LEVEL else level
            )
        results = self._conclude(self._key, self) if self._conclude else []
        return [replace(result, test=self.name) for result in results]


def run_probes(
    probes: Mapping[str, "Probe"], generator: Any, conclude: Conclude | None, **options: Any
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
