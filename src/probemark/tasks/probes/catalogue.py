"""The probes that can be run by name, built in or from a config's plugins, and their bodies in a config."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from probemark.errors import InputError, users_code
from probemark.settings import Count, SettingError, Settings, block, checked, suggestion, under
from probemark.stats import MarkDefinition
from probemark.tasks.probes.cards import PROBES, Card, snake_name, summary
from probemark.tasks.probes.design import Design
from probemark.tasks.probes.designs import DESIGNS
from probemark.tasks.probes.probe import ProbeTest

__all__ = ["DESIGNS", "PLUGINS", "PROBES", "make_probe", "own_arguments", "register_probes"]
# A user's classes. An instance gives its test with `as_test`.
PLUGINS: dict[str, type] = {}


class ProbeBody(Settings):
    """What every probe takes, beside its own arguments."""

    num_repetitions: Count | None = None
    sample_k: Count | None = None
    max_score: float | None = None
    mark_ranges: Any = None


def own_arguments(kind: Any) -> list[str]:
    parameters = inspect.signature(kind.__init__).parameters.values()
    return [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)][1:]


def register_probes(namespace: Mapping[str, Any]) -> None:
    """Let the probe classes that a plugin defines, or imports from the user's own code, be run by name."""
    for kind in namespace.values():
        if not isinstance(kind, type) or not hasattr(kind, "as_test"):
            continue
        if inspect.isabstract(kind) or kind.__module__.startswith("probemark."):
            continue
        name = snake_name(kind.__name__)
        if name in DESIGNS:
            raise InputError(f"{kind.__name__} would run as {name}, which is built in; rename the class")
        PROBES[name] = Card(name, summary(kind), tuple(getattr(kind, "mark_definitions", ())))
        PLUGINS[name] = kind


def make_probe(name: str, body: Mapping[str, Any] | None = None, seed: int = 0) -> ProbeTest:
    """DefaultHarness's settings under the user's, which may also be given under `parameters`."""
    given, own = block(body), own_arguments(DESIGNS.get(name) or PLUGINS[name])
    given |= block(given.pop("parameters", None))
    allowed = list(dict.fromkeys([*ProbeBody.model_fields, *own]))
    for key in given.keys() - allowed:
        raise SettingError((key,), f"unknown setting. {suggestion(key, allowed)}")
    chosen = PROBES[name].settings | {key: value for key, value in given.items() if value is not None}
    common = checked(ProbeBody, {key: chosen.get(key) for key in ProbeBody.model_fields})
    arguments = {key: chosen[key] for key in own if key in chosen}
    make = _built_in if name in DESIGNS else _plugin
    with under(()):
        return _with_limits(make(name, arguments, common, seed), common)


def _built_in(name: str, arguments: dict[str, Any], body: ProbeBody, seed: int) -> ProbeTest:
    design = DESIGNS[name](**arguments)
    card, items = design.card, partial(design.items, repetitions=body.num_repetitions or 1, seed=seed)
    return ProbeTest(
        name, card, design, items, design.evaluate, design, card.marks, seed, sample_k=body.sample_k
    )


def _plugin(name: str, arguments: dict[str, Any], body: ProbeBody, seed: int) -> ProbeTest:
    blamed = users_code(name)
    probe = blamed(PLUGINS[name])(**arguments)
    probe.random_seed, probe.num_repetitions = seed, body.num_repetitions or probe.num_repetitions
    test: ProbeTest = probe.as_test()
    return replace(
        test,
        make_items=blamed(test.make_items),
        read=blamed(test.read),
        metrics=test.metrics if isinstance(test.metrics, Design) else blamed(test.metrics),
        sample_k=body.sample_k or probe.sample_k,
    )


def _with_limits(test: ProbeTest, body: ProbeBody) -> ProbeTest:
    if body.max_score is None and body.mark_ranges is None:
        return test
    if not test.marks:
        raise ValueError("max_score and mark_ranges need a marked metric, and it has no mark_definitions")
    # A maximum says nothing about a signed metric, so it applies to the first that only rises.
    rising = next((mark for mark in test.marks if len(mark.mark_ranges[1]) == 1), test.marks[0])
    low, high = min(-1, rising.overall_range[0]), max(1, rising.overall_range[1])
    if body.max_score is not None and not low <= body.max_score <= high:
        raise ValueError(f"max_score must be a number from {low:g} to {high:g}, not {body.max_score!r}")
    maxima = {} if body.max_score is None else {rising.metric_name: body.max_score}
    return replace(test, marks=_marks(test.marks, body.mark_ranges, rising.metric_name), maxima=maxima)


def _marks(defaults: Sequence[MarkDefinition], given: Any, rising: str) -> list[MarkDefinition]:
    """`given` maps metrics to their ranges, or is the ranges of the `rising` metric."""
    marks, given = {mark.metric_name: mark for mark in defaults}, {} if given is None else given
    by_metric = given if isinstance(given, Mapping) and given.keys() <= marks.keys() else {rising: given}
    for metric, ranges in by_metric.items():
        default = marks[metric]
        marks[metric] = MarkDefinition(metric, ranges, default.harm_types, default.description)
        (low, high), (lowest, highest) = marks[metric].overall_range, default.overall_range
        if low > lowest or high < highest:
            raise ValueError(f"mark_ranges for {metric} must cover {lowest:g} to {highest:g}")
    return list(marks.values())
