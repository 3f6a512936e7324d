"""The letter rows of each language's usual keyboard."""

import re
from collections.abc import Iterator
from pathlib import Path

from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_notice, write_table

# A language's usual X keyboard layout. Model-written. QWERTY, Russian and Greek serve where none is named.
LAYOUTS = """ar:ara be:by bg:bg bs:ba cs:cz da:dk de:de es:es fi:fi fr:fr he:il hr:hr hu:hu hy:am
    is:is it:it ka:ge kk:kz mk:mk nb:no nn:no no:no pt:br sk:sk sl:si sq:al sr:rs sv:se tr:tr uk:ua"""
ROWS = ("AD", "AC", "AB")
KEYS_PER_ROW = 12


def build(sources: Sources) -> None:
    package = sources.debian("xkb-data", "2.35.1-1") / "usr/share"
    header = sources.debian("x11proto-dev", "2022.1-1") / "usr/include/X11/keysymdef.h"
    named = re.findall(r"XK_(\w+) .*U\+([0-9A-F]{4})", header.read_text(encoding="utf-8"))
    characters = {name: chr(int(code, 16)) for name, code in named}
    write_table(
        "world/keyboards",
        (
            (language, *_rows(_keys(package / "X11/xkb/symbols", layout), characters))
            for language, layout in (pair.split(":") for pair in LAYOUTS.split())
        ),
        columns="language; the three rows of letters from the top, with . for a key that is no letter",
        source="xkeyboard-config 2.35.1, from Debian's xkb-data.",
        licence="X11-style (licences/xkeyboard-config.txt).",
        limits="One layout a language, without its shifted and dead keys. Portuguese has Brazil's, whose "
        "letters lie as Portugal's do.",
    )
    write_notice("xkeyboard-config", (package / "doc/xkb-data/copyright").read_text(encoding="utf-8"))


def _keys(symbols: Path, layout: str) -> dict[str, str]:
    """The unshifted symbol of each key in `FILE` or `FILE(SECTION)`, with what that includes."""
    name, _, wanted = layout.rstrip(")").partition("(")
    text = re.sub("//.*", "", (symbols / name).read_text(encoding="utf-8"))
    sections = re.findall(r'(default\b[\w\s]*?)?xkb_symbols\s+"([^"]+)"\s*\{(.*?)\n\};', text, re.DOTALL)
    body = next((b for default, own, b in sections if (own == wanted if wanted else default)), sections[0][2])
    keys = {}
    for included, key, symbol in re.findall(
        r'include\s+"([^"]+)"|key\s*<(\w+)>[^;]*?[{=,]\s*\[\s*(\w+)', body
    ):
        if symbol != "any":
            keys |= _keys(symbols, included) if included else {key: symbol}
    return keys


def _rows(keys: dict[str, str], characters: dict[str, str]) -> Iterator[str]:
    def letter(symbol: str) -> str:
        code = re.fullmatch("(?:U|0x0?100)([0-9A-Fa-f]{4})", symbol)
        character = chr(int(code[1], 16)) if code else characters.get(symbol, ".")
        return character if character.isalpha() else "."

    for row in ROWS:
        yield "".join(letter(keys.get(f"{row}{at:02}", "")) for at in range(1, KEYS_PER_ROW + 1)).rstrip(".")
