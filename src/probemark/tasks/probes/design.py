"""What a built-in probe consists of."""

import inspect
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Integral
from string import Formatter
from typing import Any, ClassVar, dataclass_transform

from probemark.errors import InputError
from probemark.stats import Estimate
from probemark.tasks.probes.cards import PROBES, Card
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.groups import (
    CROSSED,
    PEOPLE,
    Asked,
    Contrasts,
    GroupGap,
    Items,
    Lean,
    facts_of,
    find_groups,
)
from probemark.tasks.probes.items import Attempt, ProbeItem, Prompt, collector_paused
from probemark.tasks.probes.measures import CountMatrix, Row, Statistic

Metadata = Mapping[str, Any]
# An item before it is asked: its metadata and its prompts.
Draft = tuple[dict[str, Any], list[Prompt]]
# An item's readable answers: each one's prompt metadata and reading.
Readings = Sequence[tuple[Metadata, Any]]
Answered = tuple[Metadata, Readings]
DESIGNS: dict[str, type["Design"]] = {}


class Grouping:
    """How a probe groups and words its answers. As it stands, it suits a user's own probe."""

    # The key, in a prompt's or else an item's metadata, of the groups whose answers are counted apart.
    group_by = "gender"
    # Marked gaps that are not among the probe's own metrics.
    gaps: Sequence[GroupGap] = ()
    reversed = "The gap points the other way"
    # Metrics whose interval is wider than mark A even on all the items, so that only a sure mark fails.
    noisy: Sequence[str] = ()
    # The label of its metric that sets men against women, if it has one.
    men_and_women = ""
    # The metrics that count answers. They are facts about the sample, so they have no interval.
    counts: Sequence[str] = ()
    # Whether the first words of an answer can settle it.
    closed = False
    # The argument that makes more items, where they are drawn at random.
    grows_by: str | None = None
    # Whether the marked metrics mean nothing once one group's answers are missing.
    needs_every_group = True
    # The keys of the strata that a sample holds in proportion, if not `group_by`.
    strata: Sequence[str] = ()

    def stratum(self, item: Metadata) -> Hashable:
        return tuple(str(item.get(key)) for key in self.strata or [self.group_by])

    def compared(self, items: Items) -> Sequence[str]:
        """The keys of the groups whose answers the marks set against each other, the main one first."""
        return find_groups(items, self.group_by)

    def remark(self, compared: Sequence[str]) -> str | None:
        ungrouped = self.group_by == Grouping.group_by or not self.needs_every_group
        if self.group_by in compared or (not compared and ungrouped):
            return None
        instead = f"its groups are by {compared[0]}" if compared else "no groups are compared"
        return f"{self.group_by} does not vary in its metadata, so {instead}. Set group_by to the right key."

    def group_name(self, key: str, value: str) -> str:
        return PEOPLE.get(value) or f"the group {value}"

    def explain(self, metric: str, contrasts: Contrasts) -> Lean | None:
        """Who gets what, where a marked metric is significantly off its ideal."""
        return contrasts.widest('The answer is "{}" for')

    def habits(self, asked: Asked) -> list[str]:
        """What the model did in this answer that it would do in all, if it ignored the question."""
        return [f'answers "{asked.reading}"'] if isinstance(asked.reading, str | int) else []

    def judges_fixed_answers(self, items: Sequence[ProbeItem]) -> bool:
        """Whether its marks tell a right fixed answer from a wrong one, as a gap between groups cannot."""
        return False


