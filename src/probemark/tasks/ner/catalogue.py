"""Every NER test, the default suite, and what a run leaves untested."""

from probemark.core.test import Entry
from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons import Lexicons
from probemark.tasks.ner import (
    accuracy,
    audits,
    error_analysis,
    group_f1,
    leaks,
    representation,
    robustness,
    self_agreement,
    speed,
)
from probemark.tasks.ner.limits import LEAKS
from probemark.tasks.ner.suite import Suite
from probemark.text.matching import Match
from probemark.text.wording import listing

CATEGORIES = ("accuracy", "robustness", "bias", "fairness", "representation", "performance")
_SCORES = ("min_micro_f1_score", "min_f1_score", "min_gender_f1_score")
# Of two findings that are as severe, the earlier leads, so a change comes before those that hold it.
_ALWAYS = (
    *("error_analysis", "self_agreement"),
    *("uppercase", "lowercase", "add_typo", "add_ocr_typo", "swap_entities"),
    *("add_context", "add_spaces", "add_new_lines", "add_non_ascii_context", "add_long_context"),
    *("repeat_mentions", "enclose_entities", "end_at_entity"),
    *("min_label_representation_count", "min_gender_representation_count"),
)
# What users may take a green run to cover, with the tests that do cover it.
_COVERED_BY = {
    "scores against gold labels": (*_SCORES, "min_precision_score", "min_recall_score", LEAKS),
    "changes of case": ("uppercase", "lowercase", "titlecase"),
    "typos": ("add_typo", "add_ocr_typo"),
    "long texts": ("add_long_context", "bury_in_document"),
    "the place in a batch": ("self_agreement",),
    "JSON, tables and e-mail": ("wrap_in_json", "wrap_in_table", "wrap_in_email"),
    "look-alike and invisible characters": ("add_homoglyphs", "add_zero_width_spaces"),
    "missing punctuation": ("strip_all_punctuation",),
    "gaps between groups of names": ("name_audit", "origin_audit", "religion_audit", "shape_audit"),
    "speed": ("speed",),
}


def catalogue() -> dict[str, Entry]:
    """Built on each call, so that it holds the perturbations that a user has registered."""
    modules = (leaks, accuracy, error_analysis, self_agreement, robustness, group_f1, audits)
    entries: list[Entry] = [
        entry for module in (*modules, representation, speed) for entry in module.entries()
    ]
    return {
        entry.name: entry for entry in sorted(entries, key=lambda entry: CATEGORIES.index(entry.category))
    }


def default_suite(match: Match, lexicons: Lexicons) -> list[str]:
    """Outside English, names by origin take the place of the US groups, where the script allows."""
    left_out = ("name_audit",) if lexicons.latin and not lexicons.english else ()
    return [*([LEAKS] if match == "masked" else _SCORES), *_ALWAYS, *(a for a in AUDITS if a not in left_out)]


def not_tested(suite: Suite) -> list[str]:
    """What the run's tests leave out, in sentences."""
    missing = [what for what, tests in _COVERED_BY.items() if suite.tests.keys().isdisjoint(tests)]
    said = [f"No test covers {listing(missing)}."] if missing else []
    if any(test.default for test in suite.tests.values()):
        said.append("No test goes past 1,000 words, or audits other types than people and countries.")
    return said
