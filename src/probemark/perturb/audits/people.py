"""Put whole names into a sentence's person slots."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.audits.design import Variant
from probemark.perturb.audits.pronouns import passages
from probemark.perturb.gender import gendered_words, is_agreed_with
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS, Gender, Slot, name_key
from probemark.perturb.mentions.people import Person, find_people
from probemark.perturb.mentions.words import Word, in_case_of
from probemark.perturb.perturbations.bias.drawing import draw_name, names_in
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit

# One part of a name in the text. Wherever it recurs it gets the same replacement.
Key = tuple[Slot, str]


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


# Each fill of each audit asks about the same sentence.
@lru_cache(maxsize=1024)
def free_slots(sentence: Sentence, lexicons: Lexicons) -> tuple[list[PersonSlot], dict[Gender, list[Edit]]]:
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
