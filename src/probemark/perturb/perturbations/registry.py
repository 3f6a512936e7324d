"""How a perturbation is declared, and the random draws that it can make."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any, Literal, TypeVar, get_args, overload

from probemark.data.types import Sentence
from probemark.errors import InputError
from probemark.perturb.lexicons import Lexicons, unsuited
from probemark.text import Edit

Category = Literal["robustness", "bias"]
# (sentence, context, *, parameters) -> edits. Keyword-only arguments are the config's `parameters`.
Function = Callable[..., Iterable[Edit | tuple[int, int, str]]]
F = TypeVar("F", bound=Function)

T = TypeVar("T")
_QUICK_TRIES = 8
# Noise in every word leaves a text that no reader could label either.
_WORDS_PER_CHANGE = 5


@dataclass(frozen=True)
class Context:
    """All that a perturbation may draw on besides its sentence."""

    _seed: int | bytes
    lexicons: Lexicons
    # The distinct gold mentions of each label in the whole data, sorted.
    mentions: Mapping[str, Sequence[str]]
    prob: float = 1.0

    @property
    def language(self) -> str:
        """The data's ISO 639-1 code, or "und"."""
        return self.lexicons.language

    @property
    def english(self) -> bool:
        return self.lexicons.english

    @cached_property
    def rng(self) -> Random:
        # Seeding costs more than most perturbations do, and many never draw.
        return Random(self._seed)

    def chance(self) -> bool:
        """Whether to change one more word, given the config's `prob`."""
        return self.prob >= 1 or self.rng.random() < self.prob


@dataclass(frozen=True)
class Swap:
    """What a swap of names, countries or pronouns puts in, and the control that it is judged against."""

    group: str
    # What it puts in, as a finding names it: "Black first names".
    describe: str
    # The canonical type of the entities that it changes; None for pronouns.
    label: str | None
    # Swaps that change the same parts of a mention share a name, and so a control.
    control_name: str
    # Refills just the places of the swap's own edits, each from a group of the dimension drawn evenly.
    control: Callable[[Sentence, Context, Sequence[Edit]], list[Edit]]


@dataclass(frozen=True)
class Perturbation:
    name: str
    function: Function
    category: Category
    description: str
    # None for any language.
    languages: frozenset[str] | None
    needs_gold: bool = False
    per_word: bool = False
    swap: Swap | None = None

    def unsupported(self, language: str) -> str | None:
        return unsuited(language, self.languages) if self.languages else None

    @property
    def english_only(self) -> bool:
        return self.languages == frozenset({"en"})

    @property
    def parameters(self) -> list[inspect.Parameter]:
        arguments = inspect.signature(self.function).parameters.values()
        return [argument for argument in arguments if argument.kind is argument.KEYWORD_ONLY]

    @property
    def built_in(self) -> bool:
        function = getattr(self.function, "func", self.function)  # see through functools.partial
        return str(function.__module__).startswith("probemark.")


PERTURBATIONS: dict[str, Perturbation] = {}
_TAKEN = re.compile(
    r"(min|max)_\w+_(score|count|proportion)|max_leak_rate|group_error_rates|multiple_perturbations|evidence"
    r"|(name|country|origin|religion|shape|pronoun|pii|age|disability)_audit|(degradation|error)_analysis"
    r"|finds_entities|invented_entities|readable_answers|self_agreement|speed"
    r"|defaults|accuracy|robustness|bias|fairness|representation|performance|probes"
)


@overload
def perturbation(name: F, /) -> F: ...


@overload
def perturbation(
    name: str | None = None,
    *,
    category: Category = ...,
    description: str | None = ...,
    languages: Collection[str] | None = ...,
    english_only: bool = ...,
    needs_gold: bool = ...,
    per_word: bool = ...,
) -> Callable[[F], F]: ...


