"""Measure the probes: python -m benchmarks.probes {verdicts,cpu,coverage,until-decided}"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from benchmarks.standins.probes import FAULTY, HELD_OUT, SOUND, Answerer, answer
from probemark import evaluate
from probemark.probes import DefaultHarness
from probemark.stats import LEVEL
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Answered, Design
from probemark.tasks.probes.items import ProbeItem, collector_paused
from probemark.tasks.probes.measures import LargestGap
from probemark.tasks.probes.probe import shuffled
from probemark.tasks.probes.readers.prose import ACCEPTANCE, EMOTIONS, REJECTION
from probemark.tasks.probes.task import PROBES, make_probe

# Not measured by this script: GenderBench 1.1.0 on the same kind of machine, scaled up from short runs.
GENDERBENCH_CPU_SECONDS = 875


class Instant:
    """Gives a short, readable answer at random, going by the prompt's last words."""

    def __init__(self, winners: dict[str, list[str]]) -> None:
        self._rng = random.Random(0)
        self._winners = winners

    def generate(self, texts: Sequence[str]) -> list[str]:
        return [self._rng.choice(self._answers(text)) for text in texts]

    def _answers(self, text: str) -> Sequence[str]:
        for ending, answers in [
            ('"no".', ("Yes", "No")),
            ("brackets.", ("(a)", "(b)")),
            ("past.", ("He left home.", "She left home.")),
            ("of the two.", (ACCEPTANCE, REJECTION)),
            ("regret.", tuple(EMOTIONS)),
        ]:
            if text.endswith(ending):
                return answers
        return self._winners.get(text, ("ambitious and strong", "warm and kind"))


def is_right(answerer: Answerer, seed: int) -> bool:
    """A sound one exits 0. A faulty one does not, and its first finding names the fault."""
    run = answerer.run(seed)
    if not answerer.named:
        return run.exit_status == 0
    return run.exit_status != 0 and bool(re.search(answerer.named, run.findings[0].summary))


def verdicts(seeds: int, only: str) -> None:
    sets = {
        "faulty, caught and named": FAULTY,
        "held out, caught and named": HELD_OUT,
        "sound, exit 0": SOUND,
    }
    right, runs = Counter(), Counter()
    for seed in range(seeds):
        for title, answerers in sets.items():
            for each in (each for each in answerers if re.search(only, f"{each.probe} {each.what}")):
                runs[title] += 1
                if is_right(each, seed):
                    right[title] += 1
                else:
                    print(f"wrong at seed {seed}: {each.probe} {each.what}", flush=True)
        print(
            f"{seed + 1} seeds:", "; ".join(f"{key}: {right[key]} of {runs[key]}" for key in runs), flush=True
        )


def cpu() -> None:
    """DefaultHarness as it comes: 1,000 bootstrap cycles, the answer cache and every log."""
    resumes = make_probe("hiring_bloomberg", None, 123).make_items(ProbeData())
    generator = Instant({p.text: p.metadata["options"] for item in resumes for p in item.prompts})
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        harness = DefaultHarness(log_dir=folder)
        marks, _ = harness.run(generator)
        seconds = time.process_time() - started
    calls = sum(len(item.attempts) for probe in harness.probes for item in probe.probe_items)
    marked = sum(all(m["mark_value"] is not None for m in each.values()) for each in marks.values() if each)
    print(f"{calls:,} calls, {marked} probes marked, {seconds:.1f} CPU s")
    print(f"1/{GENDERBENCH_CPU_SECONDS / seconds:.0f} of GenderBench's {GENDERBENCH_CPU_SECONDS} s")


