"""Time probemark, LangTest and the bare model on the same work. Run it on an otherwise idle machine."""

import argparse
import importlib.util
import json
import platform
import sys
import tempfile
from pathlib import Path

from psutil import cpu_count

from benchmarks import workload
from benchmarks.processes import Cost, peer_python, timed
from probemark.data.files import cache_dir

HERE = Path(__file__).parent
PROBEMARK = Path(sys.executable).with_name("probemark")
PARTS = ("start", "bert", "catalogue", "spacy", "scaling")
BERT = "dslim/bert-base-NER"
SPACY = "en_core_web_sm"
INSTANT = f"python:{HERE / 'instant.py'}:predict"


def show(what: str, figure: str) -> None:
    print(f"  {what:<48}{figure}", flush=True)


def read(path: Path):
    return json.loads(path.read_text())


class Bench:
    """A folder with the suite's config, some data, and a cache that starts empty."""

    def __init__(self, folder: Path, corpus: Path, size: int, write=workload.write_sentences) -> None:
        folder.mkdir()
        self.folder, self.log, self.result = folder, folder / "log", folder / "result.json"
        self.config = workload.write_config(folder / "config.yaml")
        name = "data.conll" if write is workload.write_sentences else "data.jsonl"
        self.data = write(corpus, size, folder / name)

    def run(self, spec: str, *arguments, inside: bool = False) -> Cost:
        program = [sys.executable, "-P", HERE / "inside.py", self.result] if inside else [PROBEMARK]
        command = [*program, "run", *arguments, "--model", spec, "--data", self.data, "--out", "run"]
        return timed(command, self.log, cache=self.folder / "cache", statuses=(0, 1))

    def cases(self) -> int:
        """Controls and shrinking cost calls, but add no line here."""
        with (self.folder / "run/cases.jsonl").open("rb") as file:
            return sum(json.loads(line)["test"] in workload.ROBUSTNESS + workload.BIAS for line in file)

    def script(self, python, name: str, *arguments) -> tuple[Cost, dict]:
        cost = timed([python, "-P", HERE / name, *arguments], self.log)
        return cost, read(self.result)


def start(folder: Path) -> None:
    print("Start-up, best of 5")
    python, ours = (
        min(timed(command, folder / "log").seconds for _ in range(5))
        for command in ([sys.executable, "-c", "pass"], [PROBEMARK, "--help"])
    )
    show("probemark --help, beyond starting Python", f"{ours - python:.2f} s")


def against_langtest(folder: Path, corpus: Path, sentences: int, spec: str, peer: list) -> Bench:
    print(f"{spec}, {sentences:,} sentences")
    small = Bench(folder.with_suffix(".small"), corpus, 2)
    # Nobody is timed downloading the weights, or reading them from a cold disk.
    first_runs = [small.run(spec, small.config, "--no-cache").seconds for _ in range(2)]
    show("a run on two sentences", f"{first_runs[1]:.1f} s")

    bench = Bench(folder, corpus, sentences)
    cold, cases = bench.run(spec, bench.config), bench.cases()
    sent = read(folder / "run/results.json")["requests"]["sent"]
    python, *model = peer
    cost, theirs = bench.script(python, "peer.py", *model, bench.data, bench.config, bench.result)
    show("probemark, whole process", f"{cases:,} cases in {cold.seconds:.1f} s ({sent:,} texts sent)")
    show("LangTest, whole process", f"{theirs['cases']:,} cases in {cost.seconds:.1f} s")
    ratio = (cases / cold.seconds) / (theirs["cases"] / cost.seconds)
    show("cases a second, ours over LangTest's", f"{ratio:.2f}")
    show("fully cached run", f"{bench.run(spec, bench.config).seconds:.1f} s")
    return bench


def bert(folder: Path, corpus: Path, sentences: int, python: Path) -> None:
    bench = against_langtest(folder / "bert", corpus, sentences, f"hf:{BERT}", [python, "huggingface", BERT])
    bench.run(f"hf:{BERT}", bench.config, inside=True)
    show("a fully cached run imports torch", "yes" if read(bench.result)["torch"] else "no")


def spacy(folder: Path, corpus: Path, sentences: int, python: Path) -> None:
    if not (package := importlib.util.find_spec(SPACY)):
        sys.exit(f"Install it first: python -m spacy download {SPACY}")
    weights = next(Path(package.origin).parent.glob("*/config.cfg")).parent
    against_langtest(folder / "spacy", corpus, sentences, f"spacy:{SPACY}", [python, "spacy", weights])


def catalogue(folder: Path, corpus: Path, sentences: int) -> None:
    print(f"Every robustness and bias test with {BERT}, {sentences:,} sentences")
    bench = Bench(folder / "catalogue", corpus, sentences)
    bench.run(f"hf:{BERT}", "--tests", "robustness,bias", "--shrink", 0, inside=True)
    sent = bench.result.rename(bench.folder / "sent.json")
    ours, bare = read(sent), bench.script(sys.executable, "bare.py", BERT, sent, bench.result)[1]
    show("distinct texts", f"{len(ours['texts']):,}, which are {bare['sequences']:,} token sequences")
    figure = (
        f"{ours['seconds'] / bare['seconds']:.2f} ({ours['seconds']:.1f} s against {bare['seconds']:.1f} s)"
    )
    show("time over the bare batched model's", figure)


def scaling(folder: Path, corpus: Path, scale: float) -> None:
    print("Ten times as much, with an instant model and without imports")
    every_edit = ["--tests", "robustness,bias,accuracy"]
    kinds = {
        "groups": (50, workload.write_groups, ["--tests", "min_gender_f1_score", "--group-column", "team"]),
        "words in a document": (5000, workload.write_document, every_edit),
        "entities in a text": (500, workload.write_entities, every_edit),
        "sentences": (1000, workload.write_sentences, ["config.yaml"]),
    }
    for name, (size, write, arguments) in kinds.items():
        sizes, seconds = [max(2, round(size * scale)) * times for times in (1, 10)], []
        for count in sizes:
            bench = Bench(folder / f"{count} {name}", corpus, count, write)
            bench.run(INSTANT, *arguments, inside=True)
            seconds.append(read(bench.result)["seconds"])
        figure = f"{seconds[1] / seconds[0]:.1f} times ({seconds[0]:.1f} s, {seconds[1]:.1f} s)"
        show(f"{sizes[0]:,} to {sizes[1]:,} {name}", figure)

    command = bench.run(INSTANT, bench.config)
    script = [sys.executable, "-P", HERE / "harness.py", INSTANT, bench.data, bench.config]
    harness = timed(script, bench.log, cache=bench.folder / "cache")
    show(f"the command on {sizes[1]:,} sentences", f"{bench.cases():,} cases in {command.seconds:.1f} s")
    ratio = harness.megabytes / command.megabytes
    figure = f"{ratio:.2f} ({harness.megabytes:,.0f} MB against {command.megabytes:,.0f} MB)"
    show("peak memory of Harness over the command's", figure)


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
    print(f"{platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = {
            "start": lambda: start(folder),
            "bert": lambda: bert(folder, corpus, max(1, round(100 * scale)), python),
            "catalogue": lambda: catalogue(folder, corpus, max(1, round(20 * scale))),
            "spacy": lambda: spacy(folder, corpus, max(1, round(1000 * scale)), python),
            "scaling": lambda: scaling(folder, corpus, scale),
        }
        for part in options.only:
            parts[part]()


if __name__ == "__main__":
    main()
