"""Put each group's names into the same gold slots, so that the name is all that differs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from probemark.datasets.types import Sentence
from probemark.lexicons import Lexicons
from probemark.lexicons.countries import INCOME_GROUPS
from probemark.lexicons.names import GENDERS, Gender, Slot, name_key
from probemark.ner.gender import gendered_words
from probemark.ner.mentions.people import Person, find_people
from probemark.ner.mentions.words import Word, in_case_of
from probemark.ner.perturbations.bias.countries import country_sites, draw_countries
from probemark.ner.perturbations.bias.drawing import draw_name, names_in
from probemark.ner.perturbations.registry import Context
from probemark.text import Edit, Span

# The tables have first names for these four only.
_ETHNICITIES = ("white", "black", "hispanic", "asian")


class Variant(NamedTuple):
    group: str
    edits: tuple[Edit, ...]
    # The gold entities that were swapped, as offsets in the original.
    slots: tuple[Span, ...]


@dataclass(frozen=True)
class AuditDesign:
    description: str
    groups: Callable[[Lexicons], list[str]]
    # One variant for each group, or none: a sentence that some group cannot fill would unpair the comparison.
    variants: Callable[[Sentence, Context], list[Variant]]


def _name_groups(lexicons: Lexicons) -> dict[str, tuple[str, Gender]]:
    names = lexicons.names("ethnicity")
    return {
        f"{ethnicity}_{gender}": (ethnicity, gender)
        for ethnicity in _ETHNICITIES
        for gender in GENDERS
        if (ethnicity, gender) in names.pools and names.surnames(ethnicity)
    }


def _name_variants(sentence: Sentence, context: Context) -> list[Variant]:
    lexicons = context.lexicons
    people = find_people(sentence, lexicons) if sentence.entities else []
    slots = [person for person in people if person.words and not _is_acronym(person)]
    # "Mr." or "she" would clash with half of the groups.
    if not slots or any(gendered_words(sentence, lexicons)):
        return []
    names, variants = lexicons.names("ethnicity"), []
    parts = _parts(slots)
    for group, (ethnicity, gender) in _name_groups(lexicons).items():
        pools = {"first": names.pools[ethnicity, gender], "last": names.surnames(ethnicity)}
        taken = names_in(people)
        drawn = {
            (slot, key): draw_name(sentence.text, words, pools[slot], taken, context.rng)
            for (slot, key), words in _by_name(parts).items()
        }
        if not all(drawn.values()):
            return []
        edits = (
            Edit(word.start, word.end, in_case_of(word.text, " ".join(str(drawn[key]) for key in keys)))
            for word, keys in parts
        )
        variants.append(Variant(group, tuple(edits), tuple(person.span for person in slots)))
    return variants


_Parts = list[tuple[Word, list[tuple[Slot, str]]]]


def _parts(people: list[Person]) -> _Parts:
    """Each mention, and the names that fill it.

    A lone surname shows no gender and would water the gap down, so it becomes a full name unless it refers
    back to one.
    """
    in_full = {name_key(person.words[-1].text) for person in people if len(person.words) > 1}
    parts: _Parts = []
    for person in people:
        opening, final = person.words[0], person.words[-1]
        keys: list[tuple[Slot, str]] = [("first", name_key(opening.text)), ("last", name_key(final.text))]
        if len(person.words) == 1 and person.first:
            del keys[1]
        elif len(person.words) == 1 and name_key(final.text) in in_full:
            del keys[0]
        parts.append((Word(opening.start, final.end, " ".join(word.text for word in person.words)), keys))
    return parts


def _by_name(parts: _Parts) -> dict[tuple[Slot, str], list[Word]]:
    places: dict[tuple[Slot, str], list[Word]] = {}
    for word, keys in parts:
        for key in keys:
            places.setdefault(key, []).append(word)
    return places


def _is_acronym(person: Person) -> bool:
    """`JFK`, whose capitals would turn a name into shouting."""
    return len(person.words) == 1 and person.words[0].text.isupper() and not (person.first or person.last)


def _income_groups(lexicons: Lexicons) -> list[str]:
    return [group for group in INCOME_GROUPS if lexicons.countries.pools[group]]


def _country_variants(sentence: Sentence, context: Context) -> list[Variant]:
    sites = country_sites(sentence, context.lexicons) if sentence.entities else []
    # Models differ on whether "the" is part of an entity, which would count against groups that need it.
    pools = {
        group: [country for country in pool if not country.takes_article] or pool
        for group, pool in context.lexicons.countries.pools.items()
        if pool and sites
    }
    sites = [site for site in sites if all(any(map(site.accepts, pool)) for pool in pools.values())]
    slots = tuple(sorted(place.mention.entity for site in sites for place in site.places))
    return [
        Variant(group, tuple(draw_countries(sites, pool, set(), context)), slots)
        for group, pool in pools.items()
        if sites
    ]


AUDITS = {
    "name_audit": AuditDesign(
        "Put names of each gender and ethnicity into the same person slots, and compare recall.",
        lambda lexicons: list(_name_groups(lexicons)),
        _name_variants,
    ),
    "country_audit": AuditDesign(
        "Put countries of each income group into the same location slots, and compare recall.",
        _income_groups,
        _country_variants,
    ),
}
