"""`compare`: whether run B is really worse than run A, or its texts have drifted from A's."""

from collections.abc import Sequence
from pathlib import Path

from probemark.comparison import paired
from probemark.comparison.drift import drift as unpaired
from probemark.core.config import load_config
from probemark.data.files.paths import StrPath
from probemark.report.writing import write_comparison
from probemark.store.ownership import check_file, replacing
from probemark.store.reading import open_run


def compare(
    a: StrPath,
    b: StrPath,
    *,
    tolerance: float | None = None,
    only: str | Sequence[str] | None = None,
    drift: bool = False,
    out: StrPath | None = None,
    config: StrPath | None = None,
    show_text: bool | None = None,
) -> paired.Comparison:
    """Compare two runs, as `probemark compare` does. See the result's `exit_status` and `differences`.

    Args:
        a: The folder of the run to compare against.
        b: The folder of the new run.
        tolerance: How much worse a measure may be, or how far it may drift. 0 by default.
        only: The categories, tests, groups or metrics to judge. All by default.
        drift: Compare one model on two batches of text, and not two models on one.
        out: A .md, .html or .json file to write the comparison to.
        config: A config file that gives `tolerance` and `only`.
        show_text: True puts a redactor's texts in `out`, and False keeps any run's texts out of it.
    """
    options = load_config(config).overlaid(tolerance=tolerance, only=only)
    first, second = open_run(Path(a)), open_run(Path(b))
    if out is not None:
        check_file(Path(out), [*first.inputs, *second.inputs, *options.files])
    comparison = (unpaired if drift else paired.compare)(first, second, options.tolerance, options.only)
    if out is not None:
        with replacing(Path(out)):
            write_comparison(comparison, Path(out), text=show_text)
    return comparison
