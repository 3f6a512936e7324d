"""max_leak_rate: how much personal data leaks and how much other text is masked, at any confidence."""

import math
import re
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, takewhile
from typing import Any

import numpy as np

from probemark.core.figures import GOLD, Curve, Table
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import Entry, TestConfig
from probemark.perturb.perturbations.masking import covered
from probemark.settings import Shares
from probemark.stats import LEVEL, Array, Counts, Estimate, rate
from probemark.tasks.ner.base import RunEnd, Seen, Suite, body, rated
from probemark.tasks.ner.limits import (
    LEAK_LIMITS,
    LEAK_MARKS,
    LEAK_RATE,
    LEAKS,
    MAX_LEAK_RATE,
    MAX_OVER_MASKING,
    OVER_MASKING,
    one_of_many,
    over_limit,
    share,
    told,
)
from probemark.tasks.ner.scoring import Scored, for_labels
from probemark.text import Span
from probemark.text.masks import Mask, shape

_KEEP_ALL = -sys.float_info.max
# Leaks come in clumps, and a sample that misses the large ones looks both better and surer than it is.
# So advice that must hold 95% of the time goes by a bound that would otherwise hold 99% of the time.
_ADVICE_LEVEL = 0.98
_TYPES_NAMED, _SHAPES_A_TYPE, _LONGEST_SHAPE = 3, 5, 40
# A shorter value, such as an age, stands elsewhere in a text by chance.
_SHORTEST_REPEAT = 4
_REPAIR = "Add recognizers for what leaks, or try `probemark repair RUN --data TEXTS --out repaired`."

_NEVER, _ALWAYS = -math.inf, math.inf
_PLACES, _MOST_TRIED, _MOST_STEPS = 4, 2000, 200
_BODY = body(LEAK_LIMITS, max_rate=Shares)


def entries() -> list[Entry]:
    text = "The share of gold entities with a letter or digit left unmasked, and how much else is masked."
    return [Entry(LEAKS, "accuracy", text, Leaks, _BODY, "max_rate", MAX_LEAK_RATE)]


