"""Which failing cases a result rests on, as a filter of the case browser."""

from probemark.core.result import Result
from probemark.report.claims import usual_kind
from probemark.report.examples import GOLD, LEAKS
from probemark.report.summaries import DIAGNOSIS, GAPS, Summary


def case_filter(test: Summary, row: Result) -> dict[str, str] | None:
    """None where no case bears on the result."""
    if row.category not in ("accuracy", "robustness", "bias", "fairness"):
        return None
    if row.metric == "f1_drop" or (test.source != GOLD and row.category != "fairness"):
        name = row.group or test.name
        return {"test": name} | ({"effect": "broke"} if _knows_effects(test, row) else {})
    if row.category == "fairness":
        group = row.details.get("lowest") if row.metric in GAPS else row.group
        if not group:
            return {"test": test.source}
        by_trait = test.source != GOLD and (row.metric == "gender_gap" or "=" in group)
        trait = group if "=" in group else f"gender={group}"
        return {"test": test.source} | ({"trait": trait} if by_trait else {"group": group})
    if row.direction == "max" and row.metric == "f1":
        return None
    if row.metric in ("leak_rate", "text_leak_rate", "over_masking") and not row.group:
        return {"test": GOLD, "kind": "spurious" if row.metric == "over_masking" else "lost"}
    if row.metric == "f1_cost" and test.run.match == "masked" and row.group in LEAKS:
        return {"test": GOLD, "leak": LEAKS[row.group]}
    names = {"recall": "missed", "leak_rate": "missed", "precision": "wrong"}
    if test.name == DIAGNOSIS:
        names = {"recall": "slice", "edge_pattern": "pattern", "f1_cost": "kind"}
    return {"test": GOLD} | ({names.get(row.metric, "type"): row.group} if row.group else {})


def example_filter(test: Summary, row: Result) -> dict[str, str] | None:
    """Those of its cases that fail in the way that its sentence names."""
    chosen, kind = case_filter(test, row), usual_kind(row)
    if chosen and "type" in chosen and row.details.get("misses"):
        return {"test": GOLD, "missed": chosen["type"]}
    return chosen and chosen | ({"kind": kind} if kind else {})


def _knows_effects(test: Summary, row: Result) -> bool:
    return "effects" in row.details or "effects" in test.rows[0].details
