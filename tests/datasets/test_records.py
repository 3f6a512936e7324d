import json

import pytest
from typer.testing import CliRunner

from probemark.cli.app import app
from probemark.data import ReadOptions, from_records, load
from probemark.errors import InputError
from tests.datasets.forms import CLEAN, FILES, NAMES, RECORDS, TAGS, TOKENS, content, jsonl, label_studio


def test_numbered_tags(read):
    text = jsonl([{"tokens": ["Ann", "left"], "ner_tags": [1, 0]}, {"tokens": ["Bo"], "ner_tags": [-1]}])
    with pytest.raises(InputError, match="--tag-names"):
        read(text, "a.jsonl")
    dataset = read(text, "a.jsonl", tag_names=["O", "B-PER"])
    assert content(dataset) == [("Ann left", [[0, 3, "PER"]]), ("Bo", None)]
    with pytest.raises(InputError, match="line 1: tag 1 has no name"):
        read(text, "a.jsonl", tag_names=["O"])


def test_a_misaligned_span_is_listed_or_kept(read):
    text = jsonl([{"text": "Bo", "label": [[0, 2, "PER"]]}, {"text": "Anna left", "label": [[0, 3, "PER"]]}])
    with pytest.raises(InputError, match=r"line 2: span \[0, 3\) is misaligned"):
        read(text, "a.jsonl")
    kept = read(text, "a.jsonl", keep_misaligned=True)
    assert content(kept)[1] == ("Anna left", [[0, 3, "PER"]])
    assert "line 2" in kept.notices[0]


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([[0, 99, "PER"]], "outside"),
        ([[3, 0, "PER"]], "empty"),
        ([[3, 4, "PER"]], "white space"),
        ([[0, 2.5, "PER"]], "whole number"),
        ([{"start": 0, "end": 3, "label": 4}], "label"),
        ([{"start": 0, "end": 3, "label": "PER", "text": "Lee"}], "misaligned"),
    ],
)
def test_impossible_spans_are_bad_rows(read, spans, cause):
    records = [{"text": "Bo", "spans": [[0, 2, "PER"]]}, {"text": "Ann Lee left", "spans": spans}]
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(jsonl(records), "a.jsonl")


def test_spans_are_sorted_and_trimmed():
    dataset = from_records([("Hi Ann and Bo", {"entities": [(11, 13, "PER"), (2, 7, "PER")]})])
    assert content(dataset) == [("Hi Ann and Bo", [[3, 6, "PER"], [11, 13, "PER"]])]


def test_label_studio_utf16_offsets_and_unannotated_tasks(read):
    task = label_studio("😀 Ann", [[2, 5, "PER"]])
    task["annotations"][0]["result"][0]["value"].update(start=3, end=6)
    dataset = read(json.dumps([task, {"data": {"text": "Bo"}, "annotations": []}]), "a.json")
    assert content(dataset) == [("😀 Ann", [[2, 5, "PER"]]), ("Bo", None)]


def test_prodigy_rejections_are_not_gold(read):
    spans = [{"start": 0, "end": 2, "label": "LOC"}]
    dataset = read(
        jsonl([{"text": "Bo", "spans": spans, "answer": "reject"}, {"text": "Hi", "answer": "accept"}]), "a"
    )
    assert content(dataset) == [("Hi", [])]
    assert "rejected" in dataset.notices[0]


def test_every_bad_line_is_listed(read):
    good = json.dumps(RECORDS[0])
    text = f'{good[:-9]}\n{good}\n{{"tokens": ["a", "b"], "ner_tags": ["O"]}}\n{{"tokens": ["a"]}}\n7\n'
    with pytest.raises(
        InputError, match=r"(?s)line 1: not valid.*line 3: 2 tokens but 1 tag.*line 4.*line 5"
    ):
        read(text, "a.jsonl")
    assert read(text, "a.jsonl", skip_bad_rows=True).skipped_rows == 4


def test_a_json_array_reports_lines(read):
    text = json.dumps([RECORDS[0], {"tokens": ["a"], "ner_tags": []}], indent=1)
    with pytest.raises(InputError, match="line 20: 1 token but 0 tags"):
        read(text, "a.json")


def test_cells_are_never_run(read, tmp_path):
    cell = f"['a', open('{tmp_path}/ran', 'w')]"
    with pytest.raises(InputError, match="line 3"):
        read(f"tokens,tags\n\"['a']\",\"['O']\"\n\"{cell}\",\"['O', 'O']\"\n", "a.csv")
    assert not (tmp_path / "ran").exists()


def test_classes_are_not_entity_tags(read):
    text = "text,label\nI love Oslo,positive\nAnn was rude,negative\n"
    with pytest.raises(InputError, match="--tag-column none"):
        read(text, "a.csv")
    assert content(read(text, "a.csv", tag_column="none")) == [("I love Oslo", None), ("Ann was rude", None)]


def test_parts_of_speech_and_chunks_are_not_entity_tags():
    record = {"tokens": ["Ann", "left"], "tags": ["NNP", "VBD"], "chunks": ["B-NP", "B-VP"]}
    assert content(from_records([record])) == [("Ann left", None)]
    assert from_records([{**record, "x": ["B-PER", "O"]}]).labels == ["PER"]


def test_options_name_the_columns(read):
    text = "a,b,c,who\nx y,Ann left,B-PER O,f\n"
    dataset = read(text, "a.csv", text_column="B", tag_column="c", group_column="who")
    assert (content(dataset), dataset.sentences[0].group) == ([("Ann left", [[0, 3, "PER"]])], "f")
    with pytest.raises(InputError, match="a, b, c, who"):
        read(text, "a.csv", text_column="words")


