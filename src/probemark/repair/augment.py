"""Training sentences made by the perturbations that a model failed."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from typing import Literal, NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.cases import Case, CaseMaker, PerturbationTest
from probemark.perturb.perturbations.picking import in_random_order
from probemark.text import Span

Mode = Literal["add", "inplace", "transformed"]
# LangTest's weights: (the pass rate over its minimum is above this, weight).
_WEIGHTS = ((0.9, 0.05), (0.8, 0.1), (0.7, 0.2))
_WORST_WEIGHT = 0.3
_UNSPACED = re.compile(r"\S+")
PIECE = re.compile(r"\w+(?:[^\w\s]\w+)*|\S")


class Augmented(NamedTuple):
    sentences: list[Sentence]
    # How many sentences each test changed.
    made: Counter[str]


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


def perturb_training_data(
    sentences: Sequence[Sentence],
    maker: CaseMaker,
    wanted: Iterable[tuple[PerturbationTest, int]],
    mode: Mode,
    seed: int,
) -> Augmented:
    """Change as many sentences as each test asks for, or as many as it can."""
    made: Counter[str] = Counter()
    rows: list[Sentence] = []
    replaced: dict[int, Sentence] = {}
    labelled = [index for index, sentence in enumerate(sentences) if sentence.entities is not None]
    for test, quota in wanted:
        for index in in_random_order(labelled, Random(f"{seed} {test.name}")):
            if made[test.name] >= quota:
                break
            if index in replaced:
                continue
            cases = maker.perturb(replace(test, count=1), index, sentences[index])
            if cases and (row := training_sentence(cases[0])):
                made[test.name] += 1
                rows.append(row)
                if mode == "inplace":
                    replaced[index] = row
    if mode == "transformed":
        return Augmented(rows, made)
    if mode == "add":
        return Augmented([*sentences, *rows], made)
    return Augmented([replaced.get(index, sentence) for index, sentence in enumerate(sentences)], made)


def training_sentence(case: Case) -> Sentence | None:
    """The changed sentence with its labels, or None if its tokens are those of the original."""
    original = case.sentence
    changed = replace(original, text=case.test_case, entities=case.gold)
    if original.tokens is None:
        return changed
    changed = tokenised(changed, _token_edges(case))
    return changed if _words(changed) != _words(original) else None


def tokenised(sentence: Sentence, cuts: Iterable[int]) -> Sentence:
    """Split at white space, at `cuts`, and at the edges of entities."""
    edges = {*cuts, *(edge for span in sentence.entities or () for edge in span[:2])}
    tokens: list[tuple[int, int]] = []
    for run in _UNSPACED.finditer(sentence.text):
        tokens += pairwise(sorted({*run.span(), *edges.intersection(range(*run.span()))}))
    return replace(sentence, tokens=tuple(tokens))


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
