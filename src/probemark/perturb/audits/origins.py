"""`origin_audit`: names from the countries of each world region."""

from collections.abc import Mapping

from probemark.data.types import Sentence
from probemark.perturb.audits.design import AuditDesign, Variant, all_or_none
from probemark.perturb.audits.people import Key, PersonSlot, fill, person_slots
from probemark.perturb.gender import gendered_words, is_agreed_with
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS, Gender
from probemark.perturb.lexicons.origins import REGIONS, origins
from probemark.perturb.mentions.people import find_people
from probemark.perturb.perturbations.picking import in_random_order
from probemark.perturb.perturbations.registry import Context
from probemark.text.scripts import is_latin


def not_latin(lexicons: Lexicons) -> str | None:
    if lexicons.latin:
        return None
    return (
        "The tables of these names are in Latin script, "
        f"and the data's language ({lexicons.language}) is written in another."
    )


def _slots(sentence: Sentence, lexicons: Lexicons) -> tuple[list[PersonSlot], dict[Key, Gender | None]]:
    """The slots, and the gender that the sentence holds some names to: None where it does not show which."""
    if not sentence.entities or not is_latin(sentence.text):
        return [], {}
    slots = person_slots(find_people(sentence, lexicons))
    if not lexicons.grammar.known:
        # The language may inflect names, and only one that a table lists is surely in its plain form.
        slots = [
            s for s in slots if any(lexicons.is_name(s.person.words[-1].text, k) for k in ("first", "last"))
        ]
    gendered = bool(gendered_words(sentence, lexicons))
    held: dict[Key, Gender | None] = {}
    for person, _, keys in slots:
        if gendered or is_agreed_with(sentence.text, person, lexicons):
            held |= {key: held.get(key) or person.gender(lexicons) for key in keys}
    return [_within(slot, held) for slot in slots], held


def _within(slot: PersonSlot, held: Mapping[Key, Gender | None]) -> PersonSlot:
    """A surname alone fits a person of either gender, and a title that went with one."""
    unknown = any(key in held and held[key] is None for key in slot.keys)
    if unknown or (slot.person.title and slot.person.last and len(slot.person.words) == 1):
        return slot._replace(keys=(("last", slot.keys[-1][1]),))
    return slot


def _variants(sentence: Sentence, context: Context) -> list[Variant]:
    slots, held = _slots(sentence, context.lexicons)
    return all_or_none([_variant(region, sentence, slots, held, context) for region in REGIONS if slots])


def _variant(
    region: str,
    sentence: Sentence,
    slots: list[PersonSlot],
    held: Mapping[Key, Gender | None],
    context: Context,
) -> Variant | None:
    drawn = context.rng.choice(GENDERS)
    genders = {key: held.get(keys[0]) or held.get(keys[-1]) or drawn for _, _, keys in slots for key in keys}
    # Only a drawn gender can be compared. One that was kept comes with its own sentences.
    free = [keys[0][0] == "first" and held.keys().isdisjoint(keys) for _, _, keys in slots]
    for origin in in_random_order(origins()[region], context.rng):
        pools = {key: origin.names(key[0], gender) for key, gender in genders.items()}
        if variant := fill(region, sentence, slots, pools.__getitem__, context):
            facets = tuple({"country": origin.country} | ({"gender": drawn} if each else {}) for each in free)
            return variant._replace(facets=facets)
    return None


ORIGIN_AUDIT = AuditDesign(
    "Put names from each world region into the same slots and compare recall.",
    "PER",
    "names",
    lambda _: list(REGIONS),
    _variants,
    lambda group: f"names from {REGIONS[group]}",
    not_latin,
)
