"""What every reader produces."""

from dataclasses import dataclass, field

from probemark.text import Span


@dataclass(frozen=True, slots=True)
class Sentence:
    """One text. `entities` is None when it has no gold labels, and `tokens` when it came untokenised."""

    text: str
    entities: tuple[Span, ...] | None = None
    tokens: tuple[tuple[int, int], ...] | None = None
    line: int = 0
    group: str | None = None


@dataclass
class Dataset:
    source: str
    sentences: list[Sentence]
    # Each guess that the reader made, for `inspect` to show and writers to repeat.
    detected: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    skipped_rows: int = 0
    english: bool = True

    @property
    def labels(self) -> list[str]:
        return sorted({span.label for sentence in self.sentences for span in sentence.entities or ()})
