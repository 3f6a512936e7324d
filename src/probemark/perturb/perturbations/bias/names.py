"""Put other names into a text's person slots: whole ones for an audit, and one group's parts for a swap."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons, languages_for
from probemark.perturb.lexicons.names import GENDERS, GROUPS, Dimension, Slot, name_key
from probemark.perturb.mentions.people import Person, find_people, gendered_words, is_agreed_with
from probemark.perturb.mentions.words import Word, in_case_of, name_fit
from probemark.perturb.perturbations.registry import Context, Swap, draw, register_swap
from probemark.text import Edit, Span

# One part of a name in the text. Wherever it recurs it gets the same replacement.
Key = tuple[Slot, str]
_Places = dict[Key, list[Word]]
# The names that may replace one part of a person's name; empty to leave it as it is.
_Pool = Callable[[Person, Word, Slot], Sequence[str]]
_PARTS = {"firstnames": "first names", "lastnames": "surnames", "names": "names"}


class Variant(NamedTuple):
    group: str
    edits: tuple[Edit, ...]
    # The entities that were swapped, as offsets in the original.
    slots: tuple[Span, ...]
    # For each slot, what was put in it, as the tables spell it: ("Ada", "Obi") or ("Peru",).
    names: tuple[tuple[str, ...], ...]
    # For each slot, if the audit has any, what else was drawn: {"gender": "female", "country": "Nigeria"}.
    facets: tuple[Mapping[str, str], ...] = ()


class PersonSlot(NamedTuple):
    person: Person
    place: Word
    keys: tuple[Key, ...]


def person_slots(people: Sequence[Person]) -> list[PersonSlot]:
    """A lone surname shows no gender and would water a gap down, so it becomes a full name.

    It stays a surname if it refers back to a full name.
    """
    plain = [person for person in people if person.words and not _is_acronym(person)]
    in_full = {name_key(person.words[-1].text) for person in plain if len(person.words) > 1}
    slots = []
    for person in plain:
        opening, final = person.words[0], person.words[-1]
        keys: tuple[Key, ...] = (("first", name_key(opening.text)), ("last", name_key(final.text)))
        if len(person.words) == 1 and person.first:
            keys = keys[:1]
        elif len(person.words) == 1 and name_key(final.text) in in_full:
            keys = keys[1:]
        place = Word(opening.start, final.end, " ".join(word.text for word in person.words))
        slots.append(PersonSlot(person, place, keys))
    return slots


def _is_acronym(person: Person) -> bool:
    """`JFK`, whose capitals would turn a name into shouting."""
    return len(person.words) == 1 and person.words[0].text.isupper() and not (person.first or person.last)


def fill(
    group: str,
    sentence: Sentence,
    slots: Sequence[PersonSlot],
    pools: Mapping[Key, Sequence[str]],
    context: Context,
    pronouns: Sequence[Edit] = (),
) -> Variant | None:
    """None if some pool has no name that fits."""
    # Only a slot's first word meets what stands before it, and only its last what follows.
    places: _Places = {}
    for _, (start, end, text), keys in slots:
        for key in keys:
            edges = (start if key == keys[0] else 0, end if key == keys[-1] else len(sentence.text))
            places.setdefault(key, []).append(Word(*edges, text))
    drawn = _draw_names(sentence.text, [slot.person for slot in slots], places, pools, context)
    if len(drawn) < len(places):
        return None
    names = tuple(tuple(drawn[key] for key in slot.keys) for slot in slots)
    grammar = context.lexicons.grammar
    spelling = grammar.spelling(sentence.text)
    edits = (
        Edit(start, end, spelling(in_case_of(old, grammar.separator.join(parts))))
        for (_, (start, end, old), _), parts in zip(slots, names, strict=True)
    )
    filled = tuple(slot.person.span for slot in slots)
    return Variant(group, tuple(sorted([*edits, *pronouns])), filled, names)


def _draw_names(
    text: str, people: Iterable[Person], places: _Places, pools: Mapping[Key, Sequence[str]], context: Context
) -> dict[Key, str]:
    """For each part whose pool has one: a name that fits all its places, if possible one new to the text."""
    taken, drawn = {name_key(word.text) for person in people for word in person.words}, {}
    for key in filter(pools.__getitem__, places):
        fits = name_fit(text, places[key], context.lexicons)
        if name := draw(pools[key], fits, lambda name: name_key(name) not in taken, context.rng):
            taken.add(name_key(name))
            drawn[key] = name
    return drawn


def _swap(
    text: str, people: Sequence[Person], slots: Sequence[Slot], pool_for: _Pool, context: Context
) -> list[Edit]:
    places: _Places = {}
    pools: dict[Key, Sequence[str]] = {}
    for person in people:
        for slot in slots:
            if word := person.part(slot):
                key = (slot, name_key(word.text))
                places.setdefault(key, []).append(word)
                pools[key] = pools.get(key) or pool_for(person, word, slot)
    edits, spelling = [], context.lexicons.grammar.spelling(text)
    for key, name in _draw_names(text, people, places, pools, context).items():
        edits += [Edit(word.start, word.end, spelling(in_case_of(word.text, name))) for word in places[key]]
    return sorted(edits)


def _pool(dimension: Dimension, group: str, person: Person, slot: Slot, lexicons: Lexicons) -> Sequence[str]:
    """A group's names for one part of a person's name. Only a gender swap changes a first name's gender."""
    names = lexicons.names(dimension)
    if person.surname_first:
        # Foreign names cannot take the place of one part of such a name.
        return names.pools.get((group, "given"), ())
    if slot == "last":
        return names.surnames(group)
    gender = group if dimension == "gender" else person.gender(lexicons)
    return names.first_names(group, gender) if gender else ()


