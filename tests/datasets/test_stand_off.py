"""brat and PubTator, whose spans stand apart from their text."""

import pytest

from probemark.data import ReadOptions, load, write
from probemark.errors import InputError
from tests.datasets.forms import SAVED, content, entities

TEXT = "Zoë met the Bank of\nGhana in Accra.\n"
ANN = (
    "T1\tPER 0 3\tZoë\nT2\tORG 12 19;20 25\tBank of Ghana\nT3\tLOC 20 25\tGhana\nT4\tLOC 29 34\tAccra\n"
    "R1\tIn Arg1:T2 Arg2:T4\nA1\tSure T1\n#1\tAnnotatorNotes T1\tcheck\n*\tEquiv T3 T4\n"
)
FOUND = [("Zoë", "PER"), ("Bank of\nGhana", "ORG"), ("Ghana", "LOC"), ("Accra", "LOC")]


@pytest.fixture
def pair(tmp_path):
    def save(text=TEXT, listing=ANN, name="a"):
        for suffix, data in ((".txt", text), (".ann", listing)):
            path = tmp_path / "in" / f"{name}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return save


def test_brat_by_either_file_or_the_folder(pair):
    path = pair()
    assert entities(load(path)) == entities(load(path.with_suffix(".txt"))) == FOUND
    assert load(path.with_suffix(".txt"), ReadOptions(format="text")).labels == []
    pair("Nothing here.", "", "more/b")
    (path.parent / "notes.txt").write_text("Read me")
    dataset = load(path.parent)
    assert (entities(dataset), content(dataset)[1]) == (FOUND, ("Nothing here.", []))
    assert [sentence.document for sentence in dataset.sentences] == [0, 1]
    assert "no .ann file" in dataset.notices[0]


@pytest.mark.parametrize("form", SAVED)
def test_brat_as_people_save_it(pair, form):
    assert entities(load(pair(listing=SAVED[form](ANN)))) == FOUND
    if form not in ("blank-lines-around", "code-fence"):  # these move the text
        found = entities(load(pair(text=SAVED[form](TEXT))))
        assert [(name.replace("\r", "\n"), label) for name, label in found] == FOUND


def test_brat_counts_a_byte_order_mark(pair):
    assert entities(load(pair("\ufeffHi Ann", "T1\tPER 4 7\tAnn\n"))) == [("Ann", "PER")]


def test_a_discontinuous_entity_is_announced(pair):
    dataset = load(pair("North and South Korea", "T1\tLOC 0 5;16 21\tNorth Korea\n"))
    assert entities(dataset) == [("North", "LOC"), ("Korea", "LOC")]
    assert "Discontinuous" in dataset.notices[0]


@pytest.mark.parametrize("row", ["T9\tPER 4 7\tZoë", "T9\tPER 4\tmet", "T9\tPER 400 407\tmet", "met"])
def test_a_bad_brat_line_names_its_file(pair, row):
    pair(name="b")
    folder = pair(listing=f"T1\tPER 0 3\tZoë\n{row}\n").parent
    with pytest.raises(InputError, match=r"a\.ann, line 2: "):
        load(folder)
    assert entities(load(folder, ReadOptions(skip_bad_rows=True))) == FOUND


def test_brat_without_its_text(read):
    for name in ("a.ann", "a.tsv"):
        with pytest.raises(InputError, match=r"brat.*\.txt"):
            read(ANN, name)


def test_brat_is_written_to_a_new_folder(pair, tmp_path):
    dataset = load(pair())
    write(tmp_path / "out", dataset.sentences * 2, like=dataset)
    assert content(load(tmp_path / "out")) == content(dataset) * 2
    for taken in ("in", "in/a.txt", "in/a.ann"):
        with pytest.raises(InputError, match="new or empty folder"):
            write(tmp_path / taken, dataset.sentences, like=dataset)
    write(tmp_path / "out.jsonl", dataset.sentences, like=dataset)
    assert content(load(tmp_path / "out.jsonl")) == content(dataset)


PUBTATOR = (
    "7|t|Gout in cats.\n7|a|Urate|creatinine rose.\n7\t0\t4\tGout\tDisease\tD1\n7\t14\t19\tUrate\tChemical\n"
    "7\tCID\tD2\tD1\n8|t|Nothing.\n8|a|\n"
)


def test_pubtator(read):
    expected = [
        ("Gout in cats. Urate|creatinine rose.", [[0, 4, "Disease"], [14, 19, "Chemical"]]),
        ("Nothing.", []),
    ]
    assert content(read(PUBTATOR, "a.txt")) == content(read(PUBTATOR.replace("\n", "  \n"), "a")) == expected
    assert content(read("7|t|Gout.\n7|a|It hurts.\n", "a.txt")) == [("Gout. It hurts.", None)]


@pytest.mark.parametrize("row", ["7\t1\t5\tGout\tDisease", "9\t0\t4\tGout\tDisease", "7 0 4 Gout Disease"])
def test_a_bad_pubtator_line(read, row):
    with pytest.raises(InputError, match="line 3: "):
        read(f"7|t|Gout in cats.\n7|a|\n{row}\n", "a.txt")
