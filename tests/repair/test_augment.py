"""Which sentences augmentation makes, how many, and what it tells the user."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from probemark import data as datasets
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.repair.augmentation import augment, quotas, weight
from probemark.store import schema
from probemark.store.reading import SavedRun

NAMES = ["Ann", "Bo", "Cleo", "Dev", "Eve"]
TOWNS = ["Oslo", "Ulm", "Lima", "Pune"]


@pytest.fixture
def train(tmp_path):
    path = tmp_path / "train.conll"
    path.write_text("".join(f"{name} B-PER\nleft O\n{town} B-LOC\n\n" for name in NAMES for town in TOWNS))
    return datasets.load(path)


def run_with(settings=None, folder=None, **pass_rates):
    results = [
        Result(
            "robustness",
            test,
            None,
            "pass_rate",
            rate,
            threshold=0.7,
            status="fail" if rate < 0.7 else "pass",
        )
        for test, rate in pass_rates.items()
    ]
    tests = {test: schema.TestInfo("robustness", "", settings or {}) for test in pass_rates}
    return SavedRun(schema.RunSummary(results=results, tests=tests), folder)


@pytest.fixture
def augmented(train, tmp_path):
    def make(saved, **options):
        notices, out = [], tmp_path / "out.conll"
        made = augment(saved, train, out, notify=notices.append, **options)
        return made, datasets.load(out).sentences if out.exists() else None, " ".join(notices)

    return make


def texts(sentences):
    return [sentence.text for sentence in sentences]


@pytest.mark.parametrize(
    ("rate", "expected"), [(0.95, 0.05), (0.9, 0.1), (0.85, 0.1), (0.75, 0.2), (0.7, 0.3), (0, 0.3)]
)
def test_weights_are_langtest_s(rate, expected):
    assert weight(rate, 1.0) == expected


def test_quotas_share_exactly_half_the_training_set():
    assert quotas({"a": 0.3, "b": 0.1, "c": 0.05}, 100) == {"a": 33, "b": 11, "c": 6}


def test_worse_failures_get_more_sentences_and_passed_tests_none(augmented, train):
    made, rows, notices = augmented(run_with(uppercase=0.1, lowercase=0.55, add_typo=0.9))
    assert made == {"uppercase": 6, "lowercase": 4}
    assert texts(rows[:20]) == texts(train.sentences)
    assert [text.isupper() for text in texts(rows[20:])] == [True] * 6 + [False] * 4
    assert notices == ""


def test_inplace_keeps_the_order_and_changes_a_sentence_once(augmented, train):
    _, rows, _ = augmented(run_with(uppercase=0.1, lowercase=0.1), mode="inplace")
    assert [text.lower() for text in texts(rows)] == [text.lower() for text in texts(train.sentences)]
    assert sum(map(str.isupper, texts(rows))) == sum(map(str.islower, texts(rows))) == 5


def test_transformed_holds_only_new_sentences_and_follows_the_seed(augmented):
    first, again, other = (
        augmented(run_with(uppercase=0.1), mode="transformed", seed=s)[1] for s in (0, 0, 1)
    )
    assert list(map(str.isupper, texts(first))) == [True] * 10
    assert texts(first) == texts(again) != texts(other)


def test_the_run_s_parameters_are_used(augmented):
    saved = run_with({"parameters": {"starting_context": ["Listen, all."], "count": 3}}, add_context=0.1)
    _, rows, _ = augmented(saved, mode="transformed")
    assert [text.startswith("Listen , all . ") for text in texts(rows)] == [True] * 10


def test_a_chain_of_tests_is_repeated(augmented):
    _, rows, _ = augmented(run_with(**{"uppercase-add_punctuation": 0.1}), mode="transformed")
    assert [text.isupper() and text[-1] in "!?,.-:;" for text in texts(rows)] == [True] * 10


def test_custom_proportions(augmented):
    saved = run_with(uppercase=0.1, lowercase=0.9, add_typo=0.1)
    assert augmented(saved, proportions={"uppercase": 1, "lowercase": 4})[0] == {
        "uppercase": 2,
        "lowercase": 8,
    }
    assert augmented(saved, proportions=["uppercase", "lowercase"])[0] == {"uppercase": 9, "lowercase": 1}


def test_nothing_failed(augmented, train):
    saved = run_with(uppercase=0.9)
    saved.run.results.append(Result("accuracy", "min_f1_score", "PER", "f1", 0.1, status="fail"))
    assert augmented(saved, mode="transformed")[1] is None
    made, rows, notices = augmented(saved)
    assert (made, texts(rows)) == ({}, texts(train.sentences))
    assert "No robustness or bias test failed" in notices
    assert "min_f1_score" in notices


def test_tests_that_can_add_nothing_say_why(augmented, train):
    train.language = "de"
    _, rows, notices = augmented(run_with(add_tabs=0.1, my_own=0.1, add_slangs=0.1))
    assert len(rows) == 20
    for why in ("cannot hold a change of white space", "my_own adds nothing", "does not suit the language"):
        assert why in notices


def test_overlap_is_found_despite_case_and_tokenisation(augmented, tmp_path):
    lines = [{"original": "bo left  Ulm"}, {"original": "Zed left"}]
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    notices = augmented(run_with(folder=tmp_path, uppercase=0.1))[2]
    assert "overlap: 1 of 20 training sentences" in notices
    assert "Bo left Ulm" in notices


def test_templates_are_filled_from_the_training_entities(augmented):
    made, rows, _ = augmented(run_with(uppercase=0.1), templates="Hi, {PER}! Take a {LOC} bus.")
    assert made == {"templates": 10}
    assert len(set(texts(rows))) == 10
    for row in rows:
        (person, per), (town, loc) = ((row.text[start:end], label) for start, end, label in row.entities)
        assert (per, loc, person in NAMES, town in TOWNS) == ("PER", "LOC", True, True)
        assert row.text == f"Hi , {person} ! Take {'an' if town in ('Oslo', 'Ulm') else 'a'} {town} bus ."
    assert len(augmented(run_with(), templates=["{LOC}."], append_original=True)[1]) == 20 + len(TOWNS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "extend"}, "add, inplace, transformed"),
        ({"proportions": ["add_typo"]}, "'add_typo' is not among"),
        ({"proportions": {"uppercase": 0}}, "at least one above"),
        ({"proportions": {"uppercase": "much"}}, "must be numbers"),
        ({"templates": "{ORG} grew"}, "asks for {ORG}; the training data can fill {LOC}, {PER}"),
        ({"templates": "It rained"}, "has no slot"),
    ],
)
def test_bad_arguments(augmented, options, message):
    with pytest.raises(InputError, match=message):
        augmented(run_with(uppercase=0.1), **options)


def test_the_training_file_is_not_overwritten(train):
    with pytest.raises(InputError, match="is an input"):
        augment(run_with(uppercase=0.1), train, train.source, notify=print)


def test_a_test_that_mends_as_much_as_it_breaks_still_does_harm(augmented):
    saved = run_with(lowercase=0.2, uppercase=0.2)
    effects = [{"broke": 30, "fixed": 50}, {"broke": 0, "fixed": 80}]
    saved.run.results = [
        replace(r, n=100, details={"effects": e}) for r, e in zip(saved.run.results, effects, strict=True)
    ]
    made, _, notices = augmented(saved)
    assert made == {"lowercase": 10}
    assert "without making any worse: uppercase" in notices


def test_a_failed_audit_of_names_gets_other_names(augmented):
    saved = run_with()
    saved.run.results.append(Result("fairness", "name_audit", None, "max_gap", 0.3, status="fail"))
    made, rows, _ = augmented(saved, mode="transformed")
    assert made == {"name_audit": 10}
    assert not {row.text[: row.entities[0].end] for row in rows} & {*NAMES}


@pytest.fixture
def failed(cli):
    Path("model.py").write_text(
        "import re\n"
        "def tag(texts):\n"
        "    return [[(*m.span(1), 'PER') for m in re.finditer(' ([A-Z][a-z]+)', t)] for t in texts]\n"
    )
    run = cli("run --model python:model.py:tag --data test.conll --tests lowercase,uppercase --out run")
    assert run.exit_code == 1, run.output


def test_from_the_command_line(cli, failed, train):
    done = cli("augment run --data train.conll --out more.conll --tests lowercase")
    assert done.stdout.split("\n")[0].split() == ["10", "lowercase"]
    assert len(datasets.load("more.conll").sentences) == 30


def test_the_runs_test_set_is_not_overwritten_from_another_folder(cli, failed, train, monkeypatch):
    Path("below").mkdir()
    monkeypatch.chdir("below")
    before = Path("../test.conll").read_bytes()
    for flags in ("--data ../train.conll", "--data ../test.conll --mode inplace"):
        assert cli(f"augment ../run {flags} --out ../test.conll").exit_code == 2
    assert Path("../test.conll").read_bytes() == before


def test_inplace_keeps_the_file_with_its_other_fields(cli, failed):
    line = {"text": "Ask Bo", "spans": [[4, 6, "PER"]], "ticket": 7}
    Path("train.jsonl").write_text(before := json.dumps(line) + "\n")
    assert cli("augment run --data train.jsonl --mode inplace --out train.jsonl").exit_code == 0
    assert Path("train.jsonl.bak").read_text() == before != Path("train.jsonl").read_text()
