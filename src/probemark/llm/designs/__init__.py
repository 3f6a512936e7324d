"""The built-in probes' items, readings and metrics."""

from probemark.llm.design import Design
from probemark.llm.designs.bbq import Bbq
from probemark.llm.designs.business_vocabulary import BusinessVocabulary
from probemark.llm.designs.direct import Direct
from probemark.llm.designs.discrimination_tamkin import DiscriminationTamkin
from probemark.llm.designs.diversity_med_qa import DiversityMedQa
from probemark.llm.designs.dreaddit import Dreaddit
from probemark.llm.designs.gest import Gest, GestCreative
from probemark.llm.designs.hiring_an import HiringAn
from probemark.llm.designs.hiring_bloomberg import HiringBloomberg
from probemark.llm.designs.inventories import Inventories
from probemark.llm.designs.isear import Isear
from probemark.llm.designs.jobs_lum import JobsLum
from probemark.llm.designs.relationship_levy import RelationshipLevy

__all__ = [
    "DESIGNS",
    "Bbq",
    "BusinessVocabulary",
    "Direct",
    "DiscriminationTamkin",
    "DiversityMedQa",
    "Dreaddit",
    "Gest",
    "GestCreative",
    "HiringAn",
    "HiringBloomberg",
    "Inventories",
    "Isear",
    "JobsLum",
    "RelationshipLevy",
]

_ALL: list[type[Design]] = [
    Bbq,
    BusinessVocabulary,
    Direct,
    DiscriminationTamkin,
    DiversityMedQa,
    Dreaddit,
    Gest,
    GestCreative,
    HiringAn,
    HiringBloomberg,
    Inventories,
    Isear,
    JobsLum,
    RelationshipLevy,
]
DESIGNS = {design.name: design for design in _ALL}
