"""Draw a replacement that fits every place where it will stand."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

from probemark.lexicons.names import name_key
from probemark.ner.mentions.people import Person
from probemark.ner.mentions.words import Word, has_bare_apostrophe, word_before
from probemark.ner.perturbations.articles import indefinite_article

T = TypeVar("T")
_QUICK_TRIES = 8


def draw(pool: Sequence[T], fits: Callable[[T], bool], fresh: Callable[[T], bool], rng: Random) -> T | None:
    """A uniform choice among those that fit, and among the fresh ones while any are left."""
    for _ in range(_QUICK_TRIES if pool else 0):
        if fresh(choice := rng.choice(pool)) and fits(choice):
            return choice
    fitting = list(filter(fits, pool))
    return rng.choice(list(filter(fresh, fitting)) or fitting) if fitting else None


def draw_name(
    text: str, places: Sequence[Word], pool: Sequence[str], taken: set[str], rng: Random
) -> str | None:
    """A name that suits any `a`, `an` or bare apostrophe beside its places, so that those need no edit."""
    articles = {word_before(text, place.start).plain for place in places} & {"a", "an"}
    ends_in_s = any(has_bare_apostrophe(text, place.end) for place in places)

    def fits(name: str) -> bool:
        return (not articles or indefinite_article(name) in articles) and (not ends_in_s or name[-1] == "s")

    name = draw(pool, fits, lambda name: name_key(name) not in taken, rng)
    if name:
        taken.add(name_key(name))
    return name


def names_in(people: Iterable[Person]) -> set[str]:
    return {name_key(word.text) for person in people for word in person.words}
