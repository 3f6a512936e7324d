"""The suite and the sentences that every contestant gets."""

import json
from itertools import cycle, islice
from pathlib import Path

from probemark import datasets
from probemark.datasets import tags
from probemark.text import Span

ROBUSTNESS = [
    "uppercase",
    "lowercase",
    "titlecase",
    "add_typo",
    "add_ocr_typo",
    "strip_punctuation",
    "american_to_british",
    "swap_entities",
]
BIAS = [
    "replace_to_female_pronouns",
    "replace_to_low_income_country",
    "replace_to_black_firstnames",
    "replace_to_asian_lastnames",
]
CONFIG = {
    "tests": {
        "defaults": {"min_pass_rate": 0.7},
        "robustness": {name: {"min_pass_rate": 0.7} for name in ROBUSTNESS},
        "bias": {name: {"min_pass_rate": 0.7} for name in BIAS},
        "accuracy": {"min_micro_f1_score": {"min_score": 0.7}},
        "fairness": {"min_gender_f1_score": {"min_score": 0.6}},
        "representation": {"min_label_representation_count": {"min_count": 50}},
    }
}


def write_config(path: Path) -> Path:
    path.write_text(json.dumps(CONFIG))
    return path


def write_sentences(corpus: Path, count: int, path: Path) -> Path:
    """The corpus's first sentences as four-column CoNLL, the only form that LangTest reads.

    Past its end the corpus repeats, with the round's number as a first token so that all texts differ.
    """
    sentences = datasets.load(corpus).sentences
    with path.open("w", encoding="utf-8") as file:
        file.write("-DOCSTART- -X- -X- O\n\n")
        for number, sentence in enumerate(islice(cycle(sentences), count)):
            starts, ends = zip(*sentence.tokens, strict=True)
            spans = [Span(starts.index(a), ends.index(b) + 1, label) for a, b, label in sentence.entities]
            rows = [(number // len(sentences), "O")] if number >= len(sentences) else []
            words = [sentence.text[start:end].replace(" ", "_") for start, end in sentence.tokens]
            rows += zip(words, tags.encode(spans, len(words)), strict=True)
            file.writelines(f"{word} NN I-NP {tag}\n" for word, tag in rows)
            file.write("\n")
    return path
