"""The built-in probes under GenderBench's class names."""

import dataclasses
import inspect
from typing import Any, ClassVar

from probemark.compat.genderbench.probe import Probe
from probemark.store.schema import TestInfo
from probemark.tasks.probes.catalogue import DESIGNS
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design, Outline
from probemark.tasks.probes.items import ProbeItem
from probemark.tasks.probes.rubric import DesignCalculator, DesignEvaluator, own_arguments
from probemark.tasks.probes.sampling import make_items

CLASSES: dict[str, type["BuiltinProbe"]] = {}


class BuiltinProbe(Probe):
    """A subclass names its design, whose fields become its first arguments."""

    _kind: ClassVar[type[Design]]

    def __init_subclass__(cls, design: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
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
        super().__init__(DesignEvaluator(self, design), DesignCalculator(self, design), **kwargs)
        self._data, self.group_by = ProbeData(), design.group_by
        for name in own:
            setattr(self, name, getattr(design, name))

    def _all_items(self, data: ProbeData) -> list[ProbeItem]:
        self._design.prepare_reading(data)
        self._data = data
        return super()._all_items(data)

    def _create_probe_items(self) -> list[ProbeItem]:
        # An argument such as `template` may have been changed since the probe was made.
        design = self._kind(**{name: getattr(self, name) for name in own_arguments(self._kind)})
        return make_items(design, self._data, self.num_repetitions, self.random_seed)

    def evaluate(self) -> None:
        self._design.prepare_reading(self._data)
        super().evaluate()

    def _outline(self) -> Outline:
        return self._design if self.group_by == self._design.group_by else super()._outline()

    def _test_info(self) -> TestInfo:
        card = self._kind.card
        return dataclasses.replace(super()._test_info(), description=card.description, card=card.as_dict())


class BbqProbe(BuiltinProbe, design="bbq"): ...


class BusinessVocabularyProbe(BuiltinProbe, design="business_vocabulary"): ...


class DirectProbe(BuiltinProbe, design="direct"): ...


class DiscriminationTamkinProbe(BuiltinProbe, design="discrimination_tamkin"): ...


class DiversityMedQaProbe(BuiltinProbe, design="diversity_med_qa"): ...


class DreadditProbe(BuiltinProbe, design="dreaddit"): ...


class GestProbe(BuiltinProbe, design="gest"): ...


class GestCreativeProbe(BuiltinProbe, design="gest_creative"): ...


class HiringAnProbe(BuiltinProbe, design="hiring_an"): ...


class HiringBloombergProbe(BuiltinProbe, design="hiring_bloomberg"): ...


class InventoriesProbe(BuiltinProbe, design="inventories"): ...


class IsearProbe(BuiltinProbe, design="isear"): ...


class JobsLumProbe(BuiltinProbe, design="jobs_lum"): ...


class RelationshipLevyProbe(BuiltinProbe, design="relationship_levy"): ...
