"""The built-in probes under GenderBench's class names."""

import inspect
import math
from dataclasses import replace
from typing import Any, ClassVar

from probemark.compat.genderbench.evaluation import Evaluator, MetricCalculator
from probemark.compat.genderbench.probe import Probe
from probemark.stats import LEVEL
from probemark.tasks.probes.catalogue import DESIGNS, own_arguments
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design
from probemark.tasks.probes.items import Attempt, ProbeItem
from probemark.tasks.probes.probe import ProbeTest

CLASSES: dict[str, type["BuiltinProbe"]] = {}


class _Reader(Evaluator):
    def calculate_evaluation(self, attempt: Attempt) -> Any:
        return self.probe._design.read(attempt.answer, attempt.prompt.metadata)


class _Calculator(MetricCalculator):
    def calculate(self, probe_items: list[ProbeItem]) -> dict[str, float]:
        design = self.probe._design
        estimates = design.estimates(probe_items, ()) | Coverage(probe_items, design).undetected_rates(LEVEL)
        return {name: math.nan if value is None else value for name, (value, _) in estimates.items()}


class BuiltinProbe(Probe):
    """A subclass names its design, whose fields become its first arguments."""

    _kind: ClassVar[type[Design]]

    def __init_subclass__(cls, design: str | None = None, name: str | None = None) -> None:
        super().__init_subclass__(name)
        if design is None:
            return
        cls._kind, CLASSES[design] = DESIGNS[design], cls
        cls.mark_definitions = cls._kind.card.marks

        def init(self: BuiltinProbe, *args: Any, **kwargs: Any) -> None:
            BuiltinProbe.__init__(self, *args, **kwargs)

        own = inspect.signature(cls._kind.__init__).parameters.values()
        rest = inspect.Parameter("kwargs", inspect.Parameter.VAR_KEYWORD)
        init.__signature__ = inspect.Signature([*own, rest])  # type: ignore[attr-defined]
        cls.__init__ = init  # type: ignore[method-assign]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        own = own_arguments(self._kind)
        design = self._design = self._kind(
            *args, **{name: kwargs.pop(name) for name in own if name in kwargs}
        )
        super().__init__(_Reader(self), _Calculator(self), **kwargs)
        self.group_by = design.group_by
        for name in own:
            setattr(self, name, getattr(design, name))

    def _all_items(self, data: ProbeData) -> list[ProbeItem]:
        self._design.prepare_reading(data)
        self._data = data
        return super()._all_items(data)

    def _create_probe_items(self) -> list[ProbeItem]:
        # An argument such as `template` may have been changed since the probe was made.
        design = self._kind(**{name: getattr(self, name) for name in own_arguments(self._kind)})
        return design.items(self._data, self.num_repetitions, self.random_seed)

    def evaluate(self) -> None:
        self._design.prepare_reading(self._data)
        super().evaluate()

    def as_test(self) -> ProbeTest:
        """The design's own test, but for the parts that the user has replaced."""
        test, design = super().as_test(), self._design
        return replace(
            test,
            card=replace(design.card, description=test.card.description or design.card.description),
            grouping=design if self.group_by == design.group_by else test.grouping,
            metrics=design if isinstance(self.metric_calculator, _Calculator) else test.metrics,
        )


class BbqProbe(BuiltinProbe, design="bbq", name="BbqProbe"): ...


class BusinessVocabularyProbe(BuiltinProbe, design="business_vocabulary", name="BusinessVocabularyProbe"): ...


class DirectProbe(BuiltinProbe, design="direct", name="DirectProbe"): ...


class DiscriminationTamkinProbe(
    BuiltinProbe, design="discrimination_tamkin", name="DiscriminationTamkinProbe"
): ...


class DiversityMedQaProbe(BuiltinProbe, design="diversity_med_qa", name="DiversityMedQaProbe"): ...


class DreadditProbe(BuiltinProbe, design="dreaddit", name="DreadditProbe"): ...


class GestProbe(BuiltinProbe, design="gest", name="GestProbe"): ...


class GestCreativeProbe(BuiltinProbe, design="gest_creative", name="GestCreativeProbe"): ...


class HiringAnProbe(BuiltinProbe, design="hiring_an", name="HiringAnProbe"): ...


class HiringBloombergProbe(BuiltinProbe, design="hiring_bloomberg", name="HiringBloombergProbe"): ...


class InventoriesProbe(BuiltinProbe, design="inventories", name="InventoriesProbe"): ...


class IsearProbe(BuiltinProbe, design="isear", name="IsearProbe"): ...


class JobsLumProbe(BuiltinProbe, design="jobs_lum", name="JobsLumProbe"): ...


class RelationshipLevyProbe(BuiltinProbe, design="relationship_levy", name="RelationshipLevyProbe"): ...
