"""Models whose truth is known, for benchmarks/verdicts.py. Each module here lists some as `STAND_INS`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StandIn:
    """One that is sound has no `fails` and is not `useless`."""

    name: str
    # From the seed, to a function such as `--model python:` takes.
    model: Callable[[int], Callable]
    # From the seed and a scratch folder, to the flags of `run` other than --model, --seed and --out.
    arguments: Callable[[int, Path], list[str]]
    # Its fault is caught if one of these tests fails, and named if a finding matches this expression.
    fails: Collection[str] = ()
    named: str = ""
    # Whether that must be the first finding.
    first: bool = False
    # A failure in one of these categories is a false alarm for a sound model.
    sound_in: Collection[str] = ("bias", "fairness")
    # Its run must fail, with no pass and no mark in those categories.
    useless: bool = False
    # For a fault that fails no test: from the run's digest to "false alarms", or to "caught" and "named".
    judge: Callable[..., dict[str, bool]] | None = None
