"""How often `probemark compare --drift` raises an alarm on two random halves of a corpus.

    python -m benchmarks.drift DATA_FOLDER [RUNS]

Each corpus is predicted once as it is and once in lower case, and then sampled in memory.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.labelling import CORPORA, predict
from probemark import data
from probemark.comparison.drift import drift
from probemark.store.reading import SavedRun
from probemark.store.schema import RunSummary


@dataclass(frozen=True)
class Batch(SavedRun):
    """A run whose sentences are in memory."""

    held: tuple = ()

    def sentences(self):
        return iter(self.held)


def lines(texts):
    answers = predict("spacy:en_core_web_sm", texts)
    return [
        {"sentence": at, "text": text, "gold": None, "predicted": answer.spans}
        for at, (text, answer) in enumerate(zip(texts, answers, strict=True))
    ]


def alarms(plain, lowered, share, runs):
    """The share of runs with any shift, and with a shift in the model's answers."""
    found = []
    for seed in range(runs):
        order = Random(seed).sample(range(len(plain)), len(plain))
        size = min(1000, len(order) // 2)
        first = [plain[at] for at in order[:size]]
        second = [(lowered if n < share * size else plain)[at] for n, at in enumerate(order[-size:])]
        shifts = drift(Batch(RunSummary(), held=first), Batch(RunSummary(), held=second)).regressions
        found.append((bool(shifts), any(row.category == "answers" for row in shifts)))
    return size, *(sum(column) / runs for column in zip(*found, strict=True))


if __name__ == "__main__":
    runs = int(sys.argv[2]) if sys.argv[2:] else 200
    print("| Corpus | Texts a batch | False alarms | A fifth lower-cased | By the answers alone |")
    print("|---" * 5 + "|")
    for name, path in CORPORA.items():
        texts = [each.text for each in data.load(Path(sys.argv[1]) / path).sentences]
        plain, lowered = lines(texts), lines([text.lower() for text in texts])
        (size, false, _), (_, caught, by_answers) = (
            alarms(plain, lowered, *each) for each in ((0, runs), (0.2, runs // 2))
        )
        print(f"| {name} | {size:,} | {false:.1%} | {caught:.0%} | {by_answers:.0%} |", flush=True)
