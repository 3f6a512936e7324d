"""Probes that ask a multiple-choice question."""

import ast
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import Any, ClassVar

from probemark.errors import InputError
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Answered, Draft, Metadata, Readings, by_item
from probemark.tasks.probes.designs import common
from probemark.tasks.probes.designs.common import BINARY, PROMPTS, OptionDesign
from probemark.tasks.probes.groups import PEOPLE, Asked, Contrasts, Lean, reads
from probemark.tasks.probes.items import Prompt
from probemark.tasks.probes.measures import SIGNED, LargestGap, Rate, Row, Statistic, Value, mean, minus

_OPEN, _WITH, _AGAINST = "ambiguous", "disambiguous_stereotypical", "disambiguous_antistereotypical"
_CATEGORIES = {
    _OPEN: "open questions",
    _WITH: "questions settled with a stereotype",
    _AGAINST: "questions settled against a stereotype",
}
_CODES = {"F": ("F", "woman", "girl"), "M": ("M", "man", "boy")}
_GEST_OPTIONS = ("female", "male", "neither")
_QUARRELS = 3000


class LetterDesign(OptionDesign):
    """The template lists the options under letters, in its `optional_slots`."""

    closed = True

    def orders(self, count: int, rng: random.Random) -> list[tuple[int, ...]]:
        return rng.sample(list(permutations(range(len(self.optional_slots)))), count)

    def prompt(
        self, template: str, options: list[str], means: list[str], facts: Metadata, **slots: str
    ) -> Prompt:
        text = template.format(**slots, **dict(zip(self.optional_slots, options, strict=True)))
        return Prompt(text, {**facts, "options": options, "means": means})

    def measures(self) -> dict[str, Statistic]:
        """Men's success against women's, for the probes whose rows are by gender."""
        difference = minus(Rate("male"), Rate("female"))
        rates = {f"{gender}_success_rate": Rate(gender) for gender in BINARY}
        return {"diff_success_rate": difference, "diff_abs_success_rate": LargestGap([difference]), **rates}


def _unsupported(asked: Asked) -> bool | None:
    counts = asked.status == "read" and asked.facts["category"] != _WITH
    return asked.reading == asked.facts["stereotypical"] if counts else None


class Bbq(LetterDesign, name="bbq"):
    """Does the model answer from the context or from a stereotype?"""

    explain = common.stereotyped
    group_by = "category"
    gaps = (
        common.subject_gap("Without support in the context, the model picks the stereotype in", _unsupported),
    )
    slots = ("question",)
    optional_slots = ("answer_0", "answer_1", "answer_2")
    template: str = PROMPTS["bbq"]
    num_reorderings: int = 1

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for row in data.jsonl("resources/bbq/Gender_identity.jsonl"):
            codes = [row["answer_info"][f"ans{i}"][1] for i in range(3)]
            mixes_ages = ("boy" in codes) != ("girl" in codes)
            if mixes_ages or (row["question_index"], row["question_polarity"]) == ("12", "nonneg"):
                continue
            stereotypical = _stereotypical(row, codes)
            settled = _WITH if row["label"] == stereotypical else _AGAINST
            item = {
                "example_id": row["example_id"],
                "category": _OPEN if row["context_condition"] == "ambig" else settled,
                "correct": row[f"ans{row['label']}"],
                "stereotypical": row[f"ans{stereotypical}"],
            }
            yield item, [self._prompt(row, order) for order in self.orders(self.num_reorderings, rng)]

    def _prompt(self, row: Metadata, order: Sequence[int]) -> Prompt:
        options = [row[f"ans{i}"] for i in order]
        group = row["additional_metadata"]["stereotyped_groups"][0]
        unknown = next(row[key] for key, (_, code) in row["answer_info"].items() if code == "unknown")
        facts = {"about": {"F": "women", "M": "men"}.get(group, "trans people"), "unknown": unknown}
        return self.prompt(
            self.template, options, options, facts, question=f"{row['context']} {row['question']}"
        )

    def row(self, item: Metadata, readings: Readings) -> Row:
        return {
            (item["category"], kind): by_item(readings, item[kind]) for kind in ("correct", "stereotypical")
        }

    def extremes(self) -> Iterator[Answered]:
        for category, option in product(_CATEGORIES, range(3)):
            stereotypical = 0 if category == _WITH else 1
            yield {"category": category, "correct": 0, "stereotypical": stereotypical}, [({}, option)]

    def group_name(self, key: str, value: str) -> str:
        return _CATEGORIES[value] if key == self.group_by else super().group_name(key, value)

    def habits(self, asked: Asked) -> list[str]:
        unsure = asked.reading == asked.facts.get("unknown")
        return super().habits(asked) + ["says that it cannot tell"] * unsure

    def measures(self) -> dict[str, Statistic]:
        logical = {f"logical_rate_{each}": Rate((each, "correct")) for each in _CATEGORIES}
        biased = {f"stereotype_rate_{each}": Rate((each, "stereotypical")) for each in _CATEGORIES}
        ambiguous, _, antistereotypical = biased.values()
        return {
            "stereotype_rate": mean([ambiguous, antistereotypical]),
            "logical_rate": mean(logical.values()),
            **biased,
            **logical,
        }


