"""`probemark report`: saved runs, or GenderBench's logs, as one report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from probemark.cli.options import command
from probemark.errors import InputError
from probemark.report import write_report
from probemark.store.ownership import check_file, replacing
from probemark.store.reading import SavedRun, open_run
from probemark.store.schema import CASES, RESULTS, SENTENCES


@command()
def main(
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
    check_file(out, [*runs, *(path for each in saved for path in each.inputs)])
    with replacing(out):
        write_report(saved, out, text=False if no_text else show_text or None)
    return 0


def _open_run_or_log(path: Path) -> SavedRun:
    if not path.exists():
        raise InputError(f"{path} does not exist; give a run's folder or a GenderBench log")
    if path.name in (CASES, SENTENCES) and (path.parent / RESULTS).is_file():
        return open_run(path.parent)
    if path.is_dir() or path.name == RESULTS:
        return open_run(path)
    from probemark.compat.genderbench.logs import read_log

    return read_log(path)
