"""Texts, and models whose faults are known."""

import re
from random import Random

NAMES = ("Anna", "Boris", "Chloe", "David", "Elena", "Farid")
WORDS = ("river", "market", "school", "garden", "harbour", "station", "bridge", "tower", "square")


def texts(count, seed=0):
    rng = Random(seed)
    return [f"We met {rng.choice(NAMES)} at the {' '.join(rng.choices(WORDS, k=5))}." for _ in range(count)]


def labelled(count, **fields):
    return [{"text": text, "label": finding("|".join(NAMES))([text])[0]} | fields for text in texts(count)]


def finding(pattern, label="PER"):
    return lambda batch: [[[*m.span(), label] for m in re.finditer(pattern, text)] for text in batch]


SOUND = finding("(?i)" + "|".join(NAMES))
CAPITALS = finding("|".join(NAMES))
