"""American and British spellings, paired by rule."""

import re
from collections.abc import Iterator

from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_notice, write_table
from lexicon_builders.wordlists import SCOWL, SCOWL_CREDIT, words

RULES = (
    ("iz", "is"), ("yz", "ys"), ("or", "our"), ("er", "re"), ("ered", "red"), ("ering", "ring"),
    ("l", "ll"), ("ll", "l"), ("ense", "ence"), ("e", "ae"), ("e", "oe"), ("og", "ogue"),
    ("gray", "grey"), ("mold", "mould"), ("molt", "moult"), ("plow", "plough"), ("skept", "scept"),
    ("sulf", "sulph"), ("coz", "cos"), ("pajam", "pyjam"), ("mustach", "moustach"),
)  # fmt: skip
IRREGULAR = {
    "airplane": "aeroplane",
    "airplanes": "aeroplanes",
    "aluminum": "aluminium",
    "jewelry": "jewellery",
    "aging": "ageing",
    "artifact": "artefact",
    "artifacts": "artefacts",
    "catalog": "catalogue",
    "catalogs": "catalogues",
    "gray": "grey",
    "theater": "theatre",
    "theaters": "theatres",
}
# Different words that the rules happen to pair.
NOT_PAIRS = {
    "cardie", "costumier", "fayer", "manila", "novene", "patine", "performative", "prize", "prized", "prizes",
    "prizing", "snowshed", "trabecule",
}  # fmt: skip
# The American word has senses in which Britain spells it the same, so these convert one way.
ONLY_TO_AMERICAN = {
    "check": "cheque", "curb": "kerb", "license": "licence", "meter": "metre", "practice": "practise",
    "program": "programme", "tire": "tyre",
}  # fmt: skip


def build(sources: Sources) -> None:
    shared = words(sources, "english", level=60)
    american, british = words(sources, "american", level=60), words(sources, "british", level=60)
    only_british = british - american - shared
    pairs = dict(IRREGULAR)
    for word in sorted(american - british - shared - NOT_PAIRS):
        once = list(_respellings(word))
        twice = [again for respelt in once for again in _respellings(respelt)]
        if match := next((respelt for respelt in once + twice if respelt in only_british), None):
            pairs.setdefault(word, match)
    one_way = [(us + s, uk + s, "one way") for us, uk in ONLY_TO_AMERICAN.items() for s in ("", "s")]
    write_table(
        "en/spelling",
        sorted([*pairs.items(), *one_way]),
        columns='American spelling, British spelling, and "one way" if only the second may be converted.',
        source=f"{SCOWL_CREDIT}, paired by model-written rules, with a few model-written pairs.",
        licence="permissive; see licences/scowl.txt.",
        limits="spelling only, not vocabulary; British -ize spellings count as American.",
    )
    write_notice("scowl", (sources.debian(*SCOWL) / "usr/share/doc/scowl/copyright").read_text("utf-8"))


def _respellings(word: str) -> Iterator[str]:
    for old, new in RULES:
        for match in re.finditer(old, word):
            yield word[: match.start()] + new + word[match.end() :]
