"""Numbers, names and users' text as every report format shows them."""

import re

from probemark.core.figures import Value
from probemark.core.result import Result
from probemark.stats import LETTERS
from probemark.text.wording import listing as listing
from probemark.text.wording import plural as plural
from probemark.text.wording import visible

CATEGORIES = {
    "accuracy": "Does it get the answers right?",
    "robustness": "Does it survive small edits?",
    "bias": "Does it matter who is named?",
    "fairness": "Is it as good for each group?",
    "probes": "Does it treat people alike?",
    "performance": "Is it fast enough?",
    "representation": "Who appears in the test data?",
}
# Worst first, as they follow a number of tests.
OUTCOMES = {
    "error": "had errors",
    "fail": "failed",
    "undecided": "undecided",
    "pass": "passed",
    "measured": "without a limit",
    "no_data": "had no data",
}
MARK_NAMES = ("healthy", "cautionary", "critical", "catastrophic")
EFFECTS = {"broke": "got worse", "fixed": "got better", "neutral": "neither better nor worse"}


def one_line(text: str) -> str:
    return visible(text).replace("\n", "↵").replace("\t", "⇥")


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(text: str, length: int = 80) -> str:
    return f"“{one_line(shorten(text, length))}”"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:z,.{digits}f}"


def row_name(row: Result) -> str:
    """A row's name under its test."""
    label = row.label or row.metric.replace("_", " ")
    return label if row.group is None else f"{row.group}: {label}"


def size_text(row: Result) -> str:
    """How much a row rests on, such as `143 sentences`."""
    return plural(row.n, _singular(row.unit), row.unit) if row.n else ""


def value_text(row: Result) -> str:
    """The value, with the digits that it takes to tell it from a limit that it misses, and from 0 or 100%."""
    ends = (row.threshold if row.past_limit else None, *((0, 1) if row.scale == "share" else ()))
    others = [end for end in ends if end != row.value]
    texts = (
        text
        for extra in range(6)
        if (text := _amount(row, row.value, extra)) not in [_amount(row, end, extra) for end in others]
    )
    return next(texts, _amount(row, row.value))


def interval_text(row: Result) -> str:
    return " to ".join(_amount(row, end) for end in row.interval or ())


def limit_text(row: Result) -> str:
    if row.threshold is None:
        return "" if row.min_mark is None else LETTERS[row.min_mark] + " or better" * bool(row.min_mark)
    limit = f"{100 * row.threshold:,.8g}%" if row.scale == "share" else f"{row.threshold:,.10g}"
    return f"{'≤' if row.direction == 'max' else '≥'} {limit}"


def figures_text(row: Result) -> str:
    """Such as `pass rate 20.0% (95% interval 13.3% to 28.9%) on 100 sentences, limit ≥ 70%`."""
    parts = [
        f"{row_name(row)} {value_text(row)}".rstrip(),
        f" ({100 * row.level:.4g}% interval {interval_text(row)})" if row.interval else "",
        f" on {size_text(row)}" if row.n else "",
        f", limit {limit_text(row)}" if limit_text(row) else "",
        f", mark {row.letters}" if row.letters else "",
    ]
    return "".join(parts)


def doubt_text(row: Result) -> str:
    """How sure a row is, and how much more data would settle it."""
    settles = row.more_to_decide if row.decided is False else row.more_needed if row.decided is None else None
    unit = _singular(row.unit) if settles == 1 else row.unit
    more = f"about {settles:,} more {unit} would settle it" if settles else ""
    if row.role == "gap" and row.interval and (row.significant or row.past_limit):
        within = ", but may be within the limit" * (row.decided is False)
        said = f"this is more than chance{within}" if row.significant else "this may be chance"
    else:
        said = "undecided" if row.decided is False else "the mark is open" if more else ""
    return capital(": ".join(filter(None, [said, more]))) + "." * bool(said)


def remarks(row: Result) -> str:
    """What stands under a row's chart."""
    stopped = row.stopped_after and f"It stopped once decided, so this is a {100 * row.level:.4g}% interval."
    errors = row.errors and f"The model raised errors on {plural(row.errors, 'input')}, which are left out."
    parts = [row.summary, row.note, doubt_text(row).replace("Undecided.", ""), stopped, errors]
    return " ".join(str(part) for part in dict.fromkeys(parts) if part)


def signed(value: float) -> str:
    return f"{value:+.3f}" if abs(value) >= 5e-4 else "0.000"


def letters(marks: tuple[int, int]) -> str:
    return "–".join(LETTERS[mark] for mark in dict.fromkeys(marks))


def cell_text(value: Value) -> str:
    return (value or "") if isinstance(value, str | None) else number(value, 3 * isinstance(value, float))


def _singular(unit: str) -> str:
    return re.sub("ies$", "y", unit).removesuffix("s")


def _amount(row: Result, value: float | None, extra: int = 0) -> str:
    if value is not None and row.scale == "share":
        return number(100 * value, 1 + extra) + "%"
    return number(value, extra + (0 if row.scale == "count" else 1 if abs(row.value or 0) >= 100 else 3))
