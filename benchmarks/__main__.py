"""Time probemark, LangTest and the bare model on the same work. Run it on an otherwise idle machine."""

import argparse
import importlib.util
import json
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import workload
from benchmarks.processes import Cost, peer_python, timed
from probemark.files import cache_dir

HERE = Path(__file__).parent
PROBEMARK = Path(sys.executable).with_name("probemark")
PARTS = ("start", "bert", "spacy", "scaling", "stopping")
BERT = "dslim/bert-base-NER"
SPACY = "en_core_web_sm"
INSTANT = f"python:{HERE / 'instant.py'}:predict"


def show(what: str, figure: str, aim: str = "") -> None:
    print(f"  {what:<46}{figure:<44}{aim}".rstrip(), flush=True)


def read(path: Path):
    return json.loads(path.read_text())


def lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


class Bench:
    def __init__(self, folder: Path, corpus: Path, sentences: int) -> None:
        folder.mkdir()
        self.folder, self.log, self.result = folder, folder / "log", folder / "result.json"
        self.config = workload.write_config(folder / "config.yaml")
        self.data = workload.write_sentences(corpus, sentences, folder / "data.conll")

    def run(self, spec: str, cache: str, *flags: str, inside: bool = False) -> Cost:
        program = [sys.executable, "-P", HERE / "inside.py", self.result] if inside else [PROBEMARK]
        arguments = ["run", self.config, "--model", spec, "--data", self.data, "--shrink", 0, "--out", "run"]
        return timed([*program, *arguments, *flags], self.log, cache=self.folder / cache, statuses=(0, 1))

    def cases(self) -> int:
        with (self.folder / "run/cases.jsonl").open("rb") as file:
            return sum(json.loads(line)["test"] in workload.ROBUSTNESS + workload.BIAS for line in file)

    def script(self, python, name: str, *arguments) -> tuple[Cost, dict]:
        cost = timed([python, "-P", HERE / name, *arguments], self.log)
        return cost, read(self.result)


def start(folder: Path) -> None:
    print("Start-up, best of 10")
    python, ours = (
        min(timed(command, folder / "log").seconds for _ in range(10))
        for command in ([sys.executable, "-c", "pass"], [PROBEMARK, "--help"])
    )
    show("probemark --help, beyond starting Python", f"{ours - python:.2f} s", "at most 0.3 s")


def against_langtest(bench: Bench, spec: str, peer: list, aim: float, *, making_aim: str = "") -> Cost:
    cold, cases = bench.run(spec, "cold"), bench.cases()
    python, *model = peer
    cost, theirs = bench.script(python, "peer.py", *model, bench.data, bench.config, bench.result)
    our_rate, their_rate = cases / cold.seconds, theirs["cases"] / cost.seconds
    show("probemark, whole process", f"{cases:,} cases in {cold.seconds:.1f} s: {our_rate:.1f}/s")
    show("LangTest, whole process", f"{theirs['cases']:,} cases in {cost.seconds:.1f} s: {their_rate:.1f}/s")
    show("cases a second, ours over LangTest's", f"{our_rate / their_rate:.2f}", f"at least {aim}")

    made = bench.folder / "made.jsonl"
    generate = ["generate", bench.config, "--data", bench.data, "--out", made]
    making = bench.script(sys.executable, "inside.py", bench.result, *generate)[1]["seconds"]
    ratio = (lines(made) / making) / (theirs["cases"] / theirs["making"])
    figure = f"{ratio:.0f} ({making:.2f} s against {theirs['making']:.1f} s)"
    show("cases made a second, ours over LangTest's", figure, making_aim)
    return cold


def against_bare(bench: Bench, spec: str, aim: float) -> None:
    bench.run(spec, "cold again", inside=True)
    sent = bench.result.rename(bench.folder / "sent.json")
    ours = read(sent)
    bare = bench.script(sys.executable, "bare.py", spec, sent, bench.result)[1]["seconds"]
    show("bare batched model", f"{len(ours['texts']):,} texts in {bare:.1f} s")
    figure = f"{ours['seconds'] / bare:.2f} ({ours['seconds']:.1f} s)"
    show("ours without imports and loading, over bare", figure, f"at most {aim:.2f}")


