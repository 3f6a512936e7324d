import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probemark.data import Sentence, from_records, load, write
from probemark.text import Span
from tests.datasets.forms import CLEAN, FILES, content
from tests.datasets.test_records import hugging_face
from tests.shared import SHARED, needs_shared

OUTPUTS = ["conll", "csv", "tsv", "xlsx", "json", "jsonl", "jsonl.gz", "parquet", "spacy"]


def mentions(sentences):
    """Each sentence's characters and each entity's place among them, which tokenising does not change."""

    def squeezed(text):
        return "".join(text.split())

    return [
        (
            squeezed(s.text),
            [(len(squeezed(s.text[:a])), squeezed(s.text[a:b]), label) for a, b, label in s.entities],
        )
        for s in sentences
    ]


@pytest.mark.parametrize("name", FILES)
def test_the_input_format_is_kept(read, tmp_path, name):
    dataset = read(FILES[name], name)
    write(tmp_path / f"more-{name}", dataset.sentences, like=dataset)
    again = load(tmp_path / f"more-{name}")
    assert content(again) == CLEAN
    assert again.layout == dataset.layout


@pytest.mark.parametrize("output", OUTPUTS)
def test_an_extension_names_another_format(read, tmp_path, output):
    for name in ("indexed.iob2", "spaced.csv", "first-row-only.csv", "label-studio.json", "doccano.jsonl"):
        dataset = read(FILES[name], name)
        write(tmp_path / f"out.{output}", dataset.sentences, like=dataset)
        again = load(tmp_path / f"out.{output}")
        assert mentions(again.sentences) == mentions(dataset.sentences), name
        assert again.detected["format"] == output.removesuffix(".gz")


@pytest.mark.parametrize(
    "tags", ["B-A I-A B-A O", "I-A I-A B-A O", "B-A E-A S-A O", "B-A L-A U-A O", "PER PER O ORG"]
)
def test_the_tag_scheme_is_kept(read, tmp_path, tags):
    text = "".join(f"w{number} {tag}\n" for number, tag in enumerate(tags.split())) + "\n"
    dataset = read(text)
    write(tmp_path / "out", dataset.sentences, like=dataset)
    assert (tmp_path / "out").read_text() == text


def test_numbered_tags_stay_numbered(read, tmp_path):
    dataset = read('{"tokens": ["Ann", "left"], "tags": [1, 0]}\n', "a.jsonl", tag_names="O,B-PER")
    write(tmp_path / "out.jsonl", dataset.sentences, like=dataset)
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"tokens": ["Ann", "left"], "tags": [1, 0]}


@pytest.mark.parametrize(("name", "kind"), [("out", "csv"), ("out.parquet", "parquet")])
def test_a_hub_dataset_is_written_with_its_tag_names(tmp_path, name, kind):
    dataset = from_records(hugging_face())
    write(tmp_path / name, dataset.sentences, like=dataset)
    again = load(tmp_path / name)
    assert (content(again), again.detected["format"]) == (CLEAN, kind)


def test_formulas_stay_text(read, tmp_path):
    dataset = read(FILES["spans.csv"], "spans.csv")
    sentences = [Sentence("=SUM(A1) Ann", (Span(9, 12, "PER"),)), Sentence("@ann left", ())]
    for name in ("out.csv", "out.xlsx"):
        write(tmp_path / name, sentences, like=dataset)
        assert content(load(tmp_path / name)) == [("=SUM(A1) Ann", [[9, 12, "PER"]]), ("@ann left", [])]
    assert [line[:3] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]] == ["'=S", "@an"]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].data_type == "s"


AWKWARD = [
    '"',
    "'",
    "#",
    "#win",
    ",",
    ";",
    "|",
    "O",
    "B-PER",
    "NA",
    "007",
    "=1+1",
    "'=x",
    "[",
    "]",
    "\\",
    "text",
    "北京",
]
WORDS = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=6
)


@st.composite
def sentences(draw):
    text, spans = "", []
    parts = st.tuples(
        st.lists(WORDS, min_size=1, max_size=3), st.sampled_from([None, "PER", "creative-work"])
    )
    for words, label in draw(st.lists(parts, min_size=1, max_size=4)):
        text += draw(st.sampled_from([" ", " ", "  ", "\n", "\t", ", "])) if text else ""
        if label:
            spans.append(Span(len(text), len(text) + len(" ".join(words)), label))
        text += " ".join(words)
    return Sentence(text, tuple(spans))


