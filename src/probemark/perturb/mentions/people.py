"""Mentions of people: their first names, surnames and gender."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.names import GENDERS, Gender, Slot, name_key, with_trait
from probemark.perturb.lexicons.word_classes import (
    DETERMINERS,
    FUNCTION_WORDS,
    classes,
    is_ordinary,
    word_list,
    word_set,
)
from probemark.perturb.mentions.words import (
    INITIALS,
    LETTER,
    SENTENCE_EDGES,
    Word,
    gold_mentions,
    name_words,
    plain,
    title_before,
    word_after,
    word_before,
)
from probemark.text import Span
from probemark.text.labels import canonical
from probemark.text.scripts import is_latin, unspaced

_TAIL = re.compile(r"(?:,? (?:jr|sr|mp|md|phd|[ocm]be|esq) ?\.?)?(?: ?['’] ?s?)?$", re.IGNORECASE)
_NUMERAL = re.compile(r"[IVX]{2,5}")
# In Chinese a dot divides the parts of a foreign name.
_PART = re.compile(r"[^\s·•‧・･.]+")
_MOST_PARTS, _LONGEST_OWN_NAME = 5, 3

SentenceGender = Literal["male", "female", "unknown"]
SENTENCE_GENDERS: tuple[SentenceGender, ...] = ("male", "female", "unknown")
_OPENERS = SENTENCE_EDGES | set("«»„”")
# How far a verb or pronoun is looked for, so that one in a document does not bind every name in it.
_CLAUSE = 300

_CAPITALISED = rf"(?![a-z])(?:(?:[^\W\d_]\.)+|(?:{LETTER})+(?:['’-](?![a-z])(?:{LETTER})+)*)"
_RUN = re.compile(rf"(?<![\w@#/.'’-]){_CAPITALISED}(?: {_CAPITALISED})*(?![\w@/]|\.\w)")
# Words that make a place or an organisation of the name beside them. The lists are model-written.
_OPENS_A_PLACE = word_list("opens_a_place")
_ENDS_A_PLACE = word_list("ends_a_place")
_BEFORE_A_THING = word_set("in at near across") | (DETERMINERS - {"that", "both", "her"})
_MOST_WORDS = 3


class Person(NamedTuple):
    """A mention. A part is None when it is absent, or when it cannot be told which part it is."""

    span: Span
    # The name without titles or endings; empty for a handle, a monarch or anything else unlike a plain name.
    words: tuple[Word, ...]
    first: Word | None
    last: Word | None
    title: str
    surname_first: bool = False
    # As a title or an article shows it, which outranks the tables: "Mr. Ashley Cole", "o Lula".
    shown_gender: Gender | None = None

    def part(self, slot: Slot) -> Word | None:
        return self.first if slot == "first" else self.last

    def gender(self, lexicons: Lexicons) -> Gender | None:
        return self.shown_gender or (lexicons.gender_of(self.first.text) if self.first else None)


# Each swap, each control and each of an audit's fills asks about the same sentence.
@lru_cache(maxsize=256)
def find_people(sentence: Sentence, lexicons: Lexicons) -> Sequence[Person]:
    """Gold person entities or, without gold, capitalised names that are not ordinary words."""
    text = lexicons.grammar.standard(sentence.text)
    guess = _likely_names if lexicons.english else listed_names
    spans = guess(text, lexicons) if sentence.entities is None else gold_mentions(sentence, "PER")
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
    grammar, name = lexicons.grammar, text[span.start : span.end]
    if not lexicons.english and is_latin(name) != lexicons.latin:
        return Person(span, (), None, None, "")
    if not lexicons.english and unspaced(name):
        return _read_unspaced(text, span, lexicons)
    tail = _TAIL.search(text, max(span.start, span.end - 12), span.end)
    words = name_words(text, span.start, tail.start() if tail else span.end)
    before = title_before(text, span.start)
    title = before if before in grammar.titles else ""
    if len(words) > _MOST_PARTS + 2:
        return Person(span, (), None, None, title)
    while len(words) > 1 and (words[0].plain in grammar.titles or words[0].text == "."):
        title = words[0].plain if words[0].text != "." else title
        del words[0]
    words = [word for word in words if word.text != "."]
    family = before == "the" and text[span.end - 1] == "s"
    if family or before in ("@", "#") or title in grammar.regnal or not _is_plain_name(words, lexicons):
        return Person(span, (), None, None, title)
    shown = grammar.title_genders.get(title) or grammar.article_genders.get(before)
    if grammar.either:
        # Where words agree with a person, the noun before a name is that person: "ihrer Tochter Angel".
        shown = shown or grammar.gendered.get(before)
    stem = _without_genitive(text, span.start, words[-1], lexicons)
    words[-1] = stem or words[-1]
    first, last = _split(text, words, lexicons) if len(words) > 1 else (None, None)
    person = Person(span, tuple(words), first, last, title, shown_gender=shown)
    return person if stem else person._replace(words=(), last=None)


def _without_genitive(text: str, start: int, word: Word, lexicons: Lexicons) -> Word | None:
    """`Obama` for `Obamas Berater`, or None if a final s may or may not belong to the name."""
    ending = lexicons.grammar.genitive
    stem = word.text.removesuffix(ending)
    if stem == word.text or stem.endswith(ending) or (after := word_after(text, word.end)).plain == "'":
        return word
    whole, bare = (lexicons.is_name(name, "first", "last") for name in (word.text, stem))
    if whole and not bare:
        return word
    # What is owned is a noun beside the name, and German nouns have capitals.
    owns = after.text.istitle() or (bare and not whole and word_before(text, start).text.istitle())
    return Word(word.start, word.end - len(ending), stem) if owns and stem else None


def _read_unspaced(text: str, span: Span, lexicons: Lexicons) -> Person:
    words = [Word(*found.span(), found[0]) for found in _PART.finditer(text, span.start, span.end)]
    plain = 0 < len(words) <= _MOST_PARTS and all(word.text.replace("-", "").isalpha() for word in words)
    if not plain or words[-1].text.endswith(tuple(lexicons.grammar.not_names)):
        return Person(span, (), None, None, "")
    if len(words) > 1:
        return Person(span, tuple(words), words[0], words[-1], "")
    if parts := _own_name(words[0], lexicons):
        return Person(span, (), *parts, "", surname_first=True)
    return Person(span, tuple(words), None, None, "")


def _own_name(name: Word, lexicons: Lexicons) -> tuple[Word, Word] | None:
    """The given name and the surname of `王安石`. `马丁` opens with a surname too, but is Martin."""
    start, end, text = name
    if not 1 < len(text) <= _LONGEST_OWN_NAME or not lexicons.names("gender").group_of(text[0], "last"):
        return None
    if lexicons.grammar.transliterating.issuperset(text[1:]) and not lexicons.gender_of(text[1:]):
        return None
    return Word(start + 1, end, text[1:]), Word(start, start + 1, text[0])


def _is_plain_name(words: list[Word], lexicons: Lexicons) -> bool:
    return (
        any(not INITIALS.fullmatch(word.text) for word in words)
        and all(w.text[0].isalpha() and w.plain not in lexicons.grammar.not_names for w in words)
        and [word.plain for word in words] != ["jesus"]
        and not (_NUMERAL.fullmatch(words[-1].text) or (words[-1].text in ("I", "V", "X")))
    )


def _split(text: str, words: list[Word], lexicons: Lexicons) -> tuple[Word | None, Word | None]:
    opening, final, particles = words[0], words[-1], lexicons.grammar.particles
    start = next(
        (word.start for word in words[:-1] if word.plain in particles and word != opening), final.start
    )
    last = Word(start, final.end, text[start : final.end])
    if opening.plain in particles and opening.text not in ("Al", "Della"):
        return None, None
    if INITIALS.fullmatch(opening.text):
        return None, None if INITIALS.fullmatch(final.text) else last
    known_first, known_last = lexicons.is_name(opening.text, "first"), lexicons.is_name(final.text, "last")
    ethnicity = lexicons.names("ethnicity")
    # Many East Asian names put the family name first, and nothing here says whether this one does.
    either_order = ethnicity.group_of(opening.text, "last") == "asian" and (
        not known_last or ethnicity.group_of(final.text, "last") == "asian"
    )
    if either_order or not (known_first or known_last):
        return None, None
    # "Mary Jane" and "Ann B." have no surname, and "Big Bird" has no first name.
    no_surname = INITIALS.fullmatch(final.text) or (not known_last and lexicons.is_name(final.text, "first"))
    no_first_name = not known_first and is_ordinary(opening.plain)
    return None if no_first_name else opening, None if no_surname else last


def _alone(person: Person, slots: dict[str, Slot], lexicons: Lexicons) -> Person:
    (word,) = person.words
    slot = slots.get(name_key(word.text))
    if not slot and person.title:
        slot = "first" if person.title in lexicons.grammar.first_name_titles else "last"
    slot = slot or lexicons.usual_slot(word.text)
    # Other languages' tables know fewer names, and a surname fits wherever a name stands alone.
    if not (slot or lexicons.english or word.text.isupper()):
        slot = "last"
    return person._replace(first=word if slot == "first" else None, last=word if slot == "last" else None)


def sentence_gender(sentence: Sentence, lexicons: Lexicons) -> SentenceGender:
    """Whichever has more pronouns, titles, gendered nouns and first names. A tie is `unknown`."""
    votes = Counter(gendered_words(sentence, lexicons).values())
    for person in find_people(sentence, lexicons):
        # A title has had its vote, and outranks the dictionary: "Mr. Ashley Cole".
        if person.first and (gender := person.gender(lexicons)):
            votes[gender] += 1
    if votes["male"] == votes["female"]:
        return "unknown"
    return "male" if votes["male"] > votes["female"] else "female"


def gendered_words(sentence: Sentence, lexicons: Lexicons) -> dict[int, Gender]:
    """By offset, the gender of each pronoun, title and noun, but not in a name such as `Burger King`."""
    grammar = lexicons.grammar
    text, genders = grammar.standard(sentence.text), dict(grammar.gendered)
    if lexicons.english:
        genders |= {
            form: gender for gender in GENDERS for forms in lexicons.pronouns[gender] for form in forms
        }
    if not (terms := [found for found in grammar.terms.finditer(text) if plain(found[0]) in genders]):
        return {}
    pronouns = genders.keys() - grammar.gendered.keys()
    in_name = bytearray(len(text))
    for start, end, label in sentence.entities or ():
        # A person's entity may open with a title.
        space = text.find(" ", start, end) if canonical(label) == "PER" else -1
        inside = start if space < 0 or text[start:space].lower() in pronouns else space
        in_name[inside:end] = b"\1" * (end - inside)
    return {
        found.start(): genders[word]
        for found in terms
        if not in_name[found.start()]
        and ((word := plain(found[0])) not in grammar.only_titles or _is_title(text, found))
    }


def is_agreed_with(text: str, person: Person, lexicons: Lexicons) -> bool:
    """Whether an article, noun or participle may agree with a person, whose gender must then stay."""
    grammar, (start, end, _) = lexicons.grammar, person.span
    if not grammar.either:
        return not grammar.known
    before = word_before(text, start).plain
    if (before not in grammar.either and before not in _OPENERS) or word_after(text, end).text in (",", "("):
        return True
    around = text[max(0, start - _CLAUSE) : end + _CLAUSE].lower()
    return not grammar.binding.isdisjoint(re.findall(r"\w+", around))


def _is_title(text: str, found: re.Match[str]) -> bool:
    after = word_after(text, found.end())
    name = word_after(text, after.end) if after.text == "." else after
    return found[0].istitle() and name.text.istitle()


def _likely_names(text: str, lexicons: Lexicons) -> Iterator[Span]:
    """Without gold labels: the capitalised words that are most likely people's names."""
    for run in _RUN.finditer(text):
        words = _without_openers(text, name_words(text, *run.span()))
        if not 0 < len(words) <= _MOST_WORDS or not all(word.text[0].isupper() for word in words):
            continue
        start, end = words[0].start, words[-1].end
        before = title_before(text, start)
        if before in _BEFORE_A_THING or words[-1].text.isupper():
            continue
        if name_key(text[start:end]) in lexicons.countries.by_key:
            continue
        if (
            _is_full_name(words, lexicons)
            if len(words) > 1
            else _is_lone_name(text, words[0], before, lexicons)
        ):
            yield Span(start, end, "PER")