def bert(folder: Path, corpus: Path, sentences: int, python: Path) -> None:
    print(f"{BERT}, {sentences:,} sentences")
    bench, spec = Bench(folder / "bert", corpus, sentences), f"hf:{BERT}"
    # Nobody is timed downloading the weights, or reading them from a cold disk.
    timed([sys.executable, "-c", f"import probemark.models as m; m.ner_model({spec!r}).load()"], bench.log)
    cold = against_langtest(bench, spec, [python, "huggingface", BERT], 2.5)
    against_bare(bench, spec, 1.10)
    cached = bench.run(spec, "cold").seconds
    show("fully cached run, over the cold one", f"{cached / cold.seconds:.1%} ({cached:.2f} s)", "at most 5%")
    bench.run(spec, "cold", inside=True)
    show("a fully cached run imports torch", "yes" if read(bench.result)["torch"] else "no", "no")


def spacy(folder: Path, corpus: Path, sentences: int, python: Path) -> None:
    print(f"{SPACY}, {sentences:,} sentences")
    if not (package := importlib.util.find_spec(SPACY)):
        sys.exit(f"Install it first: python -m spacy download {SPACY}")
    weights = next(Path(package.origin).parent.glob("*/config.cfg")).parent
    bench, spec = Bench(folder / "spacy", corpus, sentences), f"spacy:{SPACY}"
    against_langtest(bench, spec, [python, "spacy", weights], 3.5, making_aim="at least 25")
    against_bare(bench, spec, 1.15)


def scaling(folder: Path, corpus: Path, sentences: int) -> None:
    print("An instant model")
    costs = []
    for count in (sentences // 10, sentences):
        bench = Bench(folder / f"scaling{count}", corpus, count)
        costs.append(cost := bench.run(INSTANT, "cold"))
        show(
            f"{count:,} sentences",
            f"{bench.cases():,} cases in {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB",
        )
    show("time for ten times the sentences", f"{costs[1].seconds / costs[0].seconds:.1f} times", "at most 11")
    show("peak memory", f"{costs[1].megabytes / 1000:.2f} GB", "under 1.5 GB")


def stopping(folder: Path, corpus: Path, sentences: int) -> None:
    print(f"--until-decided, {sentences:,} sentences")
    bench = Bench(folder / "stopping", corpus, sentences)

    def calls(spec: str, *flags: str) -> int:
        bench.run(spec, "unused", "--no-cache", *flags)
        return read(bench.folder / "run/results.json")["requests"]["sent"]

    # A full run sends the same texts whatever the model.
    full = calls(INSTANT)
    for name, spec in {"the instant model": INSTANT, SPACY: f"spacy:{SPACY}"}.items():
        sent = calls(spec, "--until-decided")
        show(
            f"share of the calls with {name}", f"{sent / full:.1%} ({sent:,} of {full:,})", "at most a third"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("corpus", type=Path, help="en_pud-ud-test.iob2 of Universal NER's English PUD")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--scale", type=float, default=1, help="the share of the full size, for a quick trial"
    )
    parser.add_argument("--peer", type=Path, default=cache_dir() / "langtest", help="LangTest's environment")
    options = parser.parse_args()
    corpus, scale = options.corpus.resolve(), options.scale
    python = peer_python(options.peer.absolute()) if {"bert", "spacy"} & set(options.only) else None
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "start" in options.only:
            start(folder)
        if "bert" in options.only:
            bert(folder, corpus, round(100 * scale), python)
        if "spacy" in options.only:
            spacy(folder, corpus, round(1000 * scale), python)
        if "scaling" in options.only:
            scaling(folder, corpus, round(100_000 * scale))
        if "stopping" in options.only:
            stopping(folder, corpus, round(10_000 * scale))


if __name__ == "__main__":
    main()
