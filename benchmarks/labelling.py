"""What `probemark sample` saves, and whether its intervals hold, with a corpus's gold labels hidden.

    python -m benchmarks.labelling DATA_FOLDER [SAMPLES]

Each corpus is predicted once, and then sampled in memory. Words saved are for an interval of the same
width: words times squared width, against a plain random sample of as many texts.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from probemark import data
from probemark.data import Sentence
from probemark.engine import Engine
from probemark.labelling.chances import Design
from probemark.models import ModelOptions, ner_model
from probemark.stats import f1_score, rate
from probemark.tasks.ner.judging import Scorer
from probemark.text.labels import LabelAligner
from probemark.text.matching import tally
from probemark.text.scripts import word_spans

CORPORA = {
    "EWT": "uner_english_ewt/en_ewt-ud-test.iob2",
    "WikiGold": "wikigold/wikigold.conll.txt",
    "WNUT": "wnut17/emerging.test.annotated",
    "PUD": "uner_english_pud/en_pud-ud-test.iob2",
}
HEADER = (
    "| Pool | Truth | Covered | First half only | Width | Expected | Plain width | Words saved | By error |"
)


def predict(spec, texts):
    with Engine(ner_model(spec, ModelOptions())) as engine:
        return engine.ask(texts)


def sampled(design, counts, words, estimate, size, samples):
    """Coverage of whole and half-finished samples, the mean width, words and squared error."""
    truth, found = estimate(*counts.T).value, []
    for seed in range(samples):
        drawn, weights = design.draw(size, seed)
        rows = counts[drawn] * weights[:, None]
        whole, half = (estimate(*each.T) for each in (rows, rows[: size // 2]))
        (low, high), ends = whole.interval or (0, 1), half.interval or (0, 1)
        error = 0.25 if whole.value is None else (whole.value - truth) ** 2
        found.append(
            [low <= truth <= high, ends[0] <= truth <= ends[1], high - low, words[drawn].sum(), error]
        )
    return truth, *np.mean(found, axis=0)


def report(name, design, texts, counts, estimate, size, samples):
    counts, words = np.array(counts, dtype=float), np.array([len(word_spans(text)) for text in texts])
    truth, covered, half, width, read, error = sampled(design, counts, words, estimate, size, samples)
    # A plain sample needs more texts to find as many entities, and is compared at about the same width.
    plain = replace(design, scores=np.ones(len(texts)))
    first = sampled(plain, counts, words, estimate, size, 50)[3]
    same = min(len(texts), round(size * (first / width) ** 2))
    *_, plain_width, plain_read, plain_error = sampled(plain, counts, words, estimate, same, samples)
    saved, by_error = (
        1 - read * width**2 / (plain_read * plain_width**2),
        1 - read * error / (plain_read * plain_error),
    )
    cells = f"{truth:.3f} | {covered:.1%} | {half:.1%} | {width:.3f} | {design.width(size):.3f} | {first:.3f}"
    print(f"| {name} | {cells} | {saved:.0%} | {by_error:.0%} |", flush=True)


def entities(folder, size, samples):
    for name, path in CORPORA.items():
        corpus = data.load(folder / path)
        texts, scorer = [each.text for each in corpus.sentences], Scorer(LabelAligner(corpus.labels, {}))
        answers = [answer.spans for answer in predict("spacy:en_core_web_sm", texts)]
        tallies = [
            tally(each.entities, scorer.as_scored(spans, each), each.text, "exact").counts
            for each, spans in zip(corpus.sentences, answers, strict=True)
        ]
        counts = [(hits, false_alarms + misses) for hits, false_alarms, misses in tallies]
        for flag, spans in ((" with --labels", map(scorer.aligned, answers)), ("", answers)):
            report(
                name + flag,
                Design.for_entities(texts, list(spans), bool(flag)),
                texts,
                counts,
                f1_score,
                size,
                samples,
            )


def leaks(folder, size, samples):
    """Pools of 20,000 texts, of which 400 hold personal data. The filler is repeated as needed."""
    synthetic = data.load(folder / "presidio_synth/synth_dataset_v2.json").sentences
    personal = [each for each in synthetic[1::2] if each.entities][:400]
    with (folder / "gest/gest.csv").open(encoding="utf-8") as file:
        gest = [row["sentence"] for row in csv.DictReader(file)]
    web = [each.text for each in data.load(folder / CORPORA["EWT"]).sentences if not each.entities]
    for name, filler in {"GEST": gest, "EWT": web}.items():
        pool = [*personal, *(Sentence(filler[at % len(filler)], ()) for at in range(19_600))]
        texts = [each.text for each in pool]
        answers = [answer.spans for answer in predict("presidio:en_core_web_sm", texts)]
        for label in (None, "PERSON"):
            # The second model is made blind to one type, which the sample must still count.
            spans = [[span for span in each if span.label != label] for each in answers]
            gold = [[span for span in each.entities if label in (None, span.label)] for each in pool]
            counts = [
                (len(tally(own, found, text, "masked").misses), len(own))
                for own, found, text in zip(gold, spans, texts, strict=True)
            ]
            if label:
                counts = [
                    (leaked, len(each.entities)) for (leaked, _), each in zip(counts, pool, strict=True)
                ]
            title = f"2% personal data in {name}" + f", leaks of a {label} never found" * bool(label)
            report(title, Design.for_entities(texts, spans, True), texts, counts, rate, size, samples)


if __name__ == "__main__":
    runs = int(sys.argv[2]) if sys.argv[2:] else 500
    print(HEADER, "|---" * 9 + "|", sep="\n")
    entities(Path(sys.argv[1]), 200, runs)
    leaks(Path(sys.argv[1]), 500, runs)
