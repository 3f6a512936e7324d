"""A failing case made ready to show: both texts, cut to what matters, with entities and edits."""

from collections.abc import Sequence
from typing import NamedTuple

from probemark.ner.matching import mistakes
from probemark.runs.schema import CaseLine, EditJson, FailureLine, SentenceLine, SpanJson
from probemark.text import Span

# Stands for a test's name on sentences where the model differs from the gold labels.
GOLD = "against gold labels"
_LONGEST_TEXT = 700
_LONGEST_NAME = 80
_FAILURES_SHOWN = 8


class Side(NamedTuple):
    """A text or a part of it. Offsets are in `text`."""

    text: str
    # (start, end, label, whether it is part of a failure)
    entities: list[tuple[int, int, str, bool]]
    edits: list[tuple[int, int]]
    # How many characters were cut before and after.
    cut: tuple[int, int]


class Contrast(NamedTuple):
    """A failure with its entities as (text, label)."""

    kind: str
    expected: tuple[str, str] | None
    actual: tuple[str, str] | None


class Example(NamedTuple):
    test: str
    id: str
    group: str | None
    before: Side
    after: Side
    differences: list[Contrast]
    more_differences: int
    why: str
    shrunk: bool

    @property
    def size(self) -> int:
        """At least as many bytes as it takes in the page."""
        before, after = self.before, self.after
        marked = len(before.entities) + len(after.entities) + 2 * len(self.differences)
        text = "".join(
            [self.test, self.id, self.group or "", self.why, before.text, after.text]
            + [entity[2] for entity in before.entities + after.entities]
            + [part for _, old, new in self.differences for part in (old or ()) + (new or ())]
        )
        # An escape takes six bytes at most.
        rare = (
            text.count("<") + text.count('"') + text.count("\\")
            if text.isascii() and text.isprintable()
            else len(text)
        )
        return 100 + len(text) + 5 * rare + 24 * marked + 10 * (len(before.edits) + len(after.edits))


def from_case(case: CaseLine, why: str) -> Example:
    original, changed, failures = case["original"], case["test_case"], case.get("failures") or []
    old, new = _edited_ranges(case["edits"])
    focus = (0, 0)
    if max(len(original), len(changed)) > _LONGEST_TEXT:
        focus = _focus(case, old, new)
    before = _side(original, case["expected"] or [], [f["expected"] for f in failures], old, focus[0])
    after = _side(changed, case["actual"] or [], [f["actual"] for f in failures], new, focus[1])
    shown, more = _differences(failures, original, changed)
    shrunk = "minimal_edits" in case
    return Example(case["test"], case["id"], case.get("group"), before, after, shown, more, why, shrunk)


def from_sentence(line: SentenceLine, failures: Sequence[FailureLine]) -> Example:
    text = line["text"]
    focus = (failures[0]["expected"] or failures[0]["actual"] or [0])[0]
    before = _side(text, line["gold"], [f["expected"] for f in failures], [], focus)
    after = _side(text, line["predicted"] or [], [f["actual"] for f in failures], [], focus)
    shown, more = _differences(failures, text, text)
    name = f"sentence {line['sentence'] + 1:,}"
    return Example(GOLD, name, line.get("group"), before, after, shown, more, "", False)


def against_gold(gold: Sequence[SpanJson], predicted: Sequence[SpanJson]) -> list[FailureLine]:
    found = mistakes([Span(*span) for span in gold], [Span(*span) for span in predicted])
    return [
        {"kind": kind, "expected": list(wanted) if wanted else None, "actual": list(got) if got else None}
        for kind, wanted, got in found
    ]


def _edited_ranges(edits: Sequence[EditJson]) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    old, new, shift = [], [], 0
    for edit in edits:
        start, end, length = edit[0], edit[1], len(edit[2])
        old.append((start, end))
        new.append((start + shift, start + shift + length))
        shift += length - end + start
    return old, new


def _focus(case: CaseLine, old: list[tuple[int, int]], new: list[tuple[int, int]]) -> tuple[int, int]:
    """Where a long case's main failure lies in each of its texts."""
    failures = [case["minimal_failure"]] if "minimal_failure" in case else []
    # A minimal failure's `actual` is in neither text.
    failures = [failure for failure in failures if failure["expected"]] + (case.get("failures") or [])
    if failures and (expected := failures[0]["expected"]):
        return expected[0], _across(expected[0], old, new)
    if failures and (actual := failures[0]["actual"]):
        return _across(actual[0], new, old), actual[0]
    return (old[0][0], new[0][0]) if old else (0, 0)


def _across(offset: int, here: list[tuple[int, int]], there: list[tuple[int, int]]) -> int:
    shifts = [other[1] - own[1] for own, other in zip(here, there, strict=True) if own[1] <= offset]
    return offset + (shifts[-1] if shifts else 0)


def _side(
    text: str,
    spans: Sequence[SpanJson],
    failing: list[SpanJson | None],
    edits: list[tuple[int, int]],
    focus: int,
) -> Side:
    wrong = {tuple(span) for span in failing if span}
    entities = [(start, end, label, (start, end, label) in wrong) for start, end, label in spans]
    if len(text) <= _LONGEST_TEXT:
        return Side(text, entities, edits, (0, 0))
    first = max(0, min(focus - _LONGEST_TEXT // 2, len(text) - _LONGEST_TEXT))
    last = first + _LONGEST_TEXT

    def clip(start: int, end: int) -> tuple[int, int]:
        return max(start, first) - first, min(end, last) - first

    return Side(
        text[first:last],
        [
            (*clip(start, end), label, bad)
            for start, end, label, bad in entities
            if start < last and end > first
        ],
        [clip(start, end) for start, end in edits if start < last and end > first],
        (first, len(text) - last),
    )


def _differences(failures: Sequence[FailureLine], before: str, after: str) -> tuple[list[Contrast], int]:
    shown = [
        Contrast(failure["kind"], _named(before, failure["expected"]), _named(after, failure["actual"]))
        for failure in failures[:_FAILURES_SHOWN]
    ]
    return shown, len(failures) - len(shown)


def _named(text: str, span: SpanJson | None) -> tuple[str, str] | None:
    return (text[span[0] : min(span[1], span[0] + _LONGEST_NAME)], span[2]) if span else None
