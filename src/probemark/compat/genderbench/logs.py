"""The log files of probes and harnesses: strict JSON, one line at a time."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from probemark.compat.genderbench.harness_log import LOG_FORMAT
from probemark.errors import InputError


def log_path(owner: Any) -> Path:
    """The file of a probe or a harness."""
    folder = owner.log_dir or os.environ.get("GENDER_BENCH_LOG_DIR") or "logs"
    return Path(folder, f"{getattr(owner, 'log_name', type(owner).__name__).lower()}_{owner.uuid}.jsonl")


def plain(value: Any) -> Any:
    """Marks and metrics in GenderBench's layout, but with null for NaN."""
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def append_line(path: Path, line: Mapping[str, Any]) -> None:
    text = json.dumps(line, allow_nan=False, check_circular=False)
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
            cause = (
                "GenderBench wrote this probe log, and its prompts differ. Its harness logs can be reported"
            )
            raise InputError.at(path, None, cause)
        if line["format"] != LOG_FORMAT:
            raise InputError.at(
                path, None, f"its format is {line['format']!r}, and this probemark reads {LOG_FORMAT}"
            )
        return state
    raise InputError.at(path, None, "this is not a probe's log")
