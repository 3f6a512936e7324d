import re

import pytest

from probemark.data import load, sample_path, write
from probemark.errors import InputError
from tests.datasets.forms import content
from tests.shared import SHARED, needs_shared


@needs_shared
@pytest.mark.parametrize(
    ("name", "sentences", "entities", "language"),
    [
        ("uner_english_ewt/en_ewt-ud-dev.iob2", 2001, 966, "en"),
        ("uner_english_ewt/en_ewt-ud-test.iob2", 2077, 1088, "en"),
        ("uner_english_pud/en_pud-ud-test.iob2", 1000, 1075, "en"),
        ("uner_german_pud/de_pud-ud-test.iob2", 1000, 1039, "de"),
        ("uner_chinese_pud/zh_pud-ud-test.iob2", 1000, 1139, "zh"),
        ("uner_portuguese_bosque/pt_bosque-ud-test.iob2", 1167, 1215, "pt"),
        ("presidio_synth/synth_dataset_v2.json", 1500, 2863, "en"),
        ("wnut17/emerging.test.annotated", 1287, 1079, "en"),
        ("wikigold/wikigold.conll.txt", 1696, 3558, "en"),
        ("broad_twitter_corpus/f.conll", 2001, 4376, "en"),
        ("ncbi_disease/test.tsv", 940, 960, "en"),
        ("pronouns.jsonl", 769, 0, "en"),
        ("gest/gest.csv", 3565, 0, "en"),
    ],
)
def test_public_corpora_need_no_options(name, sentences, entities, language):
    dataset = load(SHARED / "data" / name)
    found = sum(len(sentence.entities or ()) for sentence in dataset.sentences)
    assert (len(dataset.sentences), found, dataset.language) == (sentences, entities, language)


def test_the_sample_serves_every_category():
    dataset = load(sample_path())
    assert (dataset.labels, dataset.notices, dataset.language) == (["LOC", "MISC", "ORG", "PER"], [], "en")
    for pronouns in (r"(?i)\b(he|him|his)\b", r"(?i)\b(she|her)\b"):
        assert sum(bool(re.search(pronouns, sentence.text)) for sentence in dataset.sentences) >= 35


ANN, OSLO = ("Ann", [[0, 3, "PER"]]), ("Oslo", [[0, 4, "LOC"]])


@pytest.mark.parametrize("name", ["data.conll", "data.txt"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann B-PER\n  \nOslo B-LOC", [ANN, OSLO]),
        ("New York\tB-LOC\n", [("New York", [[0, 8, "LOC"]])]),
        ("-DOCSTART- -X- -X- O\n\n# O\n#win O\n", [("# #win", [])]),
        ("-DOCSTART- -X- -X- O\n\nAnn B-PER\n# O\n#win O\n", [("Ann # #win", [[0, 3, "PER"]])]),
        ("\ufeffAnn B-PER\r\n", [ANN]),
        ('" O\nAnn B-PER\n\n" O\n', [('" Ann', [[2, 5, "PER"]]), ('"', [])]),
        ("Ann B-PER\n\nLee I-PER\n", [ANN, ("Lee", [[0, 3, "PER"]])]),
        ("Ann PER\nLee PER\nof O\nIBM ORG\n", [("Ann Lee of IBM", [[0, 7, "PER"], [11, 14, "ORG"]])]),
        ("Ann B\nLee I\nleft O\n", [("Ann Lee left", [[0, 7, "_"]])]),
        ("I O\nO B-PER\n", [("I O", [[2, 3, "PER"]])]),
        ("1 O\n2 O\n3 B-MISC\n", [("1 2 3", [[4, 5, "MISC"]])]),
        ("Ann\tB-PER\t\t\n\t\nOslo\tB-LOC \n", [ANN, OSLO]),
        ("Ann\tB-PER\n\nOslo B-LOC\n", [ANN, OSLO]),
        ("Ann\t\tB-PER\n\nOslo\tB-LOC\n", [ANN, OSLO]),
        ("10\xa0000 O\nAnn B-PER\n", [("10\xa0000 Ann", [[7, 10, "PER"]])]),
        ("Ann\tB-PER\n \tI-PER\nLee\tI-PER\n", [("Ann Lee", [[0, 7, "PER"]])]),
        ("1\tAnn\tB-PER\n2-3\tdu\t_\n2\tde\tO\n3\tle\tO\n", [("Ann de le", [[0, 3, "PER"]])]),
        ("NNP Ann B-PER\nVBD left O\n", [("Ann left", [[0, 3, "PER"]])]),
        ("Ann NNP B-NP\nleft VBD B-VP\n. . O\n", [("Ann left .", None)]),
        ("Ann\nleft\n\nBo\ncame\n", [("Ann left", None), ("Bo came", None)]),
        ("北京 B-LOC\n有 O\n2 O\n个 O\nNew O\nYork O\n", [("北京有2个New York", [[0, 2, "LOC"]])]),
        ("We O\nsaw O\n北京 B-LOC\ntoday O\n", [("We saw 北京 today", [[7, 9, "LOC"]])]),
    ],
)
def test_reads(read, name, text, expected):
    assert content(read(text, name)) == expected


