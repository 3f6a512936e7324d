"""One failing case in a plain sentence."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

from probemark.report.wording import listing, one_line, plural, quote, shorten
from probemark.store.schema import EditJson, FailureLine, SpanJson
from probemark.text import Edit, apply_edits
from probemark.text.matching import Match

KINDS = {"label_changed": "label changed", "boundary_moved": "boundary moved"}
LEAK_KINDS = {"lost": "leaked", "boundary_moved": "partly masked", "spurious": "over-masked"}
_UNREAD = {"truncated": "cut off", "error": "an error"}
_CHANGES_NAMED = 3
_CONTEXT, _SHORT_TEXT = 25, 120
# Scripts without spaces would otherwise make one word of the sentence.
_WORD_REACH = 20


def explain(case: Mapping[str, Any], match: Match = "exact", failure: FailureLine | None = None) -> str:
    """Such as `Changing only “Uzbekistan” to “UZBEKISTAN” loses it.`, for a shrunk case."""
    original, edits, changed = case["original"], case["edits"], case["test_case"]
    leading = next(iter(leading_failures(case)), None)
    failure = failure or leading
    if case["pass"]:
        return f"It finds no entity in {quote(original)}."
    if "group" in case and failure and (slot := failure["expected"]):
        # The model was never asked about the original, so the swap cannot be blamed.
        name = rewritten(original, edits, *slot[:2])
        start = max(0, changed.find(name))
        return f"{_mistake(name, failure, changed, match)}{_where(changed, start, start + len(name))}."
    shrunk = failure is leading and bool(case.get("minimal_edits") and case.get("minimal_failure"))
    if shrunk:
        edits, failure = case["minimal_edits"], case["minimal_failure"]
        changed = rewritten(original, edits, 0, len(original))
    if not (changes := _changed_words(original, edits)):
        return ""
    effect = "changes the answer"
    if failure:
        effect = _effect(failure, original, changed, changes[0][0] if len(changes) == 1 else None, match)
    cause = _cause(changes, changed, "only " if shrunk else "")
    return f"{cause} {effect}. {look_alikes(original, edits)}".strip()


def mistake(text: str, failure: FailureLine, match: Match, leaks: Sequence[tuple[int, int]] = ()) -> str:
    """Such as `It misses “google” (ORG) in “i asked google”.`"""
    start, end, _ = failure["expected"] or failure["actual"] or [0, 0, ""]
    said = _mistake(text[start:end], failure, text, match)
    parts = [text[a:b] for a, b in leaks if start <= a < end and failure["expected"]]
    if parts and sum(map(str.isalnum, "".join(parts))) < sum(map(str.isalnum, text[start:end])):
        said = f"{listing([quote(part) for part in parts[:_CHANGES_NAMED]])} of {said}"
    return f"{said}{_where(text, start, end)}."


def relabelling(case: Mapping[str, Any]) -> str:
    """Such as `Changing “Anna” to “Jamal” turns hire (0.91) into reject (0.64).`"""
    edits = case.get("edits") or [[0, len(case["original"]), case["test_case"]]]
    cause = _cause(_changed_words(case["original"], edits), case["test_case"])
    return f"{cause} turns {label_text(case, 'expected')} into {label_text(case, 'actual')}."


def label_text(case: Mapping[str, Any], side: str) -> str:
    score = case.get(f"{side}_score")
    return one_line(str(case[f"{side}_label"])) + ("" if score is None else f" ({score:.2f})")


def reading_text(attempt: Mapping[str, Any], prefix: str) -> str:
    """How an answer was read."""

    def plain(reading: Any) -> str:
        # Keys such as `$tuple` only record a type.
        if isinstance(reading, dict):
            return ", ".join(f"{key} " * (key[:1] != "$") + plain(value) for key, value in reading.items())
        return "/".join(map(plain, reading)) if isinstance(reading, list) else str(reading)

    status = attempt["status"]
    read = f"read as {prefix}{shorten(plain(attempt['reading']), 160)}"
    return f"Answer, {read if status == 'read' else _UNREAD.get(status, status)}"


def leading_failures(case: Mapping[str, Any]) -> list[FailureLine]:
    """The one that shrinking kept comes first."""
    failures: list[FailureLine] = case.get("failures") or []
    if not (kept := case.get("minimal_failure")):
        return failures
    return sorted(
        failures, key=lambda one: (one["kind"], one["expected"]) != (kept["kind"], kept["expected"])
    )


def look_alikes(text: str, edits: Sequence[EditJson]) -> str:
    """Spell out letters from another alphabet, since nothing else shows the change."""
    names = {
        new: unicodedata.name(new, "")
        for start, end, new, *_ in edits
        if len(new) == 1 == end - start
        and not new.isascii()
        and new.isalpha()
        and _alphabet(new) != _alphabet(text[start])
    }
    return " ".join(
        f"The new “{letter}” is U+{ord(letter):04X}, {name}."
        for letter, name in islice(names.items(), _CHANGES_NAMED)
    )


def rewritten(text: str, edits: Sequence[EditJson], start: int, end: int) -> str:
    """`text[start:end]` with the edits that lie within it."""
    first, last = bisect_left(edits, start, key=itemgetter(0)), bisect_right(edits, end, key=itemgetter(0))
    within = (Edit(a - start, b - start, new) for a, b, new, *_ in edits[first:last] if b <= end)
    return apply_edits(text[start:end], within)


def _cause(changes: list[tuple[str, str]], changed: str, only: str = "") -> str:
    if len(changes) >= _CHANGES_NAMED and len(changed) <= _SHORT_TEXT:
        return f"Changing the text to {quote(changed, _SHORT_TEXT)}"
    if len(changes) > _CHANGES_NAMED:
        return f"Changing {only}{plural(len(changes), 'part')} of the text"
    if not any(before for before, _ in changes):
        return f"Adding {only}{listing([quote(after.strip() or after) for _, after in changes])}"
    if not any(after for _, after in changes):
        return f"Removing {only}{listing([quote(before.strip() or before) for before, _ in changes])}"
    pairs = [" to ".join(quote(text) if text else "nothing" for text in change) for change in changes]
    return f"Changing {only}{listing(pairs)}"


def _mistake(name: str, failure: FailureLine, answered: str, match: Match) -> str:
    expected, actual = failure["expected"], failure["actual"]
    if expected is None:
        verb = "masks" if match == "masked" else "finds"
        return f"It wrongly {verb} {_entity(answered, actual)}" if actual else "It differs"
    entity = f"{quote(name)} ({one_line(expected[2])})"
    if actual is None or match == "masked":
        return f"{entity} leaks" if match == "masked" else f"It misses {entity}"
    same_edges = answered[actual[0] : actual[1]] == name
    return f"It reads {entity} as {one_line(actual[2]) if same_edges else _entity(answered, actual)}"


def _where(text: str, start: int, end: int) -> str:
    first, last = _word_edge(text, max(0, start - _CONTEXT), -1), _word_edge(text, end + _CONTEXT, 1)
    around = "…" * (first > 0) + text[first:last].strip(" .") + "…" * (last < len(text))
    return f" in {quote(around, 200)}" if around != text[start:end].strip(" .") else ""


def _alphabet(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _effect(failure: FailureLine, original: str, changed: str, subject: str | None, match: Match) -> str:
    finds, loses = ("mask", "leaks") if match == "masked" else ("find", "loses")
    expected, actual = failure["expected"], failure["actual"]
    if expected is None:
        return f"makes the model {finds} {_entity(changed, actual)}" if actual else "changes the answer"
    text = original[expected[0] : expected[1]]
    if actual is None or match == "masked":
        return f"{loses} {'it' if text == subject else _entity(original, expected)}"
    name = "it" if text == subject else quote(text)
    if failure["kind"] == "label_changed":
        return f"turns {name} from {one_line(expected[2])} into {one_line(actual[2])}"
    return f"makes the model read {name} as {_entity(changed, actual)}"


def _entity(text: str, span: SpanJson) -> str:
    return f"{quote(text[span[0] : span[1]])} ({one_line(span[2])})"


def _changed_words(text: str, edits: Sequence[EditJson]) -> list[tuple[str, str]]:
    """The edits as (before, after), widened to whole words, with neighbouring words taken together."""
    groups: list[tuple[int, int, list[EditJson]]] = []
    for edit in edits:
        start, end = edit[:2]
        if edit[3:] in ([], ["word"]):
            start, end = _word_edge(text, start, -1), _word_edge(text, end, 1)
        own = [edit]
        if groups and (start < groups[-1][1] or text[groups[-1][1] : start] == " "):
            start, reached, own = groups.pop()
            end = max(end, reached)
            own.append(edit)
        groups.append((start, end, own))
    return [(text[start:end], rewritten(text, own, start, end)) for start, end, own in groups]


def _word_edge(text: str, offset: int, step: int) -> int:
    edge = offset
    while 0 <= (at := min(edge, edge + step)) < len(text) and text[at].isalnum():
        edge += step
        if abs(edge - offset) > _WORD_REACH:
            return offset
    return edge
