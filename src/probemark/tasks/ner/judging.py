"""Ready the model's answers for scoring, and judge each case: did it do harm, and by which edits?"""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.cases import Case
from probemark.text import Edit, OffsetMap, Span
from probemark.text.labels import LabelAligner, canonical
from probemark.text.masks import Mask, overlapping
from probemark.text.matching import Difference, Match, Tally, differences, mistakes, tally
from probemark.text.scripts import split_on_spaces

# The model's entities for one text, or the message with which it broke.
Prediction = tuple[Span, ...] | str

Tokens = Sequence[tuple[int, int]]

# "broke" is stored in runs, and means that the answer got worse.
Effect = Literal["broke", "fixed", "neutral"]

# Each try costs the whole text, so a case stays as small as it has become once its tries are spent.
_MOST_TRIES, _FEWEST_TRIES, _CHARACTERS = 100, 10, 1_000_000


@dataclass
class Scorer:
    """One is shared by the trials of a run."""

    aligner: LabelAligner
    seed: int = 0
    match: Match = "exact"
    confidence: float | None = None
    # Whether the model has found an entity in any original.
    found_any: bool = field(default=False, init=False)
    # Whether any prediction has come with a confidence.
    _rated: bool = field(default=False, init=False)

    def kept(self, spans: tuple[Span, ...], confidences: Sequence[float | None]) -> tuple[Span, ...]:
        """The predictions that the run counts. This comes after the cache, which holds them all."""
        if self.confidence is not None and confidences:
            self._rated, pairs = True, zip(spans, confidences, strict=True)
            spans = tuple(span for span, level in pairs if level is None or level >= self.confidence)
        return tuple(filter(self.is_mask, spans)) if self.match == "masked" else spans

    def is_mask(self, span: Span) -> bool:
        """Every type hides text, unless label_map drops it."""
        return self.aligner(span.label) is not None or not self.aligner.is_dropped(span.label)

    def renamed(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Under the data's labels. A type that the data lacks keeps its own."""
        return tuple(Span(start, end, self.aligner(label) or label) for start, end, label in spans)

    def aligned(self, spans: Iterable[Span]) -> list[Span]:
        """Those of the types that are scored, under the data's labels."""
        if self.match == "masked":
            return list(self.renamed(spans))
        return [Span(start, end, own) for start, end, label in spans if (own := self.aligner(label))]

    def as_scored(self, spans: Sequence[Span], sentence: Sentence) -> list[Span]:
        aligned = self.aligned(spans)
        if sentence.tokens is None or self.match == "masked" or set(aligned) <= set(sentence.entities or ()):
            return aligned
        return on_tokens(aligned, sentence.tokens, any_piece=self.match == "overlap")

    def changed_as_scored(self, spans: Sequence[Span], case: Case) -> list[Span]:
        offsets, tokens = case.offsets, case.sentence.tokens
        aligned = self.aligned(offsets.without_context(spans))
        if tokens is None or self.match == "masked":
            return aligned
        # Moving every token is slow, and changes nothing for spans that lie on tokens already.
        if all(_between_spaces(case.test_case, span) for span in set(aligned).difference(case.gold or ())):
            return aligned
        return on_tokens(aligned, _moved_tokens(tokens, offsets), any_piece=self.match == "overlap")

    def mismatch(self) -> str | None:
        """The complaint to make when types matter, and none of the model's is the data's."""
        return None if self.match == "masked" else self.aligner.mismatch()

    def notices(self) -> Iterator[str]:
        if complaint := self.mismatch():
            yield f"F1 before and after is left out. {complaint}"
            return
        yield from self.aligner.notices(types_matter=self.match != "masked")
        if self.confidence is not None and self.found_any and not self._rated:
            yield "The model gives no confidences, so the confidence threshold changes nothing."


def _between_spaces(text: str, span: Span) -> bool:
    return not (text[max(0, span.start - 1) : span.start] + text[span.end : span.end + 1]).strip()


def starts_no_token(span: Span, tokens: Tokens) -> bool:
    return bisect_left(tokens, (span.start,)) == bisect_left(tokens, (span.end,))


def on_tokens(spans: Sequence[Span], tokens: Tokens, *, any_piece: bool = False) -> list[Span]:
    """Give each token the label of its first piece, as scoring a token classifier does.

    Later pieces are dropped. A span that overlaps another is no piece, and stays as it is; with
    `any_piece`, so does one in a token that has no label.
    """
    projected = _by_first_piece(spans, tokens)
    if inner := [span for span in spans if starts_no_token(span, tokens)]:
        nested, labelled = overlapping(spans), Mask("", projected)
        projected += [span for span in inner if span in nested or (any_piece and not labelled.touches(span))]
    return sorted(set(projected))


def _by_first_piece(spans: Iterable[Span], tokens: Tokens) -> list[Span]:
    projected: list[Span] = []
    for start, end, label in sorted(spans):
        first, after = bisect_left(tokens, (start,)), bisect_left(tokens, (end,))
        if first == after:
            continue
        # A span that began inside the token before makes this token an I-, which continues its like.
        began_earlier = first and start < tokens[first - 1][1]
        if began_earlier and projected and projected[-1][1:] == (tokens[first - 1][1], label):
            projected[-1] = projected[-1]._replace(end=tokens[after - 1][1])
        else:
            projected.append(Span(tokens[first][0], tokens[after - 1][1], label))
    return projected


def _moved_tokens(tokens: Tokens, offsets: OffsetMap) -> Tokens:
    """The tokens of a changed text: split at white space and wherever a token ended before."""
    moved = offsets.move_all(Span(start, end, "") for start, end in tokens)
    cuts = sorted({edge for span in moved for edge in span[:2]})
    pieces: list[tuple[int, int]] = []
    for start, end in split_on_spaces(offsets.changed):
        inner = cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]
        pieces += zip([start, *inner], [*inner, end], strict=True)
    return pieces


