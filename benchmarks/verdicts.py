"""Are the verdicts right? Run models whose truth is known through `probemark run`, over many seeds.

python -m benchmarks.verdicts [--seeds 20] [--only REGEX] [--jobs 2] [--corpora ../shared/data]
    [FLAGS OF probemark run]
"""

import argparse
import io
import pkgutil
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks import standins
from benchmarks.standins import StandIn, gold
from probemark.cli.app import app
from probemark.report.digest import Digest
from probemark.store.reading import open_run

_COLUMNS = ("false alarms", "caught", "named", "calls")


@cache
def stand_ins() -> dict[str, StandIn]:
    modules = (
        import_module(f"{standins.__name__}.{m.name}") for m in pkgutil.iter_modules(standins.__path__)
    )
    return {each.name: each for module in modules for each in getattr(module, "STAND_INS", ())}


def run(stand_in: StandIn, seed: int, folder: Path, more=()) -> tuple[int, Digest]:
    """The command's exit status and its saved run. It runs in this process, to save its start-up."""
    output, out = io.StringIO(), folder / "run"
    with gold.learning_gold(), patch.object(standins, "current", stand_in.model(seed), create=True):
        flags = stand_in.arguments(seed, folder)
        flags += ["--model", f"python:{standins.__name__}:current", "--seed", str(seed), "--out", str(out)]
        with redirect_stdout(output), redirect_stderr(output):
            try:
                app(["run", *flags, *more, "--no-cache"], prog_name="probemark")
            except SystemExit as stop:
                status = stop.code
    if status not in (0, 1):
        sys.exit(f"{stand_in.name}, seed {seed}: exit status {status}\n{output.getvalue()}")
    return status, Digest(open_run(out))


def judged(name: str, seed: int, corpora: Path = gold.CORPORA, flags=()) -> dict[str, int]:
    stand_in, gold.CORPORA = stand_ins()[name], corpora
    with TemporaryDirectory() as folder:
        status, digest = run(stand_in, seed, Path(folder), flags)
        rows, calls = digest.run.results, {"calls": digest.run.requests.sent}
        if stand_in.judge:
            return stand_in.judge(digest) | calls
        findings = [finding.sentence for finding in digest.findings]
    failed = [row for row in rows if row.status == "fail"]
    if not stand_in.fails:
        # A gap with no threshold fails nothing, but one that is shown becomes a finding.
        alarms = failed + [row for row in rows if row.details.get("shown")]
        alarms += [finding.row for finding in digest.findings if finding.row.category == "probes"]
        return {"false alarms": any(row.category in stand_in.sound_in for row in alarms)} | calls
    caught = status == 1 and any(row.test in stand_in.fails for row in failed)
    named = any(re.search(stand_in.named, sentence) for sentence in findings[: 1 if stand_in.first else None])
    if stand_in.useless:
        unearned = [row for row in rows if row.category in stand_in.sound_in]
        caught &= digest.tone != "pass" and not any(
            row.status == "pass" or row.mark is not None for row in unearned
        )
        named = bool(findings) and digest.findings[0].test.name in stand_in.fails
    return {"caught": caught, "named": caught and named} | calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for the stand-ins' names")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--corpora", type=Path, default=gold.CORPORA, help="see docs/statistics.md")
    options, flags = parser.parse_known_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    events, runs = Counter(), Counter()
    print(f"{f'Runs of {len(seeds)}, and mean calls':<56}", *(f"{column:>12}" for column in _COLUMNS))
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in filter(re.compile(options.only).search, stand_ins()):
            counts = Counter()
            for outcome in pool.map(partial(judged, name, corpora=options.corpora, flags=flags), seeds):
                counts.update({column: int(count) for column, count in outcome.items()})
                runs.update(outcome.keys())
            events.update(counts)
            counts["calls"] //= len(seeds)
            print(f"{name:<56}", *(f"{counts.get(column, ''):>12}" for column in _COLUMNS), flush=True)
    for column in filter(runs.get, _COLUMNS[:3]):
        print(f"{column}: {events[column]} of {runs[column]} runs, {events[column] / runs[column]:.1%}")


if __name__ == "__main__":
    main()
