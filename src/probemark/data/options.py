"""What a user can tell the readers. Whatever is left as None is guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

from probemark.data.tags import scheme_name
from probemark.errors import InputError

FORMATS = (
    *("conll", "csv", "tsv", "xlsx", "json", "jsonl", "parquet"),
    *("spacy", "brat", "pubtator", "text", "huggingface"),
)
OFFSETS = ("characters", "utf16", "bytes", "lf", "inclusive", "exclusive")
_FORMAT_ALIASES = {"txt": "text", "docbin": "spacy", "hf": "huggingface", "iob": "conll", "excel": "xlsx"}
_FORMAT_ALIASES |= {"conllu": "conll", "ann": "brat"}
DELIMITERS = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """A column is given by its name or by its number, counted from 1."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    text_column: str | int | None = None
    tag_column: str | int | None = None
    sentence_column: str | int | None = None
    group_column: str | int | None = None
    tag_names: Sequence[str] | None = None
    scheme: str | None = None
    split: str | None = None
    subset: str | None = None
    sheet: str | None = None
    language: str | None = None
    doc_wise: bool = False
    skip_bad_rows: bool = False
    keep_misaligned: bool = False
    raw_text: bool = False
    offsets: str | None = None

    def __post_init__(self) -> None:
        if self.format:
            name = self.format.strip().lower()
            self._set("format", _FORMAT_ALIASES.get(name, name))
            if self.format not in FORMATS:
                raise InputError(f"--format: {name!r} is not one of {', '.join(FORMATS)}")
        if self.delimiter:
            delimiter = DELIMITERS.get(self.delimiter.lower(), self.delimiter)
            if len(delimiter) != 1 or delimiter in '"\r\n':
                raise InputError("--delimiter: give one character, or tab, space, comma, semicolon or pipe")
            self._set("delimiter", delimiter)
        if self.offsets:
            self._set("offsets", self.offsets.strip().lower().replace("-", ""))
            if self.offsets not in OFFSETS:
                raise InputError(f"--offsets: {self.offsets!r} is not one of {', '.join(OFFSETS)}")
        if self.scheme:
            self._set("scheme", scheme_name(self.scheme))
        if self.tag_names is not None:
            names = self.tag_names.split(",") if isinstance(self.tag_names, str) else self.tag_names
            self._set("tag_names", tuple(str(name).strip() for name in names))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)
