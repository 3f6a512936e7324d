"""Files that look ordinary, and would be misread without a word."""

import json

import pytest

from probemark.data import from_records, load, write
from probemark.errors import InputError
from tests.datasets.forms import content, entities, jsonl, label_studio

ANN = [("Ann", "PER")]


@pytest.mark.parametrize("gap", "\t,")
@pytest.mark.parametrize("extra", ["# source = x", '# text = "Ann" said', ""])
def test_a_bare_quote_is_a_token(read, gap, extra):
    text = f'token{gap}tag\n{extra}\n"{gap}O\nAnn{gap}B-PER\n"{gap}O\n'
    assert content(read(text, "a.tsv")) == [('" Ann "', [[2, 5, "PER"]])]


def test_a_token_with_a_line_break(read):
    with pytest.raises(InputError, match=r"line 3: .*line break"):
        read('token,tag\nAnn,B-PER\n"left\nOslo",O\n', "a.csv")
    assert "line break" in from_records([{"tokens": ["a\nb"], "tags": ["O"]}]).notices[0]


@pytest.mark.parametrize(
    ("pieces", "tags"),
    [
        ("[CLS] Na ##dia left Os ##lo [SEP]", "X B-PER X O B-LOC X X"),
        ("Na ##dia left Os ##lo", "B-PER X O B-LOC X"),
        ("Na ##dia left Oslo", "B-PER I-PER O B-LOC"),
        ("ĠNa dia Ġleft ĠOslo", "B-PER I-PER O B-LOC"),
        ("Na ##d ##ia left Os ##lo", "B-PER B-PER B-PER O B-LOC I-LOC"),
        ("<s> ▁Na dia ▁left ▁Os lo </s>", "O B-PER I-PER O B-LOC I-LOC O"),
        ("[CLS] Na ##dia left Os ##lo [SEP]", "-100 1 -100 0 2 -100 -100"),
    ],
)
def test_word_pieces_are_joined(read, pieces, tags):
    rows = "".join(f"{piece}\t{tag}\n" for piece, tag in zip(pieces.split(), tags.split(), strict=True))
    for text, name in ((rows, "a.conll"), (jsonl([{"tokens": pieces.split(), "tags": tags.split()}]), "a")):
        dataset = read(text, name, tag_names="O,B-PER,B-LOC")
        assert content(dataset) == [("Nadia left Oslo", [[0, 5, "PER"], [11, 15, "LOC"]])]
        assert "word pieces" in dataset.notices[-1]


def test_a_doubled_hash_is_no_word_piece(read):
    assert read("Ann B-PER\n##win O\n").sentences[0].text == "Ann ##win"
    assert read("Ġorġ B-PER\nmar O\nid-dar O\n").sentences[0].text == "Ġorġ mar id-dar"


def test_spans_on_the_text_outrank_tags_on_pieces():
    record = {
        "target_text": "[NAME] left",
        "source_text": "Ann left",
        "mask": [{"start": 0, "end": 3, "label": "PER"}],
        "span_labels": '[[0, 3, "PER"], [3, 8, "O"]]',
        "tokens": ["An", "##n", "left"],
        "bio_labels": ["B-PER", "I-PER", "O"],
    }
    assert content(from_records([record])) == [("Ann left", [[0, 3, "PER"]])]
    record["original"] = record.pop("source_text")
    with pytest.raises(InputError, match="--text-column"):
        from_records([record])


@pytest.mark.parametrize("gap", "\t ")
def test_space_tokens_are_the_spaces(read, tmp_path, gap):
    tags = ["B-N", "I-N", "I-N", "I-N", "I-N", "O", "O", "O"]
    text = "".join(f"{char}{gap}{tag}\n" for char, tag in zip("Al Bo is", tags, strict=True))
    dataset = read(f"{text}\nH{gap}O\ni{gap}O\n")
    assert content(dataset) == [("Al Bo is", [[0, 5, "N"]]), ("Hi", [])]
    write(tmp_path / "out", dataset.sentences, like=dataset)
    assert content(load(tmp_path / "out")) == content(dataset)


