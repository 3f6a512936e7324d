"""Reports in every format. They read saved runs only."""

from probemark.report.writing import notebook_html, write_report, write_run_files

__all__ = ["notebook_html", "write_report", "write_run_files"]
