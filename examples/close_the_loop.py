"""Train a small spaCy NER model, test it, augment its training data, retrain, and compare.

    python examples/close_the_loop.py en_ewt-ud-dev.iob2 en_ewt-ud-test.iob2 --out loop

Both files are in Universal NER's format. Needs the `spacy` extra, and a few minutes of one CPU core.
"""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

TESTS = "min_micro_f1_score,uppercase,lowercase,titlecase,add_typo,add_ocr_typo,add_context,swap_entities"
BATCH_SIZE = 16


def read_examples(nlp: Language, path: Path) -> Iterator[Example]:
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if line[:1].isdigit()]
        if rows:
            gold = Doc(nlp.vocab, words=[row[1] for row in rows], ents=[row[2] for row in rows])
            yield Example(nlp.make_doc(gold.text), gold)


def endless_batches(examples: list[Example], seed: int) -> Iterator[list[Example]]:
    rng = random.Random(seed)
    while True:
        rng.shuffle(examples)
        yield from spacy.util.minibatch(examples, BATCH_SIZE)


def train(data: Path, folder: Path, updates: int, seed: int) -> None:
    """A fixed number of updates, so that the larger file does not also get more training."""
    spacy.util.fix_random_seed(seed)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = list(read_examples(nlp, data))
    print(f"Training on {len(examples):,} sentences for {updates:,} updates", file=sys.stderr)
    optimizer = nlp.initialize(lambda: examples)
    for batch in islice(endless_batches(examples, seed), updates):
        nlp.update(batch, sgd=optimizer, drop=0.1)
    nlp.to_disk(folder)


def probemark(*arguments: object) -> None:
    status = subprocess.run([sys.executable, "-m", "probemark", *map(str, arguments)], check=False).returncode
    if status not in (0, 1):  # 1 means that a test failed, which is what we are here to mend
        sys.exit(status)


def headlines(run: Path) -> dict[str, dict]:
    results = json.loads((run / "results.json").read_text(encoding="utf-8"))["results"]
    return {result["test"]: result for result in results if result["metric"] in ("pass_rate", "micro_f1")}


def describe(result: dict) -> str:
    if result["value"] is None:
        return "no data"
    low, high = result["interval"]
    return f"{result['value']:.3f} ({low:.3f} to {high:.3f}) {result['status']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--out", type=Path, default=Path("loop"), help="folder for the models and the runs")
    parser.add_argument("--updates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    out = options.out
    out.mkdir(parents=True, exist_ok=True)

    def train_and_test(data: Path, name: str) -> None:
        model = out / f"model-{name}"
        train(data, model, options.updates, options.seed)
        probemark(
            "run", "--model", f"spacy:{model}", "--data", options.test, "--tests", TESTS, "--out", out / name
        )

    augmented = out / "augmented.iob2"
    train_and_test(options.train, "before")
    probemark("augment", out / "before", "--data", options.train, "--out", augmented, "--seed", options.seed)
    train_and_test(augmented, "after")
    probemark("compare", out / "before", out / "after")

    before, after = headlines(out / "before"), headlines(out / "after")
    print(f"\n{'test':<20}{'before':<32}after")
    for test, result in before.items():
        print(f"{test:<20}{describe(result):<32}{describe(after[test])}")


if __name__ == "__main__":
    main()
