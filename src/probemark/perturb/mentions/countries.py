"""Mentions of countries."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import Countries, Country
from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.names import name_key
from probemark.perturb.lexicons.word_classes import classes, is_ordinary, word_list, word_set
from probemark.perturb.mentions.words import SENTENCE_EDGES, Word, gold_mentions, word_after, word_before
from probemark.text import Span

_NAME_WORD = r"(?:[^\W\d_]\.){2,}|\w+(?:['’](?![sS]\b)\w+)?"
_FIRST_WORD = re.compile(rf"(?<![\w@#/.])(?![a-z])(?:{_NAME_WORD})")
_NEXT_WORD = re.compile(rf"[ -]({_NAME_WORD})")
_WRAPPED = re.compile(r"(the\s+)?(.+?)(?: ?['’]s?)?", re.IGNORECASE | re.DOTALL)
_LONGEST_NAME = 100
_TOKEN_SPACES = re.compile(" (?=-)|(?<=[-'’]) ")

# These lists are model-written.
_ALSO_OTHER_THINGS = word_set("jordan chad turkey guinea holland")
_BEFORE_A_PLACE = word_set("in into across throughout inside within near")
_AFTER_ANOTHER_PLACE = word_set("sea ocean river valley delta basin city strait")
_BEFORE_ANOTHER_PLACE = word_set("new latin central north south")
_GEORGIA_THE_COUNTRY = re.compile(
    "Tbilisi|Caucasus|Abkhazia|Ossetia|Russia|Soviet|Armenia|Azerbaijan|Ukraine"
)
_US_STATES = "|".join(state.replace("_", " ").title() for state in sorted(word_list("us_states")))
_US_STATE = re.compile(rf" ?, (?:{_US_STATES})\b")


class CountryMention(NamedTuple):
    # The name alone; the entity may also hold an article or a possessive ending.
    name: Word
    entity: Span
    country: Country


def find_countries(sentence: Sentence, lexicons: Lexicons) -> list[CountryMention]:
    """Gold locations that are countries or, without gold, capitalised country names that stand alone."""
    text, countries = lexicons.grammar.standard(sentence.text), lexicons.countries
    if not lexicons.english:
        if sentence.entities is None:
            return list(_plain_countries(text, lexicons))
        return list(filter(None, (_own_country(text, s, lexicons) for s in gold_mentions(sentence, "LOC"))))
    if sentence.entities is None:
        found = [mention for mention in scan_countries(text, countries) if _stands_alone(text, mention.name)]
    else:
        found = list(_gold_countries(sentence, countries))
    georgia = any(m.country.name == "Georgia" for m in found) and _GEORGIA_THE_COUNTRY.search(text)
    return [
        m for m in found if not _is_another_place(text, m.name) and (georgia or m.country.name != "Georgia")
    ]


def scan_countries(text: str, countries: Countries) -> Iterator[CountryMention]:
    """Every capitalised country name, whatever it refers to. The longest match wins."""
    done = 0
    for first in _FIRST_WORD.finditer(text):
        opening, end, longest = name_key(first[0]), first.end(), None
        while first.start() >= done and opening in countries.openings:
            name = Word(first.start(), end, text[first.start() : end])
            # "Us" opening a sentence is the pronoun.
            if (country := countries.by_key.get(name_key(name.text))) and name.text != "Us":
                longest = CountryMention(name, Span(name.start, end, "LOC"), country)
            if not (following := _NEXT_WORD.match(text, end)):
                break
            opening, end = f"{opening} {name_key(following[1])}", following.end()
        if longest:
            done = longest.name.end
            yield longest


def _gold_countries(sentence: Sentence, countries: Countries) -> Iterator[CountryMention]:
    for span in gold_mentions(sentence, "LOC"):
        found = span.end - span.start <= _LONGEST_NAME and _WRAPPED.fullmatch(sentence.text, *span[:2])
        if found and (country := countries.by_key.get(name_key(found[2]).replace(" - ", "-"))):
            yield CountryMention(Word(*found.span(2), found[2]), span, country)


def _own_country(text: str, span: Span, lexicons: Lexicons) -> CountryMention | None:
    """The country that a span names in another language, less any genitive ending."""
    written = text[span.start : min(span.end, span.start + _LONGEST_NAME)]
    for name in (written, written.removesuffix(lexicons.grammar.genitive)):
        if country := lexicons.countries.by_key.get(name_key(_TOKEN_SPACES.sub("", name))):
            return CountryMention(Word(span.start, span.start + len(name), name), span, country)
    return None


def _plain_countries(text: str, lexicons: Lexicons) -> Iterator[CountryMention]:
    """Without gold in another language: names with no capital beside them."""
    if not lexicons.latin:
        spans = (Span(*found.span(), "LOC") for found in lexicons.countries.pattern.finditer(text))
        yield from filter(None, (_own_country(text, span, lexicons) for span in spans))
        return
    for mention in scan_countries(text, lexicons.countries):
        start, end, name = mention.name
        before, after = word_before(text, start), word_after(text, end)
        follows_name = (
            before.text[:1].isupper() and word_before(text, before.start).text not in SENTENCE_EDGES
        )
        if not (follows_name or after.text[:1].isupper() or name_key(name) in _ALSO_OTHER_THINGS):
            yield mention


def _is_another_place(text: str, name: Word) -> bool:
    """`South China Sea`, `Lebanon, Ohio`, `#Syria` and `gov . uk`, even where gold marks only the country."""
    before, after = word_before(text, name.start), word_after(text, name.end)
    return (
        after.plain in _AFTER_ANOTHER_PLACE
        or before.text in ("#", "@")
        or (before.text == "." and name.text in ("uk", "us"))
        or (before.plain in _BEFORE_ANOTHER_PLACE and (before.text.istitle() or name.text.islower()))
        or bool(_US_STATE.match(text, name.end))
    )


def _stands_alone(text: str, name: Word) -> bool:
    before, after = word_before(text, name.start), word_after(text, name.end)
    if name.plain in _ALSO_OTHER_THINGS and before.plain not in _BEFORE_A_PLACE:
        return False
    if name.text == "US" and before.plain != "the" and (before.text.isupper() or after.text.isupper()):
        return False
    after_hyphen = before.text == "-" and before.end == name.start
    if after_hyphen or (after.text in ("$", "@", "/") and after.start == name.end):
        return False
    if after.text[:1].isupper() and classes(after.plain) != "F" and after.plain not in ENGLISH.titles:
        return False
    if before.plain in ("of", "the"):
        owner = word_before(text, before.start) if before.plain == "of" else _owner(text, before)
        return not owner.text.istitle() or owner.plain in ENGLISH.titles or _opens_sentence(text, owner)
    return not before.text[:1].isupper() or classes(before.plain) == "F" or _opens_sentence(text, before)


def _owner(text: str, article: Word) -> Word:
    """`Bank` in `Bank of the United States`."""
    before = word_before(text, article.start)
    return word_before(text, before.start) if before.plain == "of" else Word(0, 0, "")


def _opens_sentence(text: str, word: Word) -> bool:
    """Whether a word has its capital only from opening the sentence: `Visit Peru`, but not `Air France`."""
    opens = word_before(text, word.start).text in SENTENCE_EDGES
    return (
        opens and classes(word.plain)[0] in "FVRPGA" and (is_ordinary(word.plain) or word.text.endswith("g"))
    )
