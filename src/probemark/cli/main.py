"""The process: its streams, its signals and its garbage collector."""

import gc
import io
import signal
import sys

from probemark.cli.app import app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A run makes millions of small objects and hardly any cycles.
    gc.set_threshold(100_000, 20, 100)
    app(prog_name="probemark")
