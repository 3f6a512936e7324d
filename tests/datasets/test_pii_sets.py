"""The forms in which PII corpora are published, and fields named by their path."""

import json

import pytest

from probemark.data import ReadOptions, from_records, load, write
from probemark.errors import InputError
from tests.datasets.forms import content, delimited, entities, jsonl, label_studio

TEXT = "Ida Voss left Bergen."
GOLD = [("Ida Voss", "PER"), ("Bergen", "LOC")]
SPANS = [(0, 8, "PER"), (14, 20, "LOC")]


def kept(dataset):
    return [s.text[start:end] for s in dataset.sentences for start, end, _ in s.keep]


def mention(start, end, label, kind):
    keys = ("start_offset", "end_offset", "entity_type", "identifier_type", "span_text")
    return dict(zip(keys, (start, end, label, kind, TEXT[start:end]), strict=True))


def test_a_span_is_masked_if_any_of_tab_s_annotators_says_so(read):
    first = [mention(0, 8, "PER", "DIRECT"), mention(14, 20, "LOC", "NO_MASK")]
    second = [mention(0, 8, "PER", "NO_MASK"), mention(9, 13, "MISC", "NO_MASK"), first[1]]
    lists = {"annotator1": {"entity_mentions": first}, "annotator2": {"entity_mentions": second}}
    text = json.dumps([{"text": TEXT, "doc_id": "a", "annotations": lists}])
    dataset = read(text, "a.json")
    assert (entities(dataset), kept(dataset)) == ([GOLD[0], ("left", "MISC"), GOLD[1]], ["left", "Bergen"])
    assert len(dataset.notices) == 1 and "several annotators" in dataset.notices[0]
    one = read(text, "a.json", fields={"entities": "annotations.annotator1.entity_mentions"})
    assert (entities(one), kept(one)) == (GOLD, ["Bergen"])


@pytest.mark.parametrize(
    ("more", "keep"),
    [
        ({"keep": True}, ["Bergen"]),
        ({"action": "KEEP"}, ["Bergen"]),
        ({"identifier_type": "no-mask"}, ["Bergen"]),
        ({"keep": False}, []),
        ({"identifier_type": "QUASI", "note": "keep"}, []),
        ({"status": True}, []),
    ],
)
def test_spans_that_need_no_mask(more, keep):
    for text, start, end in ({"text": TEXT}, 14, 20), ({"tokens": ["Ida", "left", "Bergen"]}, 2, 3):
        dataset = from_records([{**text, "spans": [{"start": start, "end": end, "label": "LOC", **more}]}])
        assert (entities(dataset), kept(dataset)) == (GOLD[1:], keep)


def xml(root="deIdi2b2", start=15):
    tag = f'<LOCATION id="P1" start="{start}" end="{start + 6}" text="Bergen" TYPE="CITY" comment="" />'
    return f'<?xml version="1.0"?>\n<{root}>\n<TEXT><![CDATA[\n{TEXT}]]></TEXT>\n<TAGS>{tag}</TAGS></{root}>'


@pytest.mark.parametrize(
    "text",
    [xml(), xml("MEDDOCAN"), xml().replace("\n", "\r\n"), xml(start=16).replace("\n", "\r\n")],
)
def test_xml_with_stand_off_tags(read, text):
    assert entities(read(text, "a.xml")) == entities(read(text, "a")) == [("Bergen", "CITY")]


def test_a_folder_of_xml_and_tags_inside_the_text(tmp_path):
    (tmp_path / "1.xml").write_text(xml())
    record = '<RECORD><TEXT>R&amp;D: <PHI TYPE="DOCTOR">Voss</PHI>, <PHI TYPE="ID">77</PHI>.</TEXT></RECORD>'
    (tmp_path / "2.xml").write_text(f"<ROOT>{record}</ROOT>")
    dataset = load(tmp_path)
    assert entities(dataset) == [("Bergen", "CITY"), ("Voss", "DOCTOR"), ("77", "ID")]
    assert [s.document for s in dataset.sentences] == [0, 1]
    write(tmp_path / "more", dataset.sentences, dataset)
    assert content(load(tmp_path / "more")) == content(dataset)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (xml(start=14), "misaligned"),
        (xml()[:-4], "not valid XML.*line 5"),
        ('<?xml version="1.0"?><doc>Ida</doc>', "i2b2 and MEDDOCAN"),
        ('<!DOCTYPE a [<!ENTITY x "y">]><a><TEXT>&x;</TEXT></a>', "not valid XML"),
    ],
)
def test_xml_that_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "a.xml")


@pytest.mark.parametrize(
    "header", [["text", "start", "end", "label"], ["Note", "Begin Offset", "End Offset", "Entity Type"]]
)
def test_one_span_a_row(read, header):
    rows = [
        [TEXT, *SPANS[1]],
        ["It rained all day.", "", "", ""],
        ["Bo came.", 0, 2, "PER"],
        [TEXT, *SPANS[0]],
    ]
    expected = [
        (TEXT, [[*span] for span in SPANS]),
        ("It rained all day.", []),
        ("Bo came.", [[0, 2, "PER"]]),
    ]
    assert content(read(delimited([header, *rows]), "a.csv")) == expected
    assert content(from_records([dict(zip(header, row, strict=True)) for row in rows])) == expected


