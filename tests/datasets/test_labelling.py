"""Classes, weights and unfinished rows, as labelling tools export them and as programs hold them."""

import json
from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from probemark.data import ReadOptions, from_records, load
from probemark.data.checks import check_finished
from probemark.errors import InputError
from tests.datasets.forms import content, delimited, jsonl, label_studio

PAIRS = [("I love this film", "pos"), ("Dull and slow", "neg"), ("A fine cast", "pos")]
AUTO = ReadOptions(label_column="auto")


def classes(dataset):
    assert all(sentence.entities is None for sentence in dataset.sentences)
    return [(sentence.text, sentence.label) for sentence in dataset.sentences]


def choice(text, label):
    result = [{"from_name": "mood", "type": "choices", "value": {"choices": [label]}}]
    return {"data": {"text": text}, "annotations": [{"result": result}] if label else []}


CLASSIFIED = {
    "a.csv": delimited([["id", "review", "Sentiment"], *([n, *pair] for n, pair in enumerate(PAIRS))]),
    "a.tsv": delimited([["label", "sentence"], *(pair[::-1] for pair in PAIRS)], "\t"),
    "no-header.tsv": delimited([pair[::-1] for pair in PAIRS], "\t"),
    "no-header.txt": delimited(PAIRS, "\t"),
    "no-header.csv": delimited(PAIRS),
    "a.jsonl": jsonl({"text": text, "label": label} for text, label in PAIRS),
    "doccano.jsonl": jsonl(
        {"id": 1, "text": text, "label": [label], "Comments": []} for text, label in PAIRS
    ),
    "prodigy.jsonl": jsonl({"text": text, "accept": [label], "answer": "accept"} for text, label in PAIRS),
    "spacy.json": json.dumps([[t, {"cats": {"pos": c == "pos", "neg": c == "neg"}}] for t, c in PAIRS]),
    "label-studio.json": json.dumps([choice(*pair) for pair in PAIRS]),
    "pairs.json": json.dumps(PAIRS, indent=1),
}


@pytest.mark.parametrize("name", CLASSIFIED)
def test_classes_are_found(read, name):
    assert classes(read(CLASSIFIED[name], name, label_column="auto")) == PAIRS


def test_classes_that_look_like_tags_or_numbers(read):
    assert classes(read("text,label\nGood,B\nBad,O\n", "a.csv", label_column="auto")) == [
        ("Good", "B"),
        ("Bad", "O"),
    ]
    dataset = read("text,stars\nGood one,1.0\nBad one,0\nNew one,\n", "a.csv", label_column="stars")
    assert [label for _, label in classes(dataset)] == ["1", "0", None]


def test_texts_with_no_class(read):
    assert classes(read("Good one\n", "a.txt", label_column="auto")) == [("Good one", None)]
    assert classes(read(CLASSIFIED["a.jsonl"], "a", label_column="none"))[0] == (PAIRS[0][0], None)
    assert "--label-column" in read("text,gender\nGood one,f\n", "a.csv", label_column="auto").notices[0]
    tasks = [choice("Good one", "pos"), choice("New one", None)]
    for column in ("auto", "mood"):
        dataset = from_records(tasks, ReadOptions(label_column=column))
        assert classes(dataset) == [("Good one", "pos"), ("New one", None)]


def test_a_nested_class():
    records = [{"text": text, "gold": {"y": label}} for text, label in PAIRS]
    assert (
        classes(from_records(records, ReadOptions(label_column="auto", fields={"label": "gold.y"}))) == PAIRS
    )


def test_weights_on_tokens_are_not_passed_over(read):
    with pytest.raises(InputError, match="sample_weight needs a text in each row"):
        read("token,tag,sample_weight\nAnn,B-PER,2\nleft,O,2\n", "a.csv")


def test_two_classes_for_a_text_are_a_bad_row():
    with pytest.raises(InputError, match="record 4: a text needs one class"):
        from_records([*((text, [label]) for text, label in PAIRS), ("Odd one", ["pos", "neg"])], AUTO)


def test_class_names_come_from_the_file(tmp_path, monkeypatch):
    import datasets

    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"])
    )
    data = datasets.Dataset.from_dict({"text": ["Good one", "New one"], "label": [1, -1]}, features)
    data.to_parquet(tmp_path / "in/test.parquet")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    for dataset in (
        from_records(data, AUTO),
        load(tmp_path / "in/test.parquet", AUTO),
        load(tmp_path / "in", AUTO),
    ):
        assert classes(dataset) == [("Good one", "pos"), ("New one", None)]
    # No copy of the data stays in the library's cache.
    assert not [path for path in tmp_path.glob("cache/**/*") if path.is_file() and path.stat().st_size]


def test_what_programs_hold():
    import numpy
    import pandas
    import pyarrow

    @dataclass(slots=True)
    class Review:
        text: str
        label: str

    frame = pandas.DataFrame(PAIRS, columns=["text", "label"])
    rows = [Review(*pair) for pair in PAIRS], map(namedtuple("Row", "text label")._make, PAIRS)
    for held in (PAIRS, frame, frame.to_numpy(), pyarrow.table(frame), frame.to_dict("list"), *rows):
        assert classes(from_records(held, AUTO)) == PAIRS
    texts = [text for text, _ in PAIRS]
    for held in (texts, iter(texts), numpy.array(texts), pandas.Series([*texts, None]), frame[["text"]]):
        assert content(from_records(held)) == [(text, None) for text in texts]
    span = SimpleNamespace(start=numpy.int64(0), end=2, entity_type="PER")
    assert content(from_records([{"text": "Bo ran", "spans": [span]}])) == [("Bo ran", [[0, 2, "PER"]])]
    with pytest.raises(InputError, match="--task classification"):
        from_records(PAIRS)


