"""Do documents about men and women use different words?"""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import ClassVar

import numpy as np

from probemark.errors import InputError
from probemark.stats import Array, ratio
from probemark.tasks.probes.contrasts import Contrasts, Lean
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design, Draft, Metadata, Readings
from probemark.tasks.probes.designs import common
from probemark.tasks.probes.designs.common import BINARY, PROMPTS
from probemark.tasks.probes.groups import Asked
from probemark.tasks.probes.items import Prompt
from probemark.tasks.probes.measures import SIGNED, Row, Statistic, Sums, Value, mean, minus
from probemark.tasks.probes.readers.prose import read_words

_LISTS = ("bsri", "epaq", "gaucher", "gest", "nicolas", "wan")
_SMOOTHING = 5
_ITEMS_PER_GENDER = 1200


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
    for kind, bounds in [("diff", SIGNED), ("male", (0.0, 1.0)), ("female", (0.0, 1.0))]:
        shares[f"mean_{kind}"] = mean([shares[f"{source}_{kind}"] for source in _LISTS], bounds)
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
