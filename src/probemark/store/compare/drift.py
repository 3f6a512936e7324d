"""Has the text changed under one model? Differences between two batches, in what needs no labels."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import compress
from statistics import median
from typing import NamedTuple

import numpy as np

from probemark.core.figures import Table
from probemark.errors import InputError
from probemark.stats import Array, Estimate, rate, ratio
from probemark.store.compare import Comparison, check_match, chosen
from probemark.store.compare.counts import Measure, MeasureChange, PairedCounts, Ratio, Source
from probemark.store.compare.counts import unpaired_difference as difference
from probemark.store.compare.lines import Line
from probemark.store.damage import damaged_lines_refused
from probemark.store.reading import SavedRun
from probemark.store.schema import SpanJson
from probemark.tasks.ner.diagnosis.words import word_spans
from probemark.text.labels import LabelAligner, canonical

# The chance of any false alarm. It leaves room under 5%, since intervals of rare events are approximate.
_FALSE_ALARMS = 0.03
_PER_THOUSAND = "per_1000_words"
_SHIFTS_SHOWN, _TEXTS_SHOWN = 3, 3
_TEXTS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "lower_case": ("all in lower case", str.islower),
    "upper_case": ("all in capitals", str.isupper),
    "digits": ("with a digit", lambda text: any(map(str.isdigit, text))),
    "non_ascii": ("with a character beyond ASCII", lambda text: not text.isascii()),
    "line_breaks": ("with a line break", lambda text: "\n" in text.strip()),
}


class _Count(NamedTuple):
    measure: Measure
    name: str
    ratio: Ratio


class _Batches:
    """Counts what each text of two runs shows, on a scale that they share."""

    def __init__(self, runs: Sequence[SavedRun]) -> None:
        # A labelled run keeps only its data's types, so the other run's must be narrowed to them.
        self._aligners, self.sizes, lengths, found = [], [], [], set[str]()
        for saved in runs:
            gold = set[str]()
            with damaged_lines_refused(saved):
                for line in saved.sentences():
                    lengths.append(len(word_spans(line["text"])))
                    found.update(_labels(line["predicted"]))
                    gold.update(_labels(line["gold"]) if isinstance(line["gold"], list) else ())
            self.sizes.append(len(lengths) - sum(self.sizes))
            if not self.sizes[-1]:
                raise InputError(f"{saved.folder} holds no texts with the model's answers. Run it again.")
            if gold and saved.run.match != "masked":
                self._aligners.append(LabelAligner(sorted(gold), {}))
        self._usual, self._labels = int(median(lengths)), sorted(filter(self._is_kept, found))

    def _is_kept(self, label: str) -> bool:
        return all(aligner(label) for aligner in self._aligners)

    def of_text(self, line: Line) -> Iterator[_Count]:
        text, predicted = line["text"], line["predicted"]
        words = len(word_spans(text))
        tests = {key: (name, holds(text)) for key, (name, holds) in _TEXTS.items()}
        tests["length"] = f"of more than {self._usual} words", words > self._usual
        for key, (name, holds) in tests.items():
            yield _Count(Measure("texts", key, None, "share"), f"share of texts {name}", (holds, 1))
        if predicted is None:
            return
        found = Counter(filter(self._is_kept, labels := _labels(predicted)))
        if isinstance(predicted, str):
            levels = [line.get("confidence")]
            test, metric, name, size = "labels", "share", "share of texts labelled {}", 1
        else:
            levels = list(compress(line.get("confidences") or (), map(self._is_kept, labels)))
            test, metric, name, size = "entities", _PER_THOUSAND, "{} entities found per 1,000 words", words
            yield _Count(Measure("answers", test, None, metric), name[3:], (found.total(), size))
        for label in self._labels:
            yield _Count(Measure("answers", test, label, metric), name.format(label), (found[label], size))
        if rated := [level for level in levels if level is not None]:
            yield _Count(
                Measure("answers", "confidence", None, "mean"), "mean confidence", (sum(rated), len(rated))
            )

    def tables(self, saved: SavedRun, names: dict[Measure, str]) -> dict[Measure, Array]:
        """Each measure's numerator and denominator by cluster. `names` gets the measures in words."""
        counts, own = PairedCounts(), saved.counts()
        rows = {(row.test, row.group, row.metric): row for row in saved.run.results}
        for line in saved.sentences():
            for measure, names[measure], counted in self.of_text(line):
                counts.add(measure, Source.of_line(line), counted, (0, 0))
        for key, clusters in own.items():
            measure = Measure.of(row := rows[key])
            names[measure] = " ".join(filter(None, [row.test, row.group, row.label or row.metric]))
            for each, counted in clusters.items():
                counts.add(measure, Source.of_id(each), counted, (0, 0))
        counted_tests = {test for test, _, _ in own}
        for case in saved.cases():
            if case["test"] in counted_tests or "group" in case or case["pass"] is None:
                continue
            measure = Measure("robustness", case["test"], None, "pass_rate")
            names[measure] = f"{case['test']} pass rate"
            if case.get("expected") or not case["pass"]:
                counts.add(measure, Source.of_line(case), (case["pass"], 1), (0, 0))
        return {measure: table[:, :2] for measure, table in counts.tables().items()}


