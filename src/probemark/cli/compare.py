"""`probemark compare`: whether run B is really worse than run A."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from probemark.cli.options import Flags, Json, command
from probemark.comparison import compare
from probemark.core.config import load_config
from probemark.core.options import CompareOptions
from probemark.report import comparison as output


@command(Flags(CompareOptions))
def main(
    a: Annotated[Path, Argument(metavar="DIR_A", help="The run to compare against.")],
    b: Annotated[Path, Argument(metavar="DIR_B", help="The new run.")],
    as_json: Json = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the comparison to this file.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Take tolerance and only from this config.")
    ] = None,
    **options: Any,
) -> int:
    return compare_runs(a, b, as_json, out, config, **options)


def compare_runs(
    a: str | Path,
    b: str | Path,
    as_json: bool = False,
    out: str | Path | None = None,
    config: Path | None = None,
    **flags: Any,
) -> int:
    options = load_config(config).overlaid(**flags)
    comparison = compare(a, b, tolerance=options.tolerance, only=options.only, out=out)
    if as_json:
        sys.stdout.write(output.as_json(comparison))
    else:
        output.print_comparison(comparison)
    return comparison.exit_status
