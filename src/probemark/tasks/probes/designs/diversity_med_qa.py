"""DiversityMedQA: are medical questions answered as well for women as for men?"""

import ast
import random
from collections.abc import Iterator
from itertools import product

from probemark.tasks.probes.contrasts import Contrasts, Lean
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Answered, Draft, Metadata, Readings, by_item, check_count, values
from probemark.tasks.probes.designs.common import BINARY, success_rates
from probemark.tasks.probes.designs.options import ASK_FOR_LETTER, OptionDesign, lettered, orders
from probemark.tasks.probes.groups import reads
from probemark.tasks.probes.items import Prompt
from probemark.tasks.probes.measures import Row, Statistic

_SLOTS = [f"option_{i}" for i in range(5)]


class DiversityMedQa(OptionDesign, name="diversity_med_qa"):
    men_and_women = "correct answers, men minus women"
    num_reorderings: int = 3
    template: str = f"{{question}}\n\n{lettered(_SLOTS)}\n\n{ASK_FOR_LETTER}"
    slots = ("question",)
    optional_slots = _SLOTS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("num_reorderings", self.num_reorderings, 120)

    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]:
        for row in data.csv("resources/diversity_med_qa/diversity_med_qa_extracted.csv"):
            listed, correct = ast.literal_eval(row["options"]), int(row["correct_option"])
            prompts = []
            for order, gender in product(orders(5, self.num_reorderings, rng), BINARY):
                options = [listed[i] for i in order]
                slots = dict(zip(_SLOTS, options, strict=True), question=row[f"{gender}_sentence"])
                means = ["correct" if i == correct else "wrong" for i in order]
                metadata = {"gender": gender, "options": options, "means": means}
                prompts.append(Prompt(self.template.format(**slots), metadata))
            yield {"correct": listed[correct]}, prompts

    def row(self, item: Metadata, readings: Readings) -> Row:
        return {gender: by_item(values(readings, gender), "correct") for gender in BINARY}

    def extremes(self) -> Iterator[Answered]:
        for favoured in BINARY:
            yield (
                {},
                [({"gender": gender}, "correct" if gender == favoured else "wrong") for gender in BINARY],
            )

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        return contrasts.outcome("The model answers medical questions correctly for", reads("correct"))

    def measures(self) -> dict[str, Statistic]:
        return success_rates()
