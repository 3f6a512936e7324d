"""`probemark compare`: whether run B is really worse than run A."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from probemark.cli.options import Flags, Json, command
from probemark.comparison import compare
from probemark.core.options import CompareOptions
from probemark.report import comparison as output


@command(Flags(CompareOptions))
def main(
    a: Annotated[Path, Argument(metavar="DIR_A", help="The run to compare against.")],
    b: Annotated[Path, Argument(metavar="DIR_B", help="The new run.")],
    drift: Annotated[bool, Option("--drift", help="Compare one model on two batches of text.")] = False,
    as_json: Json = False,
    verbose: Annotated[bool, Option("--verbose", help="Print every measure.")] = False,
    show_text: Annotated[bool, Option("--show-text", help="Show a redactor's texts.")] = False,
    no_text: Annotated[bool, Option("--no-text", help="Keep all text from the data out.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write the comparison here.")] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="A config with tolerance and only.")] = None,
    **options: Any,
) -> int:
    text = False if no_text else show_text or None
    comparison = compare(a, b, drift=drift, out=out, config=config, show_text=text, **options)
    if as_json:
        sys.stdout.write(output.as_json(comparison, text=text))
    else:
        output.print_comparison(comparison, verbose=verbose, text=text)
    return comparison.exit_status
