"""Shrink a failing case to the edits that its failure needs."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from probemark.tasks.ner.judging import Original, Outcome
from probemark.tasks.ner.scorer import Prediction
from probemark.text import Edit, OffsetMap, Span
from probemark.text.matching import Difference

# Each try costs the whole text, so a case stays as small as it has become once its tries are spent.
_MOST_TRIES, _FEWEST_TRIES, _CHARACTERS = 100, 10, 1_000_000


class Shrunk(NamedTuple):
    edits: list[Edit]
    failure: Difference


# Yields a text for the model, is sent its answer, and returns the smallest case found.
Search = Generator[str, Prediction, Shrunk]


def shrink(
    outcomes: Sequence[tuple[Original, Outcome]], ask: Callable[[list[str]], Sequence[Prediction]]
) -> list[Shrunk]:
    """Shrink failed cases side by side, so that each round is one batch for the model."""
    done: dict[int, Shrunk] = {}
    searches = {at: _search(*failed) for at, failed in enumerate(outcomes)}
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


def _search(original: Original, outcome: Outcome) -> Search:
    """Drop ever smaller runs of edits until dropping any single one loses the first failure."""
    case = outcome.case
    tries = min(_MOST_TRIES, max(_FEWEST_TRIES, _CHARACTERS // (1 + len(case.original))))
    best = Shrunk(list(case.edits), outcome.failures[0])
    [wanted] = _identities([best.failure], case.original, case.offsets)

    def attempt(edits: list[Edit]) -> Generator[str, Prediction, Shrunk | None]:
        nonlocal tries
        tries -= 1
        offsets = OffsetMap(case.original, edits)
        answer = yield offsets.changed
        found = [] if isinstance(answer, str) else original.changes(answer, offsets)
        alike = [each for each in found if each[:2] == best.failure[:2]]
        same = zip(alike, _identities(alike, case.original, offsets), strict=True)
        return next((Shrunk(edits, failure) for failure, identity in same if identity == wanted), None)

    # The edits on the entity itself are usually the ones to blame.
    place = wanted[0]
    near = [edit for edit in best.edits if place and edit.start <= place.end and place.start <= edit.end]
    if 0 < len(near) < len(best.edits):
        best = (yield from attempt(near)) or best
    run = len(best.edits) // 2
    while len(best.edits) > 1 and tries:
        before, start = len(best.edits), 0
        while start < len(best.edits) and run < len(best.edits) and tries:
            smaller = yield from attempt(best.edits[:start] + best.edits[start + run :])
            best, start = smaller or best, start if smaller else start + run
        if run == 1 and len(best.edits) == before:
            break
        run = max(1, run // 2)
    return best


def _identities(
    failures: Sequence[Difference], original: str, offsets: OffsetMap
) -> list[tuple[Span | None, str | None]]:
    """What makes two failures of one kind the same: the entity in the original, and the label it got."""
    edits = offsets.edits if any(failure.expected is None for failure in failures) else ()
    undo = [Edit(*offsets.replaced(at), original[e.start : e.end], e.kind) for at, e in enumerate(edits)]
    back = OffsetMap(offsets.changed, undo)
    return [
        (place or (actual and back.move(actual)), actual.label if actual else None)
        for _, place, actual in failures
    ]
