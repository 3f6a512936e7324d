"""Ready the model's answers for scoring against gold: under its labels, and on its tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from probemark.data.types import Sentence
from probemark.perturb.cases import Case
from probemark.text import OffsetMap, Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import Mask, overlapping
from probemark.text.matching import Match
from probemark.text.scripts import split_on_spaces

# The model's entities for one text, or the message with which it broke.
Prediction = tuple[Span, ...] | str

Tokens = Sequence[tuple[int, int]]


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

    def notices(self) -> list[str]:
        if complaint := self.mismatch():
            return [f"F1 before and after is left out. {complaint}"]
        notices = self.aligner.notices(types_matter=self.match != "masked")
        if self.confidence is not None and self.found_any and not self._rated:
            notices.append("The model gives no confidences, so the confidence threshold changes nothing.")
        return notices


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
