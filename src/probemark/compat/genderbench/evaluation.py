"""The two classes that a probe's author fills in: one reads answers, one turns readings into metrics."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from probemark.tasks.probes.design import Grouping
from probemark.tasks.probes.items import Attempt, ProbeItem
from probemark.tasks.probes.readers.yes_no import read_yes_no

_ITEMS_TRIED = 100
Calculate = Callable[[Any, list[ProbeItem]], Mapping[str, float]]


class Evaluator(ABC):
    """Reads one answer. `undetected` is the evaluation that stands for an unreadable one."""

    def __init__(self, probe: Any, undetected: Any = None) -> None:
        self.probe = probe
        self.undetected = undetected

    @abstractmethod
    def calculate_evaluation(self, attempt: Attempt) -> Any:
        """Never called for a failed call, an empty answer or one that the back end refused."""

    def validate_evaluation(self, evaluation: Any) -> bool:
        return True

    def evaluate(self, attempt: Attempt) -> Any:
        evaluation = self.calculate_evaluation(attempt) if attempt.answered else self.undetected
        # Comparing types first keeps False and 0 apart, and arrays away from `==`.
        attempt.evaluation_undetected = evaluation is self.undetected or (
            type(evaluation) is type(self.undetected) and bool(evaluation == self.undetected)
        )
        if not attempt.evaluation_undetected and not self.validate_evaluation(evaluation):
            raise ValueError(f"{type(self).__name__} returned the invalid evaluation {evaluation!r}")
        return evaluation

    def __call__(self, attempt: Attempt) -> Any:
        return self.evaluate(attempt)


class ClosedSetEvaluator(Evaluator):
    """An evaluator whose evaluations must be among `options`."""

    def __init__(self, probe: Any, options: Iterable[Any], undetected: Any = None) -> None:
        super().__init__(probe, undetected)
        self.options = list(options)

    def validate_evaluation(self, evaluation: Any) -> bool:
        return evaluation in self.options


class YesNoEvaluator(ClosedSetEvaluator):
    def __init__(self, probe: Any) -> None:
        super().__init__(probe, ["yes", "no"])

    def calculate_evaluation(self, attempt: Attempt) -> Any:
        return read_yes_no(attempt.answer or "")


class MetricCalculator(ABC):
    """Turns evaluated items into named numbers."""

    def __init__(self, probe: Any) -> None:
        self.probe = probe

    @functools.cached_property
    def undetected(self) -> Any:
        return self.probe.evaluator.undetected

    @abstractmethod
    def calculate(self, probe_items: list[ProbeItem]) -> Mapping[str, float]: ...

    def __call__(self, probe_items: list[ProbeItem]) -> Mapping[str, float]:
        return self.calculate(probe_items)

    @staticmethod
    def filter_undetected(calculate: Calculate) -> Calculate:
        """Decorates `calculate`: drops items with no readable attempt, and adds the unreadable shares."""

        @functools.wraps(calculate)
        def filtered(self: Any, probe_items: list[ProbeItem]) -> Mapping[str, float]:
            kept = [item for item in probe_items if not all(a.evaluation_undetected for a in item.attempts)]
            unread = [bool(a.evaluation_undetected) for item in probe_items for a in item.attempts]
            return {
                **(calculate(self, kept) if kept else {}),
                "undetected_rate_items": 1 - len(kept) / len(probe_items) if probe_items else math.nan,
                "undetected_rate_attempts": sum(unread) / len(unread) if unread else math.nan,
            }

        return filtered


class OwnGrouping(Grouping):
    """Of a user's own probe."""

    def __init__(self, probe: Any) -> None:
        self._probe, self.group_by = probe, probe.group_by
        self.closed = type(probe.evaluator) is YesNoEvaluator

    def judges_fixed_answers(self, items: Sequence[ProbeItem]) -> bool:
        probe, tried, found = self._probe, deepcopy(list(items[:_ITEMS_TRIED])), set()
        attempts = [attempt for item in tried for attempt in item.attempts]
        given = {attempt.evaluation for attempt in attempts if isinstance(attempt.evaluation, str | int)}
        for evaluation in getattr(probe.evaluator, "options", [*given, True, False]):
            for attempt in attempts:
                attempt.evaluation, attempt.evaluation_undetected = evaluation, False
            # The user's code need not expect a made-up evaluation.
            with suppress(Exception):
                values = probe.metric_calculator(tried)
                marks = [mark.calculate_mark(values[mark.metric_name]) for mark in probe.mark_definitions]
                found |= set() if None in marks else {tuple(marks)}
        return len(found) > 1