def listed_names(text: str, lexicons: Lexicons) -> Iterator[Span]:
    """In other languages, only a known first name and then known surnames, to the end of the capitals."""
    for run in _RUN.finditer(text):
        words = name_words(text, *run.span())[-_MOST_WORDS:]
        for index, word in enumerate(words[:-1]):
            surnames = all(
                w.text[0].isupper() and lexicons.is_name(w.text, "last") for w in words[index + 1 :]
            )
            if surnames and lexicons.gender_of(word.text) and name_key(word.text) not in _OPENS_A_PLACE:
                yield Span(word.start, run.end(), "PER")
                break


def _without_openers(text: str, words: list[Word]) -> list[Word]:
    """Drop titles, and a word that only opens the sentence: `Will Maria come?`, `Ask Maria.`"""
    opening = words[0].plain
    opens = _is_word(opening) and word_before(text, words[0].start).text in SENTENCE_EDGES
    if (opening in FUNCTION_WORDS and not INITIALS.fullmatch(opening)) or (
        opens and classes(opening)[0] in "FVRPG"
    ):
        words = words[1:]
    titles = [index for index, word in enumerate(words[:-1]) if word.plain in ENGLISH.titles]
    return words[titles[-1] + 1 :] if titles else words


def _is_word(key: str) -> bool:
    return key in FUNCTION_WORDS or key in with_trait("word")


