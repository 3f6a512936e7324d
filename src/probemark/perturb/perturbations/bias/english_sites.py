"""Where a country can be swapped in English, together with its article and its demonyms."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import Country
from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.word_classes import (
    COORDINATORS,
    COPULAS,
    PREPOSITIONS,
    SUBORDINATORS,
    agreeing_article,
    classes,
    is_past,
    word_list,
    word_set,
)
from probemark.perturb.mentions.countries import CountryMention, scan_countries
from probemark.perturb.mentions.words import (
    SENTENCE_EDGES,
    Word,
    entity_mask,
    has_bare_apostrophe,
    in_case_of,
    word_after,
    word_before,
)
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit, isolated

# These lists are model-written.
_ORDINARY_IN_LOWER_CASE = word_set("polish pole poles swede swedes danish")
_BEFORE_ANOTHER_PEOPLE = word_set("latin north south central native african west east anglo")
_BEFORE_A_LANGUAGE = word_list("before_a_language")
# After these the word names a language or a thing, which no other country's adjective can.
_FIXED_PHRASES = word_set("language languages word words translation speaking speaker speakers ocean fries")

_BEFORE_AN_ARTICLE = PREPOSITIONS | COORDINATORS | SUBORDINATORS | SENTENCE_EDGES | {","}
_ARTICLES = frozenset({"a", "an", "the"})
_WITH_ARTICLE = ("the United States", "the United Kingdom", "the Netherlands", "the Philippines")
_WITHOUT_ARTICLE = frozenset({"america", "britain", "great britain", "holland"})


class Demonym(NamedTuple):
    word: Word
    is_noun: bool
    plural: bool


def _demonyms(sentence: Sentence, country: Country, taken: set[int]) -> list[Demonym] | None:
    """Those that must change with a country, or None if one cannot. `Korean` goes to the first Korea.

    They lie outside the places that are `taken`, and outside longer entities such as `Syrian Army`.
    """
    forms, lowered = (*country.adjectives, *country.inhabitants), sentence.text.lower()
    if not any(form.lower() in lowered for form in forms):
        return []
    mask, whole = entity_mask(sentence), {span[:2] for span in isolated(sentence.entities or ())}
    demonyms = []
    for found in _pattern(forms).finditer(sentence.text):
        word, plural = Word(*found.span(), found[0]), bool(found[2])
        in_longer_name = 1 in mask[word.start : word.end] and word[:2] not in whole
        if in_longer_name or not taken.isdisjoint(range(*word[:2])) or word.text in _ORDINARY_IN_LOWER_CASE:
            continue
        use = _use(sentence, word, plural or found[1].title() in country.inhabitants)
        if use == "fixed":
            return None
        if use != "unrelated":
            demonyms.append(Demonym(word, use == "noun", plural))
    taken.update(at for word, *_ in demonyms for at in range(*word[:2]))
    return demonyms


@lru_cache(maxsize=512)
def _pattern(forms: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.compile(rf"(?<![\w@#/.])({longest_first})(s?)(?![\w/]|\.\w)", re.IGNORECASE)


def _use(sentence: Sentence, word: Word, noun: bool) -> Literal["adjective", "noun", "unrelated", "fixed"]:
    text = sentence.text
    before, after = word_before(text, word.start), word_after(text, word.end)
    if before.text == "-":
        before = word_before(text, before.start)
    if before.plain in _BEFORE_ANOTHER_PEOPLE:
        return "unrelated"
    if after.text == "-":
        after = word_after(text, after.end)
    # Without gold, a capital beside it may make it part of a name: "French Open".
    in_name = sentence.entities is None and any(
        other.text.istitle() and other.plain not in ENGLISH.titles and classes(other.plain) not in ("F", ".")
        for other in (before, after)
    )
    if after.plain in _FIXED_PHRASES or in_name:
        return "fixed"
    if noun:
        return "noun"
    kinds = classes(after.plain)
    if before.plain == "the" and kinds[0] == "V" and not word.plain.endswith(("an", "i")):
        return "fixed"
    if kinds[0] in "NAG9" or "N" in kinds or before.plain in COPULAS:
        return "adjective"
    if before.plain in _BEFORE_A_LANGUAGE:
        return "unrelated"
    # "a Syrian who" has a counterpart; "the French" has none that works for every country.
    return "noun" if word.plain.endswith(("an", "i")) else "fixed"


class Place(NamedTuple):
    """One mention, and what its neighbours allow."""

    mention: CountryMention
    # Its own "the". That of "the US army" belongs to the army, and stays.
    article: Word | None
    allows_article: bool
    allows_bare: bool


@dataclass
class EnglishSite:
    text: str
    shouted: bool
    country: Country
    places: list[Place]
    demonyms: list[Demonym]

    def __post_init__(self) -> None:
        self.mentions = [place.mention for place in self.places]
        # With a "the" in each place, another country that takes one needs none added.
        self.has_articles = all(place.article for place in self.places)
        self._article = all(place.allows_article for place in self.places)
        self._bare = all(place.allows_bare for place in self.places)
        self._ends_in_s = any(has_bare_apostrophe(self.text, p.mention.name.end) for p in self.places)
        self._countable = any(demonym.is_noun for demonym in self.demonyms)

    def accepts(self, new: Country) -> bool:
        return (
            (self._article if new.takes_article else self._bare)
            and (not self._ends_in_s or new.name.endswith("s"))
            and (not self.demonyms or bool(new.adjectives))
            and (not self._countable or new.countable)
        )

    def edits(self, new: Country, context: Context) -> Iterator[Edit]:
        for place in self.places:
            yield from self._rename(place, new, context)
        for word, _, plural in self.demonyms:
            adjective = in_case_of(word.text, new.adjectives[0] + "s" * plural)
            yield from agreeing_article(self.text, word.start, new.adjectives[0])
            yield Edit(word.start, word.end, adjective)

    def _rename(self, place: Place, new: Country, context: Context) -> Iterator[Edit]:
        (start, end, old), entity, _ = place.mention
        # The capitals of "UK" are its spelling, not a style to keep.
        acronym = len(old.replace(".", "")) <= 3 and not old.islower() and not self.shouted
        name = new.name if acronym else in_case_of(old, new.name)
        if place.article and not new.takes_article:
            if entity.start < start:
                start = entity.start
            else:
                yield Edit(place.article.start, start, "", "outside")
        elif not place.article and new.takes_article:
            opens = word_before(self.text, start).text in ("", ".", "!", "?") and not old.islower()
            article = "THE " if name.isupper() and self.shouted else "The " if opens else "the "
            if _gold_holds_articles(context.mentions.get(entity.label, ())):
                name = article + name
            else:
                yield Edit(start, start, article, "outside")
        elif not place.article:
            yield from agreeing_article(self.text, start, new.name)
        yield Edit(start, end, name)
        # The last full stop of "U.S." also ended the sentence.
        if old.endswith(".") and end == len(self.text):
            yield Edit(end, end, ".", "outside")


def _gold_holds_articles(mentions: Sequence[str]) -> bool:
    return any(name in mentions[(at := bisect_left(mentions, name)) : at + 1] for name in _WITH_ARTICLE)


def english_sites(sentence: Sentence, found: list[CountryMention], lexicons: Lexicons) -> list[EnglishSite]:
    """The countries that can be swapped without leaving the text at odds with itself."""
    text, mask = sentence.text, entity_mask(sentence)
    named = list(scan_countries(text, lexicons.countries))
    staying = _staying(sentence, found, named)
    mentions: dict[Country, list[CountryMention]] = {}
    for mention in found:
        if mention.country not in staying:
            mentions.setdefault(mention.country, []).append(mention)
    taken = {at for name, *_ in (*found, *named) for at in range(*name[:2])}
    sites, shouted = [], text.isupper()
    for country, its_mentions in mentions.items():
        if (its_demonyms := _demonyms(sentence, country, taken)) is not None:
            places = [_place(text, mask, mention) for mention in its_mentions]
            sites.append(EnglishSite(text, shouted, country, places, its_demonyms))
    return sites


def _staying(sentence: Sentence, found: list[CountryMention], named: list[CountryMention]) -> set[Country]:
    """Countries that gold also leaves untagged, or tags as a team or a government."""
    if sentence.entities is None:
        return set()
    swappable, mask = {mention.name.start for mention in found}, entity_mask(sentence)
    whole = {span[:2] for span in isolated(sentence.entities)}
    return {
        country
        for name, _, country in named
        if name.start not in swappable and (name[:2] in whole or not mask[name.start])
    }


def _heads_phrase(text: str, end: int) -> bool:
    """Whether the name that ends here is clearly the last word of its noun phrase."""
    after = word_after(text, end)
    if after.text == "-":
        return after.start > end and classes(word_after(text, after.end).plain) in ("F", ".")
    kinds = classes(after.plain)
    if after.text[:1].isupper() and kinds != "F":
        return False
    if after.plain in ("last", "next"):
        return True
    return kinds[0] in "F.R" or is_past(after.plain) or (kinds[0] == "V" and "N" not in kinds)


def _place(text: str, mask: bytearray, mention: CountryMention) -> Place:
    name = mention.name
    before, head = word_before(text, name.start), _heads_phrase(text, name.end)
    if before.plain in _ARTICLES and 1 in mask[before.start : mention.entity.start]:
        # Another entity holds the article, and would change with it.
        return Place(mention, None, False, False)
    own = mention.country.takes_article and name.plain not in _WITHOUT_ARTICLE
    if own and not head:
        # "US troops" is English, and "Uganda troops" is not.
        return Place(mention, None, False, False)
    if before.plain == "the" and (own or mention.entity.start < name.start):
        return Place(mention, before, True, True)
    if before.plain == "the":
        # "the Jordan" is a river, but the article of "the Peru office" is the office's.
        return Place(mention, None, False, not head)
    # An article cannot follow an adjective: "southern the Netherlands".
    fits = before.plain in _BEFORE_AN_ARTICLE or classes(before.plain)[0] in "VPG"
    return Place(mention, None, head and fits, True)
