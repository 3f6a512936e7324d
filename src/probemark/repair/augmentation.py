"""Write training data aimed at the tests that a saved run failed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from probemark import data as datasets
from probemark.core.config import load_config
from probemark.core.result import Result
from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError
from probemark.perturb.cases import Case, CaseMaker
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations.picking import in_random_order
from probemark.repair.failures import (
    Notify,
    audits_names,
    bare,
    failed_tests,
    tested_sentences,
    training_tests,
)
from probemark.repair.templates import PIECE, fill_templates, tokenised
from probemark.store.ownership import check_file, check_new_folder, replacing
from probemark.store.reading import SavedRun
from probemark.store.schema import Run
from probemark.text import Span

Proportions = Mapping[str, float] | Sequence[str]
_MODES = ("add", "inplace", "transformed")
_USUAL_MINIMUM = 0.7
# LangTest's weights: (the pass rate over its minimum is above this, weight).
_WEIGHTS = ((0.9, 0.05), (0.8, 0.1), (0.7, 0.2))
_WORST_WEIGHT = 0.3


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
    out = Path(out)
    if mode not in _MODES:
        raise InputError(f"the mode {mode!r} is not one of {', '.join(_MODES)}")
    if all(sentence.entities is None for sentence in train.sentences):
        raise InputError(f"{train.source} has no labels; augmentation needs labelled training data")
    # Only `inplace` is a request to replace the training data, and never to replace the run's.
    inputs = [*saved.inputs, *[Path(train.source)] * (mode != "inplace")]
    (check_new_folder if out.is_dir() else check_file)(out, inputs)
    if templates:
        rows = fill_templates([templates] if isinstance(templates, str) else templates, train, seed)
        sentences, made = [*train.sentences * append_original, *rows], {"templates": len(rows)}
    else:
        shares = quotas(_weights(saved.run, proportions, notify), len(train.sentences))
        lexicons = lexicons or load_config({"custom_data": saved.run.custom_data}).lexicons
        sentences, made = _perturbed(saved.run, train, shares, lexicons, mode, seed, notify)
    tested = {bare(sentence.text) for sentence in tested_sentences(saved)}
    if shared := [sentence.text for sentence in train.sentences if bare(sentence.text) in tested]:
        notify(
            f"Training and test data overlap: {len(shared):,} of {len(train.sentences):,} training sentences "
            f"were also tested, such as {max(shared, key=len)[:80]!r}. They flatter the next test."
        )
    if sentences:
        with replacing(out, notify):
            datasets.write(out, sentences, like=train)
    else:
        notify(f"There is no new sentence to write, so {out} was left as it was.")
    return made


def weight(pass_rate: float, minimum: float | None) -> float:
    ratio = pass_rate / minimum if minimum else 1.0
    return next((weight for above, weight in _WEIGHTS if ratio > above), _WORST_WEIGHT)


def quotas(weights: Mapping[str, float], training_size: int) -> dict[str, int]:
    """Share out half the training set in proportion to the weights, by largest remainder."""
    budget, total = (training_size + 1) // 2, sum(weights.values())
    exact = {test: budget * weight / total for test, weight in weights.items()}
    whole = {test: int(share) for test, share in exact.items()}
    for test in sorted(exact, key=lambda test: whole[test] - exact[test])[: budget - sum(whole.values())]:
        whole[test] += 1
    return whole


def _weights(run: Run, proportions: Proportions | None, notify: Notify) -> dict[str, float]:
    rates = {row.test: row for row in run.results if row.metric == "pass_rate" or audits_names(row.test)}
    names = failed_tests(run, [proportions] if isinstance(proportions, str) else [*(proportions or ())])
    if others := [name for name in names if name not in rates]:
        notify(f"No perturbation stands for {', '.join(others)}.")
    if isinstance(proportions, Mapping) and proportions:
        shares = proportions.values()
        if not all(isinstance(each, int | float) and 0 <= each < math.inf for each in shares) or not any(
            shares
        ):
            raise InputError(
                "custom_proportions: weights must be numbers, none below 0 and at least one above"
            )
        return dict(proportions)
    chosen = [rates[name] for name in names if name in rates]
    if not chosen:
        notify("No robustness or bias test failed, so there is nothing to add.")
    # A swap that fails against its control does harm, whatever its cases' effects.
    harmless = [row.test for row in chosen if not proportions and row.status == "fail" and _harmed(row) == 0]
    if harmless:
        notify(f"Left out, as they changed answers without making any worse: {', '.join(harmless)}.")
    return {row.test: _weight(row) for row in chosen if row.test not in harmless}


def _harmed(rate: Result) -> float | None:
    """The share of cases that lost a right entity or gained a false alarm, where gold can tell."""
    effects = rate.details.get("effects")
    return effects.get("broke", 0) / rate.n if effects and rate.n else None


def _weight(row: Result) -> float:
    if row.metric != "pass_rate":
        return _WEIGHTS[1][1]
    unharmed = row.value if (harmed := _harmed(row)) is None else 1 - harmed
    return weight(1.0 if unharmed is None else unharmed, row.threshold or _USUAL_MINIMUM)


def _perturbed(
    run: Run,
    train: Dataset,
    shares: Mapping[str, int],
    lexicons: Lexicons,
    mode: str,
    seed: int,
    notify: Notify,
) -> tuple[list[Sentence], dict[str, int]]:
    """Change as many sentences as each test's share, or as many as it can."""
    maker, made = CaseMaker(train, lexicons, seed), {}
    rows: list[Sentence] = []
    replaced: dict[int, Sentence] = {}
    labelled = [index for index, sentence in enumerate(train.sentences) if sentence.entities is not None]
    for test in training_tests(run, list(shares), lexicons.in_language(train.language), notify):
        count, share = 0, shares[test.name]
        for index in in_random_order(labelled, Random(f"{seed} {test.name}")):
            if count >= share:
                break
            cases = (
                []
                if index in replaced
                else maker.perturb(replace(test, count=1), index, train.sentences[index])
            )
            if cases and (row := training_sentence(cases[0])):
                count += 1
                rows.append(row)
                replaced |= {index: row} if mode == "inplace" else {}
        made[test.name] = count
        if count < share:
            spaces = not count and any(sentence.tokens is not None for sentence in train.sentences)
            why = " (tokenised data cannot hold a change of white space)" * spaces
            notify(f"{test.name} could change only {count:,} of the {share:,} sentences it was given{why}.")
    originals = [replaced.get(index, sentence) for index, sentence in enumerate(train.sentences)]
    return {"add": [*originals, *rows], "inplace": originals, "transformed": rows}[mode], made


def training_sentence(case: Case) -> Sentence | None:
    """The changed sentence with its labels, or None if its tokens are those of the original."""
    original = case.sentence
    changed = replace(original, text=case.test_case, entities=case.gold)
    if original.tokens is None:
        return changed
    changed = tokenised(changed, _token_edges(case))
    return changed if _words(changed) != _words(original) else None


def _token_edges(case: Case) -> set[int]:
    """The original's token edges, moved across, and those of any added context."""
    tokens = (Span(start, end, "") for start, end in case.sentence.tokens or ())
    edges = {edge for token in case.offsets.move_all(tokens) for edge in token[:2]}
    for index, edit in enumerate(case.edits):
        if edit.kind == "context":
            edges.update(
                piece.start() for piece in PIECE.finditer(case.test_case, *case.offsets.replaced(index))
            )
    return edges


def _words(sentence: Sentence) -> list[str]:
    return [word for start, end in sentence.tokens or () for word in sentence.text[start:end].split()]