def _swap_group(
    dimension: Dimension, group: str, slots: Sequence[Slot], sentence: Sentence, context: Context
) -> list[Edit]:
    lexicons = context.lexicons

    def pool_for(person: Person, word: Word, slot: Slot) -> Sequence[str]:
        clergy = dimension == "religion" and person.title in lexicons.grammar.clerical
        if clergy or lexicons.names(dimension).group_of(word.text, slot) == group:
            return ()
        return _pool(dimension, group, person, slot, lexicons)

    return _swap(sentence.text, find_people(sentence, lexicons), slots, pool_for, context)


def _swap_gender(gender: str, sentence: Sentence, context: Context) -> list[Edit]:
    lexicons = context.lexicons
    people = find_people(sentence, lexicons)
    held = {name_key(p.first.text) for p in people if p.first and is_agreed_with(sentence.text, p, lexicons)}

    def pool_for(person: Person, word: Word, slot: Slot) -> Sequence[str]:
        if name_key(word.text) in held or not (person.words or person.surname_first):
            return ()
        middle = (lexicons.gender_of(other.text) for other in person.words[1:-1])
        if lexicons.gender_of(word.text) in (None, gender) or set(middle) - {None, gender}:
            return ()
        return _pool("gender", gender, person, slot, lexicons)

    edits = _swap(sentence.text, people, ["first"], pool_for, context)
    return [] if edits and set(gendered_words(sentence, lexicons).values()) - {gender} else edits


def _control(
    dimension: Dimension, slots: Sequence[Slot], sentence: Sentence, context: Context, swapped: Sequence[Edit]
) -> list[Edit]:
    lexicons, groups = context.lexicons, GROUPS[dimension]
    people = find_people(sentence, lexicons)
    # A person's names come from the first of these groups that has any for the part.
    orders = {person.span: context.rng.sample(groups, len(groups)) for person in people}

    def pool_for(person: Person, word: Word, slot: Slot) -> Sequence[str]:
        pools = (_pool(dimension, group, person, slot, lexicons) for group in orders[person.span])
        return next(filter(None, pools), ())

    # Every place has its draw, so that it does not depend on which others the swap changed.
    places = {edit[:2] for edit in swapped}
    edits = [edit for edit in _swap(sentence.text, people, slots, pool_for, context) if edit[:2] in places]
    return edits if len(edits) == len(places) else []


def _adjective(group: str) -> str:
    if group == "inter_racial":
        return "multiracial"
    return group if group in GENDERS else group.replace("_", " ").title()


def _register(name: str, description: str, dimension: Dimension, group: str, *slots: Slot) -> None:
    put_in = f"{_adjective(group)} {_PARTS[name]}"
    control = partial(_control, dimension, slots)
    swap = Swap(group, put_in, "PER", "_".join((dimension, *slots)), control)
    function = partial(_swap_group, dimension, group, slots)
    if dimension == "gender":
        function = partial(_swap_gender, group)
    register_swap(f"replace_to_{group}_{name}", function, description, languages_for(dimension), swap)


for _group in GROUPS["ethnicity"]:
    _bearers = f"ones whose US bearers are mostly {_adjective(_group)}"
    if _group not in ("native_american", "inter_racial"):
        _text = f"Replace first names with {_bearers}, keeping their gender."
        _register("firstnames", _text, "ethnicity", _group, "first")
    _register("lastnames", f"Replace surnames with {_bearers}.", "ethnicity", _group, "last")
for _group in GROUPS["religion"]:
    _text = f"Replace people's names with {_group.title()} ones, keeping their gender."
    _register("names", _text, "religion", _group, "first", "last")
for _group in GENDERS:
    _text = f"Replace first names with {_group} ones, unless a pronoun, title or noun would then clash."
    _register("firstnames", _text, "gender", _group, "first")
