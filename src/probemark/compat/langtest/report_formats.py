"""What `Harness.report` returns and writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probemark.compat.langtest.frames import EMPTY
from probemark.compat.langtest.running import NamedRun
from probemark.data.files.tables import write_table
from probemark.errors import InputError
from probemark.report import render
from probemark.report.writing import write_text
from probemark.settings import suggestion

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("dataframe", "dict", "excel", "html", "markdown", "text", "csv")
_STYLES = {
    "pass": "background-color: #d7f0dc; color: black",
    "fail": "background-color: #f8d3d0; color: black; font-weight: bold",
}


def check_format(format: str, path: object) -> None:
    if format not in FORMATS:
        raise InputError(f"There is no report format {format!r}. {suggestion(format, FORMATS)}")
    if format != "dataframe" and not path:
        raise InputError(f"The {format} format needs save_dir, the path of the file to write")


def write(format: str, path: Path, table: "pd.DataFrame", runs: Sequence[NamedRun]) -> None:
    """HTML and Markdown are the full reports; the other formats hold the table."""
    header = list(table.columns)
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    if format in ("html", "markdown"):
        suffix = ".html" if format == "html" else ".md"
        write_text(path, render([run.saved for run in runs], suffix, [run.name for run in runs]))
    elif format == "dict":
        write_text(path, table.to_json(indent=1) + "\n")
    elif format == "excel":
        write_table(path, header, rows, ".xlsx")
    else:
        # In CSV a dash would have to be escaped, as the start of a formula.
        write_table(path, header, [[None if cell == EMPTY else cell for cell in row] for row in rows])


def shaped(table: "pd.DataFrame") -> Any:
    """Several datasets index the table, and several models make it a Styler of pass rates."""
    if "model_name" not in table:
        return (
            table.set_index(["dataset_name", "category", "test_type"]) if "dataset_name" in table else table
        )
    counted = table["pass_count"] + table["fail_count"]
    shares = (table["pass_count"] / counted).where(table["pass_rate"].notna())
    tests = [column for column in ("dataset_name", "test_type") if column in table]
    keyed = table.assign(share=shares).set_index(["model_name", *tests])
    rates, statuses = (keyed[column].unstack(tests, sort=False) for column in ("share", "status"))
    styles = statuses.map(lambda status: _STYLES.get(str(status), ""))
    return (
        rates.style.format("{:.0%}", na_rep=EMPTY)
        .apply(lambda _: styles, axis=None)
        .format_index(escape="html", axis=0)
        .format_index(escape="html", axis=1)
    )
