"""The suite and the sentences that every contestant gets."""

import json
from itertools import cycle, islice
from pathlib import Path

from probemark import data as datasets
from probemark.data import Sentence, tags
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


def write_groups(corpus: Path, groups: int, path: Path) -> Path:
    """The whole corpus, dealt out among this many groups."""
    sentences = datasets.load(corpus).sentences
    return _write(
        path, [{**_joined([each]), "team": f"team {at % groups}"} for at, each in enumerate(sentences)]
    )


def write_document(corpus: Path, words: int, path: Path) -> Path:
    """One text of about this many words."""
    corpus_in_rounds, sentences = cycle(datasets.load(corpus).sentences), []
    while words > 0:
        sentences.append(next(corpus_in_rounds))
        words -= len(sentences[-1].tokens)
    return _write(path, [_joined(sentences)])


def write_entities(corpus: Path, entities: int, path: Path) -> Path:
    """One text that is a list of this many of the corpus's entities."""
    known = [(s.text[a:b], label) for s in datasets.load(corpus).sentences for a, b, label in s.entities]
    listed = (Sentence(f"{name} ,", (Span(0, len(name), label),)) for name, label in cycle(known))
    return _write(path, [_joined(islice(listed, entities))])


def _joined(sentences) -> dict:
    texts, spans, start = [], [], 0
    for sentence in sentences:
        texts.append(sentence.text)
        spans += [(start + a, start + b, label) for a, b, label in sentence.entities]
        start += len(sentence.text) + 1
    return {"text": " ".join(texts), "label": spans}


def _write(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path
