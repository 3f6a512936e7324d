"""Seeded simulations of the intervals: coverage and width, the audit's errors, and early stopping.

python -m benchmarks.intervals [--runs 1000] [RUN ...]

Each RUN is the folder of an accuracy run on data that marks documents, for coverage on real ones.
"""

import argparse
from functools import partial
from itertools import product

import numpy as np

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.core.stopping import close_looks, settled
from probemark.core.test import DROP_MARKS
from probemark.data import Sentence
from probemark.stats import LEVEL, Counts, MarkDefinition, rate
from probemark.stats.fills import Contrast, Recalls
from probemark.stats.rates import gap_between
from probemark.store.reading import open_run
from probemark.tasks.ner.gaps import as_gap, will_stand
from probemark.tasks.ner.scoring import average_f1, f1_drop, score
from probemark.text import Span
from probemark.text.matching import tally

SIZES = (30, 100, 1000)
TRUTHS = (0.5, 0.8, 0.95)


def clustered(rng, clusters, truth):
    """Hits and trials for clusters of 1 to about 5 trials, some clusters harder than others."""
    trials = 1 + rng.poisson(0.8, clusters)
    return rng.binomial(trials, rng.beta(2 * truth, 2 * (1 - truth), clusters)), trials


def sentences(rng, clusters, f1):
    """Hits, false alarms and misses of a model with this F1. Half its misses are also false alarms."""
    hits, entities = clustered(rng, clusters, 1.5 * f1 / (2 - 0.5 * f1))
    return np.column_stack([hits, rng.binomial(entities - hits, 0.5), entities - hits]).astype(float)


def plain_rate(rng, clusters, truth):
    return rate(rng.random(clusters) < truth, np.ones(clusters))


def clustered_rate(rng, clusters, truth):
    return rate(*clustered(rng, clusters, truth))


def micro_f1(rng, clusters, truth):
    return score(sentences(rng, clusters, truth), "f1")


def macro_f1(rng, clusters, truth):
    counts = np.zeros((clusters, 3, 3))
    counts[np.arange(clusters), rng.choice(3, clusters, p=[0.5, 0.35, 0.15])] = sentences(
        rng, clusters, truth
    )
    return average_f1(counts, "macro")


def f1_gap(groups):
    return gap_between([partial(score, counts, "f1") for counts in groups])[0]


