"""A result in a plain sentence, where its test did not write one."""

from collections import Counter
from math import sqrt

from probemark.core.result import Result
from probemark.report.summaries import GAPS, Summary
from probemark.report.wording import (
    capital,
    interval_text,
    metric_name,
    number,
    percent,
    plural,
    row_name,
    unit,
    value_text,
)

_USUALLY = {
    "lost": "by losing an entity",
    "spurious": "by finding a new entity",
    "label_changed": "by changing a label",
    "boundary_moved": "by moving a boundary",
}
_USUALLY_MASKED = {"lost": "by leaking an entity", "spurious": "by masking more"}


def claim(row: Result, test: Summary) -> str:
    masked = test.run.match == "masked"
    if row.status == "error":
        return f"{row.test} could not be measured. {row.note or 'The model broke on its inputs.'}"
    if written := row.details.get("finding") or row.details.get("lean"):
        return str(written)
    if row.value is None and row.interval is None:
        return f"{row.test} has no data for {row_name(row)}."
    if row.value is None or row.category == "probes":
        return _probe_claim(row)
    if row.metric in GAPS:
        return _gap_claim(row, test)
    if row.metric == "pass_rate":
        return _change_claim(row, row.value, net_harm(row, test), masked)
    return _claim(row, row.value, masked)


def net_harm(row: Result, test: Summary) -> float | None:
    """For a pass rate with gold: the share of cases made worse less those made better, if beyond chance.

    A model that goes silent mends its false alarms too, so a sure drop in F1 counts where it is larger.
    """
    if (effects := row.details.get("effects")) is None:
        return None
    broke, fixed = effects.get("broke", 0), effects.get("fixed", 0)
    drops = (own for own in test.rows if own.metric == "f1_drop" and own.interval and own.interval[0] > 0)
    share = (broke - fixed) / row.n if broke - fixed > 1.96 * sqrt(broke + fixed) else 0.0
    return max([share, *(own.value or 0 for own in drops)])


def usual_kind(row: Result) -> str | None:
    """The commonest kind of failure behind a pass rate, among the harmful ones where that is known."""
    kinds = Counter[str](row.details.get("harms") or row.details.get("kinds"))
    return kinds.most_common(1)[0][0] if kinds.total() else None


def _change_claim(row: Result, value: float, harm: float | None, masked: bool) -> str:
    usually = (_USUALLY_MASKED if masked else _USUALLY).get(usual_kind(row) or "")
    how, cases = f", most often {usually}" if usually else "", plural(row.n, "case")
    changes = f"Under {row.test}, the model changes its answer in {percent(1 - value)} of {cases}"
    if harm is None:
        return f"{changes}{how}."
    worse, better = (percent(row.details["effects"].get(key, 0) / row.n) for key in ("broke", "fixed"))
    if harm:
        return f"Under {row.test}, the model gets worse in {worse} of {cases}{how}."
    return f"{changes}, with no clear net harm: {worse} get worse and {better} better."


def _claim(row: Result, value: float, masked: bool) -> str:
    if row.category == "representation":
        amount = (
            f"makes up {percent(value)} of"
            if row.metric == "proportion"
            else f"has a count of {value:,.0f} in"
        )
        return f"The group {row.group} {amount} the test data, too little for {row.test}."
    if row.metric == "excess_drop":
        return f"Under {row.test}, recall falls by {value_text(row)} more than under its control."
    if row.metric == "self_agreement":
        return f"Asked the same text twice, the model answers differently {percent(1 - value)} of the time."
    if row.category == "fairness" and row.group:
        score = capital(metric_name(row.metric))
        return f"{score} is {value_text(row)} on the {plural(row.n, unit(row))} in the group {row.group}."
    if row.metric == "f1_drop":
        return f"Under {row.group or row.test}, F1 against the gold labels drops by {value_text(row)}."
    if row.category in ("robustness", "bias"):
        return f"Under {row.test}, {metric_name(row.metric)} is {value_text(row)}."
    return _score_claim(row, value, masked)


def _probe_claim(row: Result) -> str:
    subject = str(row.details.get("description") or capital(metric_name(row.metric))).rstrip(".")
    amount = value_text(row) or interval_text(row)
    if row.metric in ("fail_rate", "masculine_rate") and row.value is not None:
        amount = percent(row.value)
    against = f", against {row.details['disfavoured']}" if row.details.get("disfavoured") else ""
    return f"{subject}: {amount} in the {row.test} probe{against}."


def _gap_claim(gap: Result, test: Summary) -> str:
    values: dict[object, float | None] = {row.group: row.value for row in test.rows if row.group}
    lowest, highest = gap.details.get("lowest"), gap.details.get("highest")
    low, high = values.get(lowest), values.get(highest)
    if low is None or high is None:
        said = f"In {test.name}, the groups' scores are up to {value_text(gap)} apart"
    elif gap.metric == "max_gap":
        names = plural(gap.n, f"{lowest} name")
        said = f"The model finds {percent(low)} of {names} but {percent(high)} of {highest} ones"
    else:
        said = f"F1 is {number(low)} for the group {lowest} but {number(high)} for {highest}"
    return said + (", which may be chance." if gap.interval and gap.interval[0] <= 0 else ".")


def _score_claim(row: Result, value: float, masked: bool) -> str:
    entities, counts = f"{row.group} entities" if row.group else "entities", row.details
    if counts.get("hits") == counts.get("false_alarms") == 0 and not masked:
        return f"The model finds no {entities} at all, and the data has {counts['misses']:,}."
    if row.metric == "leak_rate" or (masked and row.metric == "recall"):
        share = value if row.metric == "leak_rate" else 1 - value
        return f"{capital(percent(share))} of the {entities} leak, wholly or in part."
    if row.metric == "recall":
        return f"The model misses {percent(1 - value)} of the gold {entities}."
    if row.metric == "precision":
        wrong = "hide no entity" if masked else "are wrong"
        return f"Of the {entities} that the model finds, {percent(1 - value)} {wrong}."
    where = f" on {entities}" if row.group and row.category == "accuracy" else ""
    amount = f"{value_text(row)} {counts.get('unit', '') if row.category == 'performance' else ''}".strip()
    said = f"The model's {metric_name(row.metric)}{where} is {amount}"
    if not {"hits", "misses", "false_alarms"} <= counts.keys():
        return f"{said}."
    gold, alarms = counts["hits"] + counts["misses"], counts["false_alarms"]
    if masked:
        return (
            f"{said}: {counts['misses']:,} of {gold:,} leak, and it adds {plural(alarms, 'needless mask')}."
        )
    return f"{said}: it gets {counts['hits']:,} of {gold:,} right, and adds {plural(alarms, 'wrong one')}."
