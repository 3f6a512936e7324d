"""Telling entity tags from other columns, and reading them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal

from probemark.data import tags
from probemark.data.checks import BadRow, shown
from probemark.data.collector import Collector
from probemark.data.tokens import SPECIAL_TOKENS
from probemark.errors import InputError

Kind = Literal["tags", "bare tags", "ids", "grammar", "other"]

_TYPE = re.compile(r"\w(?:[\w\-./:&'+()$ ]{0,98}[\w)$+])?")
_SECOND_TAG = re.compile(r"[ +/:](?:[BI]-\w|O(?: |$))")
_INTEGER = re.compile(r"-?[0-9]{1,9}(?:\.0)?")
_CHUNKS = ("NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "LST", "UCP", "NC", "VC", "PC")
_PARTS_OF_SPEECH = """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP
SYM TO UH
VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB -X- -LRB- -RRB- HYPH ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART
PRON PROPN PUNCT SCONJ VERB X N V Art Prep Punc Adj Adv Pron Conj Num NE ART APPR VVFIN VAFIN ADJA"""
_GRAMMAR = frozenset(_PARTS_OF_SPEECH.split())
_USUAL_TYPES = frozenset({"PER", "PERSON", "LOC", "LOCATION", "GPE", "ORG", "ORGANIZATION", "MISC"})
_UNLABELLED_IDS = (-1, -100)
_PIECE_TAGS = ("X", *SPECIAL_TOKENS)


@lru_cache(maxsize=4096)
def is_tag(value: str) -> bool:
    """Whether this is O or a tag with a prefix."""
    prefix, label = tags.split(value)
    return prefix == "O" or bool(prefix and _TYPE.fullmatch(label) and not _SECOND_TAG.search(label))


def is_integer(value: str) -> bool:
    return _INTEGER.fullmatch(value) is not None


def kind_of(values: Sequence[str]) -> Kind:
    """What a column holds, judged by most of its values so that a few bad rows do not hide it."""
    counts = Counter(value for value in values if value)
    total = counts.total()
    if not total:
        return "other"
    inside = Counter({value: n for value, n in counts.items() if value not in ("O", "o", "_", "-")})
    prefixed = Counter({value: n for value, n in inside.items() if is_tag(value)})
    if any(len(value) > 1 for value in prefixed):
        # Beside real tags, these mark word pieces and special tokens.
        inside = Counter({value: n for value, n in inside.items() if value not in _PIECE_TAGS})
    named = Counter({value: n for value, n in inside.items() if any(map(str.isalnum, value))})
    grammar = sum(n for value, n in named.items() if value in _GRAMMAR or tags.split(value)[1] in _CHUNKS)
    if grammar > 0.7 * named.total():
        return "grammar"
    outside = counts["O"] + counts["o"]
    if not inside:
        return "tags" if outside else "other"
    # A lone B or I is also a word, so it counts only where nearly everything is a tag.
    typed = any(len(value) > 1 for value in prefixed)
    if prefixed.total() >= (0.5 if typed else 0.8) * inside.total() or (typed and 2 * outside >= total):
        return "tags" if outside or typed or len(prefixed) > 1 else "other"
    if sum(n for value, n in counts.items() if is_integer(value)) >= 0.9 * total:
        return "ids"
    usual = sum(n for value, n in inside.items() if value in _USUAL_TYPES)
    words = sum(n for value, n in inside.items() if _TYPE.fullmatch(value) and " " not in value)
    if words >= 0.8 * inside.total() and (4 * counts["O"] >= total or 2 * usual > inside.total()):
        return "bare tags"
    return "other"


def outermost(columns: Mapping[str, Sequence[str]], source: str) -> str:
    """Of several tag columns, the one whose entities enclose the others'."""
    spans = {
        name: tags.decode([tag if tag.strip("_-") else "O" for tag in column])
        for name, column in columns.items()
    }
    outer = max(spans, key=lambda name: sum(span.end - span.start for span in spans[name]))
    places = {span[:2] for span in spans[outer]}
    for name, inner in spans.items():
        if inner and inner != spans[outer] and 2 * sum(span[:2] in places for span in inner) > len(inner):
            first, second = sorted((outer, name), key=list(spans).index)
            cause = (
                f"columns {first} and {second} both hold entity tags, and neither is nested in the other. "
                "Choose the gold one with --tag-column."
            )
            raise InputError.at(source, None, cause)
    return outer


class TagReader:
    """Turns the cells of one column into tags. None stands for an unlabelled token."""

    def __init__(self, sample: Sequence[str], names: Sequence[str] | None, out: Collector) -> None:
        kind = kind_of(sample)
        numbers = {int(float(value)) for value in sample if is_integer(value)}
        if kind == "ids" and names is None and numbers - set(_UNLABELLED_IDS):
            cause = "the tags are numbers. Give their names in order, as in --tag-names O,B-PER,I-PER"
            raise out.error(cause)
        self.names = names
        self.numbered = kind == "ids"
        self.prefixed = kind == "tags"
        # Some corpora write _ or - for O. Beside O, they would mean something else.
        self._outside = () if "O" in sample else ("_", "-")
        self.known: dict[str, str | None] = {"O": "O"}
        if out.layout.tokens == "pieces":
            self.known |= dict.fromkeys((*_PIECE_TAGS, "-100"), "O")

    def read(self, cell: str) -> str | None:
        if cell not in self.known:
            self.known[cell] = self._parse(cell.strip())
        return self.known[cell]

    def accepts(self, cell: str) -> bool:
        """Whether this is surely a tag. Any word could be a bare tag, so only those seen before count."""
        return cell in self.known or is_tag(cell) or (self.numbered and is_integer(cell))

    def _parse(self, value: str) -> str | None:
        if not value:
            raise BadRow("a tag is missing")
        if is_integer(value):
            return self._named(int(float(value)))
        if value in self._outside:
            return "O"
        if is_tag(value) or (not self.prefixed and not self.numbered and _TYPE.fullmatch(value)):
            return "O" if value == "o" else value
        hint = ". It marks word pieces, which must be joined into words" * (value == "X")
        raise BadRow(f"{shown(value)} is not a tag such as O or B-PER{hint}")

    def _named(self, number: int) -> str | None:
        if number in _UNLABELLED_IDS:
            return None
        if self.names is None:
            raise BadRow(f"the tag is the number {number}" + (", not the letter O" if number == 0 else ""))
        if not 0 <= number < len(self.names):
            raise BadRow(f"tag {number} has no name: the {len(self.names)} names are numbered from 0")
        return self.names[number]
