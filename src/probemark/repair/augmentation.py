"""Write training data aimed at the tests that a saved run failed."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import cast, get_args

from probemark import data as datasets
from probemark.core.config import CustomEntry
from probemark.core.result import Result
from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError
from probemark.perturb.cases import CaseMaker, PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.repair.augment import Mode, perturb_training_data, quotas, weight
from probemark.repair.templates import fill_templates
from probemark.settings import checked
from probemark.store.ownership import check_file
from probemark.store.reading import SavedRun
from probemark.store.schema import Run

Proportions = Mapping[str, float] | Sequence[str]
_USUAL_MINIMUM = 0.7
Notify = Callable[[str], None]


def augment(
    saved: SavedRun,
    train: Dataset,
    out: str | Path,
    *,
    mode: str = "add",
    proportions: Proportions | None = None,
    templates: str | Sequence[str] | None = None,
    append_original: bool = False,
    seed: int = 0,
    lexicons: Lexicons | None = None,
    notify: Notify,
) -> dict[str, int]:
    """Write `out`, and return how many sentences each test (or "templates") made."""
    _check(train, Path(out), mode, saved)
    if templates:
        rows = fill_templates([templates] if isinstance(templates, str) else templates, train, seed)
        sentences = [*train.sentences, *rows] if append_original else rows
        made = {"templates": len(rows)}
    else:
        shares = quotas(_weights(saved.run, proportions, notify), len(train.sentences))
        wanted = [(test, shares[test.name]) for test in _tests(saved.run, list(shares), train, notify)]
        maker = CaseMaker(train, (lexicons or _lexicons_of(saved.run)).in_language(train.language), seed)
        sentences, counts = perturb_training_data(train.sentences, maker, wanted, cast(Mode, mode), seed)
        made = {test.name: counts[test.name] for test, _ in wanted}
        _note_shortfalls(made, shares, train, notify)
    _warn_of_overlap(saved, train.sentences, notify)
    if sentences:
        datasets.write(Path(out), sentences, like=train)
    else:
        notify(f"There is no new sentence to write, so {out} was left as it was.")
    return made


def _check(train: Dataset, out: Path, mode: str, saved: SavedRun) -> None:
    if mode not in get_args(Mode):
        raise InputError(f"the mode {mode!r} is not one of {', '.join(get_args(Mode))}")
    if all(sentence.entities is None for sentence in train.sentences):
        raise InputError(f"{train.source} has no labels; augmentation needs labelled training data")
    # Only `inplace` is a request to replace the training data.
    inputs = {Path(train.source), *saved.inputs}
    check_file(out, inputs - {Path(train.source)} if mode == "inplace" else inputs)


def _lexicons_of(run: Run) -> Lexicons:
    lexicons = Lexicons()
    for custom in run.custom_data:
        lexicons = checked(CustomEntry, custom, ("custom_data",)).laid_over(lexicons)
    return lexicons


def _weights(run: Run, proportions: Proportions | None, notify: Notify) -> dict[str, float]:
    rates = {result.test: result for result in run.results if result.metric == "pass_rate"}
    if not proportions:
        rows = [row for row in run.results if row.status == "fail" and row.test in rates]
        failing = dict.fromkeys(row.test for row in rows)
        failed = {row.test: _weight(rates[row.test]) for row in rows if _is_harmful(row)}
        if harmless := [test for test in failing if test not in failed]:
            notify(f"Left out, as they changed answers without making them worse: {', '.join(harmless)}.")
        if not failing:
            others = sorted({result.test for result in run.results if result.status == "fail"})
            rest = f" No perturbation stands for the other failures: {', '.join(others)}." if others else ""
            notify(f"No robustness or bias test failed, so there is nothing to add.{rest}")
        return failed
    chosen = [proportions] if isinstance(proportions, str) else proportions
    if missing := [test for test in chosen if test not in rates]:
        raise InputError(
            f"custom_proportions: {missing[0]!r} is not among the run's robustness and bias tests "
            f"({', '.join(rates) or 'it has none'})"
        )
    if not isinstance(chosen, Mapping):
        return {test: _weight(rates[test]) for test in chosen}
    shares = chosen.values()
    if not all(isinstance(share, int | float) and 0 <= share < math.inf for share in shares) or not any(
        shares
    ):
        raise InputError("custom_proportions: weights must be numbers, none below 0 and at least one above")
    return dict(chosen)


def _is_harmful(failed: Result) -> bool:
    """A low pass rate need not be, where gold can tell. A loss beyond a control always is."""
    effects = failed.details.get("effects")
    return not effects or bool(effects.get("broke", 0) > effects.get("fixed", 0))


def _weight(rate: Result) -> float:
    """By the share of cases that the change did not make worse."""
    effects = rate.details.get("effects")
    unharmed = 1 - effects.get("broke", 0) / rate.n if effects and rate.n else rate.value
    return weight(1.0 if unharmed is None else unharmed, rate.threshold or _USUAL_MINIMUM)


def _tests(run: Run, names: Sequence[str], train: Dataset, notify: Notify) -> list[PerturbationTest]:
    """The tests that can run on the training data, with the settings that they had in the run."""
    tests = []
    for name in names:
        if name not in PERTURBATIONS and not PERTURBATIONS.keys() >= set(name.split("-")):
            notify(f"{name} adds nothing: no perturbation of that name is registered here.")
            continue
        settings = run.tests[name].settings if name in run.tests else {}
        test = PerturbationTest.of(name, settings.get("parameters"), settings.get("prob", 1.0))
        if not all(step.suits(train.language) for step in test.steps):
            notify(f"{name} adds nothing: it does not suit the language of the training data.")
        else:
            tests.append(test)
    return tests


def _note_shortfalls(
    made: Mapping[str, int], shares: Mapping[str, int], train: Dataset, notify: Notify
) -> None:
    has_tokens = any(sentence.tokens is not None for sentence in train.sentences)
    for test, count in made.items():
        if count < shares[test]:
            why = " (tokenised data cannot hold a change of white space)" if has_tokens and not count else ""
            notify(f"{test} could change only {count:,} of the {shares[test]:,} sentences it was given{why}.")


def _warn_of_overlap(saved: SavedRun, training: Sequence[Sentence], notify: Notify) -> None:
    """Compare without case and spaces, so that a tokenised copy of a sentence is still found."""
    texts = chain((case["original"] for case in saved.cases()), (line["text"] for line in saved.sentences()))
    tested = set(map(_bare, set(texts)))
    shared = [sentence.text for sentence in training if _bare(sentence.text) in tested]
    if shared:
        example = max(shared, key=len)
        notify(
            f"Training and test data overlap: {len(shared):,} of {len(training):,} training sentences "
            f"were also tested, such as {example[:80]!r}. Training on them flatters the next test."
        )


def _bare(text: str) -> str:
    return "".join(text.casefold().split())
