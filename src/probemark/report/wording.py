"""Numbers, names and users' text as every report format shows them."""

import re

from probemark.core.result import Result
from probemark.stats import LEVEL

CATEGORIES = {
    "accuracy": "Does it find the gold entities?",
    "robustness": "Does it survive small edits?",
    "bias": "Does it matter who is named?",
    "fairness": "Is it as accurate for each group?",
    "representation": "Who appears in the test data?",
    "performance": "Is it fast enough?",
    "probes": "Does it treat genders alike?",
}
MARK_NAMES = ("healthy", "cautionary", "critical", "catastrophic")
KINDS = {
    "lost": "lost",
    "spurious": "spurious",
    "label_changed": "label changed",
    "boundary_moved": "boundary moved",
}
LEAK_KINDS = KINDS | {"lost": "leaked", "spurious": "over-masked"}
EFFECTS = {"broke": "got worse", "fixed": "got better", "neutral": "neither better nor worse"}
STATUSES = {"pass": "pass", "fail": "fail", "error": "error", "no_data": "no data", "measured": "measured"}
_METRICS = {
    "pass_rate_all": "pass rate, all cases",
    "max_gap": "largest gap",
    "excess_drop": "loss beyond the control",
    "text_leak_rate": "texts with a leak",
    "over_masking": "over-masking",
    "self_agreement": "agreement with itself",
    "entities": "entities found",
    "unstable": "unstable sentences",
}
_COUNTS = ("count", "entities", "unstable", "suspects")
# Controls, odd spaces, zero-width and direction marks, lone surrogates and what XML forbids.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u180e\u2000-\u200f\u2028-\u202f\u205f-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Spell out the characters that cannot be seen or that would steer a terminal. Lines stay."""
    if text.isascii() and text.isprintable():
        return text
    return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "↵").replace("\t", "⇥")


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(text: str, length: int = 80) -> str:
    return f"“{one_line(shorten(text, length))}”"


def plural(number: int, noun: str, many: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else many or re.sub('ty$', 'tie', noun) + 's'}"


def kinds(match: str) -> dict[str, str]:
    return LEAK_KINDS if match == "masked" else KINDS


def listing(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float) -> str:
    """Whole percents, but never 0% or 100% for a share that is not."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def number(value: float | None, digits: int = 3) -> str:
    if value is None:
        return ""
    text = f"{value:,.{digits}f}"
    return text.lstrip("-") if not text.strip("-0.,") else text


def metric_name(metric: str) -> str:
    return _METRICS.get(metric) or re.sub(r"\bf1\b", "F1", metric.replace("_", " "))


def row_name(row: Result) -> str:
    """A row's name under its test."""
    return metric_name(row.metric) if row.group is None else f"{row.group}: {metric_name(row.metric)}"


def row_label(row: Result) -> str:
    """Its name in plainer words, or with whom it counts against."""
    if row.metric == "f1_cost":
        return f"{row.details.get('description', row.group)}: F1 cost"
    against = row.details.get("disfavoured")
    return f"{row_name(row)} (against {against})" if against else row_name(row)


def size(row: Result) -> tuple[int, str]:
    """How much a row rests on, and in what. A label's score rests on its entities, not on every sentence."""
    counts = row.details
    if row.category == "accuracy" and row.group and {"hits", "misses", "false_alarms"} <= counts.keys():
        return counts["hits"] + counts["false_alarms" if row.metric == "precision" else "misses"], "entity"
    return row.n, unit(row)


def share_worse(row: Result) -> str:
    """The harm behind a pass rate: the share of its cases with more errors after the change."""
    effects = row.details.get("effects")
    return percent(effects.get("broke", 0) / row.n) if effects is not None and row.n else ""


def value_text(row: Result) -> str:
    """The value, with the digits that it takes to tell it from a threshold that it misses."""
    digits = _digits(row)
    if row.status == "fail" and row.value != row.threshold:
        while digits < 8 and number(row.value, digits) == number(row.threshold, digits):
            digits += 1
    return number(row.value, digits)


def interval_text(row: Result) -> str:
    return " to ".join(number(end, _digits(row)) for end in row.interval or ())


def threshold_text(row: Result) -> str:
    if row.threshold is None:
        return ""
    return f"{'≤' if row.direction == 'max' else '≥'} {row.threshold:,.10g}"


def status_text(row: Result) -> str:
    return STATUSES[row.status] + (" (undecided)" if row.decided is False else "")


def unit(row: Result) -> str:
    """What `n` counts."""
    if row.category == "probes":
        return "item"
    if row.category == "accuracy" and "unit" in row.details:
        return str(row.details["unit"])
    if row.metric in ("max_gap", "gender_gap") or (row.metric == "recall" and row.category != "accuracy"):
        return "name"
    return "sentence" if row.category in ("accuracy", "fairness") and row.metric != "f1_drop" else "case"


def level_text(row: Result) -> str:
    """A test that stopped once decided has wider intervals, which allow for its repeated looks."""
    return f"{100 * row.details.get('level', LEVEL):.4g}%"


def doubt_text(row: Result) -> str:
    """What the sample leaves open, or nothing."""
    parts = []
    if "stopped_after" in row.details:
        parts.append(f"Stopped once decided, so this is a {level_text(row)} interval.")
    if row.decided is False:
        parts.append("Undecided: the interval includes the threshold.")
    if row.mark != row.mark_worst and row.more_needed:
        more = plural(row.more_needed, f"more {unit(row)}")
        parts.append(f"About {more} would settle the mark.")
    elif row.mark != row.mark_worst and row.n:
        parts.append("The value is on the edge of a band, so more cases may not settle the mark.")
    return " ".join(parts)


def figures_text(row: Result) -> str:
    """A row in one phrase, such as `pass rate 0.200 (95% interval 0.133 to 0.289), needs ≥ 0.7`."""
    text = f"{row_name(row)} {value_text(row)}".rstrip()
    if row.interval:
        text += f" ({level_text(row)} interval {interval_text(row)})"
    return f"{text}, needs {threshold_text(row)}" if row.threshold is not None else text


def _digits(row: Result) -> int:
    whole = row.interval is None and row.value and row.value > 1 and not row.value % 1
    if row.metric in _COUNTS or row.details.get("integer") or whole:
        return 0
    return 1 if abs(row.value or 0) >= 100 else 3