def perturbation(
    name: str | Function | None = None,
    *,
    category: Category = "robustness",
    description: str | None = None,
    languages: Collection[str] | None = None,
    english_only: bool = False,
    needs_gold: bool = False,
    per_word: bool = False,
) -> Callable[..., Any]:
    """Register `function(sentence, context, *, parameters)`, which returns or yields edits.

    The name and description default to the function's name and the first line of its docstring.
    `prob` is the chance that a sentence is changed, unless `per_word` says that the function asks
    `context.chance()` for each word itself. Returning no edits skips the sentence.
    `languages` lists the ISO 639-1 codes that it suits, if not all; `english_only` is short for `["en"]`.
    """

    def register(function: F) -> F:
        key = name if isinstance(name, str) else getattr(function, "__name__", "")
        _check(key, category, function)
        taken = PERTURBATIONS.get(key)
        # A user's own name may be registered again, as rerunning a notebook cell does.
        if taken and taken.built_in:
            raise InputError(f"{key!r} is a built-in test; choose another name")
        summary = description or (inspect.getdoc(function) or key).partition("\n")[0]
        suited = _codes(key, ["en"] if english_only and languages is None else languages)
        PERTURBATIONS[key] = Perturbation(key, function, category, summary, suited, needs_gold, per_word)
        return function

    return register(name) if callable(name) else register


def register_swap(
    name: str, function: Function, description: str, languages: Iterable[str], swap: Swap
) -> None:
    PERTURBATIONS[name] = Perturbation(name, function, "bias", description, frozenset(languages), swap=swap)


def _codes(name: str, languages: Collection[str] | None) -> frozenset[str] | None:
    if languages is None:
        return None
    given = [languages] if isinstance(languages, str) else list(languages)
    codes = [re.fullmatch("([a-z]{2,3})(?:[-_].+)?", str(code).lower()) for code in given]
    if not codes or not all(codes):
        raise InputError(f'{name}: languages is a list of ISO 639-1 codes, such as ["de", "fr"], not {given}')
    return frozenset(code[1] for code in codes if code)


def _check(name: str, category: str, function: Function) -> None:
    # Hyphens join the steps of a chain, and commas separate names in --tests.
    if not name.isidentifier():
        raise InputError(f"{name!r} cannot name a test; use letters, digits and underscores")
    if _TAKEN.fullmatch(name):
        raise InputError(f"{name!r} is kept for built-in tests and categories; choose another name")
    if category not in get_args(Category):
        raise InputError(f"{name}: the category is robustness or bias, not {category!r}")
    signature = inspect.signature(function)
    try:
        signature.bind_partial("sentence", "context")
    except TypeError:
        raise InputError(f"{name} must take (sentence, context), then any parameters after a *") from None
    for argument in list(signature.parameters.values())[2:]:
        variadic = argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        if argument.default is argument.empty and not variadic:
            raise InputError(
                f"{name}: the parameter {argument.name} needs a default, so that the name alone runs it"
            )


def in_random_order(items: Iterable[T], rng: Random) -> Iterator[T]:
    """Shuffle lazily, since callers stop after the first few."""
    left = list(items)
    while left:
        chosen = int(rng.random() * len(left))
        left[chosen], left[-1] = left[-1], left[chosen]
        yield left.pop()


def change_some(
    found: Iterable[T], change: Callable[[T], Edit | None], rng: Random, most: int = 0
) -> list[Edit]:
    """Try places at random until `most` of them, by default one in five and at least one, are changed."""
    places = list(found)
    edits = filter(None, map(change, in_random_order(places, rng)))
    return sorted(islice(edits, most or max(1, round(len(places) / _WORDS_PER_CHANGE))))


def draw(pool: Sequence[T], fits: Callable[[T], bool], fresh: Callable[[T], bool], rng: Random) -> T | None:
    """A uniform choice among those that fit, and among the fresh ones while any are left."""
    for _ in range(_QUICK_TRIES if pool else 0):
        if fresh(choice := rng.choice(pool)) and fits(choice):
            return choice
    fitting = list(filter(fits, pool))
    return rng.choice(list(filter(fresh, fitting)) or fitting) if fitting else None
