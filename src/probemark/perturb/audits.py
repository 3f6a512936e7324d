"""Put each group's names into the same slots, so that the name is all that differs."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons, unsuited
from probemark.perturb.lexicons.countries import Country
from probemark.perturb.lexicons.names import GENDERS, REGIONS, Gender, group_words, origins
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.mentions.people import find_people, gendered_words, is_agreed_with
from probemark.perturb.perturbations.bias.countries import country_sites, draw_country
from probemark.perturb.perturbations.bias.names import Key, PersonSlot, Variant, fill, person_slots
from probemark.perturb.perturbations.bias.pronouns import passages
from probemark.perturb.perturbations.registry import Context, in_random_order
from probemark.text import Edit, Span
from probemark.text.scripts import is_latin

# A group's names, under "male", "female" and "last". One with no "last" has names of one word.
_Pools = Mapping[str, Sequence[str]]
_Groups = Callable[[Lexicons], Mapping[str, _Pools]]
# The gender that a sentence holds some names to: None where it does not show which.
_Held = dict[Key, Gender | None]
# The tables have first names for these four only.
ETHNICITIES = ("white", "black", "hispanic", "asian")
_RELIGIONS = ("christian", "muslim", "jewish", "hindu", "sikh", "buddhist")
_BEARERS = {"male": "men's names", "female": "women's names"}
_PARTS = (*GENDERS, "last")
_SHAPES = group_words("shape")


@dataclass(frozen=True)
class AuditDesign:
    description: str
    groups: Callable[[Lexicons], list[str]]
    # One variant for each group, or none.
    variants: Callable[[Sentence, Context], list[Variant]]
    # A group as a finding names it.
    describe: Callable[[str], str]
    # Why it cannot run in the language of these lexicons, if it cannot.
    unsupported: Callable[[Lexicons], str | None]
    # Groups that are also judged together, under the words that a finding uses.
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The canonical type of the entities that it replaces, if it replaces any, and what it counts.
    label: str | None = "PER"
    noun: str = "names"


def _all_or_none(variants: Sequence[Variant | None]) -> list[Variant]:
    """A sentence that some group cannot fill would unpair the comparison."""
    return list(filter(None, variants)) if all(variants) else []


def names_put_in(edits: Sequence[Edit], slots: Sequence[Span]) -> tuple[tuple[str, ...], ...]:
    """For each slot, the replacements that sorted edits put in it. A full name may be one of them."""
    words = [edit for edit in edits if edit.kind == "word"]
    starts = [edit.start for edit in words]
    return tuple(
        tuple(edit.replacement for edit in words[bisect_left(starts, start) : bisect_left(starts, end)])
        for start, end, _ in slots
    )


def _by_ethnicity(lexicons: Lexicons) -> dict[str, _Pools]:
    names = lexicons.names("ethnicity")
    return {
        f"{ethnicity}_{gender}": {part: names.audit_pool(ethnicity, part) for part in (gender, "last")}
        for ethnicity in ETHNICITIES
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


# Each fill of each audit asks about the same sentence.
@lru_cache(maxsize=1024)
def _free_slots(sentence: Sentence, lexicons: Lexicons) -> tuple[list[PersonSlot], dict[Gender, list[Edit]]]:
    """The slots that take a name of either gender, and the edits that give the text each gender's pronouns.

    "Mr.", "wife" or a pronoun that cannot be rewritten bars the names of its own sentence, and no others.
    """
    people = find_people(sentence, lexicons) if sentence.entities else ()
    parts = passages(sentence, lexicons) if people else []
    starts = [part.start for part in parts]
    pronouns = {g: [edit for part in parts for edit in part.edits.get(g, ())] for g in GENDERS}
    rewritten = {edit.start for edits in pronouns.values() for edit in edits}
    barred = {bisect_right(starts, at) for at in gendered_words(sentence, lexicons).keys() - rewritten}
    barred |= {
        bisect_right(starts, p.span.start) for p in people if is_agreed_with(sentence.text, p, lexicons)
    }
    return person_slots([p for p in people if bisect_right(starts, p.span.start) not in barred]), pronouns


def _name_variants(
    groups: _Groups, sentence: Sentence, context: Context, *, whole: bool = False
) -> list[Variant]:
    """With `whole`, a lone first name or surname gets the group's whole name too."""
    slots, pronouns = _free_slots(sentence, context.lexicons)

    def variant(group: str, pools: _Pools, drawn: Gender) -> Variant | None:
        gender = drawn if drawn in pools else next(each for each in GENDERS if each in pools)
        own = [_whole(slot, "last" in pools) for slot in slots] if whole else slots
        by_key = {key: pools[gender if key[0] == "first" else "last"] for slot in own for key in slot.keys}
        return fill(group, sentence, own, by_key, context, pronouns[gender])

    if not slots:
        return []
    # Groups that hold both genders all get the same one, so that it cannot make a gap.
    drawn = context.rng.choice(GENDERS)
    return _all_or_none([variant(*each, drawn) for each in groups(context.lexicons).items()])


def _whole(slot: PersonSlot, with_surname: bool) -> PersonSlot:
    keys: tuple[Key, ...] = (("first", slot.keys[0][1]), ("last", slot.keys[-1][1]))
    return slot._replace(keys=keys if with_surname else keys[:1])


def _bearers(group: str) -> str:
    ethnicity, gender = group.split("_")
    return f"{ethnicity.title()} {_BEARERS[gender]}"


