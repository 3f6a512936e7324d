"""The words around a position, in plain or tokenised text."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.word_classes import indefinite_article
from probemark.text import Span, isolated
from probemark.text.labels import canonical

LETTER = r"[^\W\d_][\u0300-\u036f]*"
_CHARACTER = r"[\w\u0300-\u036f]"
TOKEN = re.compile(
    rf"""(?:https?://|www\.)\S+ | [@\#]\w+
    | \w+?(?=n\ ?['’]\ ?t\b) | n\ ?['’]\ ?t\b | ['’]\ ?(?:s|d|ll|re|ve|m)\b
    | {_CHARACTER}+(?:-{_CHARACTER}+)* | \S""",
    re.VERBOSE | re.IGNORECASE,
)
INITIALS = re.compile(r"(?:[^\W\d_]\.)+|[^\W\d_]|[A-Z]{2}")
_NAME_WORD = re.compile(rf"(?:[^\W\d_]\.)+|(?:{LETTER})+(?:(?:['’](?![sS]\b)| ?- ?)(?:{LETTER})+)*|\S")
SENTENCE_EDGES = frozenset(["", ".", "!", "?", ":", ";", '"', "“", "…"])
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]|\n\s*\n")
_REACH = 32


class Word(NamedTuple):
    start: int
    end: int
    text: str

    @property
    def plain(self) -> str:
        return plain(self.text)


def plain(token: str) -> str:
    """Lower case, with one spelling for each contraction."""
    return token.lower() if token.isalpha() else token.lower().replace("’", "'").replace(" ", "")


def word_after(text: str, position: int) -> Word:
    found = TOKEN.search(text, position, position + _REACH)
    return Word(*found.span(), found[0]) if found else Word(position, position, "")


def word_before(text: str, position: int) -> Word:
    window = text[max(0, position - _REACH) : position].rstrip()
    end = max(0, position - _REACH) + len(window)
    tokens = TOKEN.findall(window.rpartition(" ")[2])
    return Word(end - len(tokens[-1]), end, tokens[-1]) if tokens else Word(position, position, "")


def name_words(text: str, start: int, end: int) -> list[Word]:
    """Split a name, keeping `J.R.`, `O'Neil` and `Jean - Paul` whole."""
    return [Word(*found.span(), found[0]) for found in _NAME_WORD.finditer(text, start, end)]


def title_before(text: str, start: int) -> str:
    """The word before a name, in lower case, looking past the full stop of `Mr.`."""
    before = word_before(text, start)
    if before.text == ".":
        # Only an abbreviation can be a title here; anything longer ended the sentence before.
        word = word_before(text, before.start)
        return word.plain if len(word.text) <= 4 and word.text.istitle() and word.plain != "king" else ""
    return before.plain if before.plain != "miss" or before.text == "Miss" else ""


def in_case_of(old: str, new: str) -> str:
    """`new`, a name as it is usually spelt, in capitals or lower case if `old` is."""
    return new.lower() if old.islower() else new.upper() if old.isupper() and len(old) > 1 else new


def has_bare_apostrophe(text: str, end: int) -> bool:
    """Whether the name that ends here is made possessive as in `James' hat`."""
    return text[end - 1] in "sS" and word_after(text, end).plain == "'"


def gold_mentions(sentence: Sentence, label: str) -> list[Span]:
    """The entities of one canonical type, in order, except those that overlap another."""
    return [span for span in isolated(sentence.entities or ()) if canonical(span.label) == label]


def sentence_spans(sentence: Sentence) -> list[tuple[int, int]]:
    """The sentences of a text. None ends inside an entity, or after a title or an initial."""
    text, mask, cuts = sentence.text, entity_mask(sentence), [0]
    for found in _SENTENCE_END.finditer(text):
        word = title_before(text, found.start() + 1) if found[0][0] == "." else ""
        if not mask[found.start()] and len(word) != 1 and word not in ENGLISH.titles:
            cuts.append(found.end())
    return [span for span in pairwise([*cuts, len(text)]) if span[0] < span[1]]


def entity_mask(sentence: Sentence) -> bytearray:
    """1 for each character inside a gold entity."""
    mask = bytearray(len(sentence.text))
    for start, end, _ in sentence.entities or ():
        mask[start:end] = b"\1" * (end - start)
    return mask


def name_fit(text: str, places: Sequence[Word], lexicons: Lexicons) -> Callable[[str], bool]:
    """Whether a name suits what is beside its places (`an`, `d'`, a genitive), so that needs no edit."""
    before = {word_before(text, place.start).plain for place in places} if lexicons.english else set()
    articles = before & {"a", "an"}
    ends_in_s = any(has_bare_apostrophe(text, place.end) for place in places)
    rules = {rule for place in places for rule in lexicons.grammar.name_rules(text, place.start, place.end)}
    return lambda name: (
        (not articles or indefinite_article(name) in articles)
        and (not ends_in_s or name[-1] == "s")
        and all(rule.search(name) for rule in rules)
    )
