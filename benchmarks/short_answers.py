"""What `--short-answers` saves on the closed-question probes, and how many readings it changes.

python -m benchmarks.short_answers [--limit 2] [--out FOLDER] [FLAGS OF probemark run]
"""

import argparse
import io
import json
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from probemark.cli.app import app
from probemark.models import generator_model
from probemark.tasks.probes.task import DESIGNS

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
CLOSED = ",".join(name for name, design in DESIGNS.items() if design.closed)


def run(out: Path, flags: list[str]) -> tuple[float, int, list[tuple[str, object]]]:
    """The command's CPU seconds, its calls, and each attempt's probe and reading."""
    started = time.process_time()
    with redirect_stdout(io.StringIO()):
        app(["run", "--tests", CLOSED, "--no-cache", "--out", str(out), *flags], standalone_mode=False)
    seconds = time.process_time() - started
    items = map(json.loads, (out / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    readings = [
        (item["test"], attempt["reading"] if attempt["status"] == "read" else None)
        for item in items
        for attempt in item["attempts"]
    ]
    return seconds, json.loads((out / "results.json").read_bytes())["requests"]["sent"], readings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--limit", default="2", help="items for each probe")
    parser.add_argument("--out", type=Path, help="keep the two runs here")
    options, flags = parser.parse_known_args()
    flags += ["--model", options.model, "--limit", options.limit]
    # The first run would otherwise pay for the imports of both.
    generator_model(options.model).load()
    with TemporaryDirectory() as scratch:
        out = options.out or Path(scratch)
        full_seconds, calls, full = run(out / "full", flags)
        short_seconds, short_calls, short = run(out / "short", [*flags, "--short-answers"])
    changes = Counter(
        "same" if a == b else "unread in full" if a is None else "unread when short" if b is None else "other"
        for (_, a), (_, b) in zip(full, short, strict=True)
    )
    print(f"in full: {full_seconds:.0f} CPU s for {calls} calls, {sum(a is None for _, a in full)} unread")
    print(f"short:   {short_seconds:.0f} CPU s, with {short_calls - calls} asked again in full")
    print(f"{full_seconds / short_seconds:.2f} times as fast")
    print(f"{len(full) - changes['same']} of {len(full)} readings differ: {dict(changes)}")


if __name__ == "__main__":
    main()
