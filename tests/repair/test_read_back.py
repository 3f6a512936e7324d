"""Augmented files read back with every entity on the right characters, in every format."""

import json
from dataclasses import replace

import pytest

from probemark import data as datasets
from probemark.core.result import Result
from probemark.perturb.cases import CaseMaker, PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.repair.augmentation import augment
from probemark.store.reading import SavedRun
from probemark.store.schema import RunSummary
from tests.perturbations.marked import parse
from tests.perturbations.test_registry_walk import BUILT_IN, NO_PRONOUNS, RICH
from tests.shared import ENGLISH_CORPORA, SHARED, needs_shared

EVERY_TEST_FAILED = SavedRun(
    RunSummary(
        results=[
            Result("robustness", t, None, "pass_rate", 0.1, threshold=0.7, status="fail") for t in BUILT_IN
        ]
    )
)
WHITE_SPACE_TESTS = {"add_new_lines", "add_tabs", "add_spaces", "add_non_breaking_spaces"}
MARKED = [RICH, NO_PRONOUNS, '=[Ann Lee PER] [Bo Straße PER] told him "no" in [São Paulo LOC].', "He left."]
SUFFIXES = ["conll", "csv", "tsv", "xlsx", "json", "jsonl", "parquet", "spacy"]


def without_spaces(text, entities):
    """The text and its entities in a form that tokenising does not change."""

    def position(offset):
        return len("".join(text[:offset].split()))

    return "".join(text.split()), tuple((position(s), position(e), label) for s, e, label in entities)


def check_read_back(train, out):
    made = augment(EVERY_TEST_FAILED, train, out, mode="transformed", notify=lambda notice: None)
    rows = iter(datasets.load(out).sentences)
    maker = CaseMaker(train, Lexicons().in_language(train.language), seed=0)
    distinct = dict.fromkeys(replace(sentence, line=0) for sentence in train.sentences)
    for name, count in made.items():
        test = PerturbationTest.of(name)
        cases = (case for sentence in distinct for case in maker.perturb(test, 0, sentence))
        right = {without_spaces(case.test_case, case.gold) for case in cases}
        for _ in range(count):
            row = next(rows)
            assert without_spaces(row.text, row.entities) in right, name
    assert next(rows, None) is None
    return made


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("tokenised", [False, True], ids=["spans", "tokens"])
def test_every_perturbation_in_every_format(tmp_path, suffix, tokenised):
    source = tmp_path / "train.jsonl"
    lines = [json.dumps({"text": s.text, "spans": s.entities}) + "\n" for s in map(parse, MARKED)]
    source.write_text("".join(lines * len(BUILT_IN)))
    train = datasets.load(source)
    if tokenised:
        datasets.write(tmp_path / "train.conll", train.sentences, like=train)
        train = datasets.load(tmp_path / "train.conll")
    made = check_read_back(train, tmp_path / f"more.{suffix}")
    unusable = {"repeat_mentions", *(WHITE_SPACE_TESTS if tokenised else ())}
    assert {test for test in BUILT_IN if not made.get(test)} == unusable


@needs_shared
@pytest.mark.parametrize(
    "corpus",
    [*ENGLISH_CORPORA, *sorted(SHARED.glob("data/uner_[cg]*/*.iob2"))],
    ids=lambda path: path.name,
)
def test_real_corpora_in_their_own_format(tmp_path, corpus):
    train = datasets.load(corpus)
    train.sentences = [sentence for sentence in train.sentences if sentence.entities][:120]
    made = check_read_back(train, tmp_path / corpus.name)
    assert made["add_typo"] > 0
    assert datasets.load(tmp_path / corpus.name).layout.columns == train.layout.columns
