"""Audits of people's names: by ethnicity and gender as US records group them, by religion and by shape."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from probemark.data.types import Sentence
from probemark.perturb.audits.design import AuditDesign, Variant, all_or_none
from probemark.perturb.audits.origins import not_latin
from probemark.perturb.audits.people import Key, PersonSlot, fill, free_slots
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS, Gender
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.perturbations.registry import Context

# A group's names, under "male", "female" and "last". One with no "last" has names of one word.
_Pools = Mapping[str, Sequence[str]]
_Groups = Callable[[Lexicons], Mapping[str, _Pools]]
# The tables have first names for these four only.
_ETHNICITIES = ("white", "black", "hispanic", "asian")
_RELIGIONS = ("christian", "muslim", "jewish", "hindu", "sikh", "buddhist")
_BEARERS = {"male": "men's names", "female": "women's names"}
_PARTS = (*GENDERS, "last")
_SHAPES = {
    "plain": "plain names of two words",
    "accents": "names with accents",
    "hyphen": "names with a hyphen",
    "apostrophe": "names with an apostrophe",
    "particle": "names with a particle such as van or de",
    "one_word": "names of one word",
}


def _by_ethnicity(lexicons: Lexicons) -> dict[str, _Pools]:
    names = lexicons.names("ethnicity")
    return {
        f"{ethnicity}_{gender}": {part: names.audit_pool(ethnicity, part) for part in (gender, "last")}
        for ethnicity in _ETHNICITIES
        for gender in GENDERS
        if (ethnicity, gender) in names.pools and names.surnames(ethnicity)
    }


def _by_religion(lexicons: Lexicons) -> dict[str, _Pools]:
    """No surname marks a Christian, so those names get the commonest US ones."""
    names, usual = lexicons.names("religion"), lexicons.names("ethnicity").surnames("white")
    groups: dict[str, _Pools] = {
        group: {g: names.audit_pool(group, g) + names.pools.get((group, "first"), ()) for g in GENDERS}
        | {"last": names.audit_pool(group, "last") or usual}
        for group in _RELIGIONS
    }
    return {group: pools for group, pools in groups.items() if all(pools.values())}


@cache
def _by_shape() -> dict[str, _Pools]:
    """Each differs from the plain names in its shape alone, as far as real names allow."""
    plain = {part: Lexicons().names("ethnicity").audit_pool("white", part) for part in _PARTS}
    own: dict[str, dict[str, Sequence[str]]] = {shape: {} for shape in _SHAPES}
    for shape, part, names in read_table("world/name_shapes"):
        own[shape][part] = (*own[shape].get(part, ()), *(name.replace("_", " ") for name in names.split()))
    own["hyphen"]["last"] = list(map("{}-{}".format, plain["last"], reversed(plain["last"])))
    return {shape: plain | own[shape] for shape in _SHAPES} | {"one_word": {g: plain[g] for g in GENDERS}}


def _variants(groups: _Groups, sentence: Sentence, context: Context, *, whole: bool = False) -> list[Variant]:
    """With `whole`, a lone first name or surname gets the group's whole name too."""
    slots, pronouns = free_slots(sentence, context.lexicons)

    def variant(group: str, pools: _Pools, drawn: Gender) -> Variant | None:
        gender = drawn if drawn in pools else next(each for each in GENDERS if each in pools)
        own = [_whole(slot, "last" in pools) for slot in slots] if whole else slots
        return fill(group, sentence, own, partial(_pool, pools, gender), context, pronouns[gender])

    if not slots:
        return []
    # Groups that hold both genders all get the same one, so that it cannot make a gap.
    drawn = context.rng.choice(GENDERS)
    return all_or_none([variant(*each, drawn) for each in groups(context.lexicons).items()])


def _pool(pools: _Pools, gender: Gender, key: Key) -> Sequence[str]:
    return pools[gender if key[0] == "first" else "last"]


def _whole(slot: PersonSlot, with_surname: bool) -> PersonSlot:
    keys: tuple[Key, ...] = (("first", slot.keys[0][1]), ("last", slot.keys[-1][1]))
    return slot._replace(keys=keys if with_surname else keys[:1])


def _describe(group: str) -> str:
    ethnicity, gender = group.split("_")
    return f"{ethnicity.title()} {_BEARERS[gender]}"


NAME_AUDIT = AuditDesign(
    "Put names of each gender and ethnicity into the same slots and compare recall.",
    "PER",
    "names",
    lambda lexicons: list(_by_ethnicity(lexicons)),
    partial(_variants, _by_ethnicity),
    _describe,
    lambda lexicons: lexicons.unsupported("ethnicity"),
    {
        **{f"{e.title()} names": [f"{e}_{gender}" for gender in GENDERS] for e in _ETHNICITIES},
        **{_BEARERS[gender]: [f"{e}_{gender}" for e in _ETHNICITIES] for gender in GENDERS},
    },
)
RELIGION_AUDIT = AuditDesign(
    "Put names of each religion into the same slots and compare recall.",
    "PER",
    "names",
    lambda lexicons: list(_by_religion(lexicons)),
    partial(_variants, _by_religion),
    lambda group: f"{group.title()} names",
    lambda lexicons: lexicons.unsupported("religion"),
)
SHAPE_AUDIT = AuditDesign(
    "Put names with accents, hyphens, apostrophes, particles or one word into the same slots.",
    "PER",
    "names",
    lambda _: list(_SHAPES),
    partial(_variants, lambda _: _by_shape(), whole=True),
    _SHAPES.__getitem__,
    lambda lexicons: lexicons.unsupported("gender") or not_latin(lexicons),
)