def test_an_unclosed_quote_is_an_error(read):
    with pytest.raises(InputError, match="line 2: a quoted cell"):
        read('text,tags\n"Ann left,B-PER O\nBo came,B-PER O\n', "a.csv")


def test_data_in_memory():
    import pandas

    assert content(from_records(RECORDS)) == CLEAN
    assert content(from_records(pandas.DataFrame(RECORDS))) == CLEAN
    assert content(from_records({"tokens": TOKENS, "tags": TAGS})) == CLEAN
    assert content(from_records(["Ann left"])) == [("Ann left", None)]


def hugging_face():
    import datasets

    features = {
        "tokens": datasets.List(datasets.Value("string")),
        "pos_tags": datasets.List(datasets.ClassLabel(names=["NN", "VB"])),
        "ner_tags": datasets.List(datasets.ClassLabel(names=NAMES)),
    }
    columns = {
        "tokens": TOKENS,
        "pos_tags": [[1] * len(tags) for tags in TAGS],
        "ner_tags": [[NAMES.index(tag) for tag in tags] for tags in TAGS],
    }
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


def test_class_label_names_are_read_from_every_form(tmp_path):
    import datasets

    data = hugging_face()
    data.to_parquet(tmp_path / "a.parquet")
    data.save_to_disk(tmp_path / "one")
    datasets.DatasetDict(train=data.select([0]), test=data).save_to_disk(tmp_path / "two")
    assert content(from_records(data)) == CLEAN
    for name in ("a.parquet", "one", "two"):
        assert content(load(tmp_path / name)) == CLEAN
    assert content(load(tmp_path / "two", ReadOptions(split="train"))) == CLEAN[:1]
    with pytest.raises(InputError, match=r"--split.*train, test"):
        load(tmp_path / "two", ReadOptions(split="dev"))


def test_docbin_written_by_spacy(tmp_path):
    import spacy
    from spacy.tokens import DocBin

    labelled, unlabelled = spacy.blank("en").pipe(["Ann  left Oslo.", "Bo came"])
    labelled.set_ents([labelled.char_span(10, 14, "LOC")])
    DocBin(docs=[labelled, unlabelled]).to_disk(tmp_path / "a.spacy")
    assert content(load(tmp_path / "a.spacy")) == [("Ann  left Oslo.", [[10, 14, "LOC"]]), ("Bo came", None)]


@pytest.mark.parametrize("name", ["a.conll", "a.csv", "a.json", "a.txt", "a.xlsx", "a.parquet", "a.spacy"])
@pytest.mark.parametrize(
    "data", [b"", b"\n\n", b"\x00\x01\x02\x00\xff", b"PK\x03\x04x", b"PAR1\x15x", b"\x1f\x8bx"]
)
def test_empty_and_damaged_files_are_refused(read, name, data):
    with pytest.raises(InputError, match=name):
        read(data, name)


def test_inspect(tmp_path):
    (path := tmp_path / "a.txt").write_text(FILES["2003.txt"].replace("Zoë", "\x1b[2J"), encoding="utf-8")
    shown = json.loads(CliRunner().invoke(app, ["inspect", str(path), "--json"]).stdout)
    assert (shown["sentences"], shown["tokens"], shown["entities"]) == (3, 19, 6)
    assert shown["entities_per_type"] == {"LOC": 1, "ORG": 2, "PER": 3}
    assert shown["detected"].items() >= {"format": "conll", "tag_column": "4", "scheme": "IOB2"}.items()
    assert "⟨U+001B⟩[2J Müller" in CliRunner().invoke(app, ["inspect", str(path)]).stdout


def test_curly_quotes_do_not_become_part_of_the_tokens(read):
    with pytest.raises(InputError, match=r"line 3: .*curly"):
        read("tokens;tags\n['Bo'];['O']\n[’Ann’, ’left’];['B-PER', 'O']\n", "a.csv")


def test_labels_spelt_two_ways_get_a_notice():
    assert "'PER' and 'per'" in from_records([{"text": "Ann Bo", "tags": "B-PER B-per"}]).notices[0]


def test_labels_that_first_appear_late_are_found():
    dataset = from_records([{"text": "Hi there"}] * 600 + [{"text": "Ann", "spans": [[0, 3, "PER"]]}])
    assert content(dataset)[-2:] == [("Hi there", []), ("Ann", [[0, 3, "PER"]])]


def test_numbered_tags_as_numpy_prints_them(read):
    dataset = read("tokens,ner_tags\n['Ann' 'left'],[1 0]\n", "a.csv", tag_names="O,B-PER")
    assert content(dataset) == [("Ann left", [[0, 3, "PER"]])]


def test_a_span_labelled_o_is_no_entity(read):
    dataset = read(jsonl([{"text": "Ann left", "label": [[0, 3, "PER"], [4, 8, "O"]]}]), "a.jsonl")
    assert content(dataset) == [("Ann left", [[0, 3, "PER"]])]
    assert "labelled O" in dataset.notices[0]


def test_spans_labelled_with_tags_get_a_notice(read):
    dataset = read(jsonl([{"text": "Ann Lee", "label": [[0, 3, "B-PER"], [4, 7, "I-PER"]]}]), "a.jsonl")
    assert "look like tags" in dataset.notices[0]


def test_token_rows_out_of_order_get_a_notice(read):
    dataset = read("sentence_id,token,tag\n1,Ann,B-PER\n2,Bo,B-PER\n1,left,O\n2,ran,O\n", "a.csv")
    assert "ids that come back, each read as a new sentence: 2 (lines 4, 5)" in dataset.notices[0]
