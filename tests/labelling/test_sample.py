"""`probemark sample`, and the way back, with stand-ins whose true scores are known."""

import json
from pathlib import Path

import pytest
from defusedxml import ElementTree
from typer.testing import CliRunner

import probemark
from probemark.cli.app import app

MODELS = """
import re

def names(texts):
    return [[(*m.span(), "PERSON") for m in re.finditer(r"(?<= )[A-Z][a-z]+", text)] for text in texts]

def redact(texts):
    return [re.sub(r"(?<= )[A-Z][a-z]+", "[NAME]", text) for text in texts]

def classify(texts):
    return [("name", 0.6) if re.search(r" [A-Z]", text) else ("none", 0.99) for text in texts]

def fussy(texts):
    if any("ann" in text for text in texts):
        raise ValueError("no")
    return names(texts)
"""
# The models find half of the names: recall and the leak rate are 1/2, F1 2/3, and accuracy 4/5.
WORDS = ["Ann", "ann", "the", "the", "the"]
TAILS = [f"{a}{b}{c}" for a in "abcdefghij" for b in "abcdefghij" for c in "abcdefghijklmnopqrst"]
POOL = [f"we saw {WORDS[at % 5]} by x{tail}" for at, tail in enumerate(TAILS)]


@pytest.fixture(autouse=True)
def pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models.py").write_text(MODELS)
    Path("pool.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in POOL))


def sample(flags, model="names"):
    line = f"sample --model python:models.py:{model} --data pool.jsonl {flags}"
    return CliRunner().invoke(app, line.split())


def lines(name="s.jsonl"):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def has_name(line):
    return line["text"][7:10].lower() == "ann"


@pytest.mark.parametrize(
    ("model", "task", "test", "truth"),
    [
        ("names", "ner", "min_micro_f1_score", 2 / 3),
        ("redact", "redaction", "max_leak_rate", 1 / 2),
        ("classify", "classification", "min_accuracy_score", 4 / 5),
    ],
)
@pytest.mark.parametrize("finished", [600, 300])
def test_a_labelled_sample_estimates_the_pool(model, task, test, truth, finished):
    assert sample(f"--task {task} --n 600 --out s.jsonl", model).exit_code == 0
    drawn = lines()
    assert sum(line["sample_weight"] for line in drawn) == pytest.approx(len(POOL), rel=0.02)
    assert sum("Ann" in line["text"] for line in drawn) > 2 * sum("ann" in line["text"] for line in drawn)
    labels = ("none", "name") if task == "classification" else ([], [[7, 10, "PER"]])
    done = [line | {"label": labels[has_name(line)]} for line in drawn[:finished]]
    row = probemark.evaluate(f"python:models.py:{model}", done, [test], task=task)[test]
    assert row.interval[0] < truth < row.interval[1]
    assert row.interval[1] - row.interval[0] < 0.3


def test_weights_stand_for_the_whole_pool_when_the_model_reads_part_of_it():
    assert sample("--n 100 --limit 500 --out s.jsonl").exit_code == 0
    assert sum(line["sample_weight"] for line in lines()) == pytest.approx(len(POOL), rel=0.05)


def test_the_seed_decides_the_sample():
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        sample(f"--n 20 --seed {seed} --out {name}.jsonl")
    assert lines("a.jsonl") == lines("b.jsonl") != lines("c.jsonl")


def test_a_narrower_interval_takes_more_texts_up_to_the_whole_pool():
    sizes = []
    for width in (0.4, 0.2, 0.01):
        done = sample(f"--width {width} --out s.jsonl")
        sizes.append(len(lines()))
    assert sizes[0] < sizes[1] < sizes[2] == len(POOL)
    assert "The pool has no more" in done.stdout


def test_label_studio_gets_its_config_and_predictions_only_when_asked():
    sample("--n 50 --to label-studio --labels PER,R&D --out s.json")
    assert [each.get("value") for each in ElementTree.parse("s.xml").iter("Label")] == ["PER", "R&D"]
    assert {(*task, *task["data"]) for task in json.loads(Path("s.json").read_text())} == {
        ("data", "text", "sample_weight")
    }
    sample("--n 50 --to label-studio --labels PER --pre-annotate --out s.json")
    task = next(task for task in json.loads(Path("s.json").read_text()) if "Ann" in task["data"]["text"])
    (found,) = task["predictions"][0]["result"]
    assert found["value"] == {"start": 7, "end": 10, "text": "Ann", "labels": ["PER"]}


def test_doccano_gets_empty_labels_unless_asked():
    sample("--n 50 --to doccano --out s.jsonl")
    assert all(line["label"] == [] for line in lines())
    sample("--n 50 --to doccano --pre-annotate --out s.jsonl")
    assert all(line["label"] == [[7, 10, "PERSON"]] * ("Ann" in line["text"]) for line in lines())


def test_a_text_on_which_the_model_raises_can_still_be_drawn():
    done = sample("--n 50 --limit 50 --out s.jsonl", "fussy")
    assert "raised an error" in done.stderr
    assert any("ann" in line["text"] for line in lines())


def test_labelling_done_in_the_file_is_not_lost_to_a_second_sample():
    sample("--n 5 --out s.jsonl")
    Path("s.jsonl").write_text("labelled")
    sample("--n 5 --out s.jsonl")
    assert Path("s.jsonl.bak").read_text() == "labelled"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out s.jsonl", "either --n"),
        ("--n 5 --width 0.1 --out s.jsonl", "either --n"),
        ("--n 5 --out pool.jsonl", "is an input"),
        ("--n 5 --out s.csv", ".jsonl"),
        ("--n 5 --out s.jsonl --pre-annotate", "--to"),
        ("--n 5 --out s.jsonl --task probes", "need no labels"),
    ],
)
def test_bad_input_names_its_cause(flags, cause):
    done = sample(flags)
    assert done.exit_code == 2
    assert cause in done.stderr


def test_a_bad_row_of_a_redactors_pool_is_not_quoted():
    Path("pool.jsonl").write_text(json.dumps({"text": "Ring Whitcombe now", "spans": [[5, 11, "PER"]]}))
    done = sample("--n 5 --out s.jsonl --task redaction", "redact")
    assert done.exit_code == 2
    assert "misaligned" in done.stderr
    assert "Whitco" not in done.stderr
