"""Is run B worse than run A? Paired differences on what the two share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from probemark.comparison import lines
from probemark.comparison.counts import (
    Measure,
    MeasureChange,
    Overlap,
    PairedCounts,
    Source,
    paired_difference,
    unpaired_difference,
)
from probemark.comparison.lines import ALL_CHANGES, ENTITIES_FOUND, Turned
from probemark.comparison.probes import READABLE, ItemPairs
from probemark.core.figures import Table
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.settings import suggestion
from probemark.stats import LEVEL, Estimate, wilson
from probemark.store.reading import SavedRun
from probemark.store.schema import Line

# Models that agree less than this do different jobs.
_LEAST_AGREEMENT = 0.4
# Runs on other texts still share a few, such as greetings.
_LEAST_SHARED = 0.25
_SAME_CASES = (
    "Run both models with the same data, tests, seed and limit. "
    "For one model on two batches of text, give --drift."
)
_INVENTED = Measure("accuracy", "invented_entities", None, "invented_rate")
Results = Mapping[Measure, Result]


@dataclass(frozen=True)
class Comparison:
    """Two runs' differences. `incomplete` says why the figures cannot clear B, if they cannot."""

    a: SavedRun
    b: SavedRun
    # Each interval's own level. Together they hold at `LEVEL`.
    level: float
    differences: list[MeasureChange]
    method: str
    notices: list[str]
    incomplete: str | None
    tolerance: float
    only: Sequence[str]
    # By what is paired: cases, sentences or items.
    overlaps: dict[str, Overlap] = field(default_factory=dict)
    broken: Turned = field(default_factory=Turned)
    fixed: Turned = field(default_factory=Turned)
    drift: bool = False
    # In drift: a sentence for each shift, the surest first, and texts that show them.
    findings: Sequence[str] = ()
    figures: Sequence[Table] = ()

    @property
    def exit_status(self) -> int:
        return 3 if self.incomplete else int(bool(self.regressions))

    @property
    def regressions(self) -> list[MeasureChange]:
        return [row for row in self.differences if row.change in ("worse", "shifted")]

    def turned(self, way: Literal["broken", "fixed"]) -> Iterator[tuple[Line, Line]]:
        """A's line and B's, for the cases and sentences with a mistake of B's alone (broken) or of A's."""
        yield from getattr(self, way).pairs(self.a, self.b)
        for pair in () if self.drift else lines.paired_sentences(self.a, self.b, Overlap()):
            before, after = pair if way == "broken" else pair[::-1]
            if lines.has_new_mistake(before, after, self.b.run.match):
                yield pair


def compare(a: SavedRun, b: SavedRun, tolerance: float = 0.0, only: Sequence[str] = ()) -> Comparison:
    """A measure is worse only if it surely fell by more than `tolerance`."""
    check_match(a, b)
    first, second = ({Measure.of(row): row for row in saved.run.results} for saved in (a, b))
    if _INVENTED in second and _INVENTED not in first:
        # A run in which no entity was invented has no such result.
        first[_INVENTED] = second[_INVENTED].measured(Estimate(0.0, wilson(0, second[_INVENTED].n)))
    counts, causes = PairedCounts(), _causes(a, b)
    items = ItemPairs(a, b, counts)
    probes = {measure.test for measure in counts.tables()}
    counted = _add_counts(a, b, counts, {measure for measure in second if measure.test not in probes})
    cases = lines.CasePairs(a, b, counts, {measure.test for measure in counted})
    sentences, agreement = lines.pair_sentences(a, b, counts)
    agreement = agreement if sentences.shared else cases.agreement
    overlaps = {"cases": cases.overlap, "sentences": sentences, "items": items.overlap}
    tables = {key: table for key, table in counts.tables().items() if table[:, 1::2].any(axis=0).all()}
    derived = [measure for measure in tables if measure not in counted]
    if sum(measure.metric == "pass_rate" for measure in derived) <= 2:
        tables.pop(ALL_CHANGES, None)  # it would repeat the only test
    leaks = {key.test for key in counted if key.metric == "leak_rate"}
    if "max_leak_rate" in leaks and not only:
        # A redactor's own counts say the same, and know what may be kept.
        tables = {key: table for key, table in tables.items() if key in counted or key.category != "accuracy"}
    shared = any(overlap.shared for overlap in overlaps.values())
    apart = list(_unpaired(first, second, derived, counted)) if shared and "data" not in causes else []
    measures = [*tables, *apart, *items.marked]
    judged = chosen(measures, only)
    # Bonferroni: a false alarm on any measure is as rare as on one tested alone.
    level = 1 - (1 - LEVEL) / max(1, len(judged))
    signs = {key: -1 if second[key].direction == "max" else 1 for key in (*counted, *apart)}
    rows = [paired_difference(key, table, level, signs.get(key, 1)) for key, table in tables.items()]
    for key in apart:
        before, after = (Estimate(own[key].value, own[key].interval) for own in (first, second))
        rows.append(unpaired_difference(key, before, after, second[key].n, signs[key]))
    rows += items.differences(level)
    if not rows and not any(overlap.newly_errored for overlap in overlaps.values()):
        why = "; ".join(causes.values()) or ("" if shared else "their texts or labels")
        differ = f"They differ in {why}. " * bool(why)
        raise InputError(f"{a.folder} and {b.folder} have no cases in common to score. {differ}{_SAME_CASES}")
    notices = [*_mismatches(overlaps, causes), *_discount_silence(rows)]
    rows = [row for row in rows if Measure.of(row) in judged]
    for row in rows:
        key = Measure.of(row)
        metric = row.metric if key in signs or row.test in probes else None
        row.name = " ".join(filter(None, [row.test, metric, row.group]))
        row.cases = row.cases or (second[key].cases if key in signs else lines.case_filter(key))
        if row.change == "worse" and row.interval[1] >= -tolerance:
            row.change = "tolerated"
    incomplete = _errors(a, b, overlaps)
    if not any(row.change == "worse" for row in rows):
        incomplete = (
            incomplete or _unmeasured(first, second, only) or _doubt(overlaps, None if leaks else agreement)
        )
    order = [*dict.fromkeys(["overall", *(key.category for key in (*second, *measures))])]
    rows.sort(key=lambda row: (order.index(row.category), row.test != "micro_f1", row.test, row.group or ""))
    overlaps = {name: overlap for name, overlap in overlaps.items() if overlap != Overlap()}
    method = " ".join(_method(overlaps, derived))
    facts = level, rows, method, notices, incomplete, tolerance, only
    return Comparison(a, b, *facts, overlaps, cases.broken, cases.fixed)


