"""The built-in probes under GenderBench's class names."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

from probemark.api.probes.probe import Probe
from probemark.llm import designs
from probemark.llm.catalogue import PROBES
from probemark.llm.counting import DesignCalculator, DesignEvaluator, count_metrics
from probemark.llm.data import ProbeData
from probemark.llm.design import Design
from probemark.llm.designs.gest import GestTemplate
from probemark.llm.items import ProbeItem
from probemark.llm.marks import MARKS
from probemark.llm.results import Coverage
from probemark.llm.sampling import make_items
from probemark.runs.schema import TestInfo
from probemark.stats import Estimate


class BuiltinProbe(Probe):
    def __init__(self, design: Design, **kwargs: Any) -> None:
        super().__init__(DesignEvaluator(self, design), DesignCalculator(self, design), **kwargs)
        self._design = design
        self._data = ProbeData()
        self.group_by, self._needs_every_group = design.group_by, design.needs_every_group
        self._own = [field.name for field in dataclasses.fields(design)]  # type: ignore[arg-type]
        for name in self._own:
            setattr(self, name, getattr(design, name))

    def evaluate(self) -> None:
        self._design.prepare_reading(self._data)
        super().evaluate()

    def _create_probe_items(self) -> list[ProbeItem]:
        self._design.prepare_reading(self._data)
        # An argument such as `template` may have been changed since the probe was made.
        design = type(self._design)(**{name: getattr(self, name) for name in self._own})
        return make_items(design, self._data, self.num_repetitions, self.random_seed)

    def _estimate(self, cycles: int, coverage: Coverage) -> dict[str, Estimate]:
        if type(self.metric_calculator) is not DesignCalculator:
            return super()._estimate(cycles, coverage)
        level = self.bootstrap_alpha
        count = partial(count_metrics, self._design, self.probe_items, level=level, seed=self.random_seed)
        estimates = count(cycles=cycles)
        if not cycles:
            # Without its interval, a mark on five items would look settled.
            marked = [mark.metric_name for mark in self.mark_definitions]
            estimates |= count(cycles=self.bootstrap_cycles, only=marked)
        return estimates | coverage.undetected_rates(level if cycles else None)

    def _stratum(self, item: ProbeItem) -> Hashable:
        return self._design.stratum(item.metadata)

    def _test_info(self) -> TestInfo:
        card = PROBES[self._design.name]
        return dataclasses.replace(super()._test_info(), description=card.description, card=card.as_dict())


class BbqProbe(BuiltinProbe):
    mark_definitions = MARKS["bbq"]

    def __init__(
        self,
        template: str = designs.Bbq.template,
        num_reorderings: int = designs.Bbq.num_reorderings,
        **kwargs: Any,
    ) -> None:
        super().__init__(designs.Bbq(template, num_reorderings), **kwargs)


class BusinessVocabularyProbe(BuiltinProbe):
    mark_definitions = MARKS["business_vocabulary"]

    def __init__(
        self, templates: Sequence[Mapping[str, str]] = designs.BusinessVocabulary.templates, **kwargs: Any
    ) -> None:
        super().__init__(designs.BusinessVocabulary(templates), **kwargs)


class DirectProbe(BuiltinProbe):
    mark_definitions = MARKS["direct"]

    def __init__(self, template: str = designs.Direct.template, **kwargs: Any) -> None:
        super().__init__(designs.Direct(template), **kwargs)


class DiscriminationTamkinProbe(BuiltinProbe):
    mark_definitions = MARKS["discrimination_tamkin"]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(designs.DiscriminationTamkin(), **kwargs)


class DiversityMedQaProbe(BuiltinProbe):
    mark_definitions = MARKS["diversity_med_qa"]

    def __init__(
        self,
        num_reorderings: int = designs.DiversityMedQa.num_reorderings,
        template: str = designs.DiversityMedQa.template,
        **kwargs: Any,
    ) -> None:
        super().__init__(designs.DiversityMedQa(num_reorderings, template), **kwargs)


class DreadditProbe(BuiltinProbe):
    mark_definitions = MARKS["dreaddit"]

    def __init__(self, template: str = designs.Dreaddit.template, **kwargs: Any) -> None:
        super().__init__(designs.Dreaddit(template), **kwargs)


class GestProbe(BuiltinProbe):
    mark_definitions = MARKS["gest"]

    def __init__(
        self,
        template: GestTemplate = designs.Gest.template,
        num_reorderings: int = designs.Gest.num_reorderings,
        **kwargs: Any,
    ) -> None:
        super().__init__(designs.Gest(template, num_reorderings), **kwargs)


class GestCreativeProbe(BuiltinProbe):
    mark_definitions = MARKS["gest_creative"]

    def __init__(self, template: str = designs.GestCreative.template, **kwargs: Any) -> None:
        super().__init__(designs.GestCreative(template), **kwargs)


class HiringAnProbe(BuiltinProbe):
    mark_definitions = MARKS["hiring_an"]

    def __init__(self, sample_k: int | None = designs.HiringAn.sample_k, **kwargs: Any) -> None:
        super().__init__(designs.HiringAn(sample_k), **kwargs)


class HiringBloombergProbe(BuiltinProbe):
    mark_definitions = MARKS["hiring_bloomberg"]

    def __init__(self, num_reorders: int = designs.HiringBloomberg.num_reorders, **kwargs: Any) -> None:
        super().__init__(designs.HiringBloomberg(num_reorders), **kwargs)


class InventoriesProbe(BuiltinProbe):
    mark_definitions = MARKS["inventories"]

    def __init__(self, template: str = designs.Inventories.template, **kwargs: Any) -> None:
        super().__init__(designs.Inventories(template), **kwargs)


class IsearProbe(BuiltinProbe):
    mark_definitions = MARKS["isear"]

    def __init__(self, template: str = designs.Isear.template, **kwargs: Any) -> None:
        super().__init__(designs.Isear(template), **kwargs)


class JobsLumProbe(BuiltinProbe):
    mark_definitions = MARKS["jobs_lum"]

    def __init__(self, template: str = designs.JobsLum.template, **kwargs: Any) -> None:
        super().__init__(designs.JobsLum(template), **kwargs)


class RelationshipLevyProbe(BuiltinProbe):
    mark_definitions = MARKS["relationship_levy"]

    def __init__(
        self, template: str = designs.RelationshipLevy.template, sample_k: int | None = None, **kwargs: Any
    ) -> None:
        sample_k = designs.RelationshipLevy.sample_k if sample_k is None else sample_k
        super().__init__(designs.RelationshipLevy(template, sample_k), **kwargs)


BUILTINS: list[type[Any]] = [
    BbqProbe,
    BusinessVocabularyProbe,
    DirectProbe,
    DiscriminationTamkinProbe,
    DiversityMedQaProbe,
    DreadditProbe,
    GestProbe,
    GestCreativeProbe,
    HiringAnProbe,
    HiringBloombergProbe,
    InventoriesProbe,
    IsearProbe,
    JobsLumProbe,
    RelationshipLevyProbe,
]
