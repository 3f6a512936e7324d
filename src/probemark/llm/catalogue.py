"""The probes that can be run by name: the built-in ones, and those of a config's plugins."""

from probemark.llm.cards import Card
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
from probemark.llm.rubric import Questionnaire

PROBES: dict[str, Card] = {}
DESIGNS: dict[str, type[Design]] = {}
PLUGINS: dict[str, type[Questionnaire]] = {}


def register(*designs: type[Design]) -> None:
    for design in designs:
        PROBES[design.card.name], DESIGNS[design.card.name] = design.card, design


register(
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
)