def drift(a: SavedRun, b: SavedRun, tolerance: float = 0.0, only: Sequence[str] = ()) -> Comparison:
    """A measure has shifted only if it surely moved, either way, by more than `tolerance`."""
    check_match(a, b)
    batches, names = _Batches([a, b]), dict[Measure, str]()
    with damaged_lines_refused(b):
        first, second = (batches.tables(saved, names) for saved in (a, b))
    measures = [measure for measure in first if measure in second]
    judged = chosen(measures, only)
    level = 1 - _FALSE_ALARMS / len(judged)
    rows = [_shift(key, first[key], second[key], level, tolerance) for key in measures if key in judged]
    for row in rows:
        row.name = names[Measure.of(row)]
    rows.sort(key=lambda row: (row.category != "answers", row.category, row.test, row.group or ""))
    shifts = sorted((row for row in rows if row.change == "shifted"), key=_sureness, reverse=True)
    method = "{:,} texts in A and {:,} in B. The intervals hold all together at 95%.".format(*batches.sizes)
    notices = ["The runs are of different models, so a shift may be the model's."] * (
        a.run.model != b.run.model
    )
    failed = [
        f"{run.requests.failed:,} inputs of {side}"
        for side, run in (("A", a.run), ("B", b.run))
        if run.requests.failed
    ]
    incomplete = f"The model raised an error on {' and '.join(failed)}." if failed else None
    findings = [_finding(row) for row in shifts]
    figures = [each for row in shifts[:_SHIFTS_SHOWN] if (each := _examples(row, batches, b)).rows]
    facts = level, rows, method, notices, incomplete, tolerance, only
    return Comparison(a, b, *facts, drift=True, findings=findings, figures=figures)


def _labels(answer: str | Sequence[SpanJson] | None) -> list[str]:
    """A class, or the types of some spans under their common names."""
    return [answer] if isinstance(answer, str) else [canonical(span[2]) for span in answer or ()]


def _shift(measure: Measure, a: Array, b: Array, level: float, tolerance: float) -> MeasureChange:
    """Entities are few among words, so for them the tolerance is a share of the higher figure."""
    scale = 1000 if measure.metric == _PER_THOUSAND else 1
    row = difference(measure, _estimate(a, level, scale), _estimate(b, level, scale), len(a) + len(b))
    allowed = tolerance * (max(row.a, row.b) if scale > 1 else 1)
    if row.change != "unclear":
        row.change = "shifted" if min(map(abs, row.interval)) > allowed else "tolerated"
    return row


def _estimate(table: Array, level: float, scale: int) -> Estimate:
    """A user's own ratio need not be a share, so one that is not is scaled to be."""
    top, bottom = table.T
    ratios = np.nan_to_num(ratio(top, bottom))
    floor, ceiling = min(0.0, ratios.min()), max(1.0, ratios.max())
    value, interval = rate((top - floor * bottom) / (ceiling - floor), bottom, level)
    value, low, high = (scale * (floor + x * (ceiling - floor)) for x in (value or 0, *(interval or (0, 1))))
    return Estimate(value, (low, high))


def _sureness(row: MeasureChange) -> float:
    return abs(row.difference) / (row.interval[1] - row.interval[0])


def _finding(row: MeasureChange) -> str:
    a, b = (f"{x:.1%}" if row.metric in ("share", "pass_rate") else f"{x:.3g}" for x in (row.a, row.b))
    return f"{row.name}: {'up' if row.difference > 0 else 'down'} from {a} to {b}."


def _examples(row: MeasureChange, batches: _Batches, b: SavedRun) -> Table:
    """B's texts that pull the measure furthest from A's figure."""
    key, base = Measure.of(row), row.a / (1000 if row.metric == _PER_THOUSAND else 1)
    pulls = (
        (math.copysign(1, row.difference) * (top - base * bottom), line["sentence"], line["text"])
        for line in b.sentences()
        for measure, _, (top, bottom) in batches.of_text(line)
        if measure == key
    )
    texts = [[str(at), text[:300]] for _, at, text in nlargest(_TEXTS_SHOWN, pulls, key=lambda each: each[0])]
    return Table(f"Texts of B behind the shift in {row.name}", ["Sentence", "Text"], texts, holds_text=True)
