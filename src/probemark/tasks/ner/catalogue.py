"""Every NER test, the default suite, and what a run leaves untested."""

from typing import Any, get_type_hints

from pydantic import ValidationInfo, create_model, field_validator, model_validator

from probemark.core.test import CHAINS, Entry, ScoreRanges, TestConfig
from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.settings import Count, Settings, Share, block, checked
from probemark.tasks.ner import WORDING, accuracy, asking_again, audits, error_analysis, leaks, representation
from probemark.tasks.ner.base import Suite, body
from probemark.tasks.ner.gaps import Controlled
from probemark.tasks.ner.limits import LEAKS, Masked
from probemark.tasks.ner.robustness import Robustness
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


class _PerturbationBody(Settings):
    prob: Share | None = None
    parameters: Any = None
    mark_ranges: ScoreRanges | None = None
    min_pass_rate: Share | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_ignored(cls, value: Any, info: ValidationInfo) -> dict[str, Any]:
        given, context = block(value), info.context or {}
        step = PERTURBATIONS.get(context["name"])
        for key in ("prob", "parameters") if step and step.category == "bias" and step.built_in else ():
            if given.pop(key, None) not in (None, 1, {}):
                context["notices"].append(f"{context['name']} ignores {key}, as all built-in bias tests do.")
        return given

    @field_validator("parameters")
    @classmethod
    def _parameters(cls, given: Any, info: ValidationInfo) -> dict[str, Any]:
        """They are the function's keyword-only arguments."""
        fields: dict[str, Any] = {"count": (Count, 1)}
        if step := PERTURBATIONS.get((info.context or {})["name"]):
            hints = get_type_hints(step.function, include_extras=True)
            fields |= {each.name: (hints.get(each.name, Any), None) for each in step.parameters}
        return checked(create_model("parameters", __base__=Settings, **fields), given).given


_SWAP_BODY = body(_PerturbationBody, max_excess=Share, max_false_alarm_gap=Share)


def _perturbation_test(test: TestConfig, suite: Suite) -> Robustness:
    step = PERTURBATIONS.get(test.name)
    if suite.scorer.match == "masked" and "max_excess" not in test.settings:
        return Masked(test, suite)
    if step and step.swap and not step.unsupported(suite.lexicons.language):
        return Controlled(test, suite, step.swap)
    return Robustness(test, suite)


def catalogue() -> dict[str, Entry]:
    """Built on each call, so that it holds the perturbations that a user has registered."""
    steps = [(step.name, step.category, step.description) for step in PERTURBATIONS.values()]
    entries = [*leaks.entries(), *accuracy.entries(), *error_analysis.entries(), *asking_again.entries()]
    for name, category, text in (*steps, (CHAINS, "robustness", "Apply several perturbations in turn.")):
        keys = _SWAP_BODY if name in PERTURBATIONS and PERTURBATIONS[name].swap else _PerturbationBody
        entries.append(Entry(name, category, text, _perturbation_test, keys, "min_pass_rate", 0.7, True))
    entries += [*audits.entries(), *representation.entries()]
    entries.sort(key=lambda entry: CATEGORIES.index(entry.category))
    return {entry.name: entry for entry in entries}


def default_suite(match: Match, lexicons: Lexicons) -> list[str]:
    """Outside English, names by origin take the place of the US groups, where the script allows."""
    left_out = ("name_audit",) if lexicons.latin and not lexicons.english else ()
    return [*([LEAKS] if match == "masked" else _SCORES), *_ALWAYS, *(a for a in AUDITS if a not in left_out)]


def not_tested(suite: Suite) -> list[str]:
    """What the run's tests leave out, in sentences."""
    missing = [what for what, tests in WORDING["covered_by"].items() if suite.tests.keys().isdisjoint(tests)]
    said = [f"No test covers {listing(missing)}."] if missing else []
    if any(test.default for test in suite.tests.values()):
        said.append("No test goes past 1,000 words, or audits other types than people and countries.")
    return said