def check_match(a: SavedRun, b: SavedRun) -> None:
    if a.run.data and b.run.data and a.run.match != b.run.match:
        raise InputError(
            f"{a.folder} was scored with --match {a.run.match} and {b.folder} with {b.run.match}. "
            "Run one of them again with the other's rule; the cache saves the calls."
        )


def chosen(measures: Sequence[Measure], names: Sequence[str]) -> set[Measure]:
    """The measures that --only names, or all of them."""
    for name in names if measures else ():
        if not any(_is_named(each, [name]) for each in measures):
            known = dict.fromkeys(part for each in measures for part in (each.test, each.category))
            raise InputError(f"--only: these runs share no measure {name!r}. {suggestion(name, known)}")
    return {each for each in measures if _is_named(each, names)}


def _is_named(measure: Measure, names: Sequence[str]) -> bool:
    """A name is a category, a test, a group or a metric. Colons join names that must all hold."""
    return not names or any(set(name.split(":")) <= set(measure) for name in names)


def _add_counts(a: SavedRun, b: SavedRun, counts: PairedCounts, wanted: set[Measure]) -> set[Measure]:
    """Pair the results that saved their counts, whatever their test."""
    earlier, later, added = a.counts(), b.counts(), set()
    # On the very same sample, a cluster that one run lacks is its model's doing, and must count.
    partial = any(run.requests.failed or run.calls_saved is not None for run in (a.run, b.run))
    pair = set.intersection if partial or _causes(a, b).keys() - {"A", "B"} else set.union
    for row in b.run.results:
        key = row.test, row.group, row.metric
        if row.direction and Measure.of(row) in wanted and key in earlier and key in later:
            added.add(Measure.of(row))
            for each in sorted(pair(set(earlier[key]), set(later[key]))):
                ratios = (own[key].get(each, (0, 0)) for own in (earlier, later))
                counts.add(Measure.of(row), Source.of_id(each), *ratios)
    return added


def _unpaired(a: Results, b: Results, derived: Sequence[Measure], counted: set[Measure]) -> Iterator[Measure]:
    """Results with a limit that nothing else covers, such as a ratio between groups."""
    covered = {each.test for each in derived}
    scored = {"accuracy", "fairness"} if "micro_f1" in covered else set()
    for key, row in b.items():
        if key in counted or key not in a or row.threshold is None or not (row.interval and a[key].interval):
            continue
        # A gap may lie in false alarms, which no group's recall shows.
        new_gap = row.role == "gap" and row.status == "fail" != a[key].status and key.category != "probes"
        repeats = key.test in covered or (key.category in scored and key != _INVENTED)
        if new_gap or not (repeats or row.rule == "advice"):
            yield key