def gap(rng, clusters, truth):
    return f1_gap([sentences(rng, clusters // 2, 0.85), sentences(rng, clusters // 2, 0.85 - truth)])


def drop(rng, clusters, truth):
    """Each entity is found before with chance 0.9; the change breaks some and mends a few."""
    entities = 1 + rng.poisson(0.8, clusters)
    before = rng.binomial(entities, 0.9)
    after = rng.binomial(before, 1 - (truth + 0.02) / 0.9) + rng.binomial(entities - before, 0.2)
    return f1_drop(
        *(np.column_stack([hits, entities - hits, entities - hits]) * 1.0 for hits in (before, after))
    )


METRICS = {
    "rate": (plain_rate, TRUTHS),
    "rate, clustered": (clustered_rate, TRUTHS),
    "micro F1": (micro_f1, TRUTHS),
    "macro F1": (macro_f1, TRUTHS),
    "gap, truth 0": (gap, (0,)),
    "gap, truth 0.1": (gap, (0.1,)),
    "paired drop": (drop, (0, 0.1)),
}


def coverage(metric, clusters, runs, seed=0):
    """The share of intervals that hold the truth, and their mean width."""
    simulate, truths = METRICS[metric]
    rng = np.random.default_rng(seed)
    drawn = [(truth, *simulate(rng, clusters, truth).interval) for truth in truths for _ in range(runs)]
    truth, low, high = np.array(drawn).T
    return float(np.mean((low <= truth) & (truth <= high))), float(np.mean(high - low))


def document_coverage(folder, documents, runs, seed=0):
    """How often F1's interval on documents drawn from a run holds its F1 on all of them."""
    lines = list(open_run(folder).sentences())
    spans = [[list(map(Span._make, line[key])) for key in ("gold", "predicted")] for line in lines]
    table = Counts(3)
    for line, pair in zip(lines, spans, strict=True):
        table.add(Sentence(line["text"], document=line["document"]), tally(*pair, "", "exact").counts)
    counts = table.by_cluster()
    rng, truth = np.random.default_rng(seed), score(counts, "f1").value
    drawn = (score(counts[rng.integers(len(counts), size=documents)], "f1").interval for _ in range(runs))
    return np.mean([low <= truth <= high for low, high in drawn])


def audit_failures(clusters, planted, runs, unknown=0.0, seed=0):
    """The share of audits that fail when one group of eight is `planted` worse.

    That group has only 10 names, and any name is `unknown` to the model with this chance.
    """
    rng, failures = np.random.default_rng(seed), 0
    text = np.arange(8 * 600)
    group, sentence = text % 8, text // 8 % clusters
    for _ in range(runs):
        name = 100 * group + rng.integers(np.where(group, 100, 10))
        found = (rng.random(len(text)) < 0.9 - planted * (group == 0)) & (rng.random(800) >= unknown)[name]
        fills = np.column_stack([sentence, text, sentence, group])
        recalls = Recalls(list("abcdefgh"), clusters, fills, 1.0 * found, np.column_stack([text, name]))
        gap, _ = recalls.largest_gap(recalls.claims())
        failures += gap.value > 0.03 and gap.interval[0] > 0
    return failures / runs


def wrong_early_stops(truth, threshold, runs, clusters=10_000, seed=0):
    """The share of runs that stop with a verdict that the full run lacks, and the share of clusters used."""
    rng, wrong, used = np.random.default_rng(seed), 0, 0
    for _ in range(runs):
        hits, trials = clustered(rng, clusters, truth)
        for size, level in close_looks(clusters):
            row = Result("robustness", "test", None, "pass_rate", n=size)
            row = Gate().judge(row.measured(rate(hits[:size], trials[:size], level), None, threshold))
            if settled([row], size / clusters):
                break
        used += size / clusters
        wrong += size < clusters and (row.status == "pass") != (hits.sum() / trials.sum() >= threshold)
    return wrong / runs, used / runs


def wrong_gap_stops(excess, runs, cases=200, seed=0):
    """The same for a swap with this true excess, where the model finds 80% of the control's names."""
    rng, wrong, used = np.random.default_rng(seed), 0, 0
    text, loss = np.arange(2 * cases), Contrast(("swap",), ("control",))

    def look(fills, size, level):
        uses = np.column_stack([text, fills[:, 5]])[: 2 * size]
        recalls = Recalls(["swap", "control"], size, fills[: 2 * size, :4], 1.0 * fills[: 2 * size, 4], uses)
        row = Result("bias", "test", None, "excess_drop")
        row = as_gap(
            row, recalls.difference(loss, level, 0.002), MarkDefinition("", DROP_MARKS, [], ""), 0.03
        )
        row = Gate().judge(row)
        return row.status, row.decided or will_stand(row, recalls, {loss: 0.002}, level, size / cases)

    for _ in range(runs):
        found = rng.random(2 * cases) < 0.8 - excess * (text % 2 == 0)
        name = rng.integers(np.where(text % 2, 400, 100))
        fills = np.column_stack([text // 2, text, text // 2, text % 2, found, name])
        # One sentence in five has a case.
        for size, level in close_looks(5 * cases):
            status, stops = look(fills, size // 5, level)
            if stops:
                break
        used += size / 5 / cases
        wrong += status != look(fills, cases, LEVEL)[0]
    return wrong / runs, used / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("folders", nargs="*", metavar="RUN")
    options = parser.parse_args()
    runs = options.runs
    for folder, size in product(options.folders, (20, 40)):
        print(f"Coverage of F1 on {size} documents of {folder}: {document_coverage(folder, size, runs):.1%}")
    print("Coverage (mean width) at", ", ".join(map(str, SIZES)), "clusters")
    for metric in METRICS:
        cells = ("{:.1%} ({:.3f})".format(*coverage(metric, size, runs)) for size in SIZES)
        print(f"  {metric:<16}", *cells, sep="  ", flush=True)
    print("Audits of 50 sentences that fail")
    for planted, unknown in ((0, 0), (0, 0.1), (0.05, 0), (0.1, 0)):
        share = audit_failures(50, planted, runs, unknown)
        print(f"  planted gap {planted}, names unknown with chance {unknown}: {share:.1%}", flush=True)
    print("Early stops with the wrong verdict, and clusters used")
    for threshold, offset in product((0.7, 0.95, 0.99), (-0.1, -0.01, -0.0001, 0.0001, 0.005)):
        wrong, used = wrong_early_stops(threshold + offset, threshold, runs)
        print(f"  threshold {threshold}, truth {threshold + offset:.4f}: {wrong:.1%}, {used:.0%}", flush=True)
    for excess in (0, 0.1, 0.15, 0.25):
        print("  true excess {}: {:.1%}, {:.0%}".format(excess, *wrong_gap_stops(excess, runs)), flush=True)


if __name__ == "__main__":
    main()
