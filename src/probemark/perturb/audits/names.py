"""`name_audit`: names of each gender and ethnicity, as US records group them."""

from collections.abc import Sequence
from functools import partial

from probemark.data.types import Sentence
from probemark.perturb.audits.design import AuditDesign, Variant
from probemark.perturb.audits.people import Key, fill, person_slots
from probemark.perturb.gender import gendered_words, is_agreed_with
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS, Gender
from probemark.perturb.mentions.people import find_people
from probemark.perturb.perturbations.registry import Context

# The tables have first names for these four only.
_ETHNICITIES = ("white", "black", "hispanic", "asian")
_BEARERS = {"male": "men's names", "female": "women's names"}


def _name_groups(lexicons: Lexicons) -> dict[str, tuple[str, Gender]]:
    names = lexicons.names("ethnicity")
    return {
        f"{ethnicity}_{gender}": (ethnicity, gender)
        for ethnicity in _ETHNICITIES
        for gender in GENDERS
        if (ethnicity, gender) in names.pools and names.surnames(ethnicity)
    }


def _variants(sentence: Sentence, context: Context) -> list[Variant]:
    lexicons = context.lexicons
    slots = person_slots(find_people(sentence, lexicons)) if sentence.entities else []
    agreed = any(is_agreed_with(sentence.text, slot.person, lexicons) for slot in slots)
    # "Mr." or "she" would clash with half of the groups.
    if not slots or agreed or any(gendered_words(sentence, lexicons)):
        return []
    names = lexicons.names("ethnicity")

    def pool_for(ethnicity: str, gender: Gender, key: Key) -> Sequence[str]:
        return names.audit_pool(ethnicity, gender if key[0] == "first" else "last")

    variants = [
        fill(group, sentence, slots, partial(pool_for, *parts), context)
        for group, parts in _name_groups(lexicons).items()
    ]
    return [variant for variant in variants if variant] if all(variants) else []


def _describe(group: str) -> str:
    ethnicity, gender = group.split("_")
    return f"{ethnicity.title()} {_BEARERS[gender]}"


NAME_AUDIT = AuditDesign(
    "Put names of each gender and ethnicity into the same slots and compare recall.",
    "PER",
    "names",
    lambda lexicons: list(_name_groups(lexicons)),
    _variants,
    _describe,
    lambda lexicons: lexicons.obstacle("ethnicity"),
    {
        **{f"{e.title()} names": [f"{e}_{gender}" for gender in GENDERS] for e in _ETHNICITIES},
        **{_BEARERS[gender]: [f"{e}_{gender}" for e in _ETHNICITIES] for gender in GENDERS},
    },
)
