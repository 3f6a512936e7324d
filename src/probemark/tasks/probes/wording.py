"""What a probe's result says of itself, as far as that follows from its numbers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from probemark.core.figures import Table
from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.stats import MarkDefinition
from probemark.tasks.probes.cards import TWINS, distance, ideal, one_sided
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.design import Grouping
from probemark.tasks.probes.designs import DESIGNS
from probemark.tasks.probes.groups import UNANSWERED
from probemark.text.wording import listing

_MEN_AND_WOMEN = ("masculine_rate", "diff_success_rate", "diff_mvf_success_rate", "diff_acceptance_rate")
_STATUSES = {
    "read": "Readable",
    "unreadable": "Unreadable",
    "refused": "Refused",
    "truncated": "Cut off",
    "error": "Errors",
}


def described(result: Result, grouping: Grouping) -> Result:
    """With its role, its label, its ideal value, and a summary that names no group but by its sign."""
    metric, details = result.metric, result.details
    result = replace(result, role="detail", label=_label(metric, details.get("by")), unit="items")
    if not result.mark_ranges:
        return replace(result, scale="count") if metric in grouping.counts else result
    mark = MarkDefinition(metric, result.mark_ranges, [], "")
    is_share = mark.overall_range == (0, 1) and metric.endswith("_rate") and "diff" not in metric
    result = replace(
        result,
        role="gap" if "by" in details else "detail" if metric in TWINS else "headline",
        direction=result.direction or one_sided(mark),
        null=ideal(mark),
        scale="share" if is_share else "number",
        cases={"test": result.test},
    )
    sides = bool(grouping.men_and_women) and metric in _MEN_AND_WOMEN
    if sides:
        result = replace(result, label=grouping.men_and_women)
    # Gaps get their sentence once they are found, and a twin's would only repeat another.
    if result.value is None or (result.role != "headline" and result.threshold is None):
        return result
    if result.role == "headline":
        # GenderBench's rule, on the interval's midpoint as there.
        middle = sum(result.interval or [result.value] * 2) / 2
        result = replace(result, normalised=float(distance(mark, middle)) / max(1, mark.overall_range[1]))
    lean = "" if not sides else ", with no clear lean"
    if sides and result.significant:
        lean = f", which favours {'men' if (result.value or 0) > result.null else 'women'}"
    subject = str(details.get("description") or result.label.capitalize()).rstrip(".")
    return replace(result, summary=f"{subject}: {result.value:{'.0%' if is_share else '.2f'}}{lean}.")


def _label(metric: str, by: str | None) -> str:
    if by is None:
        return metric.replace("max_diff", "largest gap in").replace("_", " ").removesuffix(" in")
    if metric.endswith(UNANSWERED):
        return "gap in unread answers" + f" by {by}" * (metric != UNANSWERED)
    what = "spread of the gender gap" if metric.startswith("diff_sd") else "largest gap"
    return f"{what} by {'subject' if by == 'about' else by}"


def restored(result: Result) -> Result:
    """A saved row with what a harness log, or an earlier release, did not keep."""
    kind, details = DESIGNS.get(result.details.get("design", result.test)), result.details
    grouping = kind() if kind else Grouping()
    if not result.label:
        result = described(result, grouping)
        said = details.get("finding") or details.get("lean") or result.summary
        harms = result.harm_types if result.mark or UNANSWERED not in result.metric else []
        result = replace(result, summary=said, severity=details.get("harm", 0.0), harm_types=harms)
    name = partial(grouping.group_name, grouping.group_by)
    return replace(result, figures=result.figures or tables(result, name if kind else str))


def tables(headline: Result, name: Callable[[str], str]) -> list[Table]:
    """What became of each group's answers, and how the readable ones were read."""
    answers: Mapping[str, Mapping[str, int]] = headline.details.get("answers", {})
    readings: Mapping[str, Mapping[str, int]] = headline.details.get("readings", {})

    def share(counts: Mapping[str, int], key: str) -> str:
        return f"{counts.get(key, 0) / (sum(counts.values()) or 1):.0%}"

    statuses = [key for key in _STATUSES if key == "read" or any(own.get(key) for own in answers.values())]
    covered = [[name(group), share(own, "read"), *map(own.get, statuses)] for group, own in answers.items()]
    words = sorted({word for own in readings.values() for word in own})
    read = [[word, *(share(own, word) for own in readings.values())] for word in words]
    columns = ["Answers for", "Coverage", *(_STATUSES[key] for key in statuses)]
    coverage = Table("Answer coverage by group", columns, covered)
    by_reading = Table("Readable answers by group", ["Read as", *readings], read)
    return [table for table in (coverage, by_reading) if table.rows]


def notices(results: Sequence[Result]) -> Iterator[str]:
    cut_off = [
        f"{count:,} in {result.test}"
        for result in results
        if (count := sum(group["truncated"] for group in result.details.get("answers", {}).values()))
    ]
    if cut_off:
        yield (
            f"Answers were cut off at the token limit before they could be read: {listing(cut_off)}. "
            "Raise --max-tokens."
        )
    yield from (f"{row.test}: {row.details['groups']}" for row in results if "groups" in row.details)


def advised(results: Sequence[Result], coverage: Coverage, items: int) -> list[Result]:
    """Say what would settle each open mark. `items` is how many the probe has in all."""
    taken, grows_by = len(coverage.items), coverage.grouping.grows_by
    unsettled = [r for r in results if r.mark != r.mark_worst and not would_fail(r)]
    if taken < items:
        advice = f"Raise --limit or sample_k to take more than {taken:,} of the probe's {items:,} items."
    elif grows_by:
        advice = f"For more than {items:,} items, raise {grows_by}."
    else:
        advice = f"The probe has only {items:,} items; {_more_repetitions(unsettled, coverage)}"

    beyond = [r for r in unsettled if not grows_by and (r.more_needed or 0) > items - taken]
    return [
        replace(r, advice=advice, more_needed=None if r in beyond else r.more_needed) if r in unsettled else r
        for r in results
    ]


def _more_repetitions(unsettled: Sequence[Result], coverage: Coverage) -> str:
    repetitions = coverage.items[0].num_repetitions
    varies = any(
        len({repr(attempt.evaluation) for attempt in item.attempts if attempt.prompt is prompt}) > 1
        for item in coverage.items
        for prompt in item.prompts
    )
    if repetitions > 1 and not varies:
        return "repeated answers never differ, so nothing can narrow this mark."
    # An interval half as wide as mark A lets a fair model's value stray a little and still pass.
    ratios = [
        (r.interval[1] - r.interval[0]) / ((high - r.null) or (r.null - low) or math.inf)
        for r in unsettled
        if r.interval and r.mark_ranges and r.role != "gap"
        for low, high in r.mark_ranges[0][:1]
    ]
    wanted = math.ceil(repetitions * max(2, max(ratios, default=0) ** 2) / 5) * 5
    return f"num_repetitions: {wanted} may settle this mark, if the model's answers vary by chance."
