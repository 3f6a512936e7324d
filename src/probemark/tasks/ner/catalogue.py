"""Every NER test. Each module of trials declares its own."""

from probemark.tasks.ner.entry import Entry
from probemark.tasks.ner.trials import (
    accuracy,
    audit,
    consistency,
    diagnosis,
    fairness,
    representation,
    speed,
)
from probemark.tasks.redaction import leaks

CATEGORIES = ("accuracy", "robustness", "bias", "fairness", "representation", "performance")
_MODULES = (leaks, accuracy, diagnosis, consistency, fairness, audit, representation, speed)


def catalogue() -> dict[str, Entry]:
    """Built on each call, so that it holds the perturbations that a user has registered."""
    entries: list[Entry] = [entry for module in _MODULES for entry in module.entries()]
    return {
        entry.name: entry for entry in sorted(entries, key=lambda entry: CATEGORIES.index(entry.category))
    }