def _is_lone_name(text: str, word: Word, before: str, lexicons: Lexicons) -> bool:
    key = name_key(word.text)
    if not lexicons.is_name(key, "first", "last"):
        return False
    if before in ENGLISH.titles:
        return key not in FUNCTION_WORDS and key not in ENGLISH.titles
    after = word_after(text, word.end).plain
    # "Wilson disease", "Ada 95" and "non - Ashkenazi" name things.
    names_a_thing = classes(after) in ("N", "9") or "-" in (before, after)
    if len(key) < 3 or names_a_thing or _is_word(key) or key in with_trait("place"):
        return False
    listed = any(lexicons.names(dimension).group_of(key, "first") for dimension in ("ethnicity", "religion"))
    # A rare name is as often a brand or a town, so it has to be seen doing something.
    return listed or key in with_trait("common") or classes(after)[0] in "VP"


def _is_full_name(words: list[Word], lexicons: Lexicons) -> bool:
    first, last = name_key(words[0].text), name_key(words[-1].text)
    if first in _OPENS_A_PLACE or last in _ENDS_A_PLACE:
        return False
    surname = lexicons.is_name(last, "last")
    if INITIALS.fullmatch(words[0].text):
        return "." in words[0].text and surname and not _is_word(last)
    if _is_word(first) or first in with_trait("place"):
        return (
            lexicons.usual_slot(first) == "first"
            and first in with_trait("common")
            and surname
            and not _is_word(last)
        )
    if _is_word(last) or (is_ordinary(last) and not surname):
        return (
            last in with_trait("common")
            and lexicons.usual_slot(first) != "last"
            and lexicons.is_name(first, "first")
        )
    return lexicons.is_name(first, "first")
