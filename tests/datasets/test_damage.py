"""Damaged JSON records give a clear error or sound sentences. scripts/fuzz.py does the same for bytes."""

import json
import random
from contextlib import suppress

from probemark.errors import InputError
from tests.datasets.forms import FILES

VALUES = [
    None,
    True,
    -1,
    0,
    3,
    2.5,
    1e400,
    10**30,
    "",
    " ",
    "O",
    "B-PER",
    "[",
    "\ud800",
    [],
    {},
    [[]],
    [{}],
    [None],
]
KEYS = [
    "text",
    "tokens",
    "tags",
    "spans",
    "label",
    "data",
    "annotations",
    "entities",
    "test",
    "answer",
    "start",
]


def damage(value, rng):
    if isinstance(value, list | dict) and value and rng.random() < 0.8:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        if rng.random() < 0.1:
            moved = value.pop(key)
            return {**value, rng.choice(KEYS): moved} if isinstance(value, dict) else value
        value[key] = damage(value[key], rng)
        return value
    return rng.choice([*VALUES, [value], {rng.choice(KEYS): value}])


def damaged_files(count):
    rng = random.Random(0)
    documents = [
        json.loads(text) for name, text in FILES.items() if name.endswith(".json") and "lines" not in name
    ]
    documents += [
        list(map(json.loads, text.splitlines())) for name, text in FILES.items() if name.endswith(".jsonl")
    ]
    for _ in range(count):
        document = rng.choice(documents)
        if isinstance(document, list):
            document = document[: rng.randint(1, 3)]
        for _ in range(rng.randint(1, 3)):
            document = damage(document, rng)
        yield json.dumps(document)


def test_damaged_records(read):
    checked = 0
    for text in damaged_files(400):
        with suppress(InputError):
            for sentence in read(text, "a.json", skip_bad_rows=True).sentences:
                checked += 1
                assert all(
                    0 <= start < end <= len(sentence.text) for start, end, _ in sentence.entities or ()
                )
    assert checked > 100
