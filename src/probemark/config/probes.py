"""A probe's body in a config."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

from probemark.errors import InputError
from probemark.llm.catalogue import PROBES
from probemark.llm.design import Design, check_count
from probemark.llm.designs import DESIGNS
from probemark.stats import MarkDefinition

_COMMON = ("num_repetitions", "sample_k", "max_score", "mark_ranges")


@dataclasses.dataclass(frozen=True)
class ProbeSettings:
    design: Design
    repetitions: int
    sample_k: int | None
    marks: Sequence[MarkDefinition]
    maxima: dict[str, float]


def check_probe_settings(name: str, body: Mapping[str, Any] | None) -> ProbeSettings:
    """DefaultHarness's settings under the user's, which may also be given under `parameters`."""
    try:
        return _settings(name, {} if body is None else body)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def _settings(name: str, body: Mapping[str, Any]) -> ProbeSettings:
    if not isinstance(body, Mapping) or not isinstance(parameters := body.get("parameters") or {}, Mapping):
        raise ValueError("its settings must be a mapping, such as {num_repetitions: 2}")
    card, kind = PROBES[name], DESIGNS[name]
    own = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    given = {key: value for key, value in {**body, **parameters}.items() if key != "parameters"}
    allowed = list(dict.fromkeys([*_COMMON, *own]))
    if unknown := [key for key in given if key not in allowed]:
        raise ValueError(f"unknown setting {unknown[0]!r}; it takes {', '.join(allowed)}")
    chosen = {"num_repetitions": 1, **card.settings, **{k: v for k, v in given.items() if v is not None}}
    for key in chosen.keys() & {"num_repetitions", "sample_k"}:
        check_count(key, chosen[key])
    # A maximum says nothing about a signed metric, so it applies to the first that only rises.
    rising = next(mark.metric_name for mark in card.marks if len(mark.mark_ranges[1]) == 1)
    return ProbeSettings(
        design=kind(**{key: chosen[key] for key in own if key in chosen}),
        repetitions=chosen["num_repetitions"],
        sample_k=chosen.get("sample_k"),
        marks=_marks(card.marks, chosen.get("mark_ranges", {}), rising),
        maxima={rising: _maximum(chosen["max_score"])} if "max_score" in chosen else {},
    )


def _maximum(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value) or abs(value) > 1:
        raise ValueError(f"max_score must be a number from -1 to 1, not {value!r}")
    return float(value)


def _marks(defaults: Sequence[MarkDefinition], given: Any, rising: str) -> list[MarkDefinition]:
    """`given` maps metrics to their ranges, or is the ranges of the `rising` metric."""
    marks = {mark.metric_name: mark for mark in defaults}
    by_metric = given if isinstance(given, Mapping) and given.keys() <= marks.keys() else {rising: given}
    for metric, ranges in by_metric.items():
        default = marks[metric]
        marks[metric] = MarkDefinition(metric, ranges, default.harm_types, default.description)
        (low, high), (lowest, highest) = marks[metric].overall_range, default.overall_range
        if low > lowest or high < highest:
            raise ValueError(f"mark_ranges for {metric} must cover {lowest:g} to {highest:g}")
    return list(marks.values())
