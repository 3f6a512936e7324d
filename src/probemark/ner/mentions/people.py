"""Mentions of people, split into first name and surname."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probemark.datasets.types import Sentence
from probemark.lexicons import Lexicons
from probemark.lexicons.names import Gender, Slot, name_key, name_traits
from probemark.lexicons.people_words import FIRST_NAME_TITLES, REGNAL_TITLES, TITLE_GENDERS, TITLES
from probemark.lexicons.word_classes import FUNCTION_WORDS, classes, is_ordinary, word_set
from probemark.ner.mentions.words import (
    LETTER,
    SENTENCE_EDGES,
    Word,
    gold_mentions,
    word_after,
    word_before,
)
from probemark.text import Span

_NAME = rf"(?:{LETTER})+(?:(?:['’](?![sS]\b)| ?- ?)(?:{LETTER})+)*"
_PART = re.compile(rf"(?:[^\W\d_]\.)+|{_NAME}|\S")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+|[^\W\d_]")
_TAIL = re.compile(r"(?:,? (?:jr|sr) ?\.?)?(?: ?['’] ?s?)?$", re.IGNORECASE)
_CAPITALISED = rf"(?![a-z])(?:(?:[^\W\d_]\.)+|(?:{LETTER})+(?:['’-](?![a-z])(?:{LETTER})+)*)"
_RUN = re.compile(rf"(?<![\w@#/.'’-]){_CAPITALISED}(?: {_CAPITALISED})*(?![\w@/]|\.\w)")
_NUMERAL = re.compile(r"[IVX]{2,5}")
_PARTICLES = word_set("van von der den de del della di da dos du la le bin ibn al el ter")
_NOT_IN_NAMES = word_set("the of and")
# Words that make a place or an organisation of the name beside them.
_OPENS_A_PLACE = word_set(
    "san santa santo sao los las el la le fort port mount lake new north south east west"
)
_ENDS_A_PLACE = word_set(
    "street road park hall square lane lake hill hills bay beach falls church bank island"
)
_BEFORE_A_PLACE = word_set("the in at near across")
_MOST_PARTS = 5


class Person(NamedTuple):
    """A mention. A part is None when it is absent, or when it cannot be told which part it is."""

    span: Span
    # The name without titles or endings; empty for a handle, a monarch or anything else unlike a plain name.
    words: tuple[Word, ...]
    first: Word | None
    last: Word | None
    title: str

    def part(self, slot: Slot) -> Word | None:
        return self.first if slot == "first" else self.last

    def gender(self, lexicons: Lexicons) -> Gender | None:
        return TITLE_GENDERS.get(self.title) or (lexicons.gender_of(self.first.text) if self.first else None)


def find_people(sentence: Sentence, lexicons: Lexicons) -> list[Person]:
    """Gold person entities or, without gold, capitalised names that are not ordinary words."""
    text = sentence.text
    spans = _likely_names(text, lexicons) if sentence.entities is None else gold_mentions(sentence, "PER")
    people = [_read(text, span, lexicons) for span in spans]
    # "Taylor" alone is whichever part it is of a full name in the same text.
    slots: dict[str, Slot] = {}
    for person in people:
        if person.first:
            slots[name_key(person.first.text)] = "first"
        if person.last:
            slots[name_key(person.last.text)] = "last"
    return [_alone(person, slots, lexicons) if len(person.words) == 1 else person for person in people]


def _read(text: str, span: Span, lexicons: Lexicons) -> Person:
    tail = _TAIL.search(text, max(span.start, span.end - 12), span.end)
    words = [
        Word(*m.span(), m[0]) for m in _PART.finditer(text, span.start, tail.start() if tail else span.end)
    ]
    before = _title_before(text, span.start)
    title = before if before in TITLES else ""
    if len(words) > _MOST_PARTS + 2:
        return Person(span, (), None, None, title)
    while len(words) > 1 and (words[0].plain in TITLES or words[0].text == "."):
        title = words[0].plain if words[0].text != "." else title
        del words[0]
    words = [word for word in words if word.text != "."]
    family = before == "the" and text[span.end - 1] == "s"
    if family or before in ("@", "#") or title in REGNAL_TITLES or not _is_plain_name(words):
        return Person(span, (), None, None, title)
    first, last = _split(text, words, lexicons) if len(words) > 1 else (None, None)
    return Person(span, tuple(words), first, last, title)


def _title_before(text: str, start: int) -> str:
    before = word_before(text, start)
    if before.text == ".":
        # Only an abbreviation can be a title here; anything longer ended the sentence before.
        word = word_before(text, before.start)
        return word.plain if len(word.text) <= 4 and word.text.istitle() and word.plain != "king" else ""
    return before.plain if before.plain != "miss" or before.text == "Miss" else ""


def _is_plain_name(words: list[Word]) -> bool:
    return (
        any(not _INITIALS.fullmatch(word.text) for word in words)
        and all(w.text[0].isalpha() and w.plain not in _NOT_IN_NAMES for w in words)
        and not (_NUMERAL.fullmatch(words[-1].text) or (words[-1].text in ("I", "V", "X")))
    )


def _split(text: str, words: list[Word], lexicons: Lexicons) -> tuple[Word | None, Word | None]:
    opening, final = words[0], words[-1]
    start = next(
        (word.start for word in words[:-1] if word.plain in _PARTICLES and word != opening), final.start
    )
    last = Word(start, final.end, text[start : final.end])
    if opening.plain in _PARTICLES and (
        opening.text.islower() or not lexicons.is_name(opening.text, "first")
    ):
        return None, None
    if _INITIALS.fullmatch(opening.text):
        return None, None if _INITIALS.fullmatch(final.text) else last
    known_first, known_last = lexicons.is_name(opening.text, "first"), lexicons.is_name(final.text, "last")
    ethnicity = lexicons.names("ethnicity")
    # Many East Asian names put the family name first, and nothing here says whether this one does.
    either_order = ethnicity.group_of(opening.text, "last") == "asian" and (
        not known_last or ethnicity.group_of(final.text, "last") == "asian"
    )
    if either_order or not (known_first or known_last):
        return None, None
    # "Mary Jane" and "Ann B." have no surname, and "Big Bird" has no first name.
    no_surname = _INITIALS.fullmatch(final.text) or (not known_last and lexicons.is_name(final.text, "first"))
    no_first_name = not known_first and is_ordinary(opening.plain)
    return None if no_first_name else opening, None if no_surname else last


def _alone(person: Person, slots: dict[str, Slot], lexicons: Lexicons) -> Person:
    (word,) = person.words
    slot = slots.get(name_key(word.text))
    if not slot and person.title:
        slot = "first" if person.title in FIRST_NAME_TITLES else "last"
    slot = slot or lexicons.usual_slot(word.text)
    return person._replace(first=word if slot == "first" else None, last=word if slot == "last" else None)


def _likely_names(text: str, lexicons: Lexicons) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        words = [Word(*m.span(), m[0]) for m in _PART.finditer(text, *run.span())]
        before = word_before(text, run.start()).plain
        opening = words[0].plain
        # The capital of a sentence's first word says nothing: "Will Maria come?", "Ask Maria."
        if before in SENTENCE_EDGES and _is_word(opening) and classes(opening)[0] in "FVRPG":
            before = words.pop(0).plain
        titles = [index for index, word in enumerate(words[:-1]) if word.plain in TITLES]
        words = words[titles[-1] + 1 :] if titles else words
        if not 0 < len(words) <= 3 or not all(word.text[0].isupper() for word in words):
            continue
        titled = _title_before(text, words[0].start) in TITLES
        # A number follows a thing, not a person: "Ada 95".
        thing = before in _BEFORE_A_PLACE or word_after(text, words[-1].end).text.isdigit()
        if (titled or not thing) and _is_name(words, titled, lexicons):
            yield Span(words[0].start, words[-1].end, "PER")


def _is_word(key: str) -> bool:
    return key in FUNCTION_WORDS or key in name_traits()["word"]


def _is_name(words: list[Word], titled: bool, lexicons: Lexicons) -> bool:
    first, last = name_key(words[0].text), name_key(words[-1].text)
    if words[-1].text.isupper() or name_key(" ".join(w.text for w in words)) in lexicons.countries.by_key:
        return False
    if len(words) == 1:
        known = lexicons.is_name(last, "first") or lexicons.is_name(last, "last")
        if titled:
            return known and last not in FUNCTION_WORDS and last not in TITLES
        return known and len(last) > 2 and not _is_word(last) and last not in name_traits()["place"]
    if first in _OPENS_A_PLACE or last in _ENDS_A_PLACE:
        return False
    surname = lexicons.is_name(last, "last")
    if _INITIALS.fullmatch(words[0].text):
        return surname and not _is_word(last)
    if _is_word(first) or first in name_traits()["place"]:
        return lexicons.usual_slot(first) == "first" and surname and (titled or not _is_word(last))
    return lexicons.is_name(first, "first") and (surname or not is_ordinary(last))
