"""What a user can tell the readers. Whatever is left as None is guessed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from probemark.data.tags import scheme_name
from probemark.errors import InputError
from probemark.settings import Flag

FORMATS = (
    *("conll", "csv", "tsv", "xlsx", "json", "jsonl", "parquet"),
    *("spacy", "brat", "pubtator", "xml", "text", "huggingface"),
)
OFFSETS = ("characters", "utf16", "bytes", "lf", "inclusive", "exclusive")
_FORMAT_ALIASES = {"txt": "text", "docbin": "spacy", "hf": "huggingface", "iob": "conll", "excel": "xlsx"}
_FORMAT_ALIASES |= {"conllu": "conll", "ann": "brat"}
DELIMITERS = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}

Column = str | int | None


@dataclass
class ReadOptions:
    """A column is given by its name or by its number, counted from 1."""

    format: Annotated[str | None, Flag("Such as conll, csv, jsonl, brat, xml or text.", "NAME")] = None
    encoding: Annotated[str | None, Flag("The text encoding, such as cp1251.", "NAME")] = None
    delimiter: Annotated[str | None, Flag("Between columns: a character, tab or space.", "CHAR")] = None
    text_column: Annotated[Column, Flag("The text or tokens, by name or number from 1.", "COLUMN")] = None
    tag_column: Annotated[Column, Flag("The tags or spans, or none.", "COLUMN")] = None
    label_column: Annotated[Column, Flag("Each text's class, or auto, or none.", "COLUMN")] = None
    sentence_column: Annotated[Column, Flag("Which sentence each token is in.", "COLUMN")] = None
    group_column: Annotated[Column, Flag("Each text's group, for fairness tests.", "COLUMN")] = None
    fields: Annotated[
        Mapping[str, str] | None,
        Flag("A nested field by its JMESPath, such as text=doc.body.", "NAME=PATH", "field"),
    ] = None
    finished: Annotated[
        str | int | None, Flag("The rows whose labelling is done: all, nonempty, or the first N.", "ROWS")
    ] = None
    tag_names: Annotated[Sequence[str] | None, Flag("Names for numbered tags.", "O,B-PER,...")] = None
    scheme: Annotated[str | None, Flag("Read tags strictly in this scheme, such as IOB2.", "NAME")] = None
    split: Annotated[str | None, Flag("A Hugging Face dataset's split.", "NAME")] = None
    subset: Annotated[str | None, Flag("A Hugging Face dataset's configuration.", "NAME")] = None
    sheet: Annotated[str | None, Flag("A workbook's sheet.", "NAME")] = None
    language: Annotated[str | None, Flag("The data's language, such as en or de.", "CODE")] = None
    doc_wise: Annotated[bool, Flag("One text per document, not per sentence.")] = False
    skip_bad_rows: Annotated[bool, Flag("Leave out bad rows and count them, instead of stopping.")] = False
    keep_misaligned: Annotated[bool, Flag("Keep gold spans that end inside a word.")] = False
    raw_text: Annotated[bool, Flag("Test a CoNLL file's `# text =` lines, not its tokens.")] = False
    offsets: Annotated[str | None, Flag("What the data's offsets count, such as utf16.", "UNIT")] = None

    def __post_init__(self) -> None:
        if self.format:
            name = self.format.strip().lower()
            self.format = _one_of("format", _FORMAT_ALIASES.get(name, name), FORMATS)
        if self.delimiter:
            self.delimiter = DELIMITERS.get(self.delimiter.lower(), self.delimiter)
            if len(self.delimiter) != 1 or self.delimiter in '"\r\n':
                raise InputError("--delimiter: give one character, or tab, space, comma, semicolon or pipe")
        if self.offsets:
            self.offsets = _one_of("offsets", self.offsets.strip().lower().replace("-", ""), OFFSETS)
        if (rows := str(self.finished).strip().lower().replace(",", "")).isdecimal():
            self.finished = int(rows[:18])
        elif self.finished is not None:
            self.finished = _one_of("finished", rows.replace("-", ""), ("all", "nonempty", "a number"))
        if self.scheme:
            self.scheme = scheme_name(self.scheme)
        if self.tag_names is not None:
            names = self.tag_names.split(",") if isinstance(self.tag_names, str) else self.tag_names
            self.tag_names = tuple(str(name).strip() for name in names)
        self.paths = {name: _compiled(name, path) for name, path in (self.fields or {}).items()}


def _one_of(flag: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise InputError(f"--{flag}: {value!r} is not one of {', '.join(choices)}")
    return value


def _compiled(name: str, path: str) -> Any:
    import jmespath

    try:
        return jmespath.compile(path)
    except ValueError:
        cause = 'is not a JMESPath, such as a.b[].c. Put a key with a space or a hyphen in "double quotes".'
        raise InputError(f"--field {name}: {path!r} {cause}") from None
