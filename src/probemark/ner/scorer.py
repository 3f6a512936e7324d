"""Ready the model's answers for scoring against gold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from probemark.datasets.types import Sentence
from probemark.ner.cases import Case
from probemark.ner.labels import LabelAligner
from probemark.ner.matching import Match
from probemark.ner.tokens import between_spaces, moved_tokens, on_tokens
from probemark.text import Span

# The model's entities for one text, or the message with which it broke.
Prediction = tuple[Span, ...] | str


@dataclass
class Scorer:
    """One is shared by the trials of a run."""

    aligner: LabelAligner
    seed: int = 0
    match: Match = "exact"
    confidence: float | None = None
    # Whether the model has found an entity in any original.
    found_any: bool = field(default=False, init=False)

    def kept(self, spans: tuple[Span, ...], confidences: Sequence[float | None]) -> tuple[Span, ...]:
        """Without the predictions that are less confident than the run asks."""
        if self.confidence is None or not confidences:
            return spans
        return tuple(s for s, c in zip(spans, confidences, strict=True) if c is None or c >= self.confidence)

    def as_scored(self, spans: Sequence[Span], sentence: Sentence) -> list[Span]:
        aligned = self._aligned(spans)
        if sentence.tokens is None or set(aligned) <= set(sentence.entities or ()):
            return aligned
        return on_tokens(aligned, sentence.tokens)

    def changed_as_scored(self, spans: Sequence[Span], case: Case) -> list[Span]:
        offsets = case.offsets
        aligned = self._aligned(offsets.without_context(spans))
        # Moving every token is slow, and changes nothing for spans that lie on tokens already.
        doubtful = set(aligned).difference(case.gold or ())
        if case.sentence.tokens is None or all(between_spaces(case.test_case, span) for span in doubtful):
            return aligned
        return on_tokens(aligned, moved_tokens(case.sentence.tokens, offsets))

    def notices(self) -> list[str]:
        if complaint := self.aligner.mismatch():
            return [f"F1 before and after is left out. {complaint}"]
        return self.aligner.notices()

    def _aligned(self, spans: Sequence[Span]) -> list[Span]:
        return [Span(start, end, own) for start, end, label in spans if (own := self.aligner(label))]