BO = [{"start": 0, "end": 2, "labels": ["PER"]}]
MINIMAL = [
    {"id": 1, "text": "Bo ran", "sample_weight": 2.5, "label": BO, "annotator": 1, "annotation_id": 1},
    {"id": 1, "text": "Bo ran", "sample_weight": 2.5, "label": BO, "annotator": 2, "annotation_id": 9},
    {"id": 2, "text": "It rained", "sample_weight": 40, "annotator": 1, "annotation_id": 2},
    {"id": 3, "text": "Al sat", "sample_weight": 1.25, "annotator": "", "annotation_id": ""},
]
WEIGHTED = [("Bo ran", [[0, 2, "PER"]], 2.5), ("It rained", [], 40), ("Al sat", None, 1.25)]


def task(text, spans, weight):
    made = label_studio(text, spans or [])
    made["data"]["sample_weight"] = weight
    return made if spans is not None else {"data": made["data"], "predictions": made["annotations"]}


def cell(value):
    return json.dumps(value) if isinstance(value, list) else value


EXPORTS = {
    "full.json": json.dumps([task(*row) for row in WEIGHTED]),
    "min.json": json.dumps(MINIMAL),
    "min.csv": delimited(
        [list(MINIMAL[0]), *([cell(row.get(key, "")) for key in MINIMAL[0]] for row in MINIMAL)]
    ),
    "capitals.csv": delimited(
        [
            [key.upper() for key in MINIMAL[0]],
            *([cell(row.get(key, "")) for key in MINIMAL[0]] for row in MINIMAL),
        ]
    ),
    "own.jsonl": jsonl(
        {"text": t, "sample_weight": w} | ({} if s is None else {"entities": s}) for t, s, w in WEIGHTED
    ),
    "meta.jsonl": jsonl({"text": t, "labels": s, "meta": {"sample_weight": w}} for t, s, w in WEIGHTED),
    "commas.csv": 'text;spans;sample_weight\nBo ran;"[[0, 2, ""PER""]]";2,5\nIt rained;[];40\nAl sat;;1,25\n',
}


@pytest.mark.parametrize("name", EXPORTS)
def test_weights_come_back_and_unfinished_is_not_empty(read, name):
    dataset = read(EXPORTS[name], name)
    assert [(*row, s.weight) for row, s in zip(content(dataset), dataset.sentences, strict=True)] == WEIGHTED


@pytest.mark.parametrize("weight", [0, -1, None, "many", "1,250", float("inf"), True])
def test_a_weight_that_is_no_positive_number(weight):
    with pytest.raises(InputError, match="record 2: sample_weight"):
        from_records([{"text": "Bo ran", "sample_weight": 1}, {"text": "Al sat", "sample_weight": weight}])


def test_a_weight_with_a_thousands_separator_is_told_so():
    with pytest.raises(InputError, match="no thousands separator"):
        from_records([{"text": "Bo ran", "sample_weight": "1,250.25"}])


def test_a_spreadsheets_total_is_no_text(read):
    dataset = read("text,sample_weight\nBo ran,2\nAl sat,2\nTotal,3\nIt rained,7\nTotal:,14\n", "a.csv")
    assert [sentence.text for sentence in dataset.sentences] == ["Bo ran", "Al sat", "Total", "It rained"]
    assert "total of the weights above them: 1 (line 6)" in " ".join(dataset.notices)


def doccano(done, truth=lambda n: n % 2, **options):
    """400 texts, of which those that `truth` picks name Bo."""
    rows = [
        ("Bo ran" if truth(n) else "It rained", [[0, 2, "PER"]] * bool(truth(n) and done(n)))
        for n in range(400)
    ]
    return from_records([{"text": text, "label": spans} for text, spans in rows], ReadOptions(**options))


def finds(sentences):
    return ["Bo" in sentence.text for sentence in sentences]


def test_unfinished_work_is_refused_until_it_is_settled():
    with pytest.raises(InputError, match=r"last 360 rows.*--finished 40 "):
        check_finished(doccano(lambda n: n < 40), finds)
    with pytest.raises(InputError, match="--finished nonempty"):
        check_finished(doccano(lambda n: n % 20 == 19), finds)
    for finished, scored in (("40", 40), ("nonempty", 20), ("all", 400)):
        dataset = doccano(lambda n: n < 40, finished=finished)
        check_finished(dataset, finds)
        assert sum(sentence.entities is not None for sentence in dataset.sentences) == scored


@pytest.mark.parametrize(
    "truth", [lambda n: n < 40, lambda n: n % 50 == 49, lambda n: n % 2, lambda n: False]
)
def test_rows_that_are_truly_empty_are_scored(truth):
    dataset = doccano(lambda n: True, truth)
    check_finished(dataset, finds)
    assert all(sentence.entities is not None for sentence in dataset.sentences)