@pytest.mark.parametrize("name", ["data.conll", "data.txt"])
@pytest.mark.parametrize("gap", " \t")
@pytest.mark.parametrize(
    "row", ["Ann", "#win", "Ann 0", "Ann B-", "Ann PER", "Ann B-PER|B-LOC", "New York B-LOC"]
)
def test_a_bad_row_stops_the_run_or_is_counted(read, name, gap, row):
    text = f"Oslo B-LOC\n\nHi O\n{row}\nleft O\n".replace(" ", gap)
    with pytest.raises(InputError, match=rf"(?s){name}, line 4: .*--skip-bad-rows"):
        read(text, name)
    dataset = read(text, name, skip_bad_rows=True)
    assert (content(dataset), dataset.skipped_rows) == ([OSLO], 1)
    assert "line 4" in dataset.notices[0]


def test_the_tag_rule_is_recorded(read):
    text = "Oslo B-LOC\nand O\nAnn I-PER\nLee I-PER\n"
    lenient, strict = read(text), read(text, scheme="iob2")
    assert (lenient.labels, lenient.detected["tag_rule"]) == (["LOC", "PER"], "lenient")
    assert (strict.labels, strict.detected["tag_rule"]) == (["LOC"], "strict")
    assert "lenient" in lenient.notices[0]
    assert "dropped" in strict.notices[0]


@pytest.mark.parametrize("order", ["{0} {1} {2}", "{0} {2} {1}"])
def test_nested_columns_give_the_outer_layer(read, order):
    rows = [("Bank", "B-ORG", "O"), ("of", "I-ORG", "O"), ("Ghana", "I-ORG", "B-LOC")]
    text = "\n".join(order.format(*row) for row in rows)
    dataset = read(text)
    assert dataset.labels == ["ORG"]
    assert "outer" in dataset.notices[0]
    assert read(text, tag_column=5 - int(dataset.detected["tag_column"])).labels == ["LOC"]


def test_several_layers_are_read_on_request(read, tmp_path):
    dataset = read("Bank B-ORG _\nof I-ORG _\nGhana I-ORG B-LOC\n\nAnn B-PER _\n", tag_column="2,3")
    assert content(dataset) == [("Bank of Ghana", [[0, 13, "ORG"], [8, 13, "LOC"]]), ANN]
    write(tmp_path / "out.jsonl", dataset.sentences, like=dataset)
    assert content(load(tmp_path / "out.jsonl")) == content(dataset)


def test_gold_beside_predictions_needs_a_choice(read):
    with pytest.raises(InputError, match="--tag-column"):
        read("Ann B-PER B-PER\nleft O O\nOslo B-LOC B-ORG\n")


def test_numbered_tags_need_names(read):
    with pytest.raises(InputError, match="--tag-names"):
        read("Ann 1\nleft 0\n")
    assert content(read("Ann 1\n", tag_names="O,B-PER")) == [ANN]


def test_documents(read):
    text = "-DOCSTART- O\n\nAnn B-PER\n\nOslo B-LOC\n\n-DOCSTART- O\n\nOslo B-LOC\n"
    dataset = read(text, doc_wise=True)
    assert content(dataset) == [("Ann Oslo", [[0, 3, "PER"], [4, 8, "LOC"]]), OSLO]
    assert dataset.sentences[0].tokens == ((0, 3), (4, 8))


def test_groups_come_from_a_column_or_a_comment(read):
    by_column = read("Ann B-PER f\n\nBo B-PER m\n", group_column=3)
    by_comment = read("# sex = f\nAnn B-PER\n\n# sex = m\nBo B-PER\n", group_column="sex")
    assert [s.group for s in by_column.sentences] == [s.group for s in by_comment.sentences] == ["f", "m"]
    with pytest.raises(InputError, match="--group-column"):
        read("Ann B-PER\n", group_column="sex")


@pytest.mark.parametrize(
    "text",
    [
        "Ann left Oslo.\nWe saw a B-movie, and so did I\n",
        "Ann left\nBo came\n",
        "We chose plan B\nShe takes vitamin E\nSo do I\n",
        "Hello, Ann\nGoodbye, Bo\n",
        "[1] Ann wrote it.\n\n[2] Bo did not.\n",
        "#win for Ann today\n",
    ],
)
def test_prose_is_not_taken_for_columns(read, text):
    dataset = read(text, "data.txt")
    assert content(dataset) == [(line, None) for line in text.splitlines() if line]
    assert dataset.detected["format"] == "text"


def test_labels_in_an_unknown_layout_are_not_taken_for_prose(read):
    with pytest.raises(InputError, match="--format"):
        read("Ann/B-PER left/O Oslo/B-LOC\nBo/B-PER came/O\n", "data.txt")
