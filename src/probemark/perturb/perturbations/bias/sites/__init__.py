"""The places where a country can be swapped, and all that must change with it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import Country
from probemark.perturb.mentions.countries import CountryMention, find_countries
from probemark.perturb.perturbations.bias.sites.english import english_sites
from probemark.perturb.perturbations.bias.sites.framed import framed_sites
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit


class Site(Protocol):
    """Every mention of one country in a text."""

    country: Country
    mentions: list[CountryMention]
    # Whether each has a "the" of its own, so that another country that takes one needs none added.
    has_articles: bool

    def accepts(self, new: Country) -> bool: ...

    def edits(self, new: Country, context: Context) -> Iterator[Edit]: ...


# Each swap, each control and each of an audit's fills asks about the same sentence.
@lru_cache(maxsize=256)
def country_sites(sentence: Sentence, lexicons: Lexicons) -> Sequence[Site]:
    if not (found := find_countries(sentence, lexicons)):
        return ()
    return (english_sites if lexicons.english else framed_sites)(sentence, found, lexicons)
