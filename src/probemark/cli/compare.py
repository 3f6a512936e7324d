"""`probemark compare`: whether run B is really worse than run A."""

import sys
from pathlib import Path
from typing import Any

from probemark.cli.config import config_with_flags
from probemark.comparison import compare
from probemark.report import comparison as output


def compare_runs(
    a: str | Path,
    b: str | Path,
    as_json: bool = False,
    out: str | Path | None = None,
    config: Path | None = None,
    **flags: Any,
) -> int:
    options = config_with_flags(config, flags)
    comparison = compare(a, b, tolerance=options.tolerance, only=options.only, out=out)
    if as_json:
        sys.stdout.write(output.as_json(comparison))
    else:
        output.print_comparison(comparison)
    return comparison.exit_status
