"""Are the verdicts right? Run models whose truth is known through `probemark run`, over many seeds.

python -m benchmarks.verdicts [--seeds 20] [--only REGEX] [--jobs 2] [--show] [--corpora ../shared/data]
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
from probemark.core.run import Run, load

_COLUMNS = ("false alarms", "caught", "named", "calls")


@cache
def stand_ins() -> dict[str, StandIn]:
    modules = (
        import_module(f"{standins.__name__}.{m.name}") for m in pkgutil.iter_modules(standins.__path__)
    )
    return {each.name: each for module in modules for each in getattr(module, "STAND_INS", ())}


def run(stand_in: StandIn, seed: int, folder: Path, more=()) -> tuple[int, Run]:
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
    if status not in (0, 1, 3) or not out.exists():
        sys.exit(f"{stand_in.name}, seed {seed}: exit status {status}\n{output.getvalue()}")
    return status, load(out)


def judged(name: str, seed: int, corpora: Path = gold.CORPORA, flags=(), show=False) -> dict[str, int]:
    stand_in, gold.CORPORA = stand_ins()[name], corpora
    with TemporaryDirectory() as folder:
        status, done = run(stand_in, seed, Path(folder), flags)
        outcome = stand_in.judge(done) if stand_in.judge else _judge(stand_in, status, done)
        if show and (outcome.get("false alarms") or not outcome.get("named", True)):
            first = [finding.summary for finding in done.findings[:2]]
            print(f"  seed {seed}: exit status {status}, {first}", flush=True)
        return outcome | {"calls": done.saved.run.requests.sent}


def _judge(stand_in: StandIn, status: int, done: Run) -> dict[str, bool]:
    rows, findings = done.results, done.findings
    failed = [row for row in rows if row.status == "fail"]
    if not (stand_in.fails or stand_in.named):
        if stand_in.sound_in is None:
            return {"false alarms": status != 0}
        # A gap with no limit fails nothing, but one that is significant becomes a finding.
        alarms = failed + [row for row in rows if row.role == "gap" and row.past_limit and row.significant]
        return {"false alarms": any(row.category in stand_in.sound_in for row in alarms)}
    caught = status != 0 and (not stand_in.fails or any(row.test in stand_in.fails for row in failed))
    named = any(re.search(stand_in.named, each.summary) for each in findings[: 1 if stand_in.first else 3])
    if stand_in.useless:
        unearned = [row for row in rows if row.category in stand_in.sound_in]
        caught &= not any(row.status == "pass" or row.mark is not None for row in unearned)
        named = bool(findings) and findings[0].result.test in stand_in.fails
    return {"caught": caught, "named": caught and named}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for the stand-ins' names")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--corpora", type=Path, default=gold.CORPORA, help="see standins/gold.py")
    parser.add_argument("--show", action="store_true", help="print the findings of each wrong verdict")
    options, flags = parser.parse_known_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    events, runs = Counter(), Counter()
    print(f"{f'Runs of {len(seeds)}, and mean calls':<56}", *(f"{column:>12}" for column in _COLUMNS))
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in filter(re.compile(options.only).search, stand_ins()):
            counts = Counter()
            one = partial(judged, name, corpora=options.corpora, flags=flags, show=options.show)
            for outcome in pool.map(one, seeds):
                counts.update({column: int(count) for column, count in outcome.items()})
                runs.update(outcome.keys())
            events.update(counts)
            counts["calls"] //= len(seeds)
            print(f"{name:<56}", *(f"{counts.get(column, ''):>12}" for column in _COLUMNS), flush=True)
    for column in filter(runs.get, _COLUMNS[:3]):
        print(f"{column}: {events[column]} of {runs[column]} runs, {events[column] / runs[column]:.1%}")


if __name__ == "__main__":
    main()
