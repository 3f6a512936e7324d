"""Shrink a failing case to the edits that its failure needs."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from probemark.ner.matching import Difference, differences
from probemark.ner.scorer import Prediction
from probemark.ner.trials.base import Outcome
from probemark.text import Edit, OffsetMap, Span


class Shrunk(NamedTuple):
    edits: list[Edit]
    failure: Difference


# Yields a text for the model, is sent its answer, and returns the smallest case found.
Search = Generator[str, Prediction, Shrunk]


def shrink(outcomes: Sequence[Outcome], ask: Callable[[list[str]], Sequence[Prediction]]) -> list[Shrunk]:
    """Shrink failed cases side by side, so that each round is one batch for the model."""
    done: dict[int, Shrunk] = {}
    searches = dict(enumerate(map(_search, outcomes)))
    answers: dict[int, Prediction] = {}
    while searches:
        texts = {}
        for at, search in list(searches.items()):
            try:
                texts[at] = search.send(answers[at]) if at in answers else next(search)
            except StopIteration as finished:
                done[at] = finished.value
                del searches[at]
        answers = dict(zip(texts, ask(list(texts.values())), strict=True)) if texts else {}
    return [done[at] for at in range(len(outcomes))]


def _search(outcome: Outcome) -> Search:
    """Drop ever smaller runs of edits until dropping any single one loses the failure."""
    case = outcome.case
    best = Shrunk(list(case.edits), outcome.failures[0])
    wanted = _identity(best.failure, case.original, case.offsets)

    def attempt(edits: list[Edit]) -> Generator[str, Prediction, Shrunk | None]:
        offsets = OffsetMap(case.original, edits)
        answer = yield offsets.changed
        if isinstance(answer, str):
            return None
        found = differences(outcome.expected or (), answer, offsets)
        return next((Shrunk(edits, f) for f in found if _identity(f, case.original, offsets) == wanted), None)

    # The edits on the entity itself are usually the ones to blame.
    place = wanted.place
    near = [edit for edit in best.edits if place and edit.start <= place.end and place.start <= edit.end]
    if 0 < len(near) < len(best.edits):
        best = (yield from attempt(near)) or best
    run = len(best.edits) // 2
    while len(best.edits) > 1:
        before, start = len(best.edits), 0
        while start < len(best.edits) and run < len(best.edits):
            smaller = yield from attempt(best.edits[:start] + best.edits[start + run :])
            best, start = smaller or best, start if smaller else start + run
        if run == 1 and len(best.edits) == before:
            break
        run = max(1, run // 2)
    return best


class _Identity(NamedTuple):
    kind: str
    place: Span | None
    new_label: str | None


def _identity(failure: Difference, original: str, offsets: OffsetMap) -> _Identity:
    """What makes two failures the same: the kind, the entity in the original, and the label it got."""
    kind, place, actual = failure
    if place is None and actual:
        undo = [
            Edit(*offsets.replaced(at), original[edit.start : edit.end], edit.kind)
            for at, edit in enumerate(offsets.edits)
        ]
        place = OffsetMap(offsets.changed, undo).move(actual)
    return _Identity(kind, place, actual.label if actual else None)
