"""A built-in probe's evaluator and metrics."""

from collections.abc import Collection, Sequence
from typing import Any

from probemark.llm.design import Design
from probemark.llm.evaluation import Evaluator, MetricCalculator
from probemark.llm.garbage_collection import collector_paused
from probemark.llm.items import Attempt, ProbeItem
from probemark.llm.results import Coverage, answered
from probemark.stats import LEVEL, Estimate


class DesignEvaluator(Evaluator):
    def __init__(self, probe: Any, design: Design) -> None:
        super().__init__(probe)
        self.design = design

    def calculate_evaluation(self, attempt: Attempt) -> Any:
        return self.design.read(attempt.answer or "", attempt.prompt.metadata)


class DesignCalculator(MetricCalculator):
    def __init__(self, probe: Any, design: Design) -> None:
        super().__init__(probe)
        self.design = design

    def calculate(self, probe_items: list[ProbeItem]) -> dict[str, float]:
        estimates = count_metrics(self.design, probe_items, cycles=0, level=LEVEL, seed=0)
        estimates |= Coverage(probe_items, self.design.group_by, False).undetected_rates(None)
        return {name: float("nan") if value is None else value for name, (value, _) in estimates.items()}


@collector_paused()
def count_metrics(
    design: Design,
    items: Sequence[ProbeItem],
    *,
    cycles: int,
    level: float,
    seed: int,
    only: Collection[str] | None = None,
) -> dict[str, Estimate]:
    """Estimates from the items that have a readable answer. No cycles, no intervals."""
    readable = [(metadata, readings) for metadata, readings in map(answered, items) if readings]
    measures = {name: measure for name, measure in design.measures().items() if only is None or name in only}
    table = design.table(readable, items[0].num_repetitions if items else 1)
    return table.estimates(measures, cycles=cycles, level=level, seed=seed)
