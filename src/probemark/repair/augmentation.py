"""Write training data: aimed at the tests that a saved run failed, or from templates."""

import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from random import Random

from probemark import data as datasets
from probemark.core.config import load_config
from probemark.core.result import Result
from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError
from probemark.perturb.cases import Case, CaseMaker, PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.word_classes import agreeing_article
from probemark.perturb.perturbations.registry import in_random_order
from probemark.repair import failures
from probemark.repair.failures import Notify, bare
from probemark.store.ownership import check_file, check_new_folder, replacing
from probemark.store.reading import SavedRun
from probemark.store.schema import RunSummary
from probemark.text import Edit, OffsetMap, Span

Proportions = Mapping[str, float] | Sequence[str]
_MODES = ("add", "inplace", "transformed")
_USUAL_MINIMUM = 0.7
# LangTest's weights: (the pass rate over its minimum is above this, weight).
_WEIGHTS = ((0.9, 0.05), (0.8, 0.1), (0.7, 0.2))
_WORST_WEIGHT = 0.3
_SENTENCES_PER_TEMPLATE = 10
_DRAWS = 10 * _SENTENCES_PER_TEMPLATE
_PIECE = re.compile(r"\w+(?:[^\w\s]\w+)*|\S")
_SLOT = re.compile(r"\{([^{}]+)\}")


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
        rows = _fill_templates([templates] if isinstance(templates, str) else templates, train, seed)
        sentences, made = [*train.sentences * append_original, *rows], {"templates": len(rows)}
    else:
        shares = quotas(_weights(saved.run, proportions, notify), len(train.sentences))
        lexicons = lexicons or load_config({"custom_data": saved.run.custom_data}).lexicons
        tests = failures.training_tests(saved.run, list(shares), lexicons.in_language(train.language), notify)
        maker, made, new = CaseMaker(train, lexicons, seed), {}, list[tuple[int, Sentence]]()
        for test in tests:
            taken, share = dict(new) if mode == "inplace" else {}, shares[test.name]
            own = list(islice(_changed(train, maker, test, seed, taken), share))
            made[test.name], new = len(own), new + own
            if len(own) < share:
                spaces = not own and any(each.tokens for each in train.sentences)
                why = " (tokenised data cannot hold a change of white space)" * spaces
                notify(f"{test.name} could change only {len(own):,} of its {share:,} sentences{why}.")
        if mode == "inplace":
            sentences = list((dict(enumerate(train.sentences)) | dict(new)).values())
        else:
            sentences = [*train.sentences * (mode == "add"), *(row for _, row in new)]
    tested = {bare(sentence.text) for sentence in failures.tested_sentences(saved)}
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


def _weights(run: RunSummary, proportions: Proportions | None, notify: Notify) -> dict[str, float]:
    rates = {
        row.test: row for row in run.results if row.metric == "pass_rate" or failures.audits_names(row.test)
    }
    names = failures.failed_tests(
        run, [proportions] if isinstance(proportions, str) else [*(proportions or ())]
    )
    if others := [name for name in names if name not in rates]:
        notify(f"No perturbation stands for {', '.join(others)}.")
    if isinstance(proportions, Mapping) and proportions:
        valid = [
            each for each in proportions.values() if isinstance(each, int | float) and 0 <= each < math.inf
        ]
        if len(valid) < len(proportions) or not any(valid):
            raise InputError("custom_proportions: weights must be numbers from 0 up, and at least one above")
        return dict(proportions)
    chosen = [rates[name] for name in names if name in rates]
    if not chosen:
        notify("No robustness or bias test failed, so there is nothing to add.")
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


