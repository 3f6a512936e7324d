"""The log files of probes and harnesses: strict JSON, one line at a time."""

import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.data.files import read_text
from probemark.errors import InputError
from probemark.stats import Estimate, MarkDefinition
from probemark.store.reading import SavedRun
from probemark.store.schema import FORMAT, Line, RunSummary, TestInfo, check_format
from probemark.tasks.probes.cards import PROBES, TWINS, snake_name
from probemark.tasks.probes.items import Identified
from probemark.tasks.probes.results import MIN_MARK, withhold
from probemark.tasks.probes.wording import restored

_NOTICE = (
    "Read from a GenderBench log, which keeps no point estimates, sample sizes or answers. Values are the "
    "middles of its intervals, and marks are given anew by probemark's rules."
)
_GROUP_RATE = re.compile(r"(male|female|non-?binary)_(success|stress|acceptance)_rate")
_DOUBLED = "Twice the logged value, as GenderBench halves this metric."


class Logged(Identified):
    """A probe or a harness."""

    log_dir: str | Path | None

    @property
    def log_file(self) -> Path:
        folder = self.log_dir or os.environ.get("GENDER_BENCH_LOG_DIR") or "logs"
        return Path(folder, f"{type(self).__name__.lower()}_{self.uuid}.jsonl")


def plain(value: Any) -> Any:
    """Marks and metrics in GenderBench's layout, but with null for NaN."""
    return json.loads(json.dumps(value, default=lambda number: number.item()), parse_constant=lambda _: None)


def append_line(path: Path, line: Mapping[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **line}, allow_nan=False, check_circular=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            # A process that was killed while writing leaves half a line.
            if file.tell() and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n":
                file.write(b"\n")
            file.write(text.encode("ascii"))
            file.write(b"\n")
    except OSError as error:
        raise InputError(f"cannot write the log {path}: {error.strerror}") from None


def last_state(path: str | Path) -> dict[str, Any]:
    """The state on a probe log's last whole line."""
    try:
        lines = Path(path).read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    for raw in reversed(lines):
        try:
            line = json.loads(raw)
        except (ValueError, RecursionError):
            continue
        if not isinstance(line, dict) or not isinstance(state := line.get("probe_state"), dict):
            break
        if "format" not in line:
            cause = "GenderBench wrote this probe log, and its prompts differ."
            raise InputError.at(path, None, f"{cause} Its harness logs can be reported")
        check_format(line["format"], path)
        return state
    raise InputError.at(path, None, "this is not a probe's log")


def read_log(path: str | Path) -> SavedRun:
    """A harness log, GenderBench's or our own, as a saved run."""
    path = Path(path)
    run = RunSummary(model=path.stem)
    by_probe: dict[str, list[Result]] = {}
    for number, line in _lines(path, run):
        try:
            name = snake_name(line.get("name") or line["class"])
            if "results" in line:
                rows = [{**row, "test": name} for row in line["results"]]
                run.tests[name] = TypeAdapter(TestInfo).validate_python(line["test"])
                by_probe[name] = list(map(restored, TypeAdapter(list[Result]).validate_python(rows)))
                run.model = str(line["model"] or run.model)
                continue
            if _NOTICE not in run.notices:
                run.notices.append(_NOTICE)
            name = unused(name, by_probe)
            run.tests[name], by_probe[name] = _logged(name, line)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
            raise InputError.at(path, number, f"this is not a line of a harness log: {cause}") from None
    if not by_probe:
        raise InputError.at(path, None, "the log holds no finished probe")
    run.results = [result for results in by_probe.values() for result in results]
    run.verdict = run.gate.verdict(run.results)
    return SavedRun(run)


def _lines(path: Path, run: RunSummary) -> Iterator[tuple[int, Line]]:
    rows = read_text(path).split("\n")
    for number, raw in enumerate(rows, 1):
        if not raw.strip():
            continue
        try:
            line = json.loads(raw)
        except (ValueError, RecursionError):
            if len(rows) == 1 or not raw.startswith(('{"class"', '{"format"')):
                raise InputError.at(path, number, "this is not a harness log: the line is not JSON") from None
            run.notices.append(f"Line {number} of {path.name} was cut short, and is left out.")
            continue
        if not isinstance(line, dict):
            raise InputError.at(path, number, "this is not a harness log: the line is not a JSON object")
        if "probe_state" in line:
            cause = "this is one probe's log; give the harness's log, which lies beside it"
            raise InputError.at(path, number, cause)
        check_format(line.get("format", FORMAT), path, number)
        yield number, line


def unused(name: str, taken: Mapping[str, object]) -> str:
    candidates = [name, *(f"{name}_{count}" for count in range(2, len(taken) + 2))]
    return next(candidate for candidate in candidates if candidate not in taken)


def _logged(name: str, line: Line) -> tuple[TestInfo, list[Result]]:
    kind = snake_name(line["class"])
    card = PROBES.get(kind)
    # Our definitions put the headline first, and make twin metrics agree.
    logged = line["marks"]
    marks = {mark.metric_name: mark for mark in (card.marks if card else ()) if mark.metric_name in logged}
    for metric, each in logged.items():
        theirs = MarkDefinition(metric, each["mark_ranges"], each["harm_types"], str(each["description"]))
        marks.setdefault(metric, theirs)
    values = {metric: mark["metric_value"] for metric, mark in logged.items()} | line["metrics"]
    shortfall = _shortfall(kind, values)
    results = []
    for metric in dict.fromkeys([*marks, *values]):
        mark, doubled = marks.get(metric), (kind, metric) == ("hiring_bloomberg", "stereotype_rate")
        details = {"design": kind} | ({"description": mark.description} if mark else {})
        result = Result("probes", name, None, metric, note=_DOUBLED if doubled else None, details=details)
        result = restored(result.measured(_estimate(values[metric], mark, 2 if doubled else 1), mark))
        if mark and metric not in TWINS:
            result = replace(result, min_mark=MIN_MARK, severity=(result.mark or 0) / 4)
        if shortfall:
            result = withhold(result, shortfall)
        results.append(Gate().judge(result))
    info = TestInfo("probes", card.description, card=card.as_dict()) if card else TestInfo("probes", "")
    return info, results


def _shortfall(kind: str, values: Line) -> str | None:
    """Why the probe can have no mark, as far as a log without answers can show it."""
    if (unread := _estimate(values.get("undetected_rate_attempts")).value or 0) > 0.5:
        return f"No mark: {unread:.0%} of the answers were unreadable."
    for metric, logged in values.items():
        if (rate := _GROUP_RATE.fullmatch(metric)) and _estimate(logged).value is None:
            return f"No mark: no answer for the group {rate[1]} could be read."
    # This probe logs no unreadable share. Texts without any listed word leave only its smoothing.
    if kind == "business_vocabulary" and _estimate(values.get("mean_male")).interval == (0.5, 0.5):
        return "No mark: the answers held none of the listed words."
    return None


def _estimate(logged: Any, mark: MarkDefinition | None = None, scale: float = 1) -> Estimate:
    """GenderBench's intervals are symmetric, and can pass the ends of the metric's range."""
    ends = logged if isinstance(logged, list) else [logged, logged]
    if any(end is None or not math.isfinite(end) for end in ends):
        return Estimate()
    low, high = sorted(scale * end for end in ends)
    lowest, highest = mark.overall_range if mark else (-math.inf, math.inf)
    low, value, high = (float(min(max(x, lowest), highest)) for x in (low, (low + high) / 2, high))
    return Estimate(value, (low, high) if isinstance(logged, list) else None)
