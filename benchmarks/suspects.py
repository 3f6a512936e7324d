"""Plant wrong labels in a corpus, and count how many of the first suspects hold one.

python -m benchmarks.suspects MODEL DATA [--seeds 3] [--tests add_typo]

The corpus's own labels count as right, so a real error among the suspects counts against the ranking.
"""

import argparse
import io
import json
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from probemark import data as datasets
from probemark.cli.app import app
from probemark.tasks.ner.diagnosis.suspects import WEIGHTS
from probemark.text import Span

_SHARE, _TOP = 0.03, 50
_RANKINGS = {
    "all the evidence": WEIGHTS.copy(),
    "confidence alone": dict.fromkeys(WEIGHTS, 0) | {"confidence": 1},
}


def spoiled(sentence, entity, labels, rng):
    """The entity with another type, another edge or no label, or with a capitalised word labelled too."""
    free = [t for t in sentence.tokens if not any(Span(*t, "").overlaps(e) for e in sentence.entities)]
    own = [token for token in sentence.tokens if Span(*token, "").overlaps(entity)]
    edges = [entity._replace(start=start) for start, end in free if end == entity.start - 1]
    edges += [entity._replace(end=own[-2][1])] if len(own) > 1 else []
    choices = [
        [[entity._replace(label=label)] for label in labels if label != entity.label],
        [[edge] for edge in edges],
        [[]],
        [[entity, Span(*token, entity.label)] for token in free if sentence.text[token[0]].isupper()],
    ]
    return rng.choice(rng.choice([each for each in choices if each]))


def plant(sentences, labels, seed):
    """One error a sentence at most. People repeat themselves, so half recur throughout their document."""
    rng, habits, planted = Random(seed), {}, []
    for sentence in sentences:
        entities = list(sentence.entities)
        for at, entity in enumerate(entities):
            mention = sentence.document, sentence.text[entity.start : entity.end]
            if mention in habits or rng.random() < _SHARE:
                choice = habits.get(mention) or rng.random()
                if sentence.document is not None and choice < 0.5:
                    habits[mention] = choice
                entities[at : at + 1] = spoiled(sentence, entity, labels, Random(choice))
                break
        planted.append(replace(sentence, entities=tuple(sorted(entities))))
    return planted


def conll(sentences):
    document = None
    for sentence in sentences:
        if sentence.document != document:
            document = sentence.document
            yield "-DOCSTART-\tO\n\n"
        for start, end in sentence.tokens:
            tags = (
                f"{'BI'[start > e.start]}-{e.label}" for e in sentence.entities if e.start <= start < e.end
            )
            yield f"{sentence.text[start:end]}\t{next(tags, 'O')}\n"
        yield "\n"


def suspects(model, data, tests, folder):
    (path := folder / "planted.conll").write_text("".join(conll(data.sentences)), encoding="utf-8")
    flags = ["--model", model, "--data", str(path), "--tests", f"error_analysis,{tests}", "--shrink", "0"]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), suppress(SystemExit):
        app(["run", *flags, "--out", str(folder / "run")])
    return [
        json.loads(line)["sentence"] for line in (folder / "run/suspects.jsonl").read_bytes().splitlines()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tests", default="min_f1_score", help="perturbations here supply changed copies")
    options = parser.parse_args()
    data = datasets.load(options.data)
    for name, weights in _RANKINGS.items():
        right = []
        for seed in range(options.seeds):
            planted = replace(data, sentences=plant(data.sentences, data.labels, seed))
            with TemporaryDirectory() as folder, patch.dict(WEIGHTS, weights):
                top = suspects(options.model, planted, options.tests, Path(folder))[:_TOP]
            right.append(sum(planted.sentences[at] != data.sentences[at] for at in top))
        print(
            f"{name}: {sum(right) / len(right) / _TOP:.0%} of the first {_TOP} hold a planted error {right}"
        )


if __name__ == "__main__":
    main()