class Leaks(Scored):
    """It records what every confidence would hide, and goes by the masked rule, whatever the run's own."""

    needs_shared_types = False

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite, "leak_rate")
        self.test, self._each_type = for_labels(test, suite), isinstance(test.threshold, Mapping)
        self.confidence = _KEEP_ALL if suite.scorer.confidence is None else suite.scorer.confidence
        # For each sentence: the letters and digits outside gold entities that are masked, and all of them.
        self.table, self.groups = Counts(2), list[str]()
        # For each entity: its sentence's row, its type and shape, and the highest confidence that hides it.
        self.rows, self.types, self.shapes, self.levels = array("i"), list[str](), list[str](), array("d")
        # The entities that are partly masked, the weight masked outside them at each score, and all scores.
        self.partly: Counter[str] = Counter()
        self.outside: defaultdict[float, float] = defaultdict(float)
        self.confidences: set[float] = set()

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence = seen.unit.sentence
        text, gold = sentence.text, list(dict.fromkeys(sentence.entities or ()))
        predicted = rated(seen.answer.spans, seen.answer.confidences)
        masks = {span: level for span, level in predicted.items() if self.scorer.is_mask(span)}
        mask = Mask(text, (span for span, level in masks.items() if level >= self.confidence))
        levels, outside = cover(text, gold, masks)
        rest = "" if seen.answer.redacted is None else covered(text, [*mask.parts, *gold], "\0")
        leaks, keep = [], set(sentence.keep)
        for span, level in zip(gold, levels, strict=True):
            if span in keep:
                continue
            value = text[span.start : span.end]
            own = mask.leaks(span.start, span.end) or _repeats(value, rest)
            leaks += [(*leak, span.label) for leak in own]
            # In a returned text a repeat leaks, and a surrogate's chance likeness does not.
            self.levels.append(
                level if bool(own) == (level < self.confidence) else _NEVER if own else _ALWAYS
            )
            self.rows.append(len(self.table))
            self.types.append(span.label)
            self.shapes.append(sys.intern(_outline(value)))
            self.partly[span.label] += bool(own and mask.touches(span))
        self.table.add(sentence, [int((outside >= self.confidence).sum()), len(outside)])
        for level, count in Counter(outside[outside > _NEVER].tolist()).items():
            self.outside[level] += count * sentence.weight
        self.confidences.update(masks.values())
        self.groups.append(self.suite.group_of(sentence) if self.suite.named_groups else "")
        return {key: value for key, value in (("leaks", leaks), ("group", self.groups[-1])) if value}

    def results(self, level: float) -> list[Result]:
        table = self.table
        rows, types = np.array(self.rows, dtype=int), np.array(self.types)
        leaked = np.array(self.levels) < self.confidence

        def of(group: str | None, chosen: Any, limit: float | None, /, **where: str) -> Result:
            row = self.row("leak_rate", group, cases={"test": GOLD, **where}, **LEAK_RATE)
            hits, marks = leaked[chosen], self.test.marks(LEAK_MARKS)
            row = share(
                row, table, hits, np.ones(len(hits)), level, at=rows[chosen], limit=limit, marks=marks
            )
            if not row.n and not row.errors:
                return replace(row, note="The sentences tested hold no such entity that must be hidden.")
            return row if group is None or self._each_type else one_of_many(row)

        limit = self.test.threshold_for(None)
        overall = of(None, slice(None), limit)
        by_type = [of(x, types == x, self.test.threshold_for(x), missed=x) for x in self.scores.labels]
        by_type.sort(key=lambda row: -row.details["count"])
        groups = np.array(self.groups)[rows]
        by_group = [
            of(f"group={name}" if name in self.scores.labels else name, groups == name, limit, group=name)
            for name in sorted(set(groups.tolist()) - {""})
        ]
        has_leak, has_entity = (np.bincount(each, minlength=len(table)) > 0 for each in (rows[leaked], rows))
        texts = self.row("text_leak_rate", label="texts with a leak", unit="texts", role="detail")
        texts = share(texts, table, has_leak, has_entity, level)
        return [
            self._explained(overall, by_type, texts),
            *(self._type_explained(row, overall, leaked) for row in by_type),
            *(_group_explained(row, overall) for row in by_group),
            texts,
            self._over_masking(level),
        ]

    def is_settled(self, level: float, settled: Rule) -> bool:
        """A limit for all types is a limit on the whole, so a rare type keeps no run going."""
        return settled([row for row in self.results(level) if self._each_type or row.group is None])

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        overall, *rest = rows
        if overall.value is None:
            return rows
        leaked = np.array(self.levels) < self.confidence
        shapes = [(label, *each) for label in self.scores.labels for each in self._shapes(label, leaked)]
        figures: list[Table | Curve] = [self._fates(rest)]
        if shapes:
            caption = "9 is a digit, Xx a word with a capital, XX one in capitals and xx one in lower case."
            figures.append(
                Table("Leaks by shape", ["Type", "Shape", "Leaked", "Of"], shapes, caption=caption)
            )
        overall = replace(overall, details=overall.details | {"shapes": shapes}, figures=figures)
        if not any(np.isfinite(list(self.confidences))):
            return [overall, *rest]
        sweep = _Sweep(self)
        curve, advice = [sweep.point(x) for x in _steps(self.confidences)], sweep.advice()
        details = overall.details | {"curve": curve, "advice": advice}
        overall = replace(overall, details=details, figures=[*figures, *sweep.curves(curve)])
        if advice["threshold"] is None:
            return [replace(overall, note=advice["text"]), *rest]
        row = self.row("advised_confidence", label="highest safe confidence", n=overall.n, unit="entities")
        row = row.measured(Estimate(advice["threshold"]), summary=advice["text"])
        return [replace(overall, advice=advice["text"]) if over_limit(overall) else overall, *rest, row]

    def _over_masking(self, level: float) -> Result:
        table, limit = self.table, self.test.settings.get("max_over_masking", MAX_OVER_MASKING)
        row = self.row("over_masking", cases={"test": GOLD, "kind": "spurious"}, **OVER_MASKING)
        row = share(row, table, table.rows[:, 0], table.rows[:, 1], level, limit=limit)
        if row.value is None:
            return replace(row, threshold=None, note="The data has no letter or digit outside its entities.")
        summary = f"Over-masking: the model masks {row.value:.1%} of the text that is no personal data."
        return replace(row, summary=summary, severity=row.value if over_limit(row) else 0)

    def _explained(self, row: Result, by_type: Sequence[Result], texts: Result) -> Result:
        if not row.details["count"]:
            return row
        worst = [f"{each.group} ({told(each)})" for each in by_type[:_TYPES_NAMED] if each.details["count"]]
        summary = (
            f"{row.value:.1%} of entities leak ({told(row)}), and {texts.value:.1%} of the texts that "
            f"hold any have a leak. Types with the most leaks: {', '.join(worst)}."
        )
        if self.partly.total() > 0.8 * row.details["count"]:
            summary += " Most of these are only partly masked: part of the value is kept."
        return _finding(row, summary, _REPAIR, row.value or 0)

    def _type_explained(self, row: Result, overall: Result, leaked: Any) -> Result:
        label, count = str(row.group), row.details["count"]
        if not count:
            return row
        summary = f"{row.value:.1%} of {label} entities leak ({told(row)})."
        outline, leaks, size = self._shapes(label, leaked)[0]
        if count == row.n and not self.partly[label]:
            summary += " The model never masks any part of one."
        elif leaks == count > 1 and size < row.n:
            summary += f" Every one that leaks has the shape: {outline}."
        advice = f"Add or widen a recognizer for {label}."
        return _finding(row, summary, advice, (row.value or 0) * row.n / overall.n)

    def _shapes(self, label: str, leaked: Any) -> list[tuple[str, int, int]]:
        """A type's shapes with the most leaks: each with its leaks and its entities."""
        own = np.array(self.types) == label
        sizes, leaks = (Counter(compress(self.shapes, chosen)) for chosen in (own, own & leaked))
        return [(x, count, sizes[x]) for x, count in leaks.most_common(_SHAPES_A_TYPE)]

    def _fates(self, rows: Sequence[Result]) -> Table:
        own = [row for row in rows if row.metric == "leak_rate" and row.group in self.scores.labels and row.n]
        counts = [(row.group, row.n, row.details["count"], self.partly[str(row.group)]) for row in own]
        cells = [(label, size - leaks, partly, leaks - partly) for label, size, leaks, partly in counts]
        columns = ["Type", "Masked", "Partly masked", "Leaked whole"]
        return Table("What became of each type", columns, cells, [row.cases for row in own])