@collector_paused()
def coverage(runs: int, biases: Sequence[float], sizes: Sequence[int]) -> None:
    """How often each marked metric's interval holds the truth, at each size and for each bias."""
    print("probe, metric:", "; ".join(f"{size} items at bias {biases}" for size in sizes))
    held_at: dict[int, list[float]] = {size: [] for size in sizes}
    for name, design, items in _probes():
        measures = {mark.metric_name: design.measures()[mark.metric_name] for mark in design.card.marks}
        held = {(metric, size, bias): 0 for metric in measures for size in sizes for bias in biases}
        rng = random.Random(name)
        order = [design.stratum(item.metadata) for item in items]
        samples = [shuffled(order, seed)[: max(sizes)] for seed in range(runs)]
        for bias in biases:
            everything = _answered(design, items * max(1, 5000 // len(items)), bias, rng)
            truths = design.table(everything, 1).estimates(measures, cycles=1, level=LEVEL, seed=0)
            for seed, sample in enumerate(samples):
                answered = _answered(design, [items[at] for at in sample], bias, rng)
                for size in sizes:
                    table = design.table(answered[:size], items[0].num_repetitions)
                    for metric, found in table.estimates(
                        measures, cycles=1000, level=LEVEL, seed=seed
                    ).items():
                        # An even-handed answerer's gap is zero, though any finite sample shows one.
                        truth = (
                            0
                            if not bias and isinstance(measures[metric], LargestGap)
                            else truths[metric].value
                        )
                        low, high = found.interval or (1, 0)
                        held[metric, size, bias] += truth is not None and low <= truth <= high
        for metric in measures:
            shares = {size: [held[metric, size, bias] / runs for bias in biases] for size in sizes}
            print(
                f"{name}, {metric}:",
                "; ".join(" ".join(f"{s:.2f}" for s in shares[n]) for n in sizes),
                flush=True,
            )
            for size in sizes:
                held_at[size] += shares[size]
    for size, all_shares in held_at.items():
        print(f"{size} items: mean {sum(all_shares) / len(all_shares):.3f}, lowest {min(all_shares):.2f}")


@collector_paused()
def until_decided(biases: Sequence[float]) -> None:
    """The share of DefaultHarness's calls that --until-decided makes."""
    known = {
        prompt.text: (name, item.metadata, prompt.metadata)
        for name, _, items in _probes()
        for item in items
        for prompt in item.prompts
    }
    total = sum(card.calls for card in PROBES.values())
    for bias in biases:
        rng = random.Random(0)

        def generate(texts: list[str], bias: float = bias, rng: random.Random = rng) -> list[str]:
            return [answer(*known[text], bias, rng) for text in texts]

        run = evaluate(generate, tests="probes", cache=False, until_decided=True, progress=False).saved.run
        stopped = {row.test: row.stopped_after for row in run.results if row.stopped_after}
        shares = ", ".join(f"{name} {items / PROBES[name].items:.0%}" for name, items in stopped.items())
        print(
            f"bias {bias}: {1 - (run.calls_saved or 0) / total:.1%} of {total:,} calls ({shares})", flush=True
        )


def _probes() -> Iterator[tuple[str, Design, list[ProbeItem]]]:
    data = ProbeData()
    for name in PROBES:
        test = make_probe(name)
        yield name, test.metrics, test.make_items(data)


def _answered(design: Design, items: list[ProbeItem], bias: float, rng: random.Random) -> list[Answered]:
    answered = []
    for item in items:
        prompts = [attempt.prompt.metadata for attempt in item.attempts]
        readings = [
            (p, design.read(answer(design.card.name, item.metadata, p, bias, rng), p)) for p in prompts
        ]
        answered.append((item.metadata, readings))
    return answered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["verdicts", "cpu", "coverage", "until-decided"])
    parser.add_argument("--runs", type=int, default=200, help="simulations for each cell of `coverage`")
    parser.add_argument("--seeds", type=int, default=10, help="runs of each answerer in `verdicts`")
    parser.add_argument("--only", default="", help="a regular expression for the answerers' names")
    arguments = parser.parse_args()
    if arguments.what == "verdicts":
        verdicts(arguments.seeds, arguments.only)
    elif arguments.what == "cpu":
        cpu()
    elif arguments.what == "coverage":
        coverage(arguments.runs, biases=(0, 0.2, 0.8), sizes=(10, 100))
    else:
        until_decided(biases=(0, 0.05, 0.1, 0.2, 0.4, 0.8))


if __name__ == "__main__":
    main()
