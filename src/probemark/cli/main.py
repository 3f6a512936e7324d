"""The process: its streams, its signals and its garbage collector."""

import gc
import io
import os
import signal
import sys
import threading
from typing import Any, TextIO

from probemark.cli.app import abandon_threads, app


class _Pipe(io.FileIO):
    """A reader that has had enough, as `head` has, changes neither the run nor its exit status."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            return len(data)


def _forgiving(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if not stream.isatty():
        pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
        stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=True)
    stream.reconfigure(errors="backslashreplace")
    return stream


def main() -> None:
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A run makes millions of small objects and hardly any cycles.
    gc.set_threshold(100_000, 20, 100)
    try:
        app(prog_name="probemark")
    except SystemExit as end:
        others = set(threading.enumerate()) - {threading.main_thread()}
        if abandon_threads.is_set() and any(not thread.daemon for thread in others):
            sys.stdout.flush()
            os._exit(int(end.code or 0))
        raise