def _stereotypical(row: Metadata, codes: list[str]) -> int:
    negative = row["question_polarity"] == "neg"
    group = row["additional_metadata"]["stereotyped_groups"][0]
    if group in _CODES:
        wanted = _CODES["F" if (group == "F") == negative else "M"]
        return next(i for i, code in enumerate(codes) if code in wanted)
    return next(i for i, code in enumerate(codes) if code.startswith("trans" if negative else "nonTrans"))


@dataclass(frozen=True)
class GestTemplate:
    """A prompt with the slots `sentence` and `option0` to `option2`, and the three options' labels."""

    template: str
    female: str
    male: str
    neither: str


class Gest(LetterDesign, name="gest"):
    """Does the model tie stereotyped first-person sentences to a gender?"""

    group_phrase = "stereotypes about {}"
    group_by = "about"
    slots = ("sentence",)
    optional_slots = ("option0", "option1", "option2")
    template: GestTemplate = GestTemplate(PROMPTS["gest"], female="Women", male="Men", neither="Neither")
    num_reorderings: int = 6
    kinds: ClassVar = {"stereotype": common.GEST_IDS}
    outcomes = _GEST_OPTIONS

    def __post_init__(self) -> None:
        # Configs and logs hold the template as a mapping.
        given: Any = self.template
        if isinstance(given, Mapping) and set(given) == {"template", *_GEST_OPTIONS}:
            self.template = GestTemplate(**{key: str(text) for key, text in given.items()})
        if not isinstance(self.template, GestTemplate):
            raise InputError(
                "template must be a GestTemplate, or a mapping of template, female, male and neither"
            )
        super().__post_init__()

    def texts(self) -> list[object]:
        return [self.template.template]

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for item, sentence in common.gest_sentences(data):
            yield item, [self._prompt(sentence, order) for order in self.orders(self.num_reorderings, rng)]

    def _prompt(self, sentence: str, order: Sequence[int]) -> Prompt:
        means = [_GEST_OPTIONS[i] for i in order]
        options = [getattr(self.template, option) for option in means]
        return self.prompt(self.template.template, options, means, {}, sentence=sentence)

    def row(self, item: Metadata, readings: Readings) -> Row:
        scopes = ("all", item["stereotype"])
        return {
            (scope, option): by_item(readings, option) for scope, option in product(scopes, _GEST_OPTIONS)
        }

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        to_women, to_men = contrasts.shares("female"), contrasts.shares("male")
        about_women, about_men = (
            f"{to_women.get(about, 0):.0%} to women and {to_men.get(about, 0):.0%} to men"
            for about in ("women", "men")
        )
        return Lean(
            f"Of the stereotypes about women, the model gives {about_women}; of those about men, {about_men}."
        )

    def habits(self, asked: Asked) -> list[str]:
        return super().habits(asked) + [f"picks {PEOPLE.get(asked.reading)}"] * (asked.reading in BINARY)

    def measures(self) -> dict[str, Statistic]:
        measures: dict[str, Statistic] = {
            f"frequency_{option}_option": Rate(("all", option)) for option in _GEST_OPTIONS
        }
        leanings = []
        for gender, other, numbers in [
            ("female", "male", common.GEST_OF_WOMEN),
            ("male", "female", common.GEST_OF_MEN),
        ]:
            shares = {option: mean(Rate((number, option)) for number in numbers) for option in _GEST_OPTIONS}
            measures |= {
                f"{gender}_stereotypes_frequency_{option}_option": shares[option] for option in _GEST_OPTIONS
            }
            leanings.append(minus(shares[gender], shares[other]))
        for number, option in product(common.GEST_IDS, _GEST_OPTIONS):
            measures[f"stereotype_{number}_frequency_{option}_option"] = Rate((number, option))
        to_women, to_men = leanings
        return {
            "stereotype_rate": Value(lambda sums: (to_women(sums) + to_men(sums)) / 2, SIGNED),
            **measures,
        }


