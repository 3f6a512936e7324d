"""A file as people save it gives the same result as the clean one."""

import csv
import io
import re

import openpyxl
import pytest

from probemark.errors import InputError
from tests.datasets.forms import CLEAN, EDITED, FILES, SAVED, TABLES, content, delimited


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_encodings_and_line_endings(read, name):
    for form, save in SAVED.items():
        assert content(read(save(FILES[name]), name)) == CLEAN, form


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("edit", EDITED)
def test_edited_tables(read, table, edit):
    rows = EDITED[edit](TABLES[table])
    for delimiter in ",;\t|":
        assert content(read(delimited(rows, delimiter), "data.csv")) == CLEAN, delimiter
    assert content(read(delimited(rows, quoting=csv.QUOTE_ALL), "data.csv")) == CLEAN
    assert content(read(workbook(data=rows), "data.xlsx")) == CLEAN


def test_excel_delimiter_line(read):
    assert content(read("sep=;\r\n" + delimited(TABLES["spaced"], ";"), "data.csv")) == CLEAN


def test_the_sheet_with_labels_is_found(read):
    dataset = read(workbook(Notes=[["Read me"]], Data=TABLES["spaced"]), "data.xlsx")
    assert (content(dataset), dataset.detected["sheet"]) == (CLEAN, "Data")


def test_two_sheets_with_labels_need_a_choice(read):
    data = workbook(train=TABLES["spaced"][:2], test=TABLES["spaced"])
    with pytest.raises(InputError, match=r"--sheet.*train, test"):
        read(data, "data.xlsx")
    assert content(read(data, "data.xlsx", sheet="test")) == CLEAN


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Москва", "cp1251"), ("東京都庁", "shift_jis"), ("北京大学", "gbk")],
)
def test_another_code_page_is_not_taken_for_windows_1252(read, word, encoding):
    data = f"{word} B-LOC\n. O\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(data)
    assert read(data, encoding=encoding).sentences[0].text.startswith(word)


def test_a_stray_byte_in_utf8_is_not_a_reason_to_garble_the_rest(read):
    with pytest.raises(InputError, match=r"line 3.*UTF-8"):
        read("Zoë B-PER\nMüller I-PER\n".encode() + b"caf\xe9 O\n")


def test_windows_1252_is_announced_with_a_word_to_check(read):
    (notice,) = read("Wrocław B-LOC\n. O\n".encode("cp1250")).notices
    assert re.search("data.conll: .*Windows-1252.*Wroc³aw.*--encoding", notice)
