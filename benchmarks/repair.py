"""What `probemark repair` regains: `python -m benchmarks.repair hf|names|presidio FOLDER [SEED ...]`.

Each repair gets the sentences of WikiGold and EWT dev without their labels. `hf` tunes distilbert-NER for
case and OCR typos, `names` tunes en_core_web_sm for name_audit, and `presidio` wraps default Presidio.
"""

import sys
import time
from functools import partial
from pathlib import Path

from probemark import data as datasets
from probemark import evaluate
from probemark.data.types import Dataset, Sentence
from probemark.repair.repair import Repair, Reruns
from probemark.store.reading import SavedRun
from tests.shared import PUD, SHARED

DATA = SHARED / "data"
CHANGES = ["lowercase", "uppercase", "add_ocr_typo"]
TWEETS = [DATA / "wnut17/emerging.test.annotated", DATA / "broad_twitter_corpus/f.conll"]
DISTILBERT = "hf:dslim/distilbert-NER"
quietly = partial(evaluate, notify=lambda _: None, progress=False, shrink=0)


def repaired(before: SavedRun, tests: list[str], out: Path, seed: int) -> SavedRun:
    """The repaired model's run on the same cases. Tuning has no limit of time, so load changes nothing."""
    files = (DATA / "wikigold/wikigold.conll.txt", DATA / "uner_english_ewt/en_ewt-ud-dev.iob2")
    texts = Dataset(
        "texts", [Sentence(each.text) for file in files for each in datasets.load(file).sentences]
    )
    start, say = time.process_time(), partial(print, file=sys.stderr, flush=True)
    outcome = Repair(Reruns(before, before.run.model, {}), tests, seed, say).write(texts, out, minutes=600)
    seconds = time.process_time() - start
    print(f"seed {seed}: {outcome.refusal or ', '.join(outcome.remedies)}; {seconds:.0f} s of CPU")
    print(f"  for a text, calls, seconds and seconds in the model: {outcome.cost}")
    for name, proof in outcome.proofs.items():
        print(f"  {name}: {proof.fixed.count} cases mended, {proof.broken.count} newly broken")
        for row in proof.differences:
            if not row.group or row.change == "worse":
                print(f"    {row.name:<40} {row.a:.3f} {row.b:.3f} {row.change}", flush=True)
    return outcome.proofs["the run's own cases"].b


def f1_under(saved: SavedRun, test: str) -> float:
    """Exact spans of PUD's three types."""
    hits = total = 0
    for case in saved.cases():
        if case["test"] == test:
            gold = set(map(tuple, case["gold"]))
            found = {tuple(span) for span in case["actual"] if span[2] != "MISC"}
            hits, total = hits + len(gold & found), total + len(gold) + len(found)
    return 2 * hits / total


def hf(folder: Path, seeds: list[int]) -> None:
    before = quietly(DISTILBERT, PUD, ["min_micro_f1_score", *CHANGES])
    clean = before["min_micro_f1_score"].value
    for seed in seeds:
        after = repaired(before.saved, CHANGES, out := folder / f"hf-{seed}", seed)
        for test in CHANGES:
            old, new = f1_under(before.saved, test), f1_under(after, test)
            print(f"  F1 under {test}: {old:.3f} to {new:.3f}, {(new - old) / (clean - old):.0%} of the loss")
        for tweets in TWEETS if seed == 0 else ():
            runs = (
                quietly(model, tweets, "min_micro_f1_score")
                for model in (DISTILBERT, f"python:{out}/predict.py")
            )
            print(
                f"  F1 on {tweets.parent.name}:",
                *(f"{run['min_micro_f1_score'].value:.3f}" for run in runs),
                flush=True,
            )


def names(folder: Path, seeds: list[int]) -> None:
    before = quietly("spacy:en_core_web_sm", PUD, ["min_micro_f1_score", "name_audit"])
    for seed in seeds:
        after = repaired(before.saved, ["name_audit"], folder / f"names-{seed}", seed)
        for saved in (before.saved, after):
            rows = (row for row in saved.run.results if row.test == "name_audit" and row.value is not None)
            print("  ", *(f"{row.group or row.metric} {row.value:.3f};" for row in rows), flush=True)


def presidio(folder: Path, seeds: list[int]) -> None:
    tests = {"accuracy": {"max_leak_rate": {}, "pii_audit": {"values": 8}}, "robustness": CHANGES[:2]}
    data = DATA / "presidio_synth/synth_dataset_v2.json"
    before = quietly("presidio:en_core_web_sm", data, tests, task="redaction", limit=400, workers=1)
    for seed in seeds:
        after = repaired(before.saved, [], folder / f"presidio-{seed}", seed)
        new = {(row.test, row.group, row.metric): row.value for row in after.run.results}
        for row in before.results:
            if row.value is not None and "/" not in (row.group or ""):
                print(
                    f"  {row.test} {row.metric} {row.group or ''}: {row.value:.3f} to",
                    new.get((row.test, row.group, row.metric)),
                )


if __name__ == "__main__":
    which, folder, *seeds = sys.argv[1:]
    {"hf": hf, "names": names, "presidio": presidio}[which](Path(folder), list(map(int, seeds)) or [0, 1, 2])
