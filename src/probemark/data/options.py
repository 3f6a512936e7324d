"""What a user can tell the readers. Whatever is left as None is guessed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from probemark.data.tags import scheme_name
from probemark.errors import InputError
from probemark.settings import Flag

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

    format: Annotated[
        str | None, Flag("Such as conll, csv, jsonl, brat, pubtator, text or huggingface.", "NAME")
    ] = None
    encoding: Annotated[str | None, Flag("The text encoding, such as cp1251.", "NAME")] = None
    delimiter: Annotated[str | None, Flag("What separates columns: a character, tab or space.", "CHAR")] = (
        None
    )
    text_column: Annotated[
        str | int | None, Flag("The column of tokens or text, by name or by number from 1.", "COLUMN")
    ] = None
    tag_column: Annotated[str | int | None, Flag("The column of tags or spans.", "COLUMN")] = None
    sentence_column: Annotated[
        str | int | None, Flag("The column that says which sentence a token is in.", "COLUMN")
    ] = None
    group_column: Annotated[
        str | int | None, Flag("A column of groups for fairness tests, in place of guessed gender.", "COLUMN")
    ] = None
    tag_names: Annotated[
        Sequence[str] | None, Flag("The names of integer tags, in order.", "O,B-PER,...")
    ] = None
    scheme: Annotated[str | None, Flag("Read tags strictly in this scheme, such as IOB2.", "NAME")] = None
    split: Annotated[str | None, Flag("A Hugging Face dataset's split.", "NAME")] = None
    subset: Annotated[str | None, Flag("A Hugging Face dataset's configuration.", "NAME")] = None
    sheet: Annotated[str | None, Flag("A workbook's sheet.", "NAME")] = None
    language: Annotated[str | None, Flag("The data's language, such as en or de.", "CODE")] = None
    doc_wise: Annotated[bool, Flag("One text per document, not per sentence.")] = False
    skip_bad_rows: Annotated[bool, Flag("Leave out bad rows and count them, instead of stopping.")] = False
    keep_misaligned: Annotated[bool, Flag("Keep gold spans that end inside a word.")] = False
    raw_text: Annotated[bool, Flag("Test a CoNLL file's `# text =` lines, not its tokens.")] = False
    offsets: Annotated[str | None, Flag("What the data's offsets count, such as utf16 or bytes.", "UNIT")] = (
        None
    )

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
