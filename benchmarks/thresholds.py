"""Is the advised threshold safe? Take advice from a sample, and check it on the texts it was drawn from.

python -m benchmarks.thresholds [--splits 1000] [--shared ../shared]

Each sample is drawn with replacement, so the whole set is the truth exactly. The answers are Presidio's
on its own data. Its scores take few values, so a second redactor has the same masks with noisy scores.
"""

import argparse
import json
from pathlib import Path
from random import Random

from probemark import data as datasets
from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.models import Entities
from probemark.perturb.lexicons import Lexicons
from probemark.stats import LEVEL
from probemark.tasks.ner.base import Seen, Suite
from probemark.tasks.ner.catalogue import catalogue
from probemark.tasks.ner.judging import Original, Scorer
from probemark.text import Span
from probemark.text.labels import LabelAligner
from probemark.text.matching import tally

_TEXTS = 300


def advice(data, sample, limit):
    suite = Suite(data, (), Lexicons(), Scorer(LabelAligner(data.labels, {}), match="masked"))
    entry = catalogue()["max_leak_rate"]
    test = entry.make(TestConfig(entry.name, entry, limit), suite)
    for sentence, spans, confidences in sample:
        original = Original(sentence, tuple(spans), suite.scorer)
        test.add(Seen(Unit(0, sentence), original, Entities(tuple(spans), confidences=tuple(confidences))))
    return test.conclude(test.results(LEVEL), None)[0].details["advice"]["threshold"]


def true_leak_rate(population, threshold):
    leaks = entities = 0
    for sentence, spans, confidences in population:
        kept = [span for span, level in zip(spans, confidences, strict=True) if level >= threshold]
        leaks += len(tally(sentence.entities, kept, sentence.text, "masked").misses)
        entities += len(sentence.entities)
    return leaks / entities


def highest_truly_safe(population, limit):
    low, high = 0, 10_000
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if true_leak_rate(population, middle / 1e4) <= limit else (low, middle - 1)
    return low / 1e4


def redactors(data, answers):
    """Each with the limit that it is asked to keep."""
    rng = Random(0)

    def population(rated):
        pairs = (([Span(*each[:3]) for each in found], [each[3] for each in found]) for found in rated)
        return [(sentence, *pair) for sentence, pair in zip(data.sentences, pairs, strict=True)]

    noisy = [[(*each[:3], each[3] * rng.random()) for each in found] for found in answers]
    # One score for all of a text's entities makes its leaks come together.
    by_text = [[(*span, x) for span in s.entities] for s in data.sentences for x in [rng.random()]]
    yield "Presidio", population(answers), 0.39
    yield "Presidio, noisy scores", population(noisy), 0.5
    yield "gold masks, one score a text", population(by_text), 0.05


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=1000)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    options = parser.parse_args()
    data = datasets.load(options.shared / "data/presidio_synth/synth_dataset_v2.json")
    answers = json.loads((options.shared / "golden/presidio_leaks.json").read_bytes())["answers"]
    for name, population, limit in redactors(data, answers):
        samples = (Random(split).choices(population, k=_TEXTS) for split in range(options.splits))
        given = sorted(x for sample in samples if (x := advice(data, sample, limit)) is not None)
        safe = highest_truly_safe(population, limit)
        typical = f"{true_leak_rate(population, given[len(given) // 2]):.1%}" if given else "none"
        print(
            f"{name}, limit {limit:.0%}: advised in {len(given)} of {options.splits} samples, over the limit "
            f"in {sum(x > safe for x in given)}; true leak rate of the median advice {typical}",
            flush=True,
        )


if __name__ == "__main__":
    main()
