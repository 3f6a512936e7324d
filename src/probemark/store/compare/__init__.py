"""Is run B worse than run A? Paired differences on what the two share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from probemark.errors import InputError
from probemark.settings import suggestion
from probemark.stats import LEVEL
from probemark.store.compare.counts import Measure, MeasureChange, Overlap, PairedCounts, paired_difference
from probemark.store.compare.ner import ALL_CHANGES, ENTITIES_FOUND, CasePairs, Turned, pair_sentences
from probemark.store.compare.probes import READABLE, ItemPairs
from probemark.store.reading import SavedRun


@dataclass(frozen=True)
class Comparison:
    a: SavedRun
    b: SavedRun
    # Each interval's own level. Together they hold at `LEVEL`.
    level: float
    differences: list[MeasureChange]
    # By what is paired: cases, sentences or items.
    overlaps: dict[str, Overlap]
    broken: Turned
    fixed: Turned
    notices: list[str]
    tolerance: float = 0.0
    only: Sequence[str] = ()

    @property
    def incomplete(self) -> str | None:
        """What B broke on is left out of every figure, so the figures cannot clear it."""
        lost = [
            f"{each.newly_errored:,} of the {each.shared:,} {name}"
            for name, each in self.overlaps.items()
            if each.newly_errored
        ]
        return f"B, {self.b.run.model}, broke on {' and '.join(lost)} that A answered." if lost else None

    @property
    def exit_status(self) -> int:
        return 3 if self.incomplete else int(bool(self.regressions))

    @property
    def regressions(self) -> list[MeasureChange]:
        return [row for row in self.differences if row.change == "worse"]


def compare(a: SavedRun, b: SavedRun, tolerance: float = 0.0, only: Sequence[str] = ()) -> Comparison:
    """A measure is worse only if it surely fell by more than `tolerance`."""
    if a.run.data and b.run.data and a.run.match != b.run.match:
        raise InputError(
            f"{a.folder} was scored with --match {a.run.match} and {b.folder} with {b.run.match}. "
            "Run one of them again with the other's rule; the cache saves the calls."
        )
    counts = PairedCounts()
    cases, items = CasePairs(a, b, counts), ItemPairs(a, b, counts)
    overlaps = {"cases": cases.overlap, "sentences": pair_sentences(a, b, counts), "items": items.overlap}
    tables = counts.tables()
    if sum(measure.metric == "pass_rate" for measure in tables) <= 2:
        tables.pop(ALL_CHANGES, None)  # it would repeat the only test
    measures = [*tables, *(Measure("probes", test, None, metric) for test, metric in items.metrics)]
    judged = _chosen(measures, only) if only and measures else set(measures)
    # Bonferroni: a false alarm on any measure is as rare as on one tested alone.
    level = 1 - (1 - LEVEL) / max(1, len(judged))
    differences = [paired_difference(measure, table, level) for measure, table in tables.items()]
    differences += items.differences(level)
    if not differences and not any(overlap.newly_errored for overlap in overlaps.values()):
        raise InputError(_nothing_shared(a, b, overlaps))
    notices = [*_mismatches(a, b, overlaps), *_discount_silence(differences)]
    overlaps = {name: overlap for name, overlap in overlaps.items() if overlap != Overlap()}
    shown = [row for row in differences if (row.category, row.test, row.group, row.metric) in judged]
    for row in shown:
        if row.change == "worse" and row.interval[1] >= -tolerance:
            row.change = "tolerated"
    return Comparison(
        a, b, level, _in_order(shown, b), overlaps, cases.broken, cases.fixed, notices, tolerance, only
    )


def _chosen(measures: Sequence[Measure], names: Sequence[str]) -> set[Measure]:
    """A name is a category, a test, a group or a metric. Colons join names that must all hold."""
    chosen = set()
    for name in names:
        if not (found := {each for each in measures if set(name.split(":")) <= set(each)}):
            known = dict.fromkeys(part for each in measures for part in (each.test, each.category))
            raise InputError(f"--only: these runs share no measure {name!r}. {suggestion(name, known)}")
        chosen |= found
    return chosen


def _in_order(differences: list[MeasureChange], saved: SavedRun) -> list[MeasureChange]:
    categories = dict.fromkeys(["overall", *(row.category for row in saved.run.results)])
    ranks = {name: rank for rank, name in enumerate(categories)}
    return sorted(
        differences,
        key=lambda row: (
            ranks.get(row.category, len(ranks)),
            row.category,
            row.test != "micro_f1",
            row.test,
            row.group or "",
        ),
    )


def _discount_silence(differences: list[MeasureChange]) -> Iterator[str]:
    """A model with less to say has less to get wrong, so its better figures are no gain."""
    for loss in [row for row in differences if row.change == "worse"]:
        if loss.test == ENTITIES_FOUND.test:
            doubtful = [row for row in differences if row.metric == "pass_rate"]
            yield "B finds fewer entities in the unchanged sentences, so gains in pass rate are discounted."
        elif loss.metric == READABLE:
            doubtful = [row for row in differences if row.test == loss.test]
            yield f"Fewer of B's answers to {loss.test} can be read, so its gains there are discounted."
        else:
            continue
        for row in doubtful:
            row.change = "discounted" if row.change == "better" else row.change


def _mismatches(a: SavedRun, b: SavedRun, overlaps: dict[str, Overlap]) -> list[str]:
    notices = []
    for name, overlap in overlaps.items():
        if overlap.only_a or overlap.only_b:
            notices.append(
                f"The runs have different {name}: {overlap.shared:,} are shared, "
                f"{overlap.only_a:,} are only in A and {overlap.only_b:,} only in B. "
                "Only the shared ones are compared."
            )
    if notices and (causes := _causes(a, b)):
        notices.append(f"They differ in {causes}.")
    for name, overlap in overlaps.items():
        if overlap.errored:
            notices.append(f"A model broke on {overlap.errored:,} of the shared {name}, which are left out.")
    return notices


def _causes(a: SavedRun, b: SavedRun) -> str:
    causes = []
    if a.run.seed != b.run.seed:
        causes.append(f"seed ({a.run.seed} and {b.run.seed})")
    first, second = a.run.data, b.run.data
    if first and second and (first.sentences, first.entities) != (second.sentences, second.entities):
        causes.append(f"data ({first.source} and {second.source})")
    elif first and second and first.used != second.used:
        causes.append(f"the number of sentences ({first.used:,} and {second.used:,})")
    tests = [{row.test for row in saved.run.results} for saved in (a, b)]
    for name, own in {"A": tests[0] - tests[1], "B": tests[1] - tests[0]}.items():
        if own:
            more = f" and {len(own) - 5} more" if len(own) > 5 else ""
            causes.append(f"tests (only {name} has {', '.join(sorted(own)[:5])}{more})")
    return "; ".join(causes)


def _nothing_shared(a: SavedRun, b: SavedRun, overlaps: dict[str, Overlap]) -> str:
    runs = f"{a.folder} and {b.folder}"
    if any(overlap.shared for overlap in overlaps.values()):
        return f"{runs} cannot be compared: wherever they overlap, a model broke or there is nothing to score"
    causes = _causes(a, b)
    why = f" They differ in {causes}." if causes else ""
    return f"{runs} have no cases in common.{why} Run both models with the same data, tests, seed and limit."
