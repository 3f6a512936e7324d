"""How often `probemark compare` reports a regression, on simulated pairs of models.

    python benchmarks/compare.py [PAIRS]

Each model is noisy: a sentence has a difficulty that both share, and a quirk for each model that
moves all of its cases together. The runs go through the same `compare` as the command's.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from probemark.comparison.paired import compare
from probemark.store.reading import SavedRun
from probemark.store.schema import RunSummary

ENTITY = [[0, 3, "PER"]]
# Name, sentences, tests, cases per sentence and test, and the share of A's passes that B breaks.
SCENARIOS = [
    ("equally good", 1000, 1, 1, None),
    ("equally good", 200, 10, 1, None),
    ("equally good", 30, 5, 5, None),
    ("B breaks 5%", 1000, 1, 1, 0.05),
    ("B breaks 5%", 1000, 5, 1, 0.05),
]


@dataclass(frozen=True)
class Simulated(SavedRun):
    """A run whose lines come from `passes[sentence, test, copy]` instead of a folder."""

    passes: np.ndarray | None = None

    def cases(self) -> Iterator:
        for sentence, tests in enumerate(self.passes.tolist()):
            for test, copies in enumerate(tests):
                for copy, passed in enumerate(copies):
                    yield {
                        "id": f"{sentence}-{copy}",
                        "test": f"test_{test}",
                        "original": f"Ann {sentence}",
                        "gold_original": ENTITY,
                        "expected": ENTITY,
                        "pass": passed,
                    }


def regression_rate(pairs: int, sentences: int, tests: int, copies: int, breaks: float | None) -> float:
    rng, shape = np.random.default_rng(0), (sentences, tests, copies)
    reported = 0
    for _ in range(pairs):
        ease = rng.normal(1.5, 1, (sentences, 1, 1))
        a, b = (ease + rng.normal(0, 1, ease.shape) + rng.normal(0, 1, shape) > 0 for _ in "ab")
        if breaks is not None:
            b = a & (rng.random(shape) >= breaks)
        reported += bool(
            compare(Simulated(RunSummary(), passes=a), Simulated(RunSummary(), passes=b)).regressions
        )
    return reported / pairs


def main(pairs: int) -> None:
    print("| Models | Sentences | Tests | Cases per sentence and test | Regression reported |")
    print("|---|---|---|---|---|")
    for name, sentences, tests, copies, breaks in SCENARIOS:
        rate = regression_rate(pairs, sentences, tests, copies, breaks)
        print(f"| {name} | {sentences:,} | {tests} | {copies} | {rate:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
