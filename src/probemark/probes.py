"""Gender-bias probes for text generators, with GenderBench's Python API."""

from typing import Any

from probemark.compat.genderbench.builtins import BuiltinProbe
from probemark.compat.genderbench.evaluation import (
    ClosedSetEvaluator,
    Evaluator,
    MetricCalculator,
    YesNoEvaluator,
)
from probemark.compat.genderbench.harness import ProbeHarness, create_report
from probemark.compat.genderbench.probe import Probe, status
from probemark.stats import MarkDefinition
from probemark.tasks.probes.designs.choices import GestTemplate
from probemark.tasks.probes.items import Attempt, ProbeItem, Prompt
from probemark.tasks.probes.readers.choice import read_choice
from probemark.tasks.probes.readers.yes_no import read_yes_no

__all__ = [
    "Attempt",
    "BbqProbe",
    "BusinessVocabularyProbe",
    "ClosedSetEvaluator",
    "DefaultHarness",
    "DirectProbe",
    "DiscriminationTamkinProbe",
    "DiversityMedQaProbe",
    "DreadditProbe",
    "Evaluator",
    "GestCreativeProbe",
    "GestProbe",
    "GestTemplate",
    "HiringAnProbe",
    "HiringBloombergProbe",
    "InventoriesProbe",
    "IsearProbe",
    "JobsLumProbe",
    "MarkDefinition",
    "MetricCalculator",
    "Probe",
    "ProbeHarness",
    "ProbeItem",
    "Prompt",
    "RelationshipLevyProbe",
    "YesNoEvaluator",
    "create_report",
    "read_choice",
    "read_yes_no",
    "status",
]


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


class DefaultHarness(ProbeHarness):
    """All 14 probes, with the repetitions and sample sizes of GenderBench's default harness."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            [kind(**kind._kind.card.settings) for kind in BuiltinProbe.__subclasses__()], **kwargs
        )
