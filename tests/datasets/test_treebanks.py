"""CoNLL-U, OntoNotes, documents and raw text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.data import ReadOptions, Sentence, from_records, load, write
from probemark.data.tokens import place_tokens
from probemark.errors import InputError
from probemark.text import Span
from tests.datasets.forms import content, entities
from tests.shared import SHARED, needs_shared


def conllu(*last):
    words = zip(("Kari", "left", "Oslo"), last, strict=True)
    return "".join(
        f"{i}\t{w}\t{w.lower()}\tX\t_\tA=B\t0\tdep\t_\t{cell}\n" for i, (w, cell) in enumerate(words, 1)
    )


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
@pytest.mark.parametrize(
    "last",
    [
        ("name=B-PER", "name=O", "SpaceAfter=No|name=B-LOC"),
        ("NER=S-PER|Chunk=B-NP", "_", "NER=S-LOC|SpaceAfter=No"),
        ("B-PER", "O", "B-LOC"),
        ("B-PER", "SpaceAfter=No", "SpaceAfter=No|B-LOC"),
        ("Ent=PER", "Ent=O", "Ent=LOC"),
    ],
)
def test_tags_in_the_last_column(read, name, last):
    assert entities(read(conllu(*last), name)) == [("Kari", "PER"), ("Oslo", "LOC")]


def test_two_keys_need_a_choice(read):
    text = conllu("a=B-PER|b=B-ORG", "a=O|b=O", "a=O|b=O")
    with pytest.raises(InputError, match=r"a, b.*--tag-column"):
        read(text)
    assert read(text, tag_column="b").labels == ["ORG"]


def test_conllu_is_written_with_its_key_and_other_attributes(read, tmp_path):
    text = conllu("name=B-PER", "name=O", "SpaceAfter=No|name=B-LOC")
    dataset = read(text, "a.conllu")
    write(tmp_path / "b.conllu", [*dataset.sentences, Sentence("Bo", (Span(0, 2, "PER"),))], like=dataset)
    assert (tmp_path / "b.conllu").read_text() == text + "\n1\tBo" + "\t_" * 7 + "\tname=B-PER\n\n"


def test_ontonotes_brackets(read):
    rows = [("New", "(GPE*"), ("York", "*"), ("City", "*)"), ("met", "*"), ("Bo", "(PERSON)")]
    body = "".join(
        f"nw/a  0  {i}  {w}  NN  (NP*)  -  -  -  -  {cell}  (ARG0*)  -\n" for i, (w, cell) in enumerate(rows)
    )
    dataset = read("".join(f"#begin document (nw/{n}); part 000\n{body}#end document\n" for n in "ab"), "a")
    assert entities(dataset) == [("New York City", "GPE"), ("Bo", "PERSON")] * 2
    assert [sentence.document for sentence in dataset.sentences] == [0, 1]


@pytest.mark.parametrize(
    ("text", "name", "documents"),
    [
        ("-DOCSTART- O\n\nA O\n\nB O\n\n-DOCSTART- O\n\nC O\n", "a", [0, 0, 1]),
        ("A O\n\nB O\n\n-DOCSTART- O\n\nC O\n", "a", [0, 0, 1]),
        ("# newdoc\nA O\n\nB O\n\n# newdoc\nC O\n", "a", [0, 0, 1]),
        ("# doc_id = x\nA O\n\n# doc_id = x\nB O\n\n# doc_id = y\nC O\n", "a", [0, 0, 1]),
        ("doc_id,sentence_id,token,tag\nx,1,A,O\nx,2,B,O\ny,1,C,O\n", "a.csv", [0, 0, 1]),
        ('doc_id,text,spans\nx,A a,[]\ny,B b,"[[0,1,""N""]]"\nx,C c,[]\n', "a.csv", [0, 1, 0]),
        ("-DOCSTART- O\n\nA O\n\nB O\n", "a", [None, None]),
        ("A O\n\nB O\n", "a", [None, None]),
    ],
)
def test_documents_are_numbered(read, text, name, documents):
    assert [sentence.document for sentence in read(text, name).sentences] == documents


@pytest.mark.parametrize(
    ("written", "rows", "found"),
    [
        ("Don't go, Ann-Marie!", "Do n't go , Ann/B-N -/I-N Marie/I-N !", ["Ann-Marie"]),
        ("Er wohnt im Rhein-Tal.", "Er wohnt in dem Rhein/B-N -/I-N Tal/I-N .", ["Rhein-Tal"]),
        ("Sie fuhr zum Zoo am See.", "Sie fuhr zu dem Zoo/B-N an/I-N dem/I-N See/I-N .", ["Zoo am See"]),
        ("Veio do Porto à Baixa.", "Veio de o/B-N Porto/I-N a a Baixa/B-N .", ["do Porto", "Baixa"]),
        ('He said "Oslo" (twice).', "He said `` Oslo/B-N '' -LRB- twice -RRB- .", ["Oslo"]),
    ],
)
def test_raw_text_carries_the_gold(read, tmp_path, written, rows, found):
    text = f"# text = {written}\n" + "".join(
        f"{word}\t{tag or 'O'}\n" for word, _, tag in (row.partition("/") for row in rows.split())
    )
    dataset = read(text, raw_text=True)
    assert (dataset.sentences[0].text, [name for name, _ in entities(dataset)]) == (written, found)
    write(tmp_path / "out", dataset.sentences, like=dataset)
    assert content(load(tmp_path / "out", ReadOptions(raw_text=True))) == content(dataset)


def test_raw_text_that_is_missing_or_wrong_is_announced(read):
    dataset = read("# text = Something else.\nAnn B-PER\n. O\n\nBo B-PER\n. O\n", raw_text=True)
    assert [sentence.text for sentence in dataset.sentences] == ["Ann .", "Bo ."]
    assert "does not match" in dataset.notices[0] and "no `# text =`" in dataset.notices[1]


def test_raw_text_of_records():
    record = {"text": "Hi, Bo!", "tokens": ["Hi", ",", "Bo", "!"], "tags": ["O", "O", "B-PER", "O"]}
    assert content(from_records([record], ReadOptions(raw_text=True))) == [("Hi, Bo!", [[4, 6, "PER"]])]


@given(st.lists(st.text("ab.", min_size=1, max_size=3), min_size=1, max_size=8), st.text("ab. ", max_size=20))
def test_places_are_in_order_and_inside_the_text(tokens, text):
    places = place_tokens(tokens, text) or []
    distinct = [edge for place in dict.fromkeys(places) for edge in place]
    assert distinct == sorted(distinct) and max(distinct, default=0) <= len(text)


@needs_shared
def test_raw_text_keeps_every_entity_of_a_real_corpus():
    path = SHARED / "data/uner_english_pud/en_pud-ud-test.iob2"
    raw, tokenised = (
        [("".join(name.split()), label) for name, label in entities(load(path, ReadOptions(raw_text=flag)))]
        for flag in (True, False)
    )
    assert raw == tokenised
