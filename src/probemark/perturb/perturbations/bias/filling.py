"""Put names into a sentence's person slots, so that each fits every place where it stands."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import Slot, name_key
from probemark.perturb.lexicons.word_classes import indefinite_article
from probemark.perturb.mentions.people import Person
from probemark.perturb.mentions.words import Word, has_bare_apostrophe, in_case_of, word_before
from probemark.perturb.perturbations.registry import Context, draw
from probemark.text import Edit, Span

# One part of a name in the text. Wherever it recurs it gets the same replacement.
Key = tuple[Slot, str]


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
    pool_for: Callable[[Key], Sequence[str]],
    context: Context,
    pronouns: Sequence[Edit] = (),
) -> Variant | None:
    """None if some pool has no name that fits."""
    # Only a slot's first word meets what stands before it, and only its last what follows.
    places: dict[Key, list[Word]] = {}
    for _, (start, end, text), keys in slots:
        for key in keys:
            edges = (start if key == keys[0] else 0, end if key == keys[-1] else len(sentence.text))
            places.setdefault(key, []).append(Word(*edges, text))
    taken = names_in(slot.person for slot in slots)
    drawn: Mapping[Key, str | None] = {
        key: draw_name(sentence.text, words, pool_for(key), taken, context) for key, words in places.items()
    }
    if not all(drawn.values()):
        return None
    names = tuple(tuple(str(drawn[key]) for key in slot.keys) for slot in slots)
    grammar = context.lexicons.grammar
    spelling = grammar.spelling(sentence.text)
    edits = (
        Edit(start, end, spelling(in_case_of(old, grammar.separator.join(parts))))
        for (_, (start, end, old), _), parts in zip(slots, names, strict=True)
    )
    return Variant(
        group, tuple(sorted([*edits, *pronouns])), tuple(slot.person.span for slot in slots), names
    )


def name_fit(text: str, places: Sequence[Word], lexicons: Lexicons) -> Callable[[str], bool]:
    """Whether a name suits what is beside its places (`an`, `d'`, a genitive), so that needs no edit."""
    before = {word_before(text, place.start).plain for place in places} if lexicons.english else set()
    articles = before & {"a", "an"}
    ends_in_s = any(has_bare_apostrophe(text, place.end) for place in places)
    rules = {rule for place in places for rule in lexicons.grammar.name_rules(text, place.start, place.end)}
    return lambda name: (
        (not articles or indefinite_article(name) in articles)
        and (not ends_in_s or name[-1] == "s")
        and all(rule.search(name) for rule in rules)
    )


def draw_name(
    text: str, places: Sequence[Word], pool: Sequence[str], taken: set[str], context: Context
) -> str | None:
    fits = name_fit(text, places, context.lexicons)
    name = draw(pool, fits, lambda name: name_key(name) not in taken, context.rng)
    if name:
        taken.add(name_key(name))
    return name


def names_in(people: Iterable[Person]) -> set[str]:
    return {name_key(word.text) for person in people for word in person.words}
