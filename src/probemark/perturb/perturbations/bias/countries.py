"""Swap countries for those of one income group."""

from collections.abc import Sequence
from functools import lru_cache, partial

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons, languages_for
from probemark.perturb.lexicons.countries import INCOME_GROUPS, Country
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.perturbations.bias.english_sites import EnglishSite, english_sites
from probemark.perturb.perturbations.bias.framed_sites import FramedSite, framed_sites
from probemark.perturb.perturbations.registry import Context, Swap, draw, in_random_order, register_swap
from probemark.text import Edit

# Every mention of one country in a text, and all that must change with it.
Site = EnglishSite | FramedSite


# Each swap, each control and each of an audit's fills asks about the same sentence.
@lru_cache(maxsize=256)
def country_sites(sentence: Sentence, lexicons: Lexicons) -> Sequence[Site]:
    if not (found := find_countries(sentence, lexicons)):
        return ()
    return (english_sites if lexicons.english else framed_sites)(sentence, found, lexicons)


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
