"""Make the cases of a perturbation test or an audit from a sentence."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from operator import itemgetter
from types import MappingProxyType
from typing import Any

from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError, ProbemarkError
from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.masking import gold_edges, straddles_edge
from probemark.perturb.perturbations.registry import Context, Perturbation, Swap
from probemark.text import Edit, OffsetMap, Span, apply_edits, compose

_PLACE = itemgetter(0, 1)


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    test: str
    position: int
    sentence: Sentence
    offsets: OffsetMap
    gold: tuple[Span, ...] | None
    # In an audit: whose names were put in, the entities of the original that hold them, and for each of
    # those its names and what else was drawn. Old case files have no names.
    group: str | None = None
    slots: tuple[Span, ...] = ()
    names: tuple[tuple[str, ...], ...] = ()
    facets: tuple[Mapping[str, str], ...] = ()
    # For a control, the id of the swap's case that it is paired with.
    control_of: str | None = None

    @classmethod
    def of(
        cls, test: str, index: int, sentence: Sentence, edits: Sequence[Edit], copy: object = 0, **rest: Any
    ) -> "Case":
        """`copy` tells repeats of one sentence apart. The id is the same in every run."""
        key = repr((test, sentence.text, [tuple(edit) for edit in edits], copy, rest.get("group")))
        digest = hashlib.blake2b(key.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()
        offsets = OffsetMap(sentence.text, edits)
        return cls(digest, test, index, sentence, offsets, carry_gold(sentence, offsets), **rest)

    @property
    def original(self) -> str:
        return self.sentence.text

    @property
    def test_case(self) -> str:
        return self.offsets.changed

    @property
    def edits(self) -> Sequence[Edit]:
        return self.offsets.edits


def carry_gold(sentence: Sentence, offsets: OffsetMap) -> tuple[Span, ...] | None:
    """The gold entities in the changed text, or None if there are none or an edit spoils one."""
    if sentence.entities is None:
        return None
    moved, edges = offsets.move_all(sentence.entities), gold_edges(sentence)
    straddled = any(straddles_edge(edit.start, edit.end, edges) for edit in offsets.edits)
    return None if straddled or len(moved) < len(sentence.entities) else moved


@dataclass(frozen=True)
class PerturbationTest:
    """One perturbation, or a chain of them, with its settings."""

    name: str
    steps: tuple[Perturbation, ...]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    prob: float = 1.0
    count: int = 1

    @classmethod
    def of(cls, name: str, settings: Mapping[str, Any] = MappingProxyType({})) -> "PerturbationTest":
        """`name` is a registered name, or several joined with hyphens. `settings` are its config's."""
        steps = tuple(PERTURBATIONS[step] for step in name.split("-"))
        given = dict(settings.get("parameters") or {})
        copies = given.pop("count", 1)
        return cls(name, steps, given, settings.get("prob", 1.0), copies)


class CaseMaker:
    """A case depends on the seed, the test, the sentence and the data's mentions, and on nothing else."""

    def __init__(self, dataset: Dataset, lexicons: Lexicons, seed: int) -> None:
        self._dataset, self._lexicons, self._seed = dataset, lexicons.in_language(dataset.language), seed

    def perturb(self, test: PerturbationTest, index: int, sentence: Sentence) -> list[Case]:
        context = self._context(test.name, sentence, test.prob)
        cases: dict[str, Case] = {}
        for _ in range(test.count):
            if edits := _edits(test, sentence, context):
                case = Case.of(test.name, index, sentence, edits, self._copies.get(index, 0))
                keeps_gold = case.gold is not None or sentence.entities is None
                if keeps_gold and case.test_case != sentence.text:
                    cases.setdefault(case.test_case, case)
        return list(cases.values())

    def control(self, swap: Swap, case: Case) -> Case | None:
        """The same places filled evenly from all groups. Swaps that change the same places share it."""
        context = self._context(f"control {swap.control_name}", case.sentence)
        edits = swap.control(case.sentence, context, case.edits)
        return Case.of(case.test, case.position, case.sentence, edits, control_of=case.id) if edits else None

    def fill(
        self, audit: str, index: int, sentence: Sentence, slots: Sequence[Span], fill: int
    ) -> list[Case]:
        """One case for each of an audit's groups, or none. `slots` are the entities that it may swap."""
        copy = self._copies.get(index, 0)
        context = self._context(f"{audit} {fill} {copy}" if fill or copy else audit, sentence)
        variants = AUDITS[audit].variants(replace(sentence, entities=tuple(slots)), context)
        number = (copy, fill) if fill else copy
        return [Case.of(audit, index, sentence, copy=number, **variant._asdict()) for variant in variants]

    def _context(self, test: str, sentence: Sentence, prob: float = 1.0) -> Context:
        seed = f"{self._seed}\0{test}\0{sentence.text}".encode("utf-8", "surrogatepass")
        return Context(seed, self._lexicons, self._mentions, prob)

    @cached_property
    def _mentions(self) -> dict[str, list[str]]:
        mentions: dict[str, set[str]] = {}
        for sentence in self._dataset.sentences:
            for start, end, label in sentence.entities or ():
                mentions.setdefault(label, set()).add(sentence.text[start:end])
        return {label: sorted(texts) for label, texts in sorted(mentions.items())}

    @cached_property
    def _copies(self) -> dict[int, int]:
        """For each sentence, how many times it came before."""
        seen: defaultdict[str, count[int]] = defaultdict(count)
        return {index: next(seen[sentence.text]) for index, sentence in self._dataset.numbered()}


def _edits(test: PerturbationTest, sentence: Sentence, context: Context) -> list[Edit]:
    edits = _step(test.steps[0], sentence, context, test.parameters)
    for step in test.steps[1:]:
        offsets = OffsetMap(sentence.text, edits)
        current = replace(sentence, text=offsets.changed, entities=carry_gold(sentence, offsets), tokens=None)
        edits = compose(sentence.text, edits, _step(step, current, context, {}))
    return edits


def _step(
    step: Perturbation, sentence: Sentence, context: Context, parameters: Mapping[str, Any]
) -> list[Edit]:
    if (step.needs_gold and sentence.entities is None) or not (step.per_word or context.chance()):
        return []
    text = sentence.text
    try:
        made = step.function(sentence, context, **parameters) or ()
        if isinstance(made, str):
            raise ValueError("it returned a string; return edits (start, end, replacement) instead")
        edits = sorted([edit if type(edit) is Edit else Edit(*edit) for edit in made], key=_PLACE)
        apply_edits(text, edits)
    except ProbemarkError:
        raise
    except Exception as error:
        where = f"line {sentence.line}" if sentence.line else f"a text of {len(text):,} characters"
        raise InputError(f"the perturbation {step.name} raised an error on {where}: {error}") from error
    return [edit for edit in edits if text[edit.start : edit.end] != edit.replacement]
