"""`probemark compare`: whether run B is really worse than run A."""

import sys
from pathlib import Path

from probemark.cli.report import refuse_to_overwrite
from probemark.report import comparison as output
from probemark.runs.compare import compare
from probemark.runs.reading import open_run


def compare_runs(a: str | Path, b: str | Path, as_json: bool = False, out: str | Path | None = None) -> int:
    runs = [open_run(a), open_run(b)]
    if out is not None:
        refuse_to_overwrite(runs, Path(out))
    comparison = compare(*runs)
    if out is not None:
        output.write_comparison(comparison, Path(out))
    if as_json:
        sys.stdout.write(output.as_json(comparison))
    else:
        output.print_comparison(comparison)
    return 1 if comparison.regressions else 0
