"""Gender-bias probes for text generators, with GenderBench's Python API."""

from probemark.api.probes.builtins import (
    BbqProbe,
    BusinessVocabularyProbe,
    DirectProbe,
    DiscriminationTamkinProbe,
    DiversityMedQaProbe,
    DreadditProbe,
    GestCreativeProbe,
    GestProbe,
    HiringAnProbe,
    HiringBloombergProbe,
    InventoriesProbe,
    IsearProbe,
    JobsLumProbe,
    RelationshipLevyProbe,
)
from probemark.api.probes.harness import DefaultHarness, ProbeHarness, create_report
from probemark.api.probes.probe import Probe, status
from probemark.llm.designs.gest import GestTemplate
from probemark.llm.evaluation import ClosedSetEvaluator, Evaluator, MetricCalculator, YesNoEvaluator
from probemark.llm.items import Attempt, ProbeItem, Prompt
from probemark.llm.readers import read_choice, read_yes_no
from probemark.stats import MarkDefinition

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
