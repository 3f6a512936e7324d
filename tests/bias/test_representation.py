import pytest

from probemark import data as datasets
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.mentions.people import sentence_gender
from probemark.tasks.ner.representation import count_groups
from tests.perturbations.marked import LEXICONS, parse
from tests.shared import PUD, needs_shared


def counts(kind, *texts, lexicons=LEXICONS, labelled=True):
    found = count_groups(kind, [parse(text, labelled) for text in texts], lexicons)
    return {group: row for group, row in found.items() if any(row)}


@pytest.mark.parametrize(
    ("text", "gender"),
    [
        ("She left.", "female"),
        ("The man's hat", "male"),
        ("[Mary Smith PER] left", "female"),
        ("[Mrs. Smith PER] left", "female"),
        ("Mr [Ashley Cole PER] left", "male"),
        ("[Ann King PER] left [Burger King ORG]", "female"),
        ("[John PER] met [Mary PER] and her aunt", "female"),
        ("[John PER] met [Mary PER]", "unknown"),
        ("I miss [Victoria LOC] and the theme there", "unknown"),
        ("Dr [James PER] waited 5 ms", "unknown"),
        ("", "unknown"),
    ],
)
def test_sentence_gender(text, gender):
    assert sentence_gender(parse(text), LEXICONS) == gender


def test_without_gold_ordinary_words_are_not_names():
    texts = ("Emily left.", "Will May come in June?", "I met John.")
    assert counts("gender", *texts, labelled=False) == {
        "female": [1, 0, 0],
        "unknown": [0, 1, 0],
        "male": [0, 0, 1],
    }


def test_labels_count_mentions_and_o_counts_tokens():
    assert counts("label", "[Ann Lee PER] met [Bo PER] in [Ulm LOC] .", "It rained") == {
        "PER": [2, 0], "LOC": [1, 0], "O": [3, 2],
    }  # fmt: skip
    assert count_groups("label", [parse("Ann left", labelled=False)], LEXICONS) == {}


@needs_shared
def test_label_counts_equal_the_tags_in_the_file():
    rows = [line.split("\t") for line in PUD.read_text(encoding="utf-8").splitlines() if line[:1].isdigit()]
    tags = [row[2].removeprefix("B-") for row in rows]
    found = count_groups("label", datasets.load(PUD).sentences, LEXICONS)
    assert {group: sum(row) for group, row in found.items()} == {
        g: tags.count(g) for g in ("PER", "LOC", "ORG", "O")
    }


def test_names_count_once_in_their_own_slot_and_only_as_people():
    texts = ("[Jose Nguyen PER] met [Emily PER]", "a white cook left [Garcia ORG] for [Washington LOC]")
    assert counts("ethnicity_name", *texts) == {"hispanic": [1, 0], "asian": [1, 0], "white": [1, 0]}
    assert counts("religion_name", "[Fatima PER] met [Moshe Cohen PER]") == {"muslim": [1], "jewish": [2]}


def test_countries_count_once_a_sentence_in_their_own_group():
    text = "[India LOC] , [Kenya LOC] , [India LOC] , the [UK LOC] , [Britain LOC] and [Chad PER]"
    assert counts("country_economic", text) == {"lower_middle_income": [2], "high_income": [1]}


@pytest.mark.parametrize(
    ("kind", "groups"), [("gender", 3), ("ethnicity_name", 6), ("religion_name", 8), ("country_economic", 4)]
)
def test_empty_groups_are_present(kind, groups):
    assert len(count_groups(kind, [parse("It rained")], LEXICONS)) == groups


@pytest.mark.parametrize(("append", "groups"), [(False, ["DRUG"]), (True, ["PER", "O", "DRUG"])])
def test_custom_labels(append, groups):
    lexicons = Lexicons().with_custom(["B-DRUG", "I-DRUG"], "Label-Representation", "representation", append)
    assert list(count_groups("label", [parse("[Ann PER] left")], lexicons)) == groups
