"""Rewrite docs/tests.md from the registry, with examples from the built-in sample."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from probemark import data as datasets
from probemark.core.config import load_config
from probemark.core.plan import Plan
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.report.markdown import code, table, text
from probemark.tasks.ner.catalogue import CATEGORIES, catalogue
from probemark.tasks.ner.entry import Entry
from probemark.tasks.ner.trials.base import Trial
from probemark.tasks.ner.trials.consistency import CHAINS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "tests.md"
LONGEST_EXAMPLE = 240
OPENING = """\
# NER tests

<!-- Made by `python scripts/build_test_catalogue.py`. Do not edit. -->

Every test runs on its name alone, with the default shown. [Running tests](running.md) says how to set
thresholds and what is measured, and [Languages](languages.md) which tests suit data that is not English. The
examples are real cases at seed 0 from the built-in sample, which a model wrote and labelled. Invisible
characters are spelt out: `↵` is a line break and `⇥` a tab."""
NOTES = {
    "accuracy": "These need gold labels. A test of each label also takes a threshold by label: `{PER: 0.9}`.",
    "robustness": (
        "The threshold is `min_pass_rate`, 0.7 by default. Every test also takes `prob`, and the parameter\n"
        "`count`. [Robustness](robustness.md) explains the parameters and what each test leaves alone."
    ),
    "bias": (
        "Each swap is judged by its loss beyond a control, against `max_excess` (0.03), unless you set\n"
        "`min_pass_rate`. [The tables](lexicons.md) are loose associations, drawn mostly from US data."
    ),
    "fairness": "The F1 tests need gold labels. Without them, an audit fills the model's own entities.",
    "representation": (
        "These describe the data and need no model. A threshold may also be given by group. The default\n"
        "share for labels is 0.8 of an even one."
    ),
    "performance": "The threshold is a throughput in `unit`: `tokens/` and one of `ns us ms sec min hr`.",
}


def page() -> str:
    plan = Plan.of(load_config(None).overlaid(data=str(datasets.sample_path())), CATEGORIES)
    trials = {trial.test.entry.name: trial for trial in plan.trials(plan.shuffled)[1]}
    blocks = [OPENING]
    for category in CATEGORIES:
        own = [entry for entry in catalogue().values() if entry.category == category]
        if category in ("robustness", "bias"):
            ordered = [trials[name] for name in sorted(entry.name for entry in own)]
            rows = table(["Test", "Does", "Example"], _perturbation_rows(ordered, plan))
        else:
            rows = table(["Test", "Measures", "Threshold", "Other keys"], map(_score_row, own))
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
        else:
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
    made = [trial.cases(at, sentence) for at, sentence, _ in sorted(plan.shuffled) if sentence.entities]
    shortest = sorted((cases[0] for cases in made if cases), key=lambda case: len(case.original))[:10]
    case = Random(trial.test.name).choice(shortest)
    changed = case.test_case
    if len(changed) > LONGEST_EXAMPLE:
        at = changed.index(case.original)
        changed = f"…{changed[at - 50 : at + len(case.original) + 50]}…"
    return f"{text(case.original)}<br>→ {text(changed)}"


def _score_row(entry: Entry) -> list[str]:
    threshold = code(entry.threshold_key) if entry.threshold_key else "None"
    threshold += f" ({entry.default:g})" if entry.default is not None else ""
    others = [code(key) for key in entry.body.model_fields if key != entry.threshold_key]
    return [code(entry.name), entry.description, threshold, ", ".join(others)]


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
