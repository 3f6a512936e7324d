"""Spans whose offsets count something other than Python's characters, and spans that overlap."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.data import ReadOptions, from_records, load, write
from probemark.errors import InputError
from tests.datasets.forms import content, delimited, entities, jsonl

WIDTHS = {"utf16": lambda text: len(text.encode("utf-16-le")) // 2, "bytes": lambda text: len(text.encode())}


def record(before, name, after, width=len):
    return {"text": before + name + after, "label": [[width(before), width(before + name), "PER"]]}


@pytest.mark.parametrize("unit", WIDTHS)
def test_one_row_shows_the_unit_of_the_whole_file(read, tmp_path, unit):
    records = [record("😀😀 我见了", "王芳", "和她的朋友们一起去", WIDTHS[unit])]
    records += [record("Hi ", "Bo", "")] * 600 + [record("🎉 ", "Nadia", " arrived", WIDTHS[unit])] * 3
    dataset = read(jsonl(records), "a.jsonl")
    assert {name for name, _ in entities(dataset)} == {"王芳", "Bo", "Nadia"}
    assert "--offsets" in dataset.notices[0]
    write(tmp_path / "out.jsonl", dataset.sentences, like=dataset)
    assert (tmp_path / "out.jsonl").read_text() == jsonl(records)


def test_a_doubtful_unit_is_announced_and_settled(read):
    text = jsonl([record("😀 我见了", "王芳", "和朋友", WIDTHS["utf16"])])
    assert "--offsets utf16" in read(text, "a.jsonl").notices[0]
    settled = read(text, "a.jsonl", offsets="utf16")
    assert (entities(settled), settled.notices) == ([("王芳", "PER")], [])


def test_offsets_that_fit_only_characters_get_no_notice(read):
    dataset = read(jsonl([record("😀 Zoë saw ", "Nadia", " today")]), "a.jsonl")
    assert (entities(dataset), dataset.notices) == ([("Nadia", "PER")], [])


@given(
    st.text("aé北😀 ", max_size=9), st.text("aé北😀", min_size=1, max_size=4), st.sampled_from(list(WIDTHS))
)
def test_a_named_unit_is_exact(before, name, unit):
    dataset = from_records([record(before + " ", name, " x", WIDTHS[unit])], ReadOptions(offsets=unit))
    assert entities(dataset) == [(name, "PER")]


@pytest.mark.parametrize("counted", ["\r\n", "\n"])
def test_line_breaks_in_a_cell_of_a_windows_file(read, counted):
    row = record(f"Hello,{counted}{counted}", "Nadia", " called today")
    text = delimited([["text", "label"], [row["text"].replace("\r", ""), json.dumps(row["label"])]])
    assert content(read(text.replace("\n", "\r\n"), "a.csv")) == [(row["text"], row["label"])]


def test_inclusive_character_ends_need_the_option(read):
    text = jsonl([{"text": "Nadia left", "label": [[0, 4, "PER"]]}])
    with pytest.raises(InputError, match="--offsets"):
        read(text, "a.jsonl")
    assert entities(read(text, "a.jsonl", offsets="inclusive")) == [("Nadia", "PER")]


WORDS = ["Ann", "Lee", "left", "New", "York"]


@pytest.mark.parametrize(
    ("key", "spans", "offsets"),
    [
        ("tokenized_text", [[0, 1], [3, 4]], None),
        ("tokenized_text", [[0, 2], [3, 5]], None),
        ("tokens", [[0, 2], [3, 5]], None),
        ("tokens", [[0, 1], [3, 4]], "inclusive"),
        ("tokens", [[0, 7], [13, 21]], None),
    ],
)
def test_spans_over_tokens(read, tmp_path, key, spans, offsets):
    text = jsonl([{key: WORDS, "ner": [[*span, "N"] for span in spans]}])
    dataset = read(text, "a.jsonl", offsets=offsets)
    assert entities(dataset) == [("Ann Lee", "N"), ("New York", "N")]
    if dataset.layout.offsets == "tokens":
        write(tmp_path / "out.jsonl", dataset.sentences, like=dataset)
        assert (tmp_path / "out.jsonl").read_text() == text


def test_a_span_that_ends_where_it_starts_shows_inclusive_ends(read):
    dataset = read(jsonl([{"tokens": WORDS, "ner": [[0, 1, "N"], [4, 4, "N"]]}]), "a.jsonl")
    assert entities(dataset) == [("Ann Lee", "N"), ("York", "N")]
    assert "--offsets exclusive" in dataset.notices[0]


NESTED = [("Bank of New York opened", [[0, 16, "ORG"], [8, 16, "LOC"], [12, 23, "X"]])]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet", "a.spacy", "a.pubtator"])
def test_overlapping_spans_are_read_and_written(tmp_path, name):
    dataset = from_records([{"text": text, "spans": spans[::-1]} for text, spans in NESTED])
    assert "overlap" in dataset.notices[0]
    write(tmp_path / name, dataset.sentences, like=dataset)
    assert content(load(tmp_path / name)) == content(dataset) == NESTED


def test_tags_cannot_hold_overlapping_spans(tmp_path):
    dataset = from_records(NESTED)
    with pytest.raises(InputError, match=r"overlapping entities of 'Bank of.*\.jsonl"):
        write(tmp_path / "a.conll", dataset.sentences, like=dataset)
    assert not list(tmp_path.iterdir())
