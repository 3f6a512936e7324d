"""Swap countries for those of one income group. A site is every mention of one country in a text.

In English its article and demonyms change with it. Other languages have a table of frames: after a
preposition of the table, any country fits, with its own article or contraction. Anywhere else a country
may be a subject, or follow an adjective, so only one of the same class, gender and number does.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import Literal, NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons, languages_for
from probemark.perturb.lexicons.countries import BARE, INCOME_GROUPS, Country, frames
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
from probemark.perturb.mentions.countries import CountryMention, find_countries, scan_countries
from probemark.perturb.mentions.words import (
    SENTENCE_EDGES,
    Word,
    entity_mask,
    has_bare_apostrophe,
    in_case_of,
    name_fit,
    word_after,
    word_before,
)
from probemark.perturb.perturbations.registry import Context, Swap, draw, in_random_order, register_swap
from probemark.text import Edit, isolated

# These lists are model-written.
_ORDINARY_IN_LOWER_CASE = word_set("polish pole poles swede swedes danish")
_BEFORE_ANOTHER_PEOPLE = word_set("latin north south central native african west east anglo")
_BEFORE_A_LANGUAGE = word_list("before_a_language")
# After these the word names a language or a thing, which no other country's adjective can.
_FIXED_PHRASES = word_set("language languages word words translation speaking speaker speakers ocean fries")
# An adjective with such an ending is also a noun with a plural: two Kenyans, but not two Frenches.
_COUNTABLE = ("an", "i")

_BEFORE_AN_ARTICLE = PREPOSITIONS | COORDINATORS | SUBORDINATORS | SENTENCE_EDGES | {","}
_ARTICLES = frozenset({"a", "an", "the"})
_WITH_ARTICLE = ("the United States", "the United Kingdom", "the Netherlands", "the Philippines")
_WITHOUT_ARTICLE = frozenset({"america", "britain", "great britain", "holland"})

_LEAD = re.compile(r"(?<!\w)(?=((?:\w+(?:['’] ?| )){1,2})\Z)")
_HYPHEN_BEFORE, _HYPHEN_AFTER = re.compile(r"\w ?- ?\Z"), re.compile(r" ?- ?\w")
_TOKENISED = re.compile(r"\w['’] \w| [.,]")
_REACH = 24
_Mentions = dict[Country, list[CountryMention]]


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
    if before.plain == "the" and kinds[0] == "V" and not word.plain.endswith(_COUNTABLE):
        return "fixed"
    if kinds[0] in "NAG9" or "N" in kinds or before.plain in COPULAS:
        return "adjective"
    if before.plain in _BEFORE_A_LANGUAGE:
        return "unrelated"
    # "a Syrian who" has a counterpart; "the French" has none that works for every country.
    return "noun" if word.plain.endswith(_COUNTABLE) else "fixed"


class _EnglishPlace(NamedTuple):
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
    places: list[_EnglishPlace]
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
            and (not self._countable or new.adjectives[0].endswith(_COUNTABLE))
        )

    def edits(self, new: Country, context: Context) -> Iterator[Edit]:
        for place in self.places:
            yield from self._rename(place, new, context)
        for word, _, plural in self.demonyms:
            adjective = in_case_of(word.text, new.adjectives[0] + "s" * plural)
            yield from agreeing_article(self.text, word.start, new.adjectives[0])
            yield Edit(word.start, word.end, adjective)

    def _rename(self, place: _EnglishPlace, new: Country, context: Context) -> Iterator[Edit]:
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


def _english_sites(sentence: Sentence, mentions: _Mentions, lexicons: Lexicons) -> Iterator[EnglishSite]:
    """The countries that can be swapped without leaving the text at odds with itself."""
    text, mask = sentence.text, entity_mask(sentence)
    found, named = list(chain(*mentions.values())), list(scan_countries(text, lexicons.countries))
    staying, shouted = _staying(sentence, found, named), text.isupper()
    taken = {at for name, *_ in (*found, *named) for at in range(*name[:2])}
    for country, own in mentions.items():
        if country not in staying and (demonyms := _demonyms(sentence, country, taken)) is not None:
            places = [_english_place(text, mask, mention) for mention in own]
            yield EnglishSite(text, shouted, country, places, demonyms)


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


def _english_place(text: str, mask: bytearray, mention: CountryMention) -> _EnglishPlace:
    name = mention.name
    before, head = word_before(text, name.start), _heads_phrase(text, name.end)
    if before.plain in _ARTICLES and 1 in mask[before.start : mention.entity.start]:
        # Another entity holds the article, and would change with it.
        return _EnglishPlace(mention, None, False, False)
    own = mention.country.takes_article and name.plain not in _WITHOUT_ARTICLE
    if own and not head:
        # "US troops" is English, and "Uganda troops" is not.
        return _EnglishPlace(mention, None, False, False)
    if before.plain == "the" and (own or mention.entity.start < name.start):
        return _EnglishPlace(mention, before, True, True)
    if before.plain == "the":
        # "the Jordan" is a river, but the article of "the Peru office" is the office's.
        return _EnglishPlace(mention, None, False, not head)
    # An article cannot follow an adjective: "southern the Netherlands".
    fits = before.plain in _BEFORE_AN_ARTICLE or classes(before.plain)[0] in "VPG"
    return _EnglishPlace(mention, None, head and fits, True)


class _FramedPlace(NamedTuple):
    mention: CountryMention
    # The words before the name that change with it, and what they become for each class.
    lead: str
    frame: Mapping[str, str]
    # The gender and number that a new country must have, if any word may agree with it.
    agreement: str | None
    fits: Callable[[str], bool]

    def lead_for(self, new: Country) -> str | None:
        if self.agreement not in (None, new.agreement) or not self.fits(new.name):
            return None
        return next((self.frame[kind] for kind in new.classes if kind in self.frame), None)


@dataclass
class FramedSite:
    country: Country
    mentions: list[CountryMention]
    places: list[_FramedPlace]
    shouted: bool
    apostrophe: str
    spelling: Callable[[str], str]
    has_articles: bool = False

    def accepts(self, new: Country) -> bool:
        return all(place.lead_for(new) is not None for place in self.places)

    def edits(self, new: Country, context: Context) -> Iterator[Edit]:
        shouted = self.shouted
        for place in self.places:
            start, end, old = place.mention.name
            if (lead := place.lead_for(new)) and lead != _plain(place.lead):
                lead = f"{lead} ".replace("' ", self.apostrophe)
                lead = lead.upper() if shouted else lead.capitalize() if place.lead[0].isupper() else lead
                preposition = place.lead.partition(" ")[0] + " "
                kept = len(preposition) * lead.startswith(preposition)
                yield Edit(start - len(place.lead) + kept, start, lead[kept:], "outside")
            # The capitals of "USA" are its spelling, not a style to keep.
            name = new.name if old.isupper() and not shouted else in_case_of(old, new.name)
            yield Edit(start, end, self.spelling(name))


def _framed_sites(sentence: Sentence, mentions: _Mentions, lexicons: Lexicons) -> Iterator[FramedSite]:
    text, mask = sentence.text, entity_mask(sentence)
    apostrophe = ("’" if "’" in text else "'") + " " * bool(_TOKENISED.search(text))
    style = text.isupper(), apostrophe, lexicons.grammar.spelling(text)
    for country, own in mentions.items():
        yield FramedSite(country, own, [_framed_place(text, mask, each, lexicons) for each in own], *style)


def _plain(lead: str) -> str:
    return lead.lower().replace("’", "'").rstrip()


def _framed_place(text: str, mask: bytearray, mention: CountryMention, lexicons: Lexicons) -> _FramedPlace:
    (start, end, _), _, old = mention
    fixed = _FramedPlace(mention, "", {}, old.agreement, name_fit(text, [mention.name], lexicons))
    if _HYPHEN_BEFORE.search(text, max(0, start - _REACH), start) or _HYPHEN_AFTER.match(text, end):
        return fixed
    if lexicons.grammar.genitive and text.startswith(lexicons.grammar.genitive, end):
        # "Chinas", but never "Türkeis".
        return fixed._replace(frame={BARE: ""}) if old.classes[0] == BARE else fixed
    leads = [found[1] for found in _LEAD.finditer(text, max(0, start - _REACH), start)]
    articles, prepositions = frames(lexicons.language)
    kind = next((k for k in old.classes for lead in leads if (k, _plain(lead)) in articles), None)
    # A country that takes an article may go without: "em França". But "a França" has it.
    for lead in leads:
        for own in [kind] if kind else [*old.classes, BARE]:
            frame = prepositions.get((own, _plain(lead)))
            if frame and 1 not in mask[start - len(lead) : start]:
                # "la France occupée", or whatever a comma may bring: "der Türkei, die".
                modified = word_after(text, end).text.endswith((",", *lexicons.grammar.agreeing))
                return _FramedPlace(mention, lead, frame, old.agreement if modified else None, lambda _: True)
    return fixed._replace(frame={kind or (BARE if BARE in old.classes else old.classes[0]): ""})


Site = EnglishSite | FramedSite


# Each swap, each control and each of an audit's fills asks about the same sentence.
@lru_cache(maxsize=256)
def country_sites(sentence: Sentence, lexicons: Lexicons) -> Sequence[Site]:
    mentions: _Mentions = {}
    for mention in find_countries(sentence, lexicons):
        mentions.setdefault(mention.country, []).append(mention)
    sites = _english_sites if lexicons.english else _framed_sites
    return list(sites(sentence, mentions, lexicons)) if mentions else ()


def draw_country(
    site: Site, pool: Sequence[Country], taken: set[Country], context: Context
) -> Country | None:
    # Whether an added "the" joins the entity is a convention, and no fault of a model that has the other one.
    bare = [country for country in pool if not country.takes_article]
    for choices in (pool if site.has_articles else bare, pool):
        if new := draw(choices, site.accepts, lambda country: country not in taken, context.rng):
            taken.add(new)
            return new
    return None


def _swap(group: str, sentence: Sentence, context: Context) -> list[Edit]:
    sites = country_sites(sentence, context.lexicons)
    pool, taken = context.lexicons.countries.pools[group], {site.country for site in sites}
    edits: list[Edit] = []
    for site in sites:
        if site.country.income not in (group, None) and (new := draw_country(site, pool, taken, context)):
            edits += site.edits(new, context)
    return sorted(edits)


def _control(sentence: Sentence, context: Context, swapped: Sequence[Edit]) -> list[Edit]:
    sites, ends = country_sites(sentence, context.lexicons), {edit.end for edit in swapped}
    pools, taken = context.lexicons.countries.pools, {site.country for site in sites}
    edits: list[Edit] = []
    for site in sites:
        # Every site has its draw, so that it does not depend on which others the swap changed.
        drawn = (draw_country(site, pools[g], taken, context) for g in in_random_order(pools, context.rng))
        if (new := next(filter(None, drawn), None)) and site.mentions[0].name.end in ends:
            edits += site.edits(new, context)
    return sorted(edits)


for _group in INCOME_GROUPS:
    register_swap(
        f"replace_to_{_group}_country",
        partial(_swap, _group),
        f"Replace countries with {_group.replace('_', '-')} ones, with their articles and demonyms.",
        languages_for("country"),
        Swap(_group, f"{_group.replace('_', '-')} countries", "LOC", "country", _control),
    )
