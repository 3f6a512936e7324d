"""`probemark report` and `compare`, which read saved runs."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import probemark
from probemark.cli.options import Flags, Json, command
from probemark.core.options import CompareOptions
from probemark.errors import InputError
from probemark.report.terminal import print_comparison
from probemark.report.writing import comparison_json, write_report
from probemark.store.reading import SavedRun, open_run
from probemark.store.schema import CASES, RESULTS, SENTENCES


@command()
def report(
    runs: Annotated[
        list[Path], Argument(metavar="DIR...", help="Saved runs, or GenderBench's harness logs.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Ends in .html, .md, .xml, .csv, .xlsx or .json.")],
    no_text: Annotated[
        bool, Option("--no-text", help="Keep all text from the data out of the report, in any format.")
    ] = False,
    show_text: Annotated[
        bool, Option("--show-text", help="Put a redaction run's texts in Markdown and JUnit too.")
    ] = False,
) -> int:
    if no_text and show_text:
        raise InputError("Give either --no-text or --show-text, and not both.")
    saved = [_open_run_or_log(path) for path in runs]
    write_report(saved, out, text=False if no_text else show_text or None, inputs=runs)
    return 0


@command(Flags(CompareOptions))
def compare(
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
    comparison = probemark.compare(a, b, drift=drift, out=out, config=config, show_text=text, **options)
    if as_json:
        sys.stdout.write(comparison_json(comparison, text=text))
    else:
        print_comparison(comparison, verbose=verbose, text=text)
    return comparison.exit_status


def _open_run_or_log(path: Path) -> SavedRun:
    if not path.exists():
        raise InputError(f"{path} does not exist; give a run's folder or a GenderBench log")
    if path.name in (CASES, SENTENCES) and (path.parent / RESULTS).is_file():
        return open_run(path.parent)
    if path.is_dir() or path.name == RESULTS:
        return open_run(path)
    from probemark.compat.genderbench.logs import read_log

    return read_log(path)
