"""Reports in every format. They render what a saved run says of itself, and know no test."""

from probemark.report.ranking import Finding, findings
from probemark.report.terminal import describe
from probemark.report.writing import notebook_html, render, summary_html, write_report, write_run_files

__all__ = [
    "Finding",
    "describe",
    "findings",
    "notebook_html",
    "render",
    "summary_html",
    "write_report",
    "write_run_files",
]
