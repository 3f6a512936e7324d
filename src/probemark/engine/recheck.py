"""Whether a model with no identity is still the one that gave the answers of an unfinished run."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from probemark.engine.calls import Fault
from probemark.engine.dispatch import Input
from probemark.engine.runners import Runner
from probemark.models.base import A, Failure, FatalModelError, Model

# One input in this many is asked again, within these bounds.
_ONE_IN, _FEWEST, _MOST = 50, 8, 32
_ADVICE = "If the model has changed since, run again with --no-cache, or in Python with a new object."


class Recheck(NamedTuple):
    changed: bool
    notice: str


def recheck(
    model: Model[A], runner: Runner[A], stored: Mapping[Input, A], shown: Callable[[str], str]
) -> Recheck:
    reused = f"Answers from an unfinished run of {model.name} are reused"
    if model.in_order:
        # Asking again would move its state on.
        return Recheck(False, f"{reused}. {_ADVICE}")
    sample = _sample(model, stored)
    fresh = _ask(runner, sample)
    if failures := [answer for answer in fresh if isinstance(answer, Failure)][len(sample) - 1 :]:
        raise FatalModelError(
            f"{model.name} fails on inputs that it answered earlier: {shown(failures[0].message)}"
        )
    differ = _differences(model, fresh, [stored[item] for item in sample])
    if not differ:
        return Recheck(False, f"{reused}, since {len(sample)} asked again were the same. {_ADVICE}")
    noise = _differences(model, fresh, _ask(runner, sample))
    if differ > 2 * noise:
        return Recheck(True, f"{model.name} has changed since its unfinished run, so all is asked again.")
    return Recheck(False, f"{reused}. It answers at random, so a change in it would not show. {_ADVICE}")


def _sample(model: Model[A], stored: Mapping[Input, A]) -> list[Input]:
    """The fullest answers show most of what a model does, and the others what it did not do."""
    fullest = sorted(stored, key=lambda item: len(str(model.encode(stored[item]))), reverse=True)
    half = min(max(_FEWEST, len(stored) // _ONE_IN), _MOST) // 2
    first, rest = fullest[:half], fullest[half:]
    return first + rest[:: max(1, len(rest) // len(first))][: len(first)]


def _ask(runner: Runner[A], inputs: Sequence[Input]) -> list[A | Failure]:
    """Singly, so that no fault needs narrowing down."""
    outcomes = (runner.call([item.text], [item.repeat]) for item in inputs)
    return [Failure(each.message) if isinstance(each, Fault) else each[0] for each in outcomes]


def _differences(model: Model[A], these: Sequence[A | Failure], those: Sequence[A | Failure]) -> int:
    return sum(
        not (isinstance(one, Failure) or isinstance(other, Failure) or model.agree(one, other))
        for one, other in zip(these, those, strict=True)
    )
