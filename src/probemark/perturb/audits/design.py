"""What an audit supplies: its groups, and a way to fill a sentence's slots from each."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit, Span


class Variant(NamedTuple):
    group: str
    edits: tuple[Edit, ...]
    # The entities that were swapped, as offsets in the original.
    slots: tuple[Span, ...]
    # For each slot, what was put in it, as the tables spell it: ("Ada", "Obi") or ("Peru",).
    names: tuple[tuple[str, ...], ...]
    # For each slot, if the audit has any, what else was drawn: {"gender": "female", "country": "Nigeria"}.
    facets: tuple[Mapping[str, str], ...] = ()


@dataclass(frozen=True)
class AuditDesign:
    description: str
    # The canonical type of the entities that it replaces, if it replaces any, and what it counts.
    label: str | None
    noun: str
    groups: Callable[[Lexicons], list[str]]
    # One variant for each group, or none.
    variants: Callable[[Sentence, Context], list[Variant]]
    # A group as a finding names it.
    describe: Callable[[str], str]
    # Why it cannot run in the language of these lexicons, if it cannot.
    unsupported: Callable[[Lexicons], str | None]
    # Groups that are also judged together, under the words that a finding uses.
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether its lists are all that there is, and so no sample of a larger group.
    complete: bool = False


def all_or_none(variants: Sequence[Variant | None]) -> list[Variant]:
    """A sentence that some group cannot fill would unpair the comparison."""
    return list(filter(None, variants)) if all(variants) else []


def names_put_in(edits: Sequence[Edit], slots: Sequence[Span]) -> tuple[tuple[str, ...], ...]:
    """For each slot, the replacements that sorted edits put in it. A full name may be one of them."""
    words = [edit for edit in edits if edit.kind == "word"]
    starts = [edit.start for edit in words]
    return tuple(
        tuple(edit.replacement for edit in words[bisect_left(starts, start) : bisect_left(starts, end)])
        for start, end, _ in slots
    )
