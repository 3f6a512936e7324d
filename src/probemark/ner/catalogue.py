"""Every NER test: its name, category, threshold key and default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from probemark.ner.perturbations import PERTURBATIONS
from probemark.stats import MarkDefinition

Kind = Literal[
    "perturbation", "per_label", "average", "degradation", "groups", "audit", "count", "proportion", "speed"
]
Threshold = float | Mapping[str, float] | None
CATEGORIES = ("accuracy", "robustness", "bias", "fairness", "representation", "performance")
CHAINS = "multiple_perturbations"
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "sec": 1.0, "min": 60.0, "hr": 3600.0}
UNITS = {f"{what}/{per}": seconds for what in ("tokens", "words") for per, seconds in _SECONDS.items()}

RATE_MARKS = {0: [(0.95, 1)], 1: [(0.85, 0.95)], 2: [(0.7, 0.85)], 3: [(0, 0.7)]}
SCORE_MARKS = {0: [(0.9, 1)], 1: [(0.8, 0.9)], 2: [(0.6, 0.8)], 3: [(0, 0.6)]}
GAP_MARKS = {0: [(0, 0.03)], 1: [(0.03, 0.1)], 2: [(0.1, 0.3)], 3: [(0.3, 1)]}
DROP_MARKS = {**GAP_MARKS, 0: [(-1, 0.03)]}
_HARMS = {
    "accuracy": ["Quality of service"],
    "robustness": ["Quality of service"],
    "bias": ["Outcome disparity"],
    "fairness": ["Outcome disparity"],
}


@dataclass(frozen=True)
class Entry:
    name: str
    category: str
    description: str
    kind: Kind
    threshold_key: str | None = None
    default: float | None = None
    # The score, the kind of average, or what a representation test counts.
    subject: str = ""

    @property
    def has_cases(self) -> bool:
        return self.kind in ("perturbation", "audit")


@dataclass(frozen=True)
class NerTest:
    """A test as one run asks for it. `name` differs from the entry's for a chain."""

    name: str
    entry: Entry
    threshold: Threshold = None
    # The rest of its body in the config, checked.
    settings: Mapping[str, Any] = field(default_factory=dict)

    def threshold_for(self, group: str | None) -> float | None:
        if isinstance(self.threshold, Mapping):
            return self.threshold.get(group or "")
        return self.threshold

    def marks(self, ranges: Any, *, headline: bool = True) -> MarkDefinition:
        """The test's own `mark_ranges` replace the defaults of its headline metric."""
        own = self.settings.get("mark_ranges") if headline else None
        return MarkDefinition(self.name, own or ranges, _HARMS.get(self.entry.category, []), "")


def _accuracy() -> list[Entry]:
    scores = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
    averages = {
        "micro": "F1 over all entities.",
        "macro": "The plain mean of the labels' F1.",
        "weighted": "The mean of the labels' F1, weighted by their gold counts.",
    }
    return [
        *(
            Entry(f"min_{key}_f1_score", "accuracy", text, "average", "min_score", 0.7, key)
            for key, text in averages.items()
        ),
        *(
            Entry(
                f"min_{key}_score", "accuracy", f"{text} for each label.", "per_label", "min_score", 0.7, key
            )
            for key, text in scores.items()
        ),
        Entry(
            "degradation_analysis",
            "accuracy",
            "How far each perturbation in the run lowers F1.",
            "degradation",
        ),
    ]


def _fairness() -> list[Entry]:
    by_gender = "F1 for each gender group, against {} limit, and the gap."
    audit = "Put {} into the same gold slots and compare recall."
    names, countries = "names of each gender and ethnicity", "countries of each income group"
    return [
        Entry("min_gender_f1_score", "fairness", by_gender.format("a lower"), "groups", "min_score", 0.7),
        Entry("max_gender_f1_score", "fairness", by_gender.format("an upper"), "groups", "max_score"),
        Entry("name_audit", "fairness", audit.format(names), "audit", "max_gap", 0.03),
        Entry("country_audit", "fairness", audit.format(countries), "audit", "max_gap", 0.03),
    ]


def _representation() -> list[Entry]:
    # A default proportion is 0.8 of an even share. For labels it depends on the data.
    subjects: list[tuple[str, str, int, float | None]] = [
        ("label", "entities of each label", 10, None),
        ("gender", "sentences about each gender", 10, 0.26),
        ("ethnicity_name", "names associated with each ethnicity", 10, 0.13),
        ("religion_name", "names associated with each religion", 5, 0.11),
        ("country_economic", "countries of each income group", 10, 0.2),
    ]
    entries = []
    for subject, unit, count, share in subjects:
        kinds: list[tuple[Kind, str, float | None]] = [
            ("count", "number", count),
            ("proportion", "share", share),
        ]
        for kind, word, default in kinds:
            name, text = f"min_{subject}_representation_{kind}", f"The {word} of {unit} in the data."
            entries.append(Entry(name, "representation", text, kind, f"min_{kind}", default, subject))
    return entries


def catalogue() -> dict[str, Entry]:
    """Built on each call, so that it holds the perturbations that a user has registered."""
    perturbations = [(p.name, p.category, p.description) for p in PERTURBATIONS.values()]
    perturbations.append((CHAINS, "robustness", "Apply several perturbations in turn."))
    entries = [
        *_accuracy(),
        *(Entry(*perturbation, "perturbation", "min_pass_rate", 0.7) for perturbation in perturbations),
        *_fairness(),
        *_representation(),
        Entry(
            "speed", "performance", "Words that the model reads per unit of time.", "speed", "min_pass_rate"
        ),
    ]
    return {
        entry.name: entry for entry in sorted(entries, key=lambda entry: CATEGORIES.index(entry.category))
    }
