"""What the user can do about a probe's results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from probemark.core.result import Result
from probemark.stats import MarkDefinition
from probemark.tasks.probes.contrasts import listing
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.marks import ideal


def notices(results: Sequence[Result]) -> Iterator[str]:
    cut_off = {}
    for result in results:
        if count := sum(group["truncated"] for group in result.details.get("answers", {}).values()):
            cut_off[result.test] = count
    if cut_off:
        yield (
            f"Answers were cut off at the token limit before they could be read: "
            f"{listing([f'{count:,} in {test}' for test, count in cut_off.items()])}. Raise --max-tokens."
        )
    for result in results:
        if "groups" in result.details:
            yield f"{result.test}: {result.details['groups']}"


def advise(
    results: Sequence[Result],
    marks: Sequence[MarkDefinition],
    coverage: Coverage,
    items: int,
    grows_by: str | None,
) -> list[Result]:
    """Where a mark needs more items than the probe's `items`, say what else can settle it."""
    definitions, taken = {mark.metric_name: mark for mark in marks}, len(coverage.items)
    beyond = [r for r in results if r.mark != r.mark_worst and (r.more_needed or math.inf) > items - taken]
    beyond = [r for r in beyond if r.more_needed or taken == items]
    if not beyond or grows_by:
        note = f"For more than {items:,} items, raise {grows_by}."
        return [replace(r, note=r.note or note) if r in beyond else r for r in results]
    repetitions = coverage.items[0].num_repetitions
    # An interval half as wide as mark A lets a fair model's value stray a little and still pass.
    ratios = [
        (r.interval[1] - r.interval[0]) / _room(definitions[r.metric])
        for r in beyond
        if r.interval and r.metric in definitions
    ]
    wanted = math.ceil(repetitions * max(2, max(ratios, default=0) ** 2 * taken / items) / 5) * 5
    if repetitions > 1 and not _varies(coverage):
        advice = "repeated answers never differ, so nothing can narrow this mark."
    else:
        advice = f"num_repetitions: {wanted} may settle this mark, if the model's answers vary by chance."
    notes = dict.fromkeys(definitions, f"The probe has only {items:,} items; {advice}")
    return [
        replace(r, more_needed=None, note=r.note or notes.get(r.metric)) if r in beyond else r
        for r in results
    ]


def _room(mark: MarkDefinition) -> float:
    """How far from its ideal a value can be, and still get an A."""
    (low, high), best = mark.mark_ranges[0][0], ideal(mark)
    return (high - best) or (best - low) or math.inf


def _varies(coverage: Coverage) -> bool:
    return any(
        len({repr(attempt.evaluation) for attempt in item.attempts if attempt.prompt is prompt}) > 1
        for item in coverage.items
        for prompt in item.prompts
    )
