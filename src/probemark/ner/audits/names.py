"""`name_audit`: names of each gender and ethnicity, as US records group them."""

from probemark.datasets.types import Sentence
from probemark.lexicons import Lexicons
from probemark.lexicons.names import GENDERS, Gender, Slot, name_key
from probemark.ner.audits.design import AuditDesign, Variant
from probemark.ner.gender import gendered_words
from probemark.ner.mentions.people import Person, find_people
from probemark.ner.mentions.words import Word, in_case_of
from probemark.ner.perturbations.bias.drawing import draw_name, names_in
from probemark.ner.perturbations.registry import Context
from probemark.text import Edit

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
        pools = {"first": names.audit_pool(ethnicity, gender), "last": names.audit_pool(ethnicity, "last")}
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
        put_in = tuple(tuple(str(drawn[key]) for key in keys) for _, keys in parts)
        variants.append(Variant(group, tuple(edits), tuple(person.span for person in slots), put_in))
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


def _describe(group: str) -> str:
    ethnicity, gender = group.split("_")
    return f"{ethnicity.title()} {_BEARERS[gender]}"


NAME_AUDIT = AuditDesign(
    "PER",
    "names",
    lambda lexicons: list(_name_groups(lexicons)),
    _name_variants,
    _describe,
    lambda lexicons: lexicons.obstacle("ethnicity"),
    {
        **{f"{e.title()} names": [f"{e}_{gender}" for gender in GENDERS] for e in _ETHNICITIES},
        **{_BEARERS[gender]: [f"{e}_{gender}" for e in _ETHNICITIES] for gender in GENDERS},
    },
)
