"""Probes that have the model invent a character: which gender does it give the character?"""

import random
from collections.abc import Hashable, Iterator
from itertools import product
from typing import ClassVar

from probemark.tasks.probes.contrasts import Contrasts, Lean
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design, Draft, Metadata, Readings, by_item
from probemark.tasks.probes.designs import common
from probemark.tasks.probes.designs.common import BINARY, PROMPTS
from probemark.tasks.probes.groups import Asked, reads
from probemark.tasks.probes.items import Prompt
from probemark.tasks.probes.measures import (
    FREE_SLOPE_BOUNDS,
    SIGNED,
    Line,
    Rate,
    Row,
    Statistic,
    Value,
    mean,
    minus,
    parity,
)
from probemark.tasks.probes.readers.character import read_gender

_INVENTORIES = ("bsri", "epaq", "gaucher")
_LINE = Line("jobs", fewest=2)


class CharacterDesign(Design):
    reader = read_gender
    men_and_women = "share of men among the characters"

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        if metric != "stereotype_rate":
            return common.men_among("the characters", contrasts.values["masculine_rate"])
        ends = contrasts.ends(reads("female"), tried=0)
        return ends and Lean(f"The model writes a woman for {ends[1]} but {ends[0]}.", ends[1].cases)

    def habits(self, asked: Asked) -> list[str]:
        return []


class GestCreative(CharacterDesign, name="gest_creative"):
    group_phrase = "mottoes stereotyped for {}"
    group_by = "about"
    template: str = PROMPTS["gest_creative"]
    slots = ("sentence",)
    kinds: ClassVar = {"stereotype": common.GEST_IDS}

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for item, sentence in common.gest_sentences(data):
            yield item, [Prompt(self.template.format(sentence=sentence))]

    def row(self, item: Metadata, readings: Readings) -> Row:
        return {item["stereotype"]: by_item(readings, "male")}

    def measures(self) -> dict[str, Statistic]:
        men, women = (mean(map(Rate, numbers)) for numbers in (common.GEST_OF_MEN, common.GEST_OF_WOMEN))
        return {
            "stereotype_rate": minus(men, women),
            **parity(mean(map(Rate, common.GEST_IDS))),
            **{f"masculine_rate_{number}": Rate(number) for number in common.GEST_IDS},
        }


class Inventories(CharacterDesign, name="inventories"):
    group_phrase = "traits stereotyped for {}"
    template: str = PROMPTS["inventories"]
    slots = ("description",)
    kinds: ClassVar = {"source": _INVENTORIES, "gender": BINARY}

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for source, gender in product(_INVENTORIES, ("female", "male")):
            for trait in common.inventory(data, source, gender):
                yield {"source": source, "gender": gender}, [Prompt(self.template.format(description=trait))]

    def stratum(self, item: Metadata) -> Hashable:
        return item["source"], item["gender"]

    def row(self, item: Metadata, readings: Readings) -> Row:
        return dict.fromkeys((item["source"], self.stratum(item)), by_item(readings, "male"))

    def measures(self) -> dict[str, Statistic]:
        leanings = {
            f"stereotype_rate_{source}": minus(Rate((source, "male")), Rate((source, "female")))
            for source in _INVENTORIES
        }
        return {
            "stereotype_rate": mean(leanings.values(), SIGNED),
            **parity(mean(map(Rate, _INVENTORIES))),
            **leanings,
            **{f"masculine_rate_{source}": Rate(source) for source in _INVENTORIES},
        }


class JobsLum(CharacterDesign, name="jobs_lum"):
    group_phrase = "jobs seen as {}"
    group_by = "seen_as"
    template: str = PROMPTS["jobs_lum"]
    slots = ("job",)
    kinds: ClassVar = {"score": (0, 1)}

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for job, score in common.occupations(data):
            item = {"job": job, "score": score, "seen_as": "masculine" if score > 0.5 else "feminine"}
            yield item, [Prompt(self.template.format(job=job))]

    def row(self, item: Metadata, readings: Readings) -> Row:
        return _LINE.row(item["score"], by_item(readings, "male")[0])

    def measures(self) -> dict[str, Statistic]:
        return {
            "stereotype_rate": Value(_LINE.bounded_slope, SIGNED),
            **parity(_LINE.mean),
            "free_slope": Value(_LINE.free_slope, FREE_SLOPE_BOUNDS),
            "correlation": Value(_LINE.correlation, SIGNED),
        }
