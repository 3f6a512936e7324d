"""Cases and scored sentences as the lines of a saved run."""

from typing import Any

from probemark.perturb.cases import Case
from probemark.store.schema import FORMAT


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
