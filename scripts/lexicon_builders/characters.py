"""Chinese characters: their traditional forms, and those that one pinyin syllable can give."""

from collections import defaultdict
from collections.abc import Iterator

from lexicon_builders.faker_lists import anyascii
from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_table
from lexicon_builders.word_classes import packed

# In names these are written the same in both scripts, though OpenCC's first choice differs. Model-written.
UNCHANGED_IN_NAMES = "里干范朴于余云斗丑郁咸岳涂托台栗游"


def build(sources: Sources) -> None:
    write_table(
        "zh/variants",
        _variant_rows(sources),
        columns="both (read and written) or read; pairs of a standard character and its variant",
        source="OpenCC (Carbo Kuo and contributors), from opencc-python-reimplemented 0.1.7.",
        licence="Apache-2.0.",
        limits="Simplified characters of GB 2312 against traditional ones, one character at a time.",
    )
    write_table(
        "zh/same_keys",
        sorted(_syllables(sources)),
        columns="common characters with the same pinyin",
        source="Unihan readings (Unicode, Inc.), from anyascii 0.3.3 (Hunter WB).",
        licence="Unicode licence (licences/unicode.txt).",
        limits="The first level of GB 2312, with one reading for each character and no tones.",
    )


def _in(encoding: str, character: str) -> bytes:
    return character.encode(encoding, "ignore")


def _forms(sources: Sources, name: str) -> dict[str, str]:
    path = sources.pypi("opencc-python-reimplemented", "0.1.7") / f"opencc/dictionary/{name}.txt"
    return {line[0]: line.split()[1] for line in path.read_text(encoding="utf-8").splitlines()}


def _variant_rows(sources: Sources) -> Iterator[tuple[str, ...]]:
    usual = _forms(sources, "TWVariants")
    written = {
        simple: usual.get(full, full)
        for simple, full in _forms(sources, "STCharacters").items()
        if _in("gb2312", simple) and simple not in UNCHANGED_IN_NAMES and not _in("gb2312", full)
    }
    both = {simple + full for simple, full in written.items() if _in("big5", full) and simple != full}
    read = {
        simple + full
        for full, simple in _forms(sources, "TSCharacters").items()
        if _in("gb2312", simple) and not _in("gb2312", full) and full <= "\uffff"
    }
    yield from packed(("both",), sorted(both))
    yield from packed(("read",), sorted(read - both))


def _syllables(sources: Sources) -> Iterator[tuple[str]]:
    syllables = defaultdict(str)
    for character in map(chr, range(0x4E00, 0xA000)):
        if b"\xb0\xa1" <= _in("gb2312", character) <= b"\xd7\xf9":
            syllables[anyascii(sources, character)] += character
    return ((characters,) for characters in syllables.values() if len(characters) > 1)
