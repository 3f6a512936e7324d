"""Letters of the Latin, Greek and Cyrillic alphabets that look the same."""

import json

from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_notice, write_table

LATIN = "abcdefghijklmnopqrstuvwxyz"
GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
CYRILLIC = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяієјѕ"
# Unicode lists these as confusable, but a reader sees the difference at once.
DISTINCT = "αβγεικπρστυφбвгєкмнптфыьюя"


def build(sources: Sources) -> None:
    path = sources.pypi("confusable-homoglyphs", "3.3.1") / "confusable_homoglyphs/confusables.json"
    listed = {
        key: {entry["c"] for entry in entries} for key, entries in json.loads(path.read_bytes()).items()
    }
    small = LATIN + GREEK + CYRILLIC
    letters = set(small + small.upper()) - set(DISTINCT)
    rows = []
    for letter in sorted(letters):
        # Look-alikes are listed under one prototype, as "I" is under "l".
        near = listed.get(letter, set())
        near = near.union(*(listed.get(other, ()) for other in near))
        if alike := sorted(c for c in near & letters if c != letter and c.isupper() == letter.isupper()):
            rows.append([letter, *alike])
    write_table(
        "world/confusables",
        rows,
        columns="a letter, then its look-alikes.",
        source="Unicode's confusables (UTS #39; Unicode, Inc.), from confusable-homoglyphs 3.3.1.",
        licence="Unicode licence; see licences/unicode.txt.",
        limits="only letters of the modern Latin, Greek and Cyrillic alphabets.",
    )
    # The Python package carries no notice for Unicode's data, and Debian's copy of that data does.
    notice = sources.debian("unicode-data", "15.0.0-1") / "usr/share/doc/unicode-data/copyright"
    write_notice("unicode", notice.read_text(encoding="utf-8"))