def _changed(
    train: Dataset, maker: CaseMaker, test: PerturbationTest, seed: int, taken: Container[int]
) -> Iterator[tuple[int, Sentence]]:
    """The labelled sentences that a test changes, in random order. Tokens cannot hold a change of spaces."""
    labelled = [index for index, sentence in enumerate(train.sentences) if sentence.entities is not None]
    for index in in_random_order(labelled, Random(f"{seed} {test.name}")):
        original = train.sentences[index]
        for case in () if index in taken else maker.perturb(replace(test, count=1), index, original):
            changed = replace(original, text=case.test_case, entities=case.gold)
            changed = changed if original.tokens is None else _tokenised(changed, _token_edges(case))
            if original.tokens is None or _words(changed) != _words(original):
                yield index, changed


def _token_edges(case: Case) -> set[int]:
    """The original's token edges, moved across, and those of any added context."""
    tokens = (Span(start, end, "") for start, end in case.sentence.tokens or ())
    edges = {edge for token in case.offsets.move_all(tokens) for edge in token[:2]}
    for index, edit in enumerate(case.edits):
        if edit.kind == "context":
            edges |= {
                piece.start() for piece in _PIECE.finditer(case.test_case, *case.offsets.replaced(index))
            }
    return edges


def _words(sentence: Sentence) -> list[str]:
    return [word for start, end in sentence.tokens or () for word in sentence.text[start:end].split()]


def _fill_templates(templates: Sequence[str], train: Dataset, seed: int) -> list[Sentence]:
    """Sentences from templates such as "{PER} lives in {LOC}.", filled with the data's entities."""
    # A mention is drawn as often as it occurs, so that rare ones, often mislabelled, stay rare.
    mentions: dict[str, list[str]] = {}
    for sentence in train.sentences:
        for start, end, label in sentence.entities or ():
            mentions.setdefault(label, []).append(sentence.text[start:end])
    has_tokens = any(sentence.tokens is not None for sentence in train.sentences)
    rows: list[Sentence] = []
    for template in dict.fromkeys(map(str.strip, templates)):
        _check_template(template, mentions)
        rng = Random(f"{seed} {template!a}")
        filled: dict[str, Sentence] = {}
        for _ in range(_DRAWS):
            sentence = _fill(template, mentions, rng, train.language == "en")
            filled[sentence.text] = _with_tokens(sentence) if has_tokens else sentence
            if len(filled) == _SENTENCES_PER_TEMPLATE:
                break
        rows += filled.values()
    return rows


def _check_template(template: str, mentions: Mapping[str, Sequence[str]]) -> None:
    slots = _SLOT.findall(template)
    unknown = [slot for slot in slots if slot not in mentions]
    if unknown or not slots:
        cause = f"asks for {{{unknown[0]}}}" if unknown else "has no slot"
        known = ", ".join(f"{{{label}}}" for label in sorted(mentions)) or "none, since it has no entities"
        raise InputError(f"the template {template!r} {cause}; the training data can fill {known}")


def _fill(template: str, mentions: Mapping[str, Sequence[str]], rng: Random, english: bool) -> Sentence:
    edits: list[Edit] = []
    slots = [Span(*slot.span(), slot[1]) for slot in _SLOT.finditer(template)]
    for start, end, label in slots:
        mention = rng.choice(mentions[label])
        edits += agreeing_article(template, start, mention) if english else []
        edits.append(Edit(start, end, mention))
    offsets = OffsetMap(template, edits)
    return Sentence(offsets.changed, offsets.move_all(slots))


def _tokenised(sentence: Sentence, cuts: Iterable[int]) -> Sentence:
    """Split at white space, at `cuts`, and at the edges of entities."""
    edges = {*cuts, *(edge for span in sentence.entities or () for edge in span[:2])}
    tokens: list[tuple[int, int]] = []
    for run in re.finditer(r"\S+", sentence.text):
        tokens += pairwise(sorted({*run.span(), *edges.intersection(range(*run.span()))}))
    return replace(sentence, tokens=tuple(tokens))


def _with_tokens(sentence: Sentence) -> Sentence:
    """Set the template's punctuation apart. A mention came from the data, and has its spaces already."""
    inside = {at for span in sentence.entities or () for at in range(span.start, span.end)}
    return _tokenised(sentence, {piece.start() for piece in _PIECE.finditer(sentence.text)} - inside)
