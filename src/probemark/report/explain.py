"""One failing case in a plain sentence."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter

from probemark.report.wording import listing, one_line, plural, quote
from probemark.runs.schema import CaseLine, EditJson, FailureLine, SpanJson

_CHANGES_NAMED = 3
# Scripts without spaces would otherwise make one word of the sentence.
_WORD_REACH = 20


def explain(case: CaseLine) -> str:
    """Such as `Changing only “Uzbekistan” to “UZBEKISTAN” loses it.`, for a shrunk case."""
    original = case["original"]
    edits, failure = case.get("minimal_edits"), case.get("minimal_failure")
    shrunk = bool(edits and failure)
    if not edits or not failure:
        edits, failure = case["edits"], next(iter(case.get("failures") or ()), None)
    changes = _changed_words(original, edits)
    if not changes:
        return ""
    effect = "changes the answer"
    if failure:
        changed = rewritten(original, edits, 0, len(original)) if shrunk else case["test_case"]
        effect = _effect(failure, original, changed, changes[0][0] if len(changes) == 1 else None)
    return f"{_cause(changes, 'only ' if shrunk else '')} {effect}."


def rewritten(text: str, edits: Sequence[EditJson], start: int, end: int) -> str:
    """`text[start:end]` with the edits that lie within it."""
    parts = []
    first, last = bisect_left(edits, start, key=itemgetter(0)), bisect_right(edits, end, key=itemgetter(0))
    for edit in edits[first:last]:
        if edit[1] <= end:
            parts += [text[start : edit[0]], edit[2]]
            start = edit[1]
    return "".join(parts) + text[start:end]


def _cause(changes: list[tuple[str, str]], only: str) -> str:
    if len(changes) > _CHANGES_NAMED:
        return f"Changing {only}{plural(len(changes), 'part')} of the text"
    if not any(before for before, _ in changes):
        return f"Adding {only}{listing([quote(after.strip() or after) for _, after in changes])}"
    if not any(after for _, after in changes):
        return f"Removing {only}{listing([quote(before.strip() or before) for before, _ in changes])}"
    pairs = [" to ".join(quote(text) if text else "nothing" for text in change) for change in changes]
    return f"Changing {only}{listing(pairs)}"


def _effect(failure: FailureLine, original: str, changed: str, subject: str | None) -> str:
    expected, actual = failure["expected"], failure["actual"]
    if expected is None:
        return f"makes the model find {_entity(changed, actual)}" if actual else "changes the answer"
    text = original[expected[0] : expected[1]]
    if actual is None:
        return "loses it" if text == subject else f"loses {_entity(original, expected)}"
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