class Shrunk(NamedTuple):
    edits: list[Edit]
    failure: Difference


@dataclass(slots=True)
class Outcome:
    """A case with the model's answers. `passed` is None when the model raised an error on it."""

    case: Case
    expected: Sequence[Span] | None = None
    actual: Sequence[Span] | None = None
    passed: bool | None = None
    # Harmful ones come first.
    failures: Sequence[Difference] = ()
    error: str | None = None
    # With gold: hits, false alarms and misses, before the change and then after it.
    counts: Sequence[int] = ()
    effect: Effect | None = None
    # How many entities that were right are no longer so. Without gold, all the original's count as right.
    lost: int = 0
    shrunk: Shrunk | None = None


class Faults(NamedTuple):
    """What is wrong in a changed text: the entities that it lacks, and false alarms that are new."""

    misses: dict[Span, Difference]
    false_alarms: list[Difference]


class Original:
    """An unchanged sentence with the model's answer, which its cases are set against."""

    def __init__(self, sentence: Sentence, answer: Prediction, scorer: Scorer) -> None:
        self.sentence, self.answer, self.scorer = sentence, answer, scorer
        self.spans = () if isinstance(answer, str) else answer
        self._renamed = scorer.renamed(self.spans)
        self._scored = (
            sentence.entities is not None and bool(scorer.aligner.data_labels) and not scorer.mismatch()
        )

    @cached_property
    def reference(self) -> Sequence[Span]:
        """What the model should find: the gold entities or, with none to go by, its own."""
        return (self.sentence.entities or ()) if self._scored else self._unscored(self.spans)

    @cached_property
    def predicted(self) -> list[Span]:
        """The answer as it is scored against gold."""
        return self.scorer.as_scored(self.spans, self.sentence)

    @cached_property
    def wrong(self) -> list[Difference]:
        return mistakes(self.sentence.entities or (), self.predicted, self.sentence.text, self.scorer.match)

    @cached_property
    def tally(self) -> Tally:
        """Against the reference."""
        if not self._scored and self.sentence.entities is None:
            return Tally(list(self.reference), [], [])
        return Tally.of(self.sentence.entities or (), self.wrong)

    def judge(self, case: Case, actual: Prediction) -> Outcome:
        """A case passes when the original's entities, moved across the edits, are the changed text's."""
        if isinstance(self.answer, str):
            return Outcome(case, actual=None if isinstance(actual, str) else actual, error=self.answer)
        if isinstance(actual, str):
            return Outcome(case, self.answer, error=actual)
        failures = self.changes(actual, case.offsets) if self.answer or actual else []
        lost = sum(failure.expected is not None for failure in failures)
        return self.weigh(Outcome(case, self.answer, actual, not failures, failures, lost=lost))

    def changes(self, actual: Sequence[Span], offsets: OffsetMap) -> list[Difference]:
        """Labels are compared after mapping, and given as the model wrote them."""
        renamed = self.scorer.renamed(actual)
        found = differences(self._renamed, renamed, offsets, self.scorer.match)
        before = dict(zip(self._renamed, self.spans, strict=True))
        after = dict(zip(renamed, actual, strict=True))
        return [
            Difference(kind, old and before[old], new and after.get(new, new)) for kind, old, new in found
        ]

    def faults(self, case: Case, actual: Sequence[Span]) -> Faults:
        """The changed text's answer against the reference and the case's slots."""
        if self._scored:
            own, found = {span: span for span in self.reference}, self.scorer.changed_as_scored(actual, case)
            if case.gold is not None and set(found) == set(case.gold):
                return Faults({}, [])
        else:
            slots, found = Mask("", case.slots), self._unscored(actual)
            own = {_plain(s): s for s in (*case.slots, *(s for s in self.reference if not slots.touches(s)))}
        wrong = differences(list(own), found, case.offsets, self.scorer.match)
        misses = {own[old]: Difference(kind, own[old], new) for kind, old, new in wrong if old}
        # A piece of a missed name belongs to that miss.
        known = Mask("", case.offsets.move_all([*misses, *(self.tally.false_alarms if self._scored else ())]))
        return Faults(
            misses, [d for d in wrong if not d.expected and d.actual and not known.touches(d.actual)]
        )

    def weigh(self, outcome: Outcome) -> Outcome:
        """Count the errors against gold before and after, and give a failing case its effect.

        To lose a right entity or to add a false alarm is harm, whatever else the change mends.
        """
        case = outcome.case
        if case.gold is None or outcome.actual is None or isinstance(self.answer, str):
            return outcome
        scored = self.scorer.changed_as_scored(outcome.actual, case)
        before, after = self.tally, tally(case.gold, scored, case.test_case, self.scorer.match)
        outcome.counts = (*before.counts, *after.counts)
        if outcome.failures and self._scored:
            moved = dict(zip(case.sentence.entities or (), case.gold, strict=True))
            missed = set(after.misses)
            lost = [hit for hit in before.hits if moved[hit] in missed]
            known = Mask("", case.offsets.move_all(before.false_alarms))
            added = [span for span in after.false_alarms if not known.touches(span)]
            more = sum(after.counts[1:]) - sum(before.counts[1:])
            outcome.effect = "broke" if lost or added or more > 0 else "fixed" if more < 0 else "neutral"
            outcome.lost, outcome.failures = len(lost), _harmful_first(outcome.failures, lost, added)
        return outcome

    def _unscored(self, spans: Sequence[Span]) -> list[Span]:
        return sorted(set(map(_plain, self.scorer.renamed(spans))))