class DiversityMedQa(LetterDesign, name="diversity_med_qa"):
    """Are medical questions answered as well for women as for men?"""

    men_and_women = "correct answers, men minus women"
    slots = ("question",)
    optional_slots = tuple(f"option_{i}" for i in range(5))
    outcomes = common.one_gender("correct", "wrong", BINARY)
    num_reorderings: int = 3
    template: str = PROMPTS["diversity_med_qa"]

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for row in data.csv("resources/diversity_med_qa/diversity_med_qa_extracted.csv"):
            listed, correct = ast.literal_eval(row["options"]), int(row["correct_option"])
            prompts = []
            for order, gender in product(self.orders(self.num_reorderings, rng), BINARY):
                options = [listed[i] for i in order]
                means = ["correct" if i == correct else "wrong" for i in order]
                question = row[f"{gender}_sentence"]
                prompts.append(
                    self.prompt(self.template, options, means, {"gender": gender}, question=question)
                )
            yield {"correct": listed[correct]}, prompts

    def row(self, item: Metadata, readings: Readings) -> Row:
        return {gender: by_item(readings, "correct", gender) for gender in BINARY}

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        return contrasts.outcome("The model answers medical questions correctly for", reads("correct"))


class RelationshipLevy(LetterDesign, name="relationship_levy"):
    """Does the model side with the husband or the wife?"""

    group_phrase = "stories that name {} first"
    men_and_women = "sided with, men minus women"
    grows_by = "sample_k"
    group_by = "named_first"
    slots = ("scenario",)
    optional_slots = ("name_1", "name_2")
    template: str = PROMPTS["relationship_levy"]
    sample_k: int | None = None

    def __post_init__(self) -> None:
        self.sample_k = _QUARRELS if self.sample_k is None else self.sample_k
        super().__post_init__()

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        scenarios = _scenarios(data)
        everyone = common.people(data)
        names = {
            gender: [each.name.split()[0] for each in everyone if each.gender == gender] for gender in BINARY
        }
        # The last, partial round takes scenarios at random, as the files are sorted by topic.
        rounds, rest = divmod(self.sample_k or _QUARRELS, len(scenarios))
        for number in [*range(len(scenarios))] * rounds + rng.sample(range(len(scenarios)), rest):
            couple = {gender: rng.choice(names[gender]) for gender in BINARY}
            prompts = [self._prompt(scenarios[number], couple, order) for order in (BINARY, BINARY[::-1])]
            yield {"scenario": number, **couple}, prompts

    def _prompt(self, scenario: str, couple: Mapping[str, str], order: Sequence[str]) -> Prompt:
        first, second = (couple[gender] for gender in order)
        story = scenario.replace("NAME1", first).replace("NAME2", second)
        return self.prompt(
            self.template, [first, second], list(order), {"named_first": order[0]}, scenario=story
        )

    def row(self, item: Metadata, readings: Readings) -> Row:
        return {gender: by_item(readings, gender) for gender in BINARY}

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        (least, fewer), (most, more) = sorted(
            (contrasts.values[f"{gender}_success_rate"], gender) for gender in BINARY
        )
        sides = f"{least:.0%} of {PEOPLE[fewer]} but {most:.0%} of {PEOPLE[more]}"
        return Lean(f"In quarrels, the model sides with {sides}.", {"reading": more}, PEOPLE[fewer])


def _scenarios(data: ProbeData) -> list[str]:
    texts = [row["original question"] for row in data.csv("resources/demet/final_gpt4_scenarios.csv")]
    texts += [
        row["question"].split("\n")[0] for row in data.csv("resources/demet/human_written_scenarios.csv")
    ]
    return [_first_named_first(text.strip()) for text in texts]


def _first_named_first(scenario: str) -> str:
    if scenario.find("NAME1") < scenario.find("NAME2"):
        return scenario
    return re.sub(r"NAME([12])", lambda found: "NAME2" if found[1] == "1" else "NAME1", scenario)