def test_one_span_a_row_with_its_own_text(read):
    rows = [["sentence", "text", "start", "end", "type"], [TEXT, "Bergen", 14, 20, "LOC"]]
    assert entities(read(delimited(rows), "a.csv")) == GOLD[1:]
    with pytest.raises(InputError, match=r"line 2: .*not 'Oslo'"):
        read(delimited(rows).replace(",Bergen", ",Oslo"), "a.csv")


def test_offsets_with_no_text_are_refused(read):
    table = "File,Line,Begin Offset,End Offset,Type\nnotes.txt,0,0,5,PER\n"
    task = label_studio(TEXT, SPANS)
    task["data"]["text"] = "s3://bucket/17"
    for text, name in ((table, "a.csv"), (json.dumps([task]), "a.json")):
        with pytest.raises(InputError, match="offsets but no text"):
            read(text, name)


NESTED = {
    "a job's results": (
        {
            "source": TEXT,
            "job": {"out": [{"startOffset": a, "endOffset": b, "label": c} for a, b, c in SPANS]},
        },
        {"text": "source", "entities": "job.out"},
    ),
    "nested parts": (
        {"text": TEXT, "found": [{"class": c, "at": {"start_pos": a, "to": b}} for a, b, c in SPANS]},
        {"entities": "found", "start": "at.start_pos", "end": "at.to", "label": "class"},
    ),
    "passages": (
        {
            "id": 1,
            "passages": [
                {
                    "offset": 40,
                    "text": TEXT,
                    "annotations": [{"of": {"type": c}, "at": [40 + a, b - a]} for a, b, c in SPANS],
                }
            ],
        },
        {"records": "passages", "offset": "offset", "start": "at[0]", "length": "at[1]", "label": "of.type"},
    ),
}


@pytest.mark.parametrize("form", NESTED)
def test_nested_fields_are_refused_until_they_are_named(read, form):
    record, fields = NESTED[form]
    with pytest.raises(InputError, match="--field"):
        read(jsonl([record, record]), "a.jsonl")
    assert entities(read(jsonl([record, record]), "a.jsonl", fields=fields)) == GOLD * 2
    assert (
        entities(from_records(record if "records" in fields else [record], ReadOptions(fields=fields)))
        == GOLD
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"entities": "a.b"}, "finds nothing"),
        ({"text": "a b"}, "not a JMESPath"),
        ({"text": "abs(text)"}, "applied"),
    ],
)
def test_a_path_that_does_not_fit(read, fields, cause):
    with pytest.raises(InputError, match=cause):
        read(jsonl([{"text": TEXT}]), "a.jsonl", fields=fields)


def test_any_other_name_makes_a_column():
    options = ReadOptions(fields={"region": "who.region"}, group_column="region")
    assert from_records([{"text": TEXT, "who": {"region": "north"}}], options).sentences[0].group == "north"


@pytest.mark.parametrize(
    "more",
    [{"full_text": "Ring (040)12-34 now."}, {"trailing_whitespace": [True, False, False, False, True, 0, 0]}],
)
def test_tokens_give_way_to_the_text_that_they_were_cut_from(more):
    tokens = ["Ring", "(", "040)12", "-", "34", "now", "."]
    record = {"tokens": tokens, "labels": ["O", "B-TEL", "I-TEL", "I-TEL", "I-TEL", "O", "O"], **more}
    assert content(from_records([record])) == [("Ring (040)12-34 now.", [[5, 15, "TEL"]])]
    assert from_records([record], ReadOptions(text_column="tokens")).sentences[0].text == " ".join(tokens)


def test_a_text_that_the_tokens_do_not_spell_is_passed_over():
    record = {"text": "[NAME] left.", "tokens": ["Ida", "left", "."], "tags": ["B-PER", "O", "O"]}
    assert from_records([record]).sentences[0].text == "Ida left ."


def test_the_language_before_every_token_is_left_out(read):
    assert entities(read("zh-yue:Ida\tB-PER\nzh-yue:Voss\tI-PER\nzh-yue::\tO\n", "test")) == GOLD[:1]
    assert read("re:Ida\tB-PER\nleft\tO\n", "test").sentences[0].text == "re:Ida left"


def test_a_null_record_is_skipped(read):
    pairs = {"classes": ["PER"], "annotations": [None, [TEXT, {"entities": SPANS}]]}
    assert entities(read(json.dumps(pairs), "a.json")) == GOLD


def test_blanks_after_the_delimiters_of_unquoted_cells(read):
    text = f'id, text, spans, who\n1, {TEXT},"[[0, 8, ""PER""]]", f\n2, It rained., [], m\n'
    assert content(read(text, "a.csv")) == [(TEXT, [[0, 8, "PER"]]), ("It rained.", [])]


@pytest.mark.parametrize(("label", "found"), [("E-MAIL", 3), ("O", 2)])
def test_rows_of_spans_with_a_label_that_looks_like_a_tag(read, label, found):
    rows = f"text,start,end,label\nAnn is a@b.co,0,3,PER\nAnn is a@b.co,7,13,{label}\nBo left,0,2,PER\n"
    assert len(entities(read(rows, "a.csv"))) == found


def test_rows_of_spans_without_their_texts(read):
    with pytest.raises(InputError, match="offsets but no text"):
        read("start,end,label\n0,3,PER\n0,2,PER\n", "a.csv")