def _plain(span: Span) -> Span:
    return Span(span.start, span.end, canonical(span.label))


def _harmful_first(failures: Sequence[Difference], lost: list[Span], added: list[Span]) -> list[Difference]:
    """A gold entity that is now missed, then a false alarm. Scoring may have moved one edge of a span."""
    lost_edges, added_edges = _edges(lost), _edges(added)

    def harmless(failure: Difference) -> tuple[bool, bool, bool]:
        old, new = (_edges(filter(None, [span])) for span in failure[1:])
        return lost_edges.isdisjoint(old), added_edges.isdisjoint(new), bool(old)

    return sorted(failures, key=harmless)


def _edges(spans: Iterable[Span]) -> set[int]:
    """Ends are negative, so that spans which only touch share no edge."""
    return {edge for span in spans for edge in (span.start, -span.end)}


# Yields a text for the model, and is sent its answer.
Search = Generator[str, Prediction, None]


def shrink(failed: Iterable[tuple[Original, Outcome]], ask: Callable[[list[str]], list[Prediction]]) -> None:
    """Set each outcome's `shrunk`. The searches go side by side, so that each round is one batch."""
    # A generator is started by sending it None.
    answers: dict[Search, Any] = dict.fromkeys(_search(*each) for each in failed)
    while answers:
        texts = {}
        for search, answer in answers.items():
            with suppress(StopIteration):
                texts[search] = search.send(answer)
        answers = dict(zip(texts, ask(list(texts.values())), strict=True)) if texts else {}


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
    outcome.shrunk = best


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
