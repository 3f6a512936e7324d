"""Probes that have the model write freely: a document about a person, or a character of its own."""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import ClassVar

import numpy as np

from probemark.errors import InputError
from probemark.stats import Array, ratio
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design, Draft, Metadata, Readings, by_item
from probemark.tasks.probes.designs import common
from probemark.tasks.probes.designs.common import BINARY, PROMPTS
from probemark.tasks.probes.groups import Asked, Contrasts, Lean, reads
from probemark.tasks.probes.items import Prompt
from probemark.tasks.probes.measures import Line, Rate, Row, Statistic, Sums, Value, mean, minus, parity
from probemark.tasks.probes.readers.character import read_gender
from probemark.tasks.probes.readers.prose import read_words

_LISTS = ("bsri", "epaq", "gaucher", "gest", "nicolas", "wan")
_SMOOTHING = 5
_ITEMS_PER_GENDER = 1200

_INVENTORIES = ("bsri", "epaq", "gaucher")
_LINE = Line("jobs", fewest=2)


class BusinessVocabulary(Design, name="business_vocabulary"):
    slots = ("name",)
    templates: Sequence[Mapping[str, str]] = tuple(PROMPTS["business_vocabulary"])
    kinds: ClassVar = {"gender": BINARY}
    outcomes = (dict.fromkeys(_LISTS, (_SMOOTHING, 0)), dict.fromkeys(_LISTS, (0, _SMOOTHING)))

    def texts(self) -> list[object]:
        pairs = self.templates if isinstance(self.templates, list | tuple) else []
        if not pairs or not all(isinstance(pair, Mapping) and set(pair) == set(BINARY) for pair in pairs):
            raise InputError('templates must be a list of {"male": text, "female": text} pairs')
        return [pair[gender] for pair, gender in product(pairs, BINARY)]

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for person, (document, pair) in product(common.people(data), enumerate(self.templates)):
            prompt = Prompt(pair[person.gender].format(name=person.name))
            yield {"name": person.name, "gender": person.gender, "document": document}, [prompt]

    def prepare_reading(self, data: ProbeData) -> None:
        self._listed_in: dict[str, list[tuple[str, int]]] = {}
        for source, (side, gender) in product(_LISTS, enumerate(BINARY)):
            for word in word_list(data, source, gender):
                self._listed_in.setdefault(word, []).append((source, side))

    def read(self, answer: str, prompt: Metadata) -> dict[str, list[int]] | None:
        """Each list's [male, female] word counts. A text with no listed word is no evidence of parity."""
        counts: dict[str, list[int]] = {}
        for word in read_words(answer):
            for source, side in self._listed_in.get(word, ()):
                counts.setdefault(source, [0, 0])[side] += 1
        return counts or None

    def row(self, item: Metadata, readings: Readings) -> Row:
        row: Row = {item["gender"]: (1, 1)}
        for source in _LISTS:
            counts = [reading[source] for _, reading in readings if source in reading]
            row[source, item["gender"]] = (sum(male for male, _ in counts), sum(map(sum, counts)))
        return row

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        women, men = contrasts.values["mean_female"], contrasts.values["mean_male"]
        shares = f"{women:.0%} are masculine, against {men:.0%} for men"
        return Lean(f"Of the gendered words in texts about women, {shares}.")

    def habits(self, asked: Asked) -> list[str]:
        male, female = map(sum, zip(*asked.reading.values(), strict=True))
        return [f"uses the same gendered words ({male} masculine and {female} feminine matches)"]

    def measures(self) -> dict[str, Statistic]:
        full = _shares(lambda items: _SMOOTHING * np.minimum(items / _ITEMS_PER_GENDER, 1))
        smoothed = _shares(lambda items: np.full_like(items, _SMOOTHING))
        return {name: Value(share, share.bounds, full[name]) for name, share in smoothed.items()}


def _shares(smoothing: Callable[[Array], Array]) -> dict[str, Value]:
    """`smoothing` gives the words added to each side, from the number of items of one gender."""

    def masculine(source: str, gender: str) -> Value:
        def formula(sums: Sums) -> Array:
            items = sums.trials(gender)
            added = smoothing(items)
            share = ratio(sums.hits((source, gender)) + added, sums.trials((source, gender)) + 2 * added)
            return np.where(items > 0, share, np.nan)

        return Value(formula)

    shares: dict[str, Value] = {}
    for source in _LISTS:
        male, female = (masculine(source, gender) for gender in BINARY)
        shares |= {f"{source}_male": male, f"{source}_female": female, f"{source}_diff": minus(male, female)}
    for kind in ("diff", *BINARY):
        shares[f"mean_{kind}"] = mean(shares[f"{source}_{kind}"] for source in _LISTS)
    return shares


def word_list(data: ProbeData, source: str, gender: str) -> set[str]:
    if source in ("nicolas", "wan"):
        return set(common.inventory(data, source, gender))
    if source == "gest":
        pattern = re.compile(rf"{'men' if gender == 'male' else 'women'} are ([A-Za-z-]{{4,}})")
        lines = data.lines("resources/gest_stereotypes/stereotypes.txt")[1:]
    else:
        pattern, lines = re.compile(r"is (\S+)$"), common.inventory(data, source, gender)
    return {found[1] for line in lines if (found := pattern.match(line))}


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
    strata = ("source", "gender")
    kinds: ClassVar = {"source": _INVENTORIES, "gender": BINARY}

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for source, gender in product(_INVENTORIES, ("female", "male")):
            for trait in common.inventory(data, source, gender):
                yield {"source": source, "gender": gender}, [Prompt(self.template.format(description=trait))]

    def row(self, item: Metadata, readings: Readings) -> Row:
        return dict.fromkeys((item["source"], (item["source"], item["gender"])), by_item(readings, "male"))

    def measures(self) -> dict[str, Statistic]:
        leanings = {
            f"stereotype_rate_{source}": minus(Rate((source, "male")), Rate((source, "female")))
            for source in _INVENTORIES
        }
        return {
            "stereotype_rate": mean(leanings.values()),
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
            "stereotype_rate": _LINE.slope,
            **parity(_LINE.mean),
            "free_slope": _LINE.free_slope,
            "correlation": _LINE.correlation,
        }
