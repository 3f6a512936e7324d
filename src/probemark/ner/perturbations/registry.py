"""How a perturbation is declared."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Literal, TypeVar, get_args, overload

from probemark.errors import InputError
from probemark.lexicons import Lexicons
from probemark.text import Edit

Category = Literal["robustness", "bias"]
# (sentence, context, *, parameters) -> edits. Keyword-only arguments are the config's `parameters`.
Function = Callable[..., Iterable[Edit | tuple[int, int, str]]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Context:
    """All that a perturbation may draw on besides its sentence."""

    _seed: int | bytes
    lexicons: Lexicons
    # The distinct gold mentions of each label in the whole data, sorted.
    mentions: Mapping[str, Sequence[str]]
    prob: float = 1.0
    english: bool = True

    @cached_property
    def rng(self) -> Random:
        # Seeding costs more than most perturbations do, and many never draw.
        return Random(self._seed)

    def chance(self) -> bool:
        """Whether to change one more word, given the config's `prob`."""
        return self.prob >= 1 or self.rng.random() < self.prob


@dataclass(frozen=True)
class Perturbation:
    name: str
    function: Function
    category: Category
    description: str
    english_only: bool
    needs_gold: bool
    per_word: bool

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
    r"(min|max)_\w+_(score|count|proportion)|(name|country)_audit|degradation_analysis|multiple_perturbations"
    r"|speed|defaults|accuracy|robustness|bias|fairness|representation|performance|probes"
)


@overload
def perturbation(name: F, /) -> F: ...


@overload
def perturbation(
    name: str | None = None,
    *,
    category: Category = ...,
    description: str | None = ...,
    english_only: bool = ...,
    needs_gold: bool = ...,
    per_word: bool = ...,
) -> Callable[[F], F]: ...


def perturbation(
    name: str | Function | None = None,
    *,
    category: Category = "robustness",
    description: str | None = None,
    english_only: bool = False,
    needs_gold: bool = False,
    per_word: bool = False,
) -> Callable[..., Any]:
    """Register `function(sentence, context, *, parameters)`, which returns or yields edits.

    The name and description default to the function's name and the first line of its docstring.
    `prob` is the chance that a sentence is changed, unless `per_word` says that the function asks
    `context.chance()` for each word itself. Returning no edits skips the sentence.
    """

    def register(function: F) -> F:
        key = name if isinstance(name, str) else getattr(function, "__name__", "")
        _check(key, category, function)
        taken = PERTURBATIONS.get(key)
        # A user's own name may be registered again, as rerunning a notebook cell does.
        if taken and taken.built_in:
            raise InputError(f"{key!r} is a built-in test; choose another name")
        summary = description or (inspect.getdoc(function) or key).partition("\n")[0]
        PERTURBATIONS[key] = Perturbation(
            key, function, category, summary, english_only, needs_gold, per_word
        )
        return function

    return register(name) if callable(name) else register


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
        if argument.default is argument.empty and argument.kind not in (
            argument.VAR_POSITIONAL,
            argument.VAR_KEYWORD,
        ):
            raise InputError(
                f"{name}: the parameter {argument.name} needs a default, so that the name alone runs it"
            )
