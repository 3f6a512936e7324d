"""Choose a report's format and write it."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from probemark.data import files
from probemark.errors import InputError
from probemark.report import junit, markdown, tables
from probemark.report.digest import Digest, digest_all
from probemark.report.html import page
from probemark.store.reading import SavedRun
from probemark.store.schema import JUNIT, REPORT

_RENDERERS = {
    ".html": page.render,
    ".htm": page.render,
    ".md": markdown.render,
    ".xml": junit.render,
    ".json": tables.render_json,
}
_SPREADSHEETS = (".csv", ".xlsx")


def write_report(runs: Sequence[SavedRun], path: str | Path, names: Sequence[str] | None = None) -> None:
    """Report on one run, or on several side by side, in the format that the extension names."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in _RENDERERS and suffix not in _SPREADSHEETS:
        raise InputError(f"{path}: a report's name must end in .html, .md, .xml, .json, .csv or .xlsx")
    digests = digest_all(runs, names)
    if suffix in _SPREADSHEETS:
        files.write_table(path, tables.HEADER, tables.rows(digests))
    else:
        write_text(path, _RENDERERS[suffix](digests))


def write_run_files(saved: SavedRun, folder: Path) -> None:
    """A run's report.html and junit.xml, from one pass over its lines."""
    digests = [Digest(saved)]
    (folder / REPORT).write_bytes(page.render(digests).encode())
    (folder / JUNIT).write_bytes(junit.render(digests).encode())


def notebook_html(saved: SavedRun) -> str:
    """The report in a frame, which keeps its styles and script apart from the notebook's."""
    return (
        '<iframe title="probemark report" sandbox="allow-scripts" '
        'style="width:100%;height:800px;border:1px solid #8884;border-radius:8px" '
        f'srcdoc="{escape(page.render([Digest(saved)]))}"></iframe>'
    )


def write_text(path: Path, text: str) -> None:
    with files.atomic_write(path, "wb") as file:
        file.write(text.encode())