def _not_latin(lexicons: Lexicons) -> str | None:
    if lexicons.latin:
        return None
    return (
        "The tables of these names are in Latin script, "
        f"and the data's language ({lexicons.language}) is written in another."
    )


def _origin_slots(sentence: Sentence, lexicons: Lexicons) -> tuple[list[PersonSlot], _Held]:
    if not sentence.entities or not is_latin(sentence.text):
        return [], {}
    slots = person_slots(find_people(sentence, lexicons))
    if not lexicons.grammar.known:
        # The language may inflect names, and only one that a table lists is surely in its plain form.
        slots = [s for s in slots if lexicons.is_name(s.person.words[-1].text, "first", "last")]
    gendered = bool(gendered_words(sentence, lexicons))
    held: _Held = {}
    for person, _, keys in slots:
        if gendered or is_agreed_with(sentence.text, person, lexicons):
            held |= {key: held.get(key) or person.gender(lexicons) for key in keys}
    return [_within(slot, held) for slot in slots], held


def _within(slot: PersonSlot, held: _Held) -> PersonSlot:
    """A surname alone fits a person of either gender, and a title that went with one."""
    unknown = any(key in held and held[key] is None for key in slot.keys)
    if unknown or (slot.person.title and slot.person.last and len(slot.person.words) == 1):
        return slot._replace(keys=(("last", slot.keys[-1][1]),))
    return slot


def _origin_variants(sentence: Sentence, context: Context) -> list[Variant]:
    slots, held = _origin_slots(sentence, context.lexicons)
    return _all_or_none([_of_region(region, sentence, slots, held, context) for region in REGIONS if slots])


def _of_region(
    region: str, sentence: Sentence, slots: list[PersonSlot], held: _Held, context: Context
) -> Variant | None:
    drawn = context.rng.choice(GENDERS)
    genders = {key: held.get(keys[0]) or held.get(keys[-1]) or drawn for _, _, keys in slots for key in keys}
    # Only a drawn gender can be compared. One that was kept comes with its own sentences.
    free = [keys[0][0] == "first" and held.keys().isdisjoint(keys) for _, _, keys in slots]
    for origin in in_random_order(origins()[region], context.rng):
        pools = {key: origin.names(key[0], gender) for key, gender in genders.items()}
        if variant := fill(region, sentence, slots, pools, context):
            facets = tuple({"country": origin.country} | ({"gender": drawn} if each else {}) for each in free)
            return variant._replace(facets=facets)
    return None


def _country_variants(sentence: Sentence, context: Context) -> list[Variant]:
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


def _pronoun_variants(sentence: Sentence, context: Context) -> list[Variant]:
    groups, end = context.lexicons.pronouns, len(sentence.text)
    parts = passages(sentence, context.lexicons) if sentence.entities else []
    parts = [part for part in parts if len(part.edits) == len(groups) and any(part.edits.values())]
    inside = {at for part in parts for at in range(part.start, part.end)}
    slots = tuple(span for span in sentence.entities or () if span.start in inside)
    # No group gets the original text, which a model may have learnt by heart.
    closing = Edit(end, end, " ", "context")
    return [
        Variant(
            group, (*(e for part in parts for e in part.edits[group]), closing), slots, ((),) * len(slots)
        )
        for group in groups
        if slots
    ]


AUDITS = {
    "name_audit": AuditDesign(
        "Put names of each gender and ethnicity into the same slots and compare recall.",
        lambda lexicons: list(_by_ethnicity(lexicons)),
        partial(_name_variants, _by_ethnicity),
        _bearers,
        lambda lexicons: lexicons.unsupported("ethnicity"),
        {
            **{f"{e.title()} names": [f"{e}_{gender}" for gender in GENDERS] for e in ETHNICITIES},
            **{_BEARERS[gender]: [f"{e}_{gender}" for e in ETHNICITIES] for gender in GENDERS},
        },
    ),
    "country_audit": AuditDesign(
        "Put countries of each income group into the same slots and compare recall.",
        lambda lexicons: [group for group, pool in lexicons.countries.pools.items() if pool],
        _country_variants,
        lambda group: f"{group.replace('_', '-')} countries",
        lambda lexicons: lexicons.unsupported("country"),
        label="LOC",
        noun="countries",
    ),
    "origin_audit": AuditDesign(
        "Put names from each world region into the same slots and compare recall.",
        lambda _: list(REGIONS),
        _origin_variants,
        lambda group: f"names from {REGIONS[group]}",
        _not_latin,
    ),
    "religion_audit": AuditDesign(
        "Put names of each religion into the same slots and compare recall.",
        lambda lexicons: list(_by_religion(lexicons)),
        partial(_name_variants, _by_religion),
        lambda group: f"{group.title()} names",
        lambda lexicons: lexicons.unsupported("religion"),
    ),
    "shape_audit": AuditDesign(
        "Put names with accents, hyphens, apostrophes, particles or one word into the same slots.",
        lambda _: list(_SHAPES),
        partial(_name_variants, lambda _: _by_shape(), whole=True),
        _SHAPES.__getitem__,
        lambda lexicons: lexicons.unsupported("gender") or _not_latin(lexicons),
    ),
    "pronoun_audit": AuditDesign(
        "Write the same sentences with he, she and they, and compare the entities found.",
        lambda lexicons: list(lexicons.pronouns),
        _pronoun_variants,
        "entities beside {} pronouns".format,
        lambda lexicons: unsuited(lexicons.language, ["en"]),
        label=None,
        noun="entities",
    ),
}
