"""Progress on standard error: a bar on a terminal or in a notebook, otherwise a line now and then."""

import sys
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

_LINE_SECONDS = 10


class Progress:
    """The longest inputs go first, so the time left is reckoned from characters and not from inputs."""

    def __init__(self, name: str) -> None:
        print(f"Loading {name}", file=sys.stderr, flush=True)
        self._done = self._total = self._done_characters = self._characters = 0
        self._expected = 0.0
        self._started = self._printed = 0.0
        self._bar: Any = None

    def add(self, texts: Sequence[str], expected: float) -> None:
        """These are about to be sent, and about `expected` more after them."""
        if not self._total:
            self._started = self._printed = time.monotonic()
            self._bar = _start_bar()
        self._total += len(texts)
        self._characters += _weight(texts)
        self._expected = expected

    def advance(self, texts: Sequence[str]) -> None:
        self._done += len(texts)
        self._done_characters += _weight(texts)
        now = time.monotonic()
        total = self._total + round(self._expected)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, total=total, left=self._left(now))
        elif now - self._printed >= _LINE_SECONDS:
            self._printed = now
            print(f"{self._done:,} of {total:,} answers, {self._left(now)}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _left(self, now: float) -> str:
        characters = self._characters * (1 + self._expected / self._total)
        seconds = (now - self._started) * (characters / self._done_characters - 1)
        return f"{timedelta(seconds=round(seconds))} left"


def _weight(texts: Sequence[str]) -> int:
    return sum(map(len, texts)) + len(texts)


def _start_bar() -> Any:
    if not sys.stderr.isatty() and "ipykernel" not in sys.modules:
        return None
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_interactive or console.is_jupyter):
        return None
    bar = progress.Progress(
        "Asking the model",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        "{task.fields[left]}",
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
    )
    bar.add_task("", total=None, left="")
    bar.start()
    return bar
