"""What every reader produces."""

from dataclasses import dataclass, field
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


@dataclass
class Dataset:
    source: str
    sentences: list[Sentence]
    # Each guess that the reader made, for `inspect` to show.
    detected: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    skipped_rows: int = 0
    layout: Layout = field(default_factory=Layout)
    # An ISO 639-1 code, or "und" for a language that is not English and is otherwise unknown.
    language: str = "en"

    @property
    def labels(self) -> list[str]:
        return sorted({span.label for sentence in self.sentences for span in sentence.entities or ()})
