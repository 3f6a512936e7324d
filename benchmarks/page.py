"""How soon the report of a large run shows its cases, in headless Chromium.

    python -m benchmarks.page [--sentences 14000] [--corpus FILE]

The run is a real one, of a model that fails nearly every case. The default makes 120,000 failing cases.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.workload import write_sentences
from probemark.report.writing import write_report
from probemark.store.reading import open_run
from tests.report.pages import FLAGS, Chromium

TESTS = "uppercase,lowercase,titlecase,add_typo,add_ocr_typo,add_context,add_homoglyphs,strip_punctuation,"
TESTS += "swap_entities,min_f1_score,error_analysis"
_NAME = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)*")


def fickle(texts: list[str]) -> list[list[tuple[int, int, str]]]:
    """Any change to a text draws its names' labels afresh."""
    labels = ("PER", "LOC", "ORG")
    return [
        [(*name.span(), labels[zlib.crc32(f"{name[0]}{text}".encode()) % 3]) for name in _NAME.finditer(text)]
        for text in texts
    ]


def measure(path: Path, repeats: int = 5) -> None:
    seconds: dict[str, list[float]] = {}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for _ in range(repeats):
            driven = Chromium(browser)
            page = driven.page
            steps = {
                "open, until the first cases are drawn": (page.goto, path.as_uri()),
                "choose a filter": (page.locator("#filter-kind").select_option, "lost"),
                "first search of the texts": (page.locator("#search").fill, "london"),
            }
            for name, (step, argument) in steps.items():
                start = time.perf_counter()
                step(argument)
                counter = driven.counter() + page.locator("#shown-more").inner_text()
                seconds.setdefault(f"{name} ({counter})", []).append(time.perf_counter() - start)
            page.close()
    for name, own in seconds.items():
        print(f"{statistics.median(own):.2f} s (median of {repeats}): {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=14_000)
    parser.add_argument("--corpus", type=Path, default="../shared/data/uner_english_pud/en_pud-ud-test.iob2")
    parser.add_argument("--run", type=Path, help="a run's folder to use, or to keep the new run in")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        run, page = options.run or Path(scratch, "run"), Path(scratch, "report.html")
        if not run.exists():
            data = write_sentences(options.corpus, options.sentences, Path(scratch, "data.conll"))
            flags = ["--model", "python:benchmarks.page:fickle", "--tests", TESTS, "--no-cache"]
            command = [sys.executable, "-m", "probemark", "run", *flags, "--data", data, "--out", run]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        start = time.process_time()
        write_report([open_run(run)], page)
        print(f"{time.process_time() - start:.1f} s of CPU to write {page.stat().st_size / 1e6:.1f} MB")
        measure(page)


if __name__ == "__main__":
    main()
