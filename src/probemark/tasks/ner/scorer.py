"""Ready the model's answers for scoring against gold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from probemark.data.types import Sentence
from probemark.perturb.cases import Case
from probemark.tasks.ner.tokens import between_spaces, moved_tokens, on_tokens
from probemark.text import Span
from probemark.text.labels import LabelAligner
from probemark.text.matching import Match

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
        if all(between_spaces(case.test_case, span) for span in set(aligned).difference(case.gold or ())):
            return aligned
        return on_tokens(aligned, moved_tokens(tokens, offsets), any_piece=self.match == "overlap")

    def mismatch(self) -> str | None:
        """The complaint to make when types matter, and none of the model's is the data's."""
        return None if self.match == "masked" else self.aligner.mismatch()

    def lacking(self, declared: Iterable[str]) -> list[str]:
        """The data's types that a model with these labels can never find."""
        missing = set(self.aligner.data_labels) - set(map(self.aligner, declared))
        return [] if self.match == "masked" else sorted(missing)

    def notices(self) -> list[str]:
        if complaint := self.mismatch():
            return [f"F1 before and after is left out. {complaint}"]
        notices = self.aligner.notices(types_matter=self.match != "masked")
        if self.confidence is not None and self.found_any and not self._rated:
            notices.append("The model gives no confidences, so the confidence threshold changes nothing.")
        return notices
