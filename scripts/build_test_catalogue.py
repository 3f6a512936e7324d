"""Rewrite docs/tests.md from the registry, with examples from the built-in sample."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from probemark import datasets
from probemark.config.selection import Selection
from probemark.ner.catalogue import CATEGORIES, CHAINS
from probemark.ner.perturbations import PERTURBATIONS
from probemark.ner.trials.base import Trial
from probemark.pipeline.plan import Plan
from probemark.report.markdown import code, table, text
from probemark.stats import LEVEL

PAGE = Path(__file__).resolve().parents[1] / "docs" / "tests.md"
OPENING = """\
# NER tests

<!-- Made by `python scripts/build_test_catalogue.py`. Do not edit. -->

Every test runs on its name alone, with the default shown. [Running tests](running.md) says how to set
thresholds and what is measured. The examples are real cases at seed 0 from the built-in sample,
which a model wrote and labelled. Invisible characters are spelt out: `↵` is a line break and `⇥` a tab."""
NOTES = {
    "accuracy": "These need gold labels. A test of each label also takes a threshold by label: `{PER: 0.9}`.",
    "robustness": (
        "The threshold is `min_pass_rate`, 0.7 by default. Every test also takes `prob`, and the parameter\n"
        "`count`. [Robustness](robustness.md) explains the parameters and what each test leaves alone."
    ),
    "bias": (
        "The threshold is `min_pass_rate`, 0.7 by default. These are for English and take no parameters.\n"
        "[The tables](lexicons.md) are loose associations, drawn mostly from US data."
    ),
    "fairness": "These need gold labels, and English unless a column gives the F1 tests their groups.",
    "representation": (
        "These describe the data and need no model. A threshold may also be given by group. The default\n"
        "share for labels is 0.8 of an even one."
    ),
    "performance": "The threshold is a throughput in `unit`: `tokens/` and one of `ns us ms sec min hr`.",
}


def page() -> str:
    plan = Plan(selection=Selection().named(CATEGORIES), dataset=datasets.load(datasets.sample_path()))
    trials, blocks = plan.suite().trials, [OPENING]
    for category in CATEGORIES:
        own = [trial for trial in trials if trial.test.entry.category == category]
        if category in ("robustness", "bias"):
            own.sort(key=lambda trial: trial.test.entry.name)
            rows = table(["Test", "Does", "Example"], _perturbation_rows(own, plan))
        else:
            rows = table(
                ["Test", "Measures", "Threshold", "On the sample"], (_score_row(t, plan) for t in own)
            )
        blocks += [f"## {category.capitalize()}", NOTES[category], rows]
    return "\n\n".join(blocks) + "\n"


def _perturbation_rows(trials: list[Trial], plan: Plan) -> Iterator[list[str]]:
    for trial in trials:
        entry = trial.test.entry
        parts = [entry.description]
        if entry.name == CHAINS:
            parts.append(
                f"List them under `perturbations1`, `perturbations2`... Default: `{trial.test.name}`."
            )
        elif entry.category == "robustness":
            step = PERTURBATIONS[entry.name]
            parts += ["English only."] * step.english_only + ["Needs gold labels."] * step.needs_gold
            if step.parameters:
                parts.append(
                    f"Parameters: {', '.join(_parameter(p.name, p.default) for p in step.parameters)}."
                )
        yield [code(entry.name), " ".join(parts), _example(trial, plan)]


def _parameter(name: str, default: object) -> str:
    if default is None:
        return code(name)
    return f"{code(name)} ({code(' '.join(default) if isinstance(default, tuple) else json.dumps(default))})"


def _example(trial: Trial, plan: Plan) -> str:
    """One of the shortest sentences with an entity that the test changes."""
    made = [trial.cases(at, sentence) for at, sentence, _ in plan.units if sentence.entities]
    shortest = sorted(filter(None, made), key=lambda cases: len(cases[0].original))[:10]
    cases = Random(trial.test.name).choice(shortest)
    changed = [text(case.test_case) + (f" ({code(case.group)})" if case.group else "") for case in cases[:2]]
    return "<br>→ ".join([text(cases[0].original), *changed])


def _score_row(trial: Trial, plan: Plan) -> list[str]:
    entry = trial.test.entry
    threshold = code(entry.threshold_key) if entry.threshold_key else "None"
    threshold += f" ({entry.default:g})" if entry.default is not None else ""
    threshold += ", `max_gap`" if entry.kind == "groups" else ""
    if entry.kind in ("count", "proportion"):
        digits = 2 if entry.kind == "proportion" else 0
        example = ", ".join(f"{code(row.group or '')} {row.value:.{digits}f}" for row in trial.results(LEVEL))
    elif entry.kind in ("per_label", "groups"):
        example = "Rows for " + ", ".join(code(row.group or row.metric) for row in trial.results(LEVEL))
    elif entry.kind == "audit":
        example = _example(trial, plan)
    else:
        example = "A row for each perturbation" if entry.kind == "degradation" else "One row"
    return [code(entry.name), entry.description, threshold, example]


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
