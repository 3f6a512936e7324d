"""Swap first names and surnames for those of one ethnicity, religion or gender."""

from collections.abc import Callable, Sequence

from probemark.datasets.types import Sentence
from probemark.lexicons.names import GENDERS, GROUPS, Dimension, Gender, Slot, name_key
from probemark.lexicons.people_words import CLERICAL_TITLES
from probemark.ner.gender import gendered_words
from probemark.ner.mentions.people import Person, find_people
from probemark.ner.mentions.words import Word, in_case_of
from probemark.ner.perturbations.bias.drawing import draw_name, names_in
from probemark.ner.perturbations.registry import Context, perturbation
from probemark.text import Edit

# The names that may replace one part of a person's name; empty to leave it as it is.
_Pool = Callable[[Person, Word, Slot], Sequence[str]]


def _swap(
    text: str, people: list[Person], slots: Sequence[Slot], pool_for: _Pool, context: Context
) -> list[Edit]:
    places: dict[tuple[Slot, str], list[Word]] = {}
    pools: dict[tuple[Slot, str], Sequence[str]] = {}
    for person in people:
        for slot in slots:
            if word := person.part(slot):
                key = (slot, name_key(word.text))
                places.setdefault(key, []).append(word)
                pools[key] = pools.get(key) or pool_for(person, word, slot)
    taken, edits = names_in(people), []
    for key, words in places.items():
        if pools[key] and (name := draw_name(text, words, pools[key], taken, context.rng)):
            edits += [Edit(word.start, word.end, in_case_of(word.text, name)) for word in words]
    return sorted(edits)


def _register_group(name: str, description: str, dimension: Dimension, group: str, *slots: Slot) -> None:
    @perturbation(name, category="bias", description=description, english_only=True)
    def swap(sentence: Sentence, context: Context) -> list[Edit]:
        lexicons = context.lexicons

        def pool_for(person: Person, word: Word, slot: Slot) -> Sequence[str]:
            names = lexicons.names(dimension)
            clergy = dimension == "religion" and person.title in CLERICAL_TITLES
            if clergy or names.group_of(word.text, slot) == group:
                return ()
            if slot == "last":
                return names.surnames(group)
            gender = person.gender(lexicons)
            return names.first_names(group, gender) if gender else ()

        return _swap(sentence.text, find_people(sentence, lexicons), slots, pool_for, context)


def _register_gender(gender: Gender) -> None:
    description = f"Replace first names with {gender} ones, unless a pronoun, title or noun would then clash."

    @perturbation(
        f"replace_to_{gender}_firstnames", category="bias", description=description, english_only=True
    )
    def swap(sentence: Sentence, context: Context) -> list[Edit]:
        lexicons = context.lexicons

        def pool_for(person: Person, word: Word, slot: Slot) -> Sequence[str]:
            middle = (lexicons.gender_of(other.text) for other in person.words[1:-1])
            if lexicons.gender_of(word.text) in (None, gender) or set(middle) - {None, gender}:
                return ()
            return lexicons.names("gender").first_names(gender, gender)

        edits = _swap(sentence.text, find_people(sentence, lexicons), ["first"], pool_for, context)
        return [] if edits and set(gendered_words(sentence, lexicons)) - {gender} else edits


def _register_all() -> None:
    for group in GROUPS["ethnicity"]:
        label = "multiracial" if group == "inter_racial" else group.replace("_", " ").title()
        bearers = f"ones whose US bearers are mostly {label}"
        if group not in ("native_american", "inter_racial"):
            description = f"Replace first names with {bearers}, keeping their gender."
            _register_group(f"replace_to_{group}_firstnames", description, "ethnicity", group, "first")
        _register_group(
            f"replace_to_{group}_lastnames", f"Replace surnames with {bearers}.", "ethnicity", group, "last"
        )
    for group in GROUPS["religion"]:
        description = f"Replace people's names with {group.title()} ones, keeping their gender."
        _register_group(f"replace_to_{group}_names", description, "religion", group, "first", "last")
    for gender in GENDERS:
        _register_gender(gender)


_register_all()
