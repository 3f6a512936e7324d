"""Real corpora for the stand-ins, and the right answer for any text that a run makes from them."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import blake2b
from pathlib import Path
from random import Random
from unittest.mock import patch

from probemark import data as datasets
from probemark.text import OffsetMap, Span

CORPORA = Path("../shared/data")
PUD, EWT = "uner_english_pud/en_pud-ud-test.iob2", "uner_english_ewt/en_ewt-ud-test.iob2"
WIKIGOLD = "wikigold/wikigold.conll.txt"
GOLD: dict[str, tuple[Span, ...]] = {}
# The sentence that each changed text was made from.
ORIGINALS: dict[str, str] = {}


@cache
def corpus(name: str) -> datasets.Dataset:
    return datasets.load(CORPORA / name)


@contextmanager
def learning_gold() -> Iterator[None]:
    """Fill `GOLD` as texts are changed. No model could be perfect on changed texts without this."""
    make = OffsetMap.__init__

    def noted(offsets, original, edits):
        make(offsets, original, edits)
        if original in GOLD and offsets.changed not in GOLD:
            GOLD[offsets.changed] = offsets.move_all(GOLD[original])
            ORIGINALS[offsets.changed] = original

    GOLD.clear()
    ORIGINALS.clear()
    with patch.object(OffsetMap, "__init__", noted):
        yield


def sample(
    *names: str, size: int, holding: str | None = None, labelled: bool = True, tests: str | None = None
) -> Callable[[int, Path], list[str]]:
    """Flags for a run on `size` sentences that hold a type, drawn by the seed from each corpus in turn."""

    def arguments(seed: int, folder: Path) -> list[str]:
        sentences = corpus(names[seed % len(names)]).sentences
        fit = [s for s in sentences if not holding or any(span.label == holding for span in s.entities)]
        drawn = Random(seed).sample(fit, min(size, len(fit)))
        GOLD.update((sentence.text, sentence.entities) for sentence in drawn)
        lines = (
            {"text": s.text} | ({"spans": [e._asdict() for e in s.entities]} if labelled else {})
            for s in drawn
        )
        path = folder / "data.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
        return ["--data", str(path), *(["--tests", tests] if tests else [])]

    return arguments


def luck(*keys: object) -> float:
    """A number from 0 to 1 that is always the same for these keys."""
    return int.from_bytes(blake2b(repr(keys).encode(), digest_size=8).digest()) / 2**64


def missing(chance: Callable[[str, Span], float]) -> Callable[[int], Callable]:
    """A model that knows the gold, and misses each entity of a text with `chance(text, entity)`."""
    return lambda seed: (
        lambda texts: [
            [span for span in GOLD[text] if luck(seed, text, span) >= chance(text, span)] for text in texts
        ]
    )
