"""SCOWL's word lists, which say how common a word is and in which country it is spelt so."""

import re

from lexicon_builders.sources import Sources

SCOWL = ("scowl", "2020.12.07-2")
SCOWL_CREDIT = "SCOWL 2020.12.07 (Kevin Atkinson and the sources he lists), from Debian's scowl package"


def words(sources: Sources, *dialects: str, level: int) -> set[str]:
    """Plain lower-case words at least as common as `level`; 10 is the commonest."""
    folder = sources.debian(*SCOWL) / "usr/share/dict/scowl"
    return {
        word
        for dialect in dialects
        for path in folder.glob(f"{dialect}-words.*")
        if int(path.suffix[1:]) <= level
        for word in path.read_text(encoding="utf-8").split()
        if re.fullmatch("[a-z]+", word)
    }
