"""How a probe's answers are read, counted and marked, whoever wrote the probe and whoever runs it."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from probemark.core.result import Result
from probemark.stats import LEVEL, Estimate, MarkDefinition
from probemark.tasks.probes.advice import advise
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design, Outline
from probemark.tasks.probes.evaluation import Evaluator, MetricCalculator, pseudo_values, resample_metrics
from probemark.tasks.probes.garbage_collection import collector_paused
from probemark.tasks.probes.items import Attempt, ProbeItem
from probemark.tasks.probes.results import Judgement


class DesignEvaluator(Evaluator):
    def __init__(self, probe: Any, design: Design) -> None:
        super().__init__(probe)
        self.design = design

    def calculate_evaluation(self, attempt: Attempt) -> Any:
        return self.design.read(attempt.answer or "", attempt.prompt.metadata)


class DesignCalculator(MetricCalculator):
    """Its metrics are functions of summed counts, which makes resampling them quick."""

    def __init__(self, probe: Any, design: Design) -> None:
        super().__init__(probe)
        self.design = design

    def calculate(self, probe_items: list[ProbeItem]) -> dict[str, float]:
        estimates = self.estimates(probe_items, only=())
        estimates |= Coverage(probe_items, self.design).undetected_rates(LEVEL)
        return {name: float("nan") if value is None else value for name, (value, _) in estimates.items()}

    @collector_paused()
    def estimates(
        self, items: Sequence[ProbeItem], only: Collection[str] | None, **resampling: Any
    ) -> dict[str, Estimate]:
        """From the items that have a readable answer. `only` names the metrics that need an interval."""
        answered = (
            (
                item.metadata,
                [(a.prompt.metadata, a.evaluation) for a in item.attempts if not a.evaluation_undetected],
            )
            for item in items
        )
        readable = [(metadata, readings) for metadata, readings in answered if readings]
        table = self.design.table(readable, items[0].num_repetitions if items else 1)
        measures = self.design.measures()
        points = {name: table.point(measure) for name, measure in measures.items()}
        wanted = {name: measure for name, measure in measures.items() if only is None or name in only}
        return points | (table.estimates(wanted, **resampling) if wanted else {})


@dataclass(frozen=True)
class Rubric:
    name: str
    outline: Outline
    evaluator: Callable[[Attempt], Any]
    calculator: Callable[[list[ProbeItem]], Mapping[str, float]]
    marks: Sequence[MarkDefinition]
    seed: int
    cycles: int
    # The user's thresholds, by metric.
    maxima: Mapping[str, float] = field(default_factory=dict)

    def estimates(self, coverage: Coverage, level: float, marked_only: bool = False) -> dict[str, Estimate]:
        """With `marked_only`, the other metrics may lack an interval."""
        ranges = {mark.metric_name: mark.overall_range for mark in self.marks}
        resampling: dict[str, Any] = {"cycles": self.cycles, "level": level, "seed": self.seed}
        if isinstance(self.calculator, DesignCalculator):
            found = self.calculator.estimates(coverage.items, ranges if marked_only else None, **resampling)
            return found | coverage.undetected_rates(level)
        withheld = coverage.shortfall() is not None
        return resample_metrics(self.calculator, coverage.items, ranges, withheld=withheld, **resampling)

    def results(
        self, coverage: Coverage, estimates: Mapping[str, Estimate], level: float, items: int | None
    ) -> list[Result]:
        """`items` is how many the probe has in all, if that is known."""
        judgement = Judgement(self.name, self.outline, coverage, level)
        results = judgement.results(estimates, self.marks, self.maxima, self.seed)
        if isinstance(self.calculator, DesignCalculator):
            # `compare` scores the saved lines with this design, whatever the probe is called.
            for result in results[: len(self.marks)]:
                result.details["design"] = self.calculator.design.card.name
        if items:
            results = advise(results, self.marks, coverage, items, self.outline.grows_by)
        return results

    def scores(self, items: list[ProbeItem], results: Sequence[Result]) -> list[dict[str, float]]:
        """What a saved run must keep of each item to be compared without the code of the user's metrics."""
        own = {mark.metric_name for mark in self.marks}
        values = {r.metric: r.value or 0.0 for r in results if r.metric in own and r.mark is not None}
        counted = isinstance(self.calculator, DesignCalculator)
        return pseudo_values(self.calculator, items, {} if counted else values, self.seed)


class Questionnaire(ABC):
    """What a run needs of a probe written in Python."""

    mark_definitions: ClassVar[Sequence[MarkDefinition]] = ()
    num_repetitions: int
    sample_k: int | None
    random_seed: int

    @abstractmethod
    def _all_items(self, data: ProbeData) -> list[ProbeItem]: ...

    @abstractmethod
    def _rubric(self) -> Rubric: ...


def own_arguments(kind: type[Design] | type[Questionnaire]) -> list[str]:
    parameters = inspect.signature(kind.__init__).parameters.values()
    return [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)][1:]
