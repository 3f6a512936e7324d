"""Small models with known faults, and data for them."""

import re

from probemark import Harness
from probemark import data as datasets

SAMPLE = datasets.sample_path()
_MENTIONS = {
    sentence.text[start:end]: label
    for sentence in datasets.load(SAMPLE).sentences
    for start, end, label in sentence.entities
}
_MENTIONS |= {"Ann Lee": "PER", "Bo": "PER", "Oslo": "LOC", "Peru": "LOC"}
_PATTERN = r"\b(?:{})\b".format("|".join(map(re.escape, sorted(_MENTIONS, key=len, reverse=True))))
_FOLDED = {mention.casefold(): label for mention, label in _MENTIONS.items()}

RECORDS = [
    {"tokens": text.split(), "ner_tags": tags.split()}
    for text, tags in [
        ("Ann Lee said she left Oslo .", "B-PER I-PER O O O B-LOC O"),
        ("Bo lost his bag in Peru .", "B-PER O O O O B-LOC O"),
        ("it rained all day", "O O O O"),
        ("Oslo is cold .", "B-LOC O O O"),
    ]
]


def exact(texts):
    """Finds known mentions, in their own letter case only."""
    return [[(*m.span(), _MENTIONS[m[0]]) for m in re.finditer(_PATTERN, text)] for text in texts]


def any_case(texts):
    return [
        [
            (*m.span(), _FOLDED.get(m[0].casefold(), "MISC"))
            for m in re.finditer(_PATTERN, text, re.IGNORECASE)
        ]
        for text in texts
    ]


def nothing(texts):
    return [[] for _ in texts]


def breaks_on_peru(texts):
    if any("PERU" in text for text in texts):
        raise ValueError("no Peru, please")
    return any_case(texts)


def config(**categories):
    """Such as `config(robustness=["uppercase"])`, or with a dict of the tests' bodies."""
    return {"tests": {"defaults": {"min_pass_rate": 0.7}, **categories}}


def finished(model=exact, data=RECORDS, **categories):
    return Harness("ner", model, data, config(**categories)).generate().run()


def row(table, test):
    (found,) = table[table["test_type"] == test].to_dict("records")
    return found
