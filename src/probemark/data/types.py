"""What every reader produces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from probemark.text import Span


@dataclass(frozen=True, slots=True)
class Sentence:
    """One text. `entities` is None when it has no gold labels, and `tokens` when it came untokenised.

    Entities are sorted, and may nest or overlap. `document` numbers the documents that a file marks.
    """

    text: str
    entities: tuple[Span, ...] | None = None
    tokens: tuple[tuple[int, int], ...] | None = None
    line: int = 0
    group: str | None = None
    document: int | None = None
    # How many texts of a pool this one stands for: its `sample_weight`.
    weight: float = 1.0
    # The text's class, for classification.
    label: str | None = None
    # Those of `entities` that need not be masked. Masking one is neither a leak nor over-masking.
    keep: tuple[Span, ...] = ()


@dataclass
class Layout:
    """How a file arranges its data, so that a writer can arrange more in the same way."""

    format: str = "jsonl"
    shape: Literal["token rows", "tag lists", "spans", "text"] = "tag lists"
    delimiter: str | None = None
    scheme: str = "IOB2"
    bare_tags: bool = False
    # Set when tags are stored as positions in this list.
    tag_names: tuple[str, ...] | None = None
    # The name of each column, and what it holds: text, tags, index, sentence, group, or "" for the rest.
    columns: list[tuple[str, str]] = field(default_factory=list)
    header: bool = True
    # Roles whose lists are stored in a string, and how: "json", "python", or the separator of the items.
    list_styles: dict[str, str] = field(default_factory=dict)
    # The tool whose records these are, or the keys of a span's start, end and label.
    dialect: str | None = None
    span_keys: tuple[str, str, str] | None = None
    label_first: bool = False
    # What a span's offsets count: "characters", "utf16", "bytes" or "tokens".
    offsets: str = "characters"
    inclusive_ends: bool = False
    # "spaced" tokens include the text's spaces, as do "characters". "pieces" are a tokenizer's.
    tokens: Literal["words", "spaced", "characters", "pieces"] = "words"
    # The key of tags in CoNLL-U's last column, or the name of a DocBin's span group.
    tag_key: str | None = None
    raw_text: bool = False
    # Whether a row that nobody has labelled looks just like one with no entities.
    may_be_unfinished: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Pool:
    """A large file of which only a sample is held."""

    size: int
    # Where each held sentence stands in the file, counted from 0.
    positions: Sequence[int]
    labels: frozenset[str]


@dataclass
class Dataset:
    """A file's sentences in its order or, if `pool` is set, a sample of them in the order of drawing."""

    source: str
    sentences: list[Sentence]
    # Each guess that the reader made, for `inspect` to show.
    detected: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    skipped_rows: int = 0
    layout: Layout = field(default_factory=Layout)
    # An ISO 639-1 code, or "und" for a language that is not English and is otherwise unknown.
    language: str = "en"
    pool: Pool | None = None

    @property
    def size(self) -> int:
        """The number of sentences in the whole file."""
        return self.pool.size if self.pool else len(self.sentences)

    @property
    def labels(self) -> list[str]:
        """The entity types in the whole file."""
        held = {span.label for sentence in self.sentences for span in sentence.entities or ()}
        return sorted(self.pool.labels if self.pool else held)

    @property
    def weighted(self) -> bool:
        return any(sentence.weight != 1 for sentence in self.sentences)

    def numbered(self) -> list[tuple[int, Sentence]]:
        """The held sentences, each with its position in the whole file."""
        return list(zip(self.pool.positions if self.pool else range(self.size), self.sentences, strict=True))

    def shuffled(self, seed: int) -> list[tuple[int, Sentence]]:
        """As `numbered`, in a random order, so that the first few are a random sample."""
        numbered = self.numbered()
        if not self.pool:
            Random(f"sample {seed}").shuffle(numbered)
        return numbered
