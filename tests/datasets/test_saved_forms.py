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
    ("text", "encoding"),
    [
        ("Şahin Öztürk dün İstanbul'dan Muğla'ya taşındı .", "cp1254"),
        ("Łukasz Wiśniewski przeprowadził się wczoraj do Wrocławia .", "cp1250"),
        ("Szűcs Győző tegnap Hódmezővásárhelyre költözött .", "cp1250"),
        ("João Gonçalves mudou-se ontem para São Luís .", "cp1252"),
        ("Иван Петров вчера переехал в Москву .", "cp1251"),
        ("山田 さん は 昨日 東京 に 引っ越し まし た 。", "shift_jis"),
        ("王小明 昨天 搬到 了 北京大学 附近 。", "gbk"),
    ],
)
def test_code_pages(read, text, encoding):
    rows = "".join(f"{word}\t{'O' if at else 'B-PER'}\n" for at, word in enumerate(text.split()))
    dataset = read(rows.encode(encoding))
    assert content(dataset) == content(read(rows))
    assert re.search("data.conll: It is not Unicode.*--encoding", dataset.notices[0])
    assert read(rows.encode(encoding), encoding=encoding).notices == []


def test_an_accent_far_down_decides_the_encoding(read):
    text = "The lift is out of order again.\n" * 20_000 + "Łukasz Wiśniewski przeprowadził się do Łodzi.\n"
    assert read(text.encode("cp1250"), "a.txt").sentences[-1].text.startswith("Łukasz Wiśniewski")


def test_a_stray_byte_in_utf8_is_not_a_reason_to_garble_the_rest(read):
    with pytest.raises(InputError, match=r"line 3.*UTF-8"):
        read("Zoë B-PER\nMüller I-PER\n".encode() + b"caf\xe9 O\n")
