import gzip
import io
import zipfile
import zlib

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probemark.data import load
from probemark.data.files import atomic_write, limits, read_json, read_text, read_yaml
from probemark.data.files.tables import read_table, write_table
from probemark.errors import InputError, RunError
from tests.datasets.forms import SAVED


@pytest.fixture
def saved(tmp_path):
    def save(data, name="file"):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", SAVED)
def test_configs_and_dictionaries_as_people_save_them(saved, form):
    expected = {"names": ["Zoë", "it’s"]}
    notices = []
    assert read_yaml(saved(SAVED[form]("names:\n  - Zoë\n  - it’s\n")), notices.append) == expected
    assert read_json(saved(SAVED[form]('{\n"names": ["Zoë", "it’s"]\n}\n')), notices.append) == expected
    assert ["Windows-1252" in notice for notice in notices] == [True, True] * (form == "cp1252")


def test_yaml_anchors_and_merges(saved):
    text = "---\na: &a {x: 1, y: 1}\nb:\n  <<: *a\n  y: 2\n---\n"
    assert read_yaml(saved(text))["b"] == {"x": 1, "y": 2}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_yaml, "a: 1\nb: 2\na: 3\n", "line 3: the key 'a' appears twice"),
        (read_yaml, "a:\n\tb: 1\n", "line 2: .*tab"),
        (read_yaml, "a: !!python/object/apply:os.getcwd []\n", "line 1: not valid YAML"),
        (read_yaml, "a: 2024-13-45\n", "not valid YAML"),
        (read_yaml, "a: &a [*a]\n", "alias"),
        (read_yaml, "a: 1\n---\nb: 2\n", "several"),
        (read_yaml, LAUGHS, "aliases expand past the limit"),
        (read_yaml, "[" * 100_000, "nested deeper"),
        (read_json, '{"a": 1, "a": 2}', "'a' appears twice"),
        (read_json, '{"a": [1,\n]}', "line 2: .*comma"),
        (read_json, "{'a': 1}", "double quotes"),
        (read_json, "[" * 101 + "]" * 101, "nested deeper"),
        (read_json, "[" * 100_000, "nested deeper"),
        (read_json, "", "empty"),
    ],
    ids=lambda value: str(getattr(value, "__name__", value))[:20],
)
def test_refusals_name_the_cause(saved, reader, text, message):
    with pytest.raises(InputError, match=message):
        reader(saved(text))


def test_nesting_at_the_limit_is_read(saved):
    path = saved("[" * 100 + "]" * 100)
    assert read_json(path) == read_yaml(path)


def test_the_size_limit_applies_after_decompression(saved, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    big = b"version O\n" * 2000
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", big)
    for data in (big, gzip.compress(big), zlib.compress(big), archive.getvalue()):
        with pytest.raises(InputError, match="more than the limit"):
            load(saved(data))


def test_line_and_text_limits(saved, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 100)
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 50)
    assert len(load(saved("Hi there\n" + "a" * 50)).sentences) == 2
    with pytest.raises(InputError, match="line 2: the line is longer"):
        load(saved("Hi there\n" + "a" * 101))
    for text in ("Hi there\n" + "a" * 51, "\n" + "word O\n" * 30):
        with pytest.raises(InputError, match="line 2: the text is longer"):
            load(saved(text))


def test_a_missing_file_suggests_its_neighbour(saved):
    with pytest.raises(InputError, match=r"no such file. Did you mean .*test\.conll"):
        read_text(saved("", "test.conll").with_name("test.conl"))


def test_a_failed_write_leaves_the_old_file(saved):
    path = saved("old")
    with pytest.raises(RunError, match="No space"), atomic_write(path) as stream:
        stream.write("new")
        raise OSError(28, "No space left on device")
    assert [entry.read_text() for entry in path.parent.iterdir()] == ["old"]


def test_formulas_are_written_as_text(tmp_path):
    row = ["=1+1", "@x", "-2+3", -2]
    write_table(tmp_path / "a.csv", list("abcd"), [row])
    write_table(tmp_path / "a.xlsx", list("abcd"), [row])
    assert (tmp_path / "a.csv").read_text() == "a,b,c,d\n'=1+1,'@x,'-2+3,-2\n"
    assert [cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]] == list("sssn")


def test_control_characters_are_spelt_out(tmp_path):
    write_table(tmp_path / "a.csv", ["a"], [["\x1b[2J\0\x9b"]])
    assert (tmp_path / "a.csv").read_text() == "a\n_x001B_[2J_x0000__x009B_\n"


@pytest.mark.parametrize(
    "text",
    [
        'test, original, changed\ntypo, Ann left, " Ann, left"\n',
        'test,original,changed\ntypo, Ann left, " Ann, left"\n',
        'test,original,changed\ntypo,Ann left," Ann, left"\n',
    ],
)
def test_a_blank_after_each_comma_is_dropped(saved, text):
    _, [(_, row)] = read_table(saved(text), ["test"])
    assert list(row.values()) == ["typo", "Ann left", " Ann, left"]


def test_a_stray_nul_is_text(saved):
    text = "test,original,changed\ntypo,Ann left Oslo,Ann\0left Oslo\n"
    _, [(_, row)] = read_table(saved(text), ["test"])
    assert row["changed"] == "Ann\0left Oslo"


CELLS = st.lists(
    st.sampled_from([*"=+-@'\",;|\t\r\n a\x01\0é", "_x001B_", "_x0041_", "x005F_"]), max_size=5
).map("".join)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@settings(max_examples=settings().max_examples * 2 // 3)
@given(rows=st.lists(st.tuples(st.just("x"), CELLS, CELLS).map(list), max_size=4))
def test_tables_round_trip(tmp_path, suffix, rows):
    write_table(tmp_path / f"a.{suffix}", ["a", "b", "c"], rows)
    header, read = read_table(tmp_path / f"a.{suffix}", ["a", "b", "c"])
    assert (header, [list(row.values()) for _, row in read]) == (["a", "b", "c"], rows)