def test_thai_keeps_its_spaces():
    record = {"tokens": ["มานี", " ", "มีนา", "ไป", " ", "ตลาด"], "tags": ["B-N", "I-N", "I-N", "O", "O", "O"]}
    assert content(from_records([record])) == [("มานี มีนาไป ตลาด", [[0, 9, "N"]])]


def test_predictions_are_not_gold(read):
    guess = [{"label": "ORG", "start": 0, "end": 3, "score": 0.6}]
    unchecked = {"text": "Ann left", "prediction": guess, "annotation": None}
    dataset = from_records([unchecked, {**unchecked, "annotation": [["PER", 0, 3]]}])
    assert content(dataset) == [("Ann left", None), ("Ann left", [[0, 3, "PER"]])]
    for text in (jsonl([{"tokens": ["Ann"], "pred_tags": ["B-ORG"]}]), "token,predicted\nAnn,B-ORG\nran,O\n"):
        assert read(text, "a").labels == []
        assert "predictions" in read(text, "a").notices[0]
        assert read(text, "a", tag_column=2).labels == ["ORG"]


@pytest.mark.parametrize(
    "span",
    [["PER", 0, 3], ["PER", 0, 3, 0.9], ["Ann", 0, 3, "PER"], ["Ann", "PER", 0, 3], [0, 3, "PER", "Q1"]],
)
def test_the_order_of_a_span_s_parts(span):
    assert entities(from_records([{"text": "Ann left", "annotation": [span]}])) == ANN


def test_conflicting_gold_and_rejected_spans():
    ann, left = {"start": 0, "end": 3, "label": "PER"}, {"start": 4, "end": 8, "label": "LOC"}
    first = {"text": "Ann left", "spans": [ann, {**left, "answer": "reject"}], "answer": "accept"}
    dataset = from_records([first, {"text": "Ann left", "answer": "accept"}, {**first, "_view_id": "ner"}])
    assert [spans for _, spans in content(dataset)] == [[[0, 3, "PER"]], [], None]
    causes = ("rejected", "partial", "Unfinished", "different gold")
    assert all(cause in notice for cause, notice in zip(causes, dataset.notices, strict=True))


def test_a_note_on_a_region_is_no_span(read):
    task = label_studio("Ann left", [[0, 3, "PER"]])
    task["annotations"][0]["result"] += [{"value": {"start": 0, "end": 3, "choices": ["sure"]}}]
    assert entities(read(json.dumps([task]), "a.json")) == ANN


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('<ENAMEX TYPE="PERSON">Ann</ENAMEX> left .', "ENAMEX"),
        ("<START:person> Ann <END> left .", "OpenNLP"),
        ("Fly to [Oslo](city) now", "Rasa"),
        ("[PER Ann Lee] left for home", "bracketed"),
        ("[Ann Lee]PER left for home", "bracketed"),
        ("wake me at [time : five am]", "bracketed"),
        ("Ann/PERSON left/O for/O home/O", "word/TAG"),
        ('c="gout" 1:2 1:2||t="problem"', "i2b2"),
        ("<person>Ann</person> left .", "XML"),
    ],
)
def test_markup_never_passes_as_prose(read, text, name):
    assert name in from_records([text]).notices[0]
    try:
        said = read(text, "a.txt").notices[0]
    except InputError as error:
        said = str(error)
    assert name in said
    assert content(read(text, "a.txt", format="text")) == [(text, None)]


@pytest.mark.parametrize(
    "text", ["See [this](https://a.b/c) and <b>that</b>", "and/or I/O [sic] [PERSON] left"]
)
def test_ordinary_text_is_not_markup(read, text):
    assert read(text, "a.txt").notices == []


def test_webanno_is_named(read):
    with pytest.raises(InputError, match="WebAnno"):
        read("#FORMAT=WebAnno TSV 3.3\n\n#Text=Ann\n1-1\t0-3\tAnn\tPER\n", "a.tsv")


def test_a_blank_after_each_comma_is_not_text(read):
    assert entities(read('id, text, spans\n1, Ann left, "[[0, 3, ""PER""]]"\n', "a.csv")) == ANN