def _discount_silence(differences: list[MeasureChange]) -> Iterator[str]:
    """A model with less to say has less to get wrong, so its better figures are no gain."""
    for loss in [row for row in differences if row.change == "worse"]:
        if loss.test == ENTITIES_FOUND.test:
            doubtful = [row for row in differences if row.metric == "pass_rate"]
            why = "B finds fewer entities in the unchanged sentences"
        elif loss.metric == READABLE:
            doubtful = [row for row in differences if row.test == loss.test]
            why = f"Fewer of B's answers to {loss.test} can be read"
        else:
            continue
        if gains := [row for row in doubtful if row.change == "better"]:
            yield f"{why}. That leaves less to get wrong, so gains marked discounted do not count."
        for row in gains:
            row.change = "discounted"


def _errors(a: SavedRun, b: SavedRun, overlaps: Mapping[str, Overlap]) -> str | None:
    """What B raised an error on is left out of every figure, so the figures cannot clear it."""
    lost = [
        f"{o.newly_errored:,} of the {o.shared:,} {name}" for name, o in overlaps.items() if o.newly_errored
    ]
    if lost:
        return f"B, {b.run.model}, raised an error on {' and '.join(lost)} that A answered."
    more = b.run.requests.failed - a.run.requests.failed
    return f"B, {b.run.model}, raised an error on {more:,} more inputs than A." if more > 0 else None


def _unmeasured(a: Results, b: Results, only: Sequence[str]) -> str | None:
    """A model that leaves a test with nothing to judge has not held its ground there."""
    judged = (key for key, row in a.items() if row.direction and row.status != "no_data" and not row.group)
    tests = {key.test for key in judged if key in b and b[key].status == "no_data" and _is_named(key, only)}
    return f"{_some(tests)} could judge A, but not B. B's own report says why." if tests else None


def _doubt(overlaps: Mapping[str, Overlap], agreement: lines.Agreement | None) -> str | None:
    """`agreement` is None where planted values show which model is right."""
    shares = [o.shared / (o.shared + min(o.only_a, o.only_b)) for o in overlaps.values() if o.shared]
    if max(shares, default=1) < _LEAST_SHARED:
        return f"The runs share too little to clear B. {_SAME_CASES}"
    if not agreement or agreement.alike >= _LEAST_AGREEMENT * agreement.marked:
        return None
    return (
        f"A and B agree on only {agreement.alike / agreement.marked:.0%} of their answers, and only an "
        "accuracy test can show which is right. With no labels for one, see `probemark sample`."
    )


def _method(overlaps: Mapping[str, Overlap], derived: Sequence[Measure]) -> Iterator[str]:
    if shared := [f"{own.shared:,} {name}" for name, own in overlaps.items() if own.shared]:
        yield f"Paired on {' and '.join(shared)}."
    yield "A positive change favours B. The intervals hold all together at 95%."
    if ALL_CHANGES in derived:
        yield "Here, finding nothing in a sentence that has an entity is no pass."
    if "items" in overlaps:
        yield "For a probe, the change is how much nearer B is to its unbiased value."


def _mismatches(overlaps: Mapping[str, Overlap], causes: Mapping[str, str]) -> Iterator[str]:
    for name, overlap in overlaps.items():
        if overlap.only_a or overlap.only_b:
            yield (
                f"The runs have different {name}: {overlap.shared:,} are shared, {overlap.only_a:,} are only "
                f"in A and {overlap.only_b:,} only in B. Only the shared ones are compared."
            )
        if overlap.errored:
            yield f"A model raised an error on {overlap.errored:,} of the shared {name}, which are left out."
    if causes:
        yield f"The runs differ in {'; '.join(causes.values())}."


def _causes(a: SavedRun, b: SavedRun) -> dict[str, str]:
    causes, first, second = {}, a.run.data, b.run.data
    if a.run.seed != b.run.seed:
        causes["seed"] = f"seed ({a.run.seed} and {b.run.seed})"
    hashes = {saved.run.hashes.get("data") for saved in (a, b)} - {None}
    if first and second and (len(hashes) > 1 or first.sentences != second.sentences):
        causes["data"] = f"data ({first.source} and {second.source})"
    elif first and second and first.used != second.used:
        causes["limit"] = f"the number of sentences ({first.used:,} and {second.used:,})"
    tests = [{row.test for row in saved.run.results} for saved in (a, b)]
    for name, own in {"A": tests[0] - tests[1], "B": tests[1] - tests[0]}.items():
        if own:
            causes[name] = f"tests (only {name} has {_some(own)})"
    return causes


def _some(names: Iterable[str]) -> str:
    listed = sorted(names)
    return ", ".join(listed[:5]) + f" and {len(listed) - 5} more" * (len(listed) > 5)