def _repeats(value: str, rest: str) -> list[tuple[int, int]]:
    """Where a value that was hidden in its place still stands, unlabelled."""
    if len(value) < _SHORTEST_REPEAT or value not in rest:
        return []
    return [each.span() for each in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", rest)]


def _outline(value: str) -> str:
    """A shape in which words of any length are alike, since it is their case that matters."""
    if value.isdigit():
        return f"{len(value)} digits"
    return shape(re.sub(r"([^\W\d_]{2})[^\W\d_]+", r"\1", " ".join(value.split())))[:_LONGEST_SHAPE]


def _group_explained(row: Result, overall: Result) -> Result:
    if not over_limit(row):
        return row
    said = f"{row.value:.1%} of entities leak, against {overall.value:.1%} in all"
    return _finding(row, f"In the group {row.group}, {said}.", _REPAIR, (row.value or 0) * row.n / overall.n)


def _finding(row: Result, summary: str, advice: str, severity: float) -> Result:
    return replace(row, summary=summary, advice=advice, severity=severity if over_limit(row) else 0)


class _Sweep:
    """The leak rates at any confidence."""

    def __init__(self, seen: Leaks) -> None:
        self._seen, self._types = seen, np.array(seen.types)
        self._labels = [label for label in seen.scores.labels if label in seen.types]
        self._levels, rows = np.array(seen.levels), np.array(seen.rows, dtype=int)
        self._clusters, self._weights = seen.table.clusters[rows], seen.table.weights[rows]
        self._outside = float(seen.table.by_cluster()[:, 1].sum())
        written = seen.test.threshold
        self._limits: dict[str | None, float] = (
            dict(written.items()) if isinstance(written, Mapping) else {None: written or 0}
        )

    def leak_rate(self, confidence: float, label: str | None = None, level: float = LEVEL) -> Estimate:
        weights = self._weights if label is None else self._weights * (self._types == label)
        leaks = np.bincount(self._clusters, weights * (self._levels < confidence))
        return rate(leaks, np.bincount(self._clusters, weights), level)

    def point(self, confidence: float) -> dict[str, Any]:
        value, interval = self.leak_rate(confidence)
        masked = sum(weight for level, weight in self._seen.outside.items() if level >= confidence)
        over = masked / self._outside if self._outside else None
        return {"threshold": confidence, "leak_rate": value, "interval": interval, "over_masking": over}

    def curves(self, points: Sequence[Mapping[str, Any]]) -> Iterator[Curve]:
        used, names = self._seen.confidence, {"leak rate": "leak_rate", "over-masking": "over_masking"}
        totals = {name: [(each["threshold"], each[key]) for each in points] for name, key in names.items()}
        types = {
            label: [(each["threshold"], self.leak_rate(each["threshold"], label).value) for each in points]
            for label in self._labels
        }
        for title, series in (("Leaks and over-masking", totals), ("Leaks of each type", types)):
            marked = {} if used == _KEEP_ALL else {"this run": used}
            x_label, limit = "lowest confidence kept", self._limits.get(None)
            yield Curve(f"{title} by confidence", x_label, "share", series, limit=limit, marked=marked)

    def advice(self) -> dict[str, Any]:
        limits = self._limits

        def bounds(confidence: float, label: str | None) -> tuple[float, float]:
            return self.leak_rate(confidence, label, _ADVICE_LEVEL).interval or (0, 1)

        best = highest_safe(self._seen.levels, lambda x: all(bounds(x, y)[1] <= limits[y] for y in limits))
        goal = (
            f"the leak rate under {limits[None] * 100:g}%" if None in limits else "each type under its limit"
        )
        if best is None:
            least = self.point(_KEEP_ALL)["leak_rate"]
            why = f"With every prediction kept, {least:.1%} of entities leak."
            if None in limits and least < limits[None]:
                why += " Only more labelled text could show that it is under the limit."
            return {"threshold": None, "text": f"No confidence surely keeps {goal}. {why}"}
        text = f"The highest confidence that surely keeps {goal} is --confidence {best:g}."
        over = [x for x in self._labels if None in limits and bounds(best, x)[0] > limits[None]]
        still = f" There {', '.join(over)} would be over that limit." if over else ""
        return self.point(best) | {"text": text + still}


def cover(text: str, gold: Sequence[Span], predictions: dict[Span, float]) -> tuple[list[float], Array]:
    """The highest threshold that still hides each gold entity, and each letter or digit outside them."""
    levels = np.full(len(text), _NEVER)
    for span in sorted(predictions, key=predictions.__getitem__):
        levels[span.start : span.end] = predictions[span]
    letters = np.fromiter(map(str.isalnum, text), bool, len(text))
    levels[~letters] = _ALWAYS
    entities = [float(levels[start:end].min(initial=_ALWAYS)) for start, end, _ in gold]
    for start, end, _ in gold:
        letters[start:end] = False
    return entities, levels[letters]


def _steps(confidences: Iterable[float]) -> list[float]:
    """Where a curve can change: at the scores that occur, thinned if they are many, and at both ends."""
    ordered = sorted({level for level in confidences if 0 <= level <= 1})
    return sorted({0.0, *ordered[:: 1 + len(ordered) // _MOST_STEPS], *ordered[-1:], 1.0})


def highest_safe(confidences: Iterable[float], is_safe: Callable[[float], bool]) -> float | None:
    """The highest threshold that is safe, as all below it are.

    This is a fixed-sequence test. Leaks only grow with the threshold, so the advice is wrong only if the
    first threshold that is truly over the limit looks safe. That is one test's risk, however many are tried.
    """
    ordered = sorted(_rounded_down(level) for level in confidences if math.isfinite(level))
    tried = sorted({*ordered[:: 1 + len(ordered) // _MOST_TRIED], *ordered[-1:]})
    return max(takewhile(is_safe, tried), default=None)


def _rounded_down(level: float) -> float:
    """What is tested must be what the user will type."""
    near = round(level, _PLACES)
    return near if near <= level else round(near - 10**-_PLACES, _PLACES)
