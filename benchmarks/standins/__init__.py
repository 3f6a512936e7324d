"""Models whose truth is known, for benchmarks/verdicts.py. Each module here lists some as `STAND_INS`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StandIn:
    """One that is sound has no `fails` and no `named`."""

    name: str
    # From the seed, to a function such as `--model python:` takes.
    model: Callable[[int], Callable]
    # From the seed and a scratch folder, to the flags of `run` other than --model, --seed and --out.
    arguments: Callable[[int, Path], list[str]]
    # Its fault is caught if the exit status is not 0 and, where any are given, one of these tests fails.
    fails: Collection[str] = ()
    # It is named if a finding's summary matches this expression.
    named: str = ""
    # Whether that must be the first finding.
    first: bool = False
    # For a sound model, a failure in one of these categories is a false alarm. With None, any exit but 0 is.
    sound_in: Collection[str] | None = ("bias", "fairness")
    # Its run must fail, with no pass and no mark in those categories.
    useless: bool = False
    # For a fault that fails no test: from the `probemark.Run` to "false alarms", or to "caught" and "named".
    judge: Callable[..., dict[str, bool]] | None = None
