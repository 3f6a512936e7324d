"""Has the text changed under one model? Differences between two batches, in what needs no labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress

import numpy as np

from probemark.comparison.counts import Measure, MeasureChange, PairedCounts, Source, unpaired_difference
from probemark.comparison.paired import Comparison, check_match, chosen
from probemark.core.figures import Table
from probemark.errors import InputError
from probemark.stats import Array, Estimate, rate, ratio
from probemark.stats.clusters import cluster_numbers
from probemark.store.reading import SavedRun, damaged_lines_refused
from probemark.store.schema import Line, SpanJson
from probemark.text.labels import LabelAligner, canonical
from probemark.text.scripts import word_spans

# The chance of any false alarm. It leaves room under 5%, since intervals of rare events are approximate.
_FALSE_ALARMS = 0.04
_PER_THOUSAND = "per_1000_words"
_SHOWN = 3
_NO_TEXTS = "To compare the texts and the answers, run both again with error_analysis among the tests."
_TEXTS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "lower_case": ("all in lower case", str.islower),
    "upper_case": ("all in capitals", str.isupper),
    "digits": ("with a digit", lambda text: any(map(str.isdigit, text))),
    "non_ascii": ("with a character beyond ASCII", lambda text: not text.isascii()),
    "line_breaks": ("with a line break", lambda text: "\n" in text.strip()),
}
# A measure, its name, and its numerator and denominator for each text.
Column = tuple[Measure, str, Array]


def drift(a: SavedRun, b: SavedRun, tolerance: float = 0.0, only: Sequence[str] = ()) -> Comparison:
    """A measure has shifted only if it surely moved, either way, by more than `tolerance`."""
    check_match(a, b)
    first, second = list(a.sentences()), list(b.sentences())
    with damaged_lines_refused(b):
        columns = list(_columns([*first, *second], b)) if first and second else []
        names = {key: name for key, name, _ in columns}
        sides = [{key: counts[: len(first)] for key, _, counts in columns}]
        sides += [{key: counts[len(first) :] for key, _, counts in columns}]
        was = dict(_by_cluster(first, sides[0])) | _tests(a, names)
        now = dict(_by_cluster(second, sides[1])) | _tests(b, names)
    measures = [key for key in names if all(key in own and own[key][:, 1].any() for own in (was, now))]
    if not measures:
        raise InputError(f"{a.folder} and {b.folder} share no measure of drift. {_NO_TEXTS}")
    judged = chosen(measures, only)
    level = 1 - _FALSE_ALARMS / len(judged)
    rows = [_shift(key, was[key], now[key], level, tolerance) for key in measures if key in judged]
    for row in rows:
        row.name = names[Measure.of(row)]
    shifts = [row for row in rows if row.change == "shifted"]
    shifts.sort(key=lambda row: -abs(row.difference) / np.ptp(row.interval))
    shown = [row for row in shifts if Measure.of(row) in sides[1]][:_SHOWN]
    figures = [_examples(row, second, sides[1][Measure.of(row)]) for row in shown]
    method = "A positive change is a rise in B. The intervals hold all together at 95%."
    notices = ["The runs are of different models, so a shift may be theirs."] * (a.run.model != b.run.model)
    notices += [] if columns else [f"Only the tests' results are compared. {_NO_TEXTS}"]
    failed = a.run.requests.failed + b.run.requests.failed
    incomplete = f"The model raised an error on {failed:,} inputs, which are left out." if failed else None
    facts = level, rows, method, notices, incomplete, tolerance, only
    return Comparison(a, b, *facts, drift=True, findings=[*map(_finding, shifts)], figures=figures)


def _by_cluster(lines: Sequence[Line], columns: dict[Measure, Array]) -> Iterator[tuple[Measure, Array]]:
    clusters = cluster_numbers([line.get("document") for line in lines])
    weights = np.array([line.get("weight", 1) for line in lines])
    for measure, counts in columns.items():
        yield measure, np.column_stack([np.bincount(clusters, weights * each) for each in counts.T])


def _columns(lines: Sequence[Line], saved: SavedRun) -> Iterator[Column]:
    # A labelled run keeps only its data's types, so the other run's are narrowed to them.
    gold = {label for line in lines if isinstance(line["gold"], list) for label in _labels(line["gold"])}
    aligner = LabelAligner(sorted(gold), {})
    kept = cache(lambda label: not gold or saved.run.match == "masked" or bool(aligner(label)))
    found = [Counter(filter(kept, _labels(line["predicted"]))) for line in lines]
    words = np.array([len(word_spans(line["text"])) for line in lines])
    answered = np.array([line["predicted"] is not None for line in lines])
    if any(isinstance(line["predicted"], str) for line in lines):
        test, metric, name, sizes = "labels", "share", "share of texts labelled {}", answered
        levels = [[line.get("confidence")] for line in lines]
    else:
        test, metric, name, sizes = "entities", _PER_THOUSAND, "{} entities per 1,000 words", words * answered
        levels = [[*compress(x.get("confidences") or (), map(kept, _labels(x["predicted"])))] for x in lines]
        yield Measure("answers", test, None, metric), name[3:], np.c_[[own.total() for own in found], sizes]
    for label in sorted(set().union(*found)):
        counts = [own[label] for own in found]
        yield Measure("answers", test, label, metric), name.format(label), np.c_[counts, sizes]
    rated = [[level for level in own if level is not None] for own in levels]
    sums = np.array([(sum(own), len(own)) for own in rated])
    yield Measure("answers", "confidence", None, "mean"), "mean confidence", sums
    shares = {key: (name, [holds(line["text"]) for line in lines]) for key, (name, holds) in _TEXTS.items()}
    shares["length"] = f"of more than {int(np.median(words))} words", list(words > np.median(words))
    for key, (name, hits) in shares.items():
        yield Measure("texts", key, None, "share"), f"share of texts {name}", np.c_[hits, np.ones(len(lines))]


def _labels(answer: str | Sequence[SpanJson] | None) -> list[str]:
    """A class, or the types of some spans under their common names."""
    return [answer] if isinstance(answer, str) else [canonical(span[2]) for span in answer or ()]


def _tests(saved: SavedRun, names: dict[Measure, str]) -> dict[Measure, Array]:
    """The results that saved their counts, and the pass rates of the rest. `names` gets their names."""
    counts, own = PairedCounts(), saved.counts()
    for row in saved.run.results:
        for each, counted in own.get((row.test, row.group, row.metric), {}).items():
            names[Measure.of(row)] = " ".join(filter(None, [row.test, row.metric, row.group]))
            counts.add(Measure.of(row), Source.of_id(each), counted, (0, 0))
    rest = {row.test: row.category for row in saved.run.results if all(row.test != key[0] for key in own)}
    for case in saved.cases():
        telling = case["pass"] is False or (case["pass"] and case.get("expected"))
        if case["test"] in rest and "group" not in case and telling:
            measure = Measure(rest[case["test"]], case["test"], None, "pass_rate")
            names[measure] = f"{case['test']} pass rate"
            counts.add(measure, Source.of_line(case), (bool(case["pass"]), 1), (0, 0))
    return {measure: table[:, :2] for measure, table in counts.tables().items()}


def _shift(measure: Measure, a: Array, b: Array, level: float, tolerance: float) -> MeasureChange:
    """Entities are few among words, so for them the tolerance is a share of the higher figure."""
    scale = 1000 if measure.metric == _PER_THOUSAND else 1
    before, after = _estimate(a, level, scale), _estimate(b, level, scale)
    row = unpaired_difference(measure, before, after, len(a) + len(b))
    allowed = tolerance * (max(row.a, row.b) if scale > 1 else 1)
    if row.change != "unclear":
        row.change = "shifted" if min(map(abs, row.interval)) > allowed else "tolerated"
    return row


def _estimate(table: Array, level: float, scale: int) -> Estimate:
    """A user's own ratio need not be a share, so one that is not is scaled to be."""
    top, bottom = table.T
    ratios = np.nan_to_num(ratio(top, bottom))
    floor, ceiling = min(0.0, float(ratios.min())), max(1.0, float(ratios.max()))
    value, interval = rate((top - floor * bottom) / (ceiling - floor), bottom, level)
    value, low, high = (scale * (floor + x * (ceiling - floor)) for x in (value or 0, *(interval or (0, 1))))
    return Estimate(value, (low, high))


def _finding(row: MeasureChange) -> str:
    a, b = (f"{x:.1%}" if row.metric.endswith(("share", "rate")) else f"{x:.3g}" for x in (row.a, row.b))
    return f"{row.name}: {'up' if row.difference > 0 else 'down'} from {a} to {b}."


def _examples(row: MeasureChange, lines: Sequence[Line], counts: Array) -> Table:
    """B's texts that pull the measure furthest from A's figure."""
    before = row.a / (1000 if row.metric == _PER_THOUSAND else 1)
    pulls = np.sign(row.difference) * (counts[:, 0] - before * counts[:, 1])
    furthest = [lines[at] for at in np.argsort(-pulls, kind="stable")[:_SHOWN]]
    texts = [[str(line["sentence"]), line["text"][:300]] for line in furthest]
    return Table(f"Texts of B behind the {row.name}", ["Sentence", "Text"], texts, holds_text=True)