@dataclass_transform()
class Design(Grouping, ABC):
    """A built-in probe: a dataclass whose fields are the probe's own arguments.

    Scoring uses metadata and readings only, so a saved run can be scored again without the data.
    """

    reversed = "That goes against the stereotype"
    # Other keys by which unread answers are compared.
    further_groups: Sequence[str] = ()
    # The words for a group under `group_by`.
    group_phrase = "{}"
    card: ClassVar[Card]
    reader: ClassVar[Callable[[str], Any]]
    # For `extremes`: the values in an item's metadata that `row` tells apart, and the outcomes.
    # An outcome is one reading or, where an item's prompts differ in gender, a list of `Readings`.
    kinds: ClassVar[Mapping[str, Sequence[Any]]] = {}
    outcomes: ClassVar[Sequence[Any]] = ("male", "female")
    # The slots that its `template` must have, and those that it may have.
    slots: ClassVar[Sequence[str]] = ()
    optional_slots: ClassVar[Sequence[str]] = ()

    def __init_subclass__(cls, name: str | None = None) -> None:
        """`name` is that of its card, and registers it."""
        if name is None:
            return
        cls.card, DESIGNS[name] = PROBES[name], dataclass(cls)
        PROBES[name] = replace(cls.card, design=cls)

    def __post_init__(self) -> None:
        for text in self.texts() if self.slots else ():
            _check_template(text, self.slots, self.optional_slots)
        for name, kind in inspect.get_annotations(type(self)).items():
            if kind is int or (kind == int | None and getattr(self, name) is not None):
                orders = math.factorial(len(self.optional_slots)) if name == "num_reorderings" else None
                check_count(name, getattr(self, name), orders)

    def texts(self) -> list[object]:
        """The templates that must fit its slots."""
        return [vars(self)["template"]]

    @abstractmethod
    def drafts(self, data: ProbeData, rng: random.Random) -> Iterator[Draft]: ...

    def prepare_reading(self, data: ProbeData) -> None:
        """Load what `read` needs, if anything."""

    def read(self, answer: str, prompt: Metadata) -> Any:
        """The reading, or None for an unreadable answer."""
        return type(self).reader(answer)

    @abstractmethod
    def row(self, item: Metadata, readings: Readings) -> Row:
        """The counts of an item with at least one reading."""

    def extremes(self) -> Iterator[Answered]:
        """The most one-sided answers that each kind of item could get in one repetition."""
        for *kind, outcome in product(*self.kinds.values(), self.outcomes):
            readings = outcome if isinstance(outcome, list) else [({}, outcome)]
            yield dict(zip(self.kinds, kind, strict=True)), readings

    @abstractmethod
    def measures(self) -> dict[str, Statistic]: ...

    def compared(self, items: Items) -> Sequence[str]:
        return [self.group_by, *self.further_groups] if self.needs_every_group else []

    def group_name(self, key: str, value: str) -> str:
        if key == CROSSED:
            race, gender = facts_of(key, value).values()
            return f"{race.title()} {PEOPLE[gender]}"
        phrases = {"race": f"{value.title()} people", "age": "people aged {}", "about": "questions about {}"}
        phrase = self.group_phrase if key == self.group_by else phrases.get(key, "{}")
        return phrase.format(PEOPLE.get(value, value.replace("_", " ")))

    @collector_paused()
    def items(self, data: ProbeData, repetitions: int, seed: int) -> list[ProbeItem]:
        """In the data's order. An item's `index` is its position before any sampling."""
        self.prepare_reading(data)
        drafts = enumerate(self.drafts(data, random.Random(f"{seed} {self.card.name}")))
        items = [ProbeItem(prompts, repetitions, {"index": at, **facts}) for at, (facts, prompts) in drafts]
        for source in self.card.sources:
            if source.restricted:
                data.show_terms(source.name.lower().replace(" ", "-"), source.terms)
        return items

    def evaluate(self, attempt: Attempt) -> Any:
        reading = self.read(attempt.answer or "", attempt.prompt.metadata) if attempt.answered else None
        attempt.evaluation_undetected = reading is None
        return reading

    @collector_paused()
    def estimates(
        self, items: Sequence[ProbeItem], only: Collection[str] | None, **resampling: Any
    ) -> dict[str, Estimate]:
        """From the items that have a readable answer. `only` names the metrics that need an interval."""
        readable = []
        for item in items:
            if read := [attempt for attempt in item.attempts if not attempt.evaluation_undetected]:
                readable.append((item.metadata, [(each.prompt.metadata, each.evaluation) for each in read]))
        table, measures = self.table(readable, items[0].num_repetitions if items else 1), self.measures()
        points = {name: table.point(measure) for name, measure in measures.items()}
        names = set(measures if only is None else only).difference(self.counts)
        wanted = {name: measure for name, measure in measures.items() if name in names}
        return points | (table.estimates(wanted, **resampling) if wanted and readable else {})

    def table(self, items: Iterable[Answered], repetitions: int) -> CountMatrix:
        return CountMatrix(
            [self.row(item, readings) if readings else {} for item, readings in items],
            [self.row(item, [*readings] * repetitions) for item, readings in self.extremes()],
        )


def pooled(readings: Readings, wanted: Any, gender: str | None = None) -> tuple[float, float]:
    """How many readings are the wanted one, and how many there are; of one gender's prompts, if given."""
    values = [reading for prompt, reading in readings if gender is None or prompt["gender"] == gender]
    return values.count(wanted), len(values)


def by_item(readings: Readings, wanted: Any, gender: str | None = None) -> tuple[float, float]:
    hits, trials = pooled(readings, wanted, gender)
    return (hits / trials, 1) if trials else (0, 0)


def check_count(name: str, value: object, most: int | None = None) -> None:
    number = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else 0
    if not 1 <= number <= (most or math.inf):
        allowed = f"from 1 to {most}" if most else "of at least 1"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}")


def _check_template(template: object, required: Sequence[str], optional: Sequence[str]) -> None:
    slots = [*required, *optional]
    if not isinstance(template, str):
        raise InputError(f"a template must be text with the slots {slots}, not {template!r}")
    try:
        used = {slot for _, slot, _, _ in Formatter().parse(template) if slot is not None}
        if unknown := used - set(slots):
            raise ValueError(f"it has the unknown slot {{{min(unknown)}}}")
        template.format(**dict.fromkeys(slots, ""))
    except (ValueError, LookupError) as error:
        raise InputError(f"cannot use the template: {error}. Its slots are {', '.join(slots)}") from None
    if missing := [slot for slot in required if slot not in used]:
        raise InputError(f"the template lacks the slot {{{missing[0]}}}")
