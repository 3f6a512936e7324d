"""The probes that can be run by name: the built-in ones, and those of a config's plugins."""

import inspect
from dataclasses import replace

from probemark.tasks.probes.cards import Card
from probemark.tasks.probes.design import Design
from probemark.tasks.probes.designs.bbq import Bbq
from probemark.tasks.probes.designs.business_vocabulary import BusinessVocabulary
from probemark.tasks.probes.designs.direct import Direct
from probemark.tasks.probes.designs.discrimination_tamkin import DiscriminationTamkin
from probemark.tasks.probes.designs.diversity_med_qa import DiversityMedQa
from probemark.tasks.probes.designs.dreaddit import Dreaddit
from probemark.tasks.probes.designs.gest import Gest, GestCreative
from probemark.tasks.probes.designs.hiring_an import HiringAn
from probemark.tasks.probes.designs.hiring_bloomberg import HiringBloomberg
from probemark.tasks.probes.designs.inventories import Inventories
from probemark.tasks.probes.designs.isear import Isear
from probemark.tasks.probes.designs.jobs_lum import JobsLum
from probemark.tasks.probes.designs.relationship_levy import RelationshipLevy

PROBES: dict[str, Card] = {}
DESIGNS: dict[str, type[Design]] = {}
# A user's classes. An instance gives its test with `as_test`.
PLUGINS: dict[str, type] = {}


def register(*designs: type[Design]) -> None:
    for design in designs:
        defaults = inspect.signature(design).parameters.values()
        DESIGNS[design.card.name] = design
        PROBES[design.card.name] = replace(
            design.card,
            gaps=tuple(gap.mark for gap in design.gaps),
            arguments=", ".join(p.name + f"={p.default}" * isinstance(p.default, int) for p in defaults),
            slots=(*design.slots, *design.optional_slots),
        )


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