@pytest.mark.parametrize(
    ("name", "output"),
    [
        *(
            (name, name)
            for name in ("spaces.conll", "indexed.iob2", "tag-first.bio", "header.tsv", "tags.json")
        ),
        *((name, name) for name in ("python-lists.csv", "spaced.tsv", "numbered.csv", "spans.csv")),
        *((name, name) for name in ("prodigy.jsonl", "label-studio.json", "spacy.json")),
        *(("doccano.jsonl", f"out.{output}") for output in ("conll", "xlsx", "parquet", "spacy")),
    ],
)
@settings(max_examples=settings().max_examples // 3)
@given(drawn=st.lists(sentences(), min_size=1, max_size=4))
def test_round_trip(read, tmp_path, name, output, drawn):
    dataset = read(FILES[name], name)
    written = dataset.sentences + drawn
    write(tmp_path / output, written, like=dataset)
    assert mentions(load(tmp_path / output).sentences) == mentions(written)


def test_other_conll_columns_are_kept_while_the_tokens_line_up(read, tmp_path):
    dataset = read("Ann NNP B-NP B-PER\nleft VBD B-VP O\n")
    same = Sentence("ANN LEFT", (Span(0, 3, "PER"),), line=1)
    longer = Sentence("Mary Jane left", (Span(0, 9, "PER"),), line=1)
    write(tmp_path / "out", [same, longer], like=dataset)
    assert (tmp_path / "out").read_text() == (
        "ANN NNP B-NP B-PER\nLEFT VBD B-VP O\n\nMary _ _ B-PER\nJane _ _ I-PER\nleft _ _ O\n\n"
    )


@needs_shared
@pytest.mark.parametrize("name", ["broad_twitter_corpus/f.conll", "uner_chinese_pud/zh_pud-ud-test.iob2"])
def test_real_corpora_survive_every_format(tmp_path, name):
    dataset = load(SHARED / "data" / name)
    dataset.sentences = dataset.sentences[::5]
    for output in OUTPUTS:
        write(tmp_path / f"out.{output}", dataset.sentences, like=dataset)
        assert content(load(tmp_path / f"out.{output}")) == content(dataset), output


@pytest.mark.parametrize(
    "name", ["spaces.conll", "python-lists.csv", "spaced.csv", "spans.csv", "tags.jsonl"]
)
def test_a_document_of_50000_words_is_kept_whole(read, tmp_path, name):
    text = "filler " * 49_999 + "Maria"
    write(
        tmp_path / f"long-{name}", [Sentence(text, (Span(349_993, 349_998, "PER"),))], read(FILES[name], name)
    )
    assert content(load(tmp_path / f"long-{name}")) == [(text, [[349_993, 349_998, "PER"]])]


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "spacy"])
def test_binary_formats_are_kept(read, tmp_path, kind):
    write(tmp_path / f"in.{kind}", (source := read(FILES["tabs.txt"])).sentences, like=source)
    dataset = load(tmp_path / f"in.{kind}")
    write(tmp_path / "out", dataset.sentences, like=dataset)
    again = load(tmp_path / "out")
    assert (content(again), again.detected["format"]) == (CLEAN, kind)


@pytest.mark.parametrize("name", ["out.txt", "out.csv", "out.jsonl", "out.conll"])
def test_unlabelled_text_stays_unlabelled(read, tmp_path, name):
    dataset = read("Ann left Oslo\nBo came home\n", "in.txt")
    write(tmp_path / name, dataset.sentences, like=dataset)
    assert content(load(tmp_path / name)) == [("Ann left Oslo", None), ("Bo came home", None)]


def test_cells_that_start_with_a_sign_stay_text(read, tmp_path):
    dataset = read(FILES["numbered.csv"], "a.csv")
    write(tmp_path / "out.csv", [Sentence("+A1 -2+3 -5 - --", ())], like=dataset)
    cells = [line.split(",")[1] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert cells == ["'+A1", "'-2+3", "-5", "-", "--"]
    assert load(tmp_path / "out.csv").sentences[0].text == "+A1 -2+3 -5 - --"
