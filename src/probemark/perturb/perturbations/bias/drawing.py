"""Draw a replacement that fits every place where it will stand."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import name_key
from probemark.perturb.mentions.people import Person
from probemark.perturb.mentions.words import Word, has_bare_apostrophe, word_before
from probemark.perturb.perturbations.articles import indefinite_article
from probemark.perturb.perturbations.registry import Context

T = TypeVar("T")
_QUICK_TRIES = 8


def draw(pool: Sequence[T], fits: Callable[[T], bool], fresh: Callable[[T], bool], rng: Random) -> T | None:
    """A uniform choice among those that fit, and among the fresh ones while any are left."""
    for _ in range(_QUICK_TRIES if pool else 0):
        if fresh(choice := rng.choice(pool)) and fits(choice):
            return choice
    fitting = list(filter(fits, pool))
    return rng.choice(list(filter(fresh, fitting)) or fitting) if fitting else None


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
