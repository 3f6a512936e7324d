"""`compare`: whether run B is really worse than run A."""

from collections.abc import Sequence
from pathlib import Path

from probemark.core.options import CompareOptions
from probemark.data.files.paths import StrPath
from probemark.report.comparison import write_comparison
from probemark.settings import checked
from probemark.store import compare as runs
from probemark.store.ownership import check_file
from probemark.store.reading import open_run


def compare(
    a: StrPath,
    b: StrPath,
    *,
    tolerance: float = 0.0,
    only: str | Sequence[str] = (),
    out: StrPath | None = None,
) -> runs.Comparison:
    """Compare two runs' folders, as `probemark compare` does. See the result's `exit_status`."""
    options = checked(CompareOptions, {"tolerance": tolerance, "only": only})
    first, second = open_run(Path(a)), open_run(Path(b))
    if out is not None:
        check_file(Path(out), [*first.inputs, *second.inputs])
    comparison = runs.compare(first, second, options.tolerance, options.only)
    if out is not None:
        write_comparison(comparison, Path(out))
    return comparison
