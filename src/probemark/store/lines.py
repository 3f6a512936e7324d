"""Cases and scored sentences as the lines of a saved run."""

from typing import Any

from probemark.perturb.cases import Case
from probemark.store.schema import FORMAT
from probemark.tasks.ner.judging import Outcome
from probemark.tasks.ner.shrinking import Shrunk


def case_line(case: Case) -> dict[str, Any]:
    """A case before any model has seen it. Spans are tuples, which JSON writes as lists."""
    line = {
        "format": FORMAT,
        "id": case.id,
        "test": case.test,
        "sentence": case.position,
        "original": case.original,
        "test_case": case.test_case,
        "edits": [edit.to_json() for edit in case.edits],
        "gold_original": case.gold_original,
        "gold": case.gold,
    }
    if case.group:
        line |= {"group": case.group, "slots": case.slots}
        line |= {key: value for key, value in (("names", case.names), ("facets", case.facets)) if value}
    if case.sentence.document is not None:
        line["document"] = case.sentence.document
    return line


def outcome_line(outcome: Outcome, shrunk: Shrunk | None) -> dict[str, Any]:
    line = case_line(outcome.case)
    line["expected"], line["actual"], line["pass"] = outcome.expected, outcome.actual, outcome.passed
    if outcome.failures:
        line["failures"] = [failure._asdict() for failure in outcome.failures]
    if outcome.effect:
        line["effect"] = outcome.effect
    if outcome.error is not None:
        line["error"] = outcome.error
    if shrunk:
        line["minimal_edits"] = [edit.to_json() for edit in shrunk.edits]
        line["minimal_failure"] = shrunk.failure._asdict()
    return line
