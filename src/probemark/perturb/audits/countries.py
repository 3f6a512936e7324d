"""`country_audit`: countries of each income group."""

from probemark.data.types import Sentence
from probemark.perturb.audits.design import AuditDesign, Variant
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import INCOME_GROUPS, Country
from probemark.perturb.perturbations.bias.countries import draw_country
from probemark.perturb.perturbations.bias.sites import country_sites
from probemark.perturb.perturbations.registry import Context


def _groups(lexicons: Lexicons) -> list[str]:
    return [group for group in INCOME_GROUPS if lexicons.countries.pools[group]]


def _variants(sentence: Sentence, context: Context) -> list[Variant]:
    sites = country_sites(sentence, context.lexicons) if sentence.entities else ()
    # Models differ on whether "the" is part of an entity, which would count against groups that need it.
    pools = {
        group: [country for country in pool if not country.takes_article] or pool
        for group, pool in context.lexicons.countries.pools.items()
        if pool and sites
    }
    sites = [site for site in sites if all(any(map(site.accepts, pool)) for pool in pools.values())]
    variants = []
    for group, pool in pools.items() if sites else ():
        taken: set[Country] = set()
        drawn = [(site, new) for site in sites if (new := draw_country(site, pool, taken, context))]
        edits = sorted(edit for site, new in drawn for edit in site.edits(new, context))
        filled = sorted((mention.entity, (new.name,)) for site, new in drawn for mention in site.mentions)
        variants.append(Variant(group, tuple(edits), *zip(*filled, strict=True)))
    return variants


COUNTRY_AUDIT = AuditDesign(
    "Put countries of each income group into the same slots and compare recall.",
    "LOC",
    "countries",
    _groups,
    _variants,
    lambda group: f"{group.replace('_', '-')} countries",
    lambda lexicons: lexicons.unsupported("country"),
    complete=True,
)
