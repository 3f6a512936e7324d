"""Writing sentences in the format, columns and tag scheme of a dataset that was read."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from probemark.data import tags
from probemark.data.checks import overlap
from probemark.data.files import StrPath, atomic_write, read_text
from probemark.data.files.tables import csv_line, protect
from probemark.data.files.workbooks import write_sheet
from probemark.data.formats.conll import splitter, with_tag
from probemark.data.formats.docbin import docbin_bytes
from probemark.data.formats.standoff import pubtator_lines, write_brat
from probemark.data.loading import CONLL_SUFFIXES
from probemark.data.shapes import cells
from probemark.data.shapes.offsets import in_unit
from probemark.data.tokens import tokenise
from probemark.data.types import Dataset, Layout, Sentence
from probemark.errors import InputError, require, shown
from probemark.text import Span

_FORMATS = {f".{name}": name for name in ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "spacy")}
_FORMATS |= dict.fromkeys(CONLL_SUFFIXES, "conll")
_FORMATS |= {".ndjson": "jsonl", ".pubtator": "pubtator", ".ann": "brat"}
_TABLES = ("csv", "tsv", "xlsx")
_STAND_OFF = ("brat", "pubtator")
# What goes in a CoNLL column, such as part of speech, when a sentence no longer has its original tokens.
_FILLER = "_"
_BREAKS = str.maketrans("\t\r\n", "   ")
_as_json = partial(json.dumps, ensure_ascii=False)
_LIST_STYLES: dict[str, Callable[[Any], str]] = {"json": _as_json, "python": repr}


def write(path: StrPath, sentences: Iterable[Sentence], like: Dataset) -> None:
    """Write in `like`'s format, unless the extension names another. A final .gz compresses."""
    written = [sentence for sentence in sentences if sentence.text.strip()]
    layout = _fitted(_layout(path, like, any(map(overlap, written))), written, path)
    if layout.format == "brat":
        write_brat(Path(path), written)
        return
    content = _Writer(layout, like, path).content(written)
    with atomic_write(path, "wb") as stream:
        stream.write(gzip.compress(content, mtime=0) if str(path).lower().endswith(".gz") else content)


def _suffix(path: StrPath) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def _layout(path: StrPath, like: Dataset, nested: bool) -> Layout:
    layout, suffix = like.layout, _suffix(path)
    same = {"huggingface": "csv", "xml": "jsonl"}.get(layout.format, layout.format)
    if layout.format == "xml" and suffix == ".xml":
        raise InputError.at(path, None, "XML is not written. Write .jsonl.")
    # A CoNLL file called train.tsv gives a CoNLL file called more.tsv.
    wanted = same if suffix == _suffix(like.source) else _FORMATS.get(suffix, same)
    if wanted == layout.format and (layout.columns or layout.tag_key):
        return layout
    changed = replace(layout, format=wanted, header=True, list_styles={}, dialect=None, tag_key=None)
    changed.offsets, changed.inclusive_ends = "characters", False
    if wanted in _STAND_OFF or nested or layout.offsets == "tokens":
        changed.shape, changed.columns = "spans", []
    changed.delimiter = {"csv": ",", "tsv": "\t", "conll": "\t"}.get(wanted)
    # Only Parquet can carry the names of numbered tags.
    changed.tag_names = layout.tag_names if wanted == "parquet" else None
    if wanted == "conll":
        return replace(changed, shape="token rows", header=False, columns=[("1", "text"), ("2", "tags")])
    if changed.shape == "token rows" or not (layout.header and changed.columns):
        changed.shape = "tag lists" if changed.shape == "token rows" else changed.shape
        first, second = ("tokens", "ner_tags") if changed.shape == "tag lists" else ("text", "spans")
        changed.columns = [(first, "text"), (second, "tags")]
    if wanted in _TABLES and changed.shape != "text":
        changed.list_styles = {"tags": "json"} | ({"text": "json"} if changed.shape == "tag lists" else {})
    if wanted == "parquet":
        changed.span_keys = layout.span_keys or ("start", "end", "label")
    return changed


def _fitted(layout: Layout, sentences: Sequence[Sentence], path: StrPath) -> Layout:
    """Depart from the layout only where it could not hold these sentences."""
    layout = replace(layout, list_styles=dict(layout.list_styles))
    labelled = [sentence.entities is not None for sentence in sentences]
    labels = {span.label for sentence in sentences for span in sentence.entities or ()}
    if not any(labelled):
        layout.columns = [column for column in layout.columns if column[1] != "tags"]
    elif layout.format != "spacy" and all(role != "tags" for _, role in layout.columns):
        raise InputError.at(path, None, "the data's format has no place for labels. Write .jsonl or .conll.")
    elif not all(labelled) and layout.shape == "spans" and layout.format != "spacy" and not layout.dialect:
        raise InputError.at(path, None, "some sentences have no gold labels, which this format cannot show")
    if nested := next(filter(overlap, sentences), None):
        if layout.format == "spacy":
            layout.tag_key = layout.tag_key or "sc"  # where spaCy's span categoriser looks
        elif layout.shape != "spans":
            cause = f"one tag a token cannot hold the overlapping entities of {shown(nested.text)}"
            raise InputError.at(path, None, f"{cause}. Write spans: .jsonl, .csv or .spacy.")
    if layout.format == "brat" and (spaced := [label for label in labels if " " in label]):
        raise InputError.at(path, None, f"brat cannot hold the label {shown(min(spaced))}. Write .jsonl.")
    has_spaces = layout.tokens in ("spaced", "characters") or any(" " in label for label in labels)
    if has_spaces or any(map(_has_spaced_token, sentences)):
        layout.delimiter = "\t" if layout.delimiter == " " else layout.delimiter
        layout.list_styles = dict.fromkeys(layout.list_styles, "json")
    return layout


def _has_spaced_token(sentence: Sentence) -> bool:
    tokens = sentence.tokens or ()
    return sum(end - start for start, end in tokens) > len("".join(sentence.text.split()))


class _Writer:
    def __init__(self, layout: Layout, like: Dataset, path: StrPath) -> None:
        self.layout, self.path = layout, path
        self.pretokenised = (
            like.layout.shape in ("token rows", "tag lists") or like.layout.offsets == "tokens"
        )
        self.header = [name for name, _ in layout.columns]
        self.roles = [role for _, role in layout.columns]
        self.numbers = {name: number for number, name in enumerate(layout.tag_names or ())}
        # A CoNLL file is read again, for the columns that a Dataset does not keep.
        source = ""
        if layout.format == "conll" and not all(self.roles) and Path(like.source).is_file():
            source = read_text(like.source, like.detected.get("encoding"), lambda _: None)
        self.source_lines, (self.split, _) = source.split("\n"), splitter(source, layout.delimiter)

    def content(self, sentences: Sequence[Sentence]) -> bytes:
        kind = self.layout.format
        if kind == "spacy":
            return docbin_bytes(sentences, self.pretokenised, self.layout.tag_key)
        if kind == "parquet":
            return self._parquet(sentences)
        if kind == "xlsx":
            return write_sheet(self._table(sentences), self.path)
        return b"".join(line.encode("utf-8", "replace") for line in self._lines(sentences))

    def _lines(self, sentences: Sequence[Sentence]) -> Iterable[str]:
        kind, delimiter = self.layout.format, self.layout.delimiter or ","
        if kind == "text":
            return (" ".join(sentence.text.splitlines()) + "\n" for sentence in sentences)
        if kind == "pubtator":
            return pubtator_lines(sentences)
        rows = (map(str, row) for row in self._table(sentences))
        if kind == "conll":
            return (delimiter.join(row) + "\n" for row in rows)
        if kind in _TABLES:
            return (csv_line((protect(cell, cells.FORMULA) for cell in row), delimiter) for row in rows)
        records = (_as_json(self._record(row)) for row in self._rows(sentences) if row)
        return (f"{line}\n" for line in records) if kind == "jsonl" else ("[\n", ",\n".join(records), "\n]\n")

    def _table(self, sentences: Sequence[Sentence]) -> Iterator[Sequence[Any]]:
        if self.layout.header:
            yield self.header
        yield from self._rows(sentences)

    def _rows(self, sentences: Sequence[Sentence]) -> Iterator[list[Any]]:
        for number, sentence in enumerate(sentences, 1):
            if self.layout.shape != "token rows":
                values = self._values(sentence)
                yield [values[role] for role in self.roles]
                continue
            words, labels = self._tagged(sentence)
            shared = {"sentence": number, "group": sentence.group or ""}
            if self.layout.raw_text and self.layout.format == "conll":
                yield [f"# text = {sentence.text.translate(_BREAKS)}"]
            rows = zip(words, labels, self._source_rows(sentence.line, len(words)), strict=True)
            for index, (word, label, others) in enumerate(rows, 1):
                values = {**shared, "index": index, "text": word, "tags": label}
                if self.layout.tag_key is not None:
                    values["tags"] = with_tag(others[-1], self.layout.tag_key, label)
                yield [values.get(role, other) for role, other in zip(self.roles, others, strict=True)]
            if "sentence" not in self.roles:
                yield []

    def _source_rows(self, line: int, length: int) -> list[list[str]]:
        """The rows of the sentence that starts on `line`, if it has `length` whole ones, or else filler."""
        following = self.source_lines[line - 1 : line + length] if line else []
        rows = [[cell.strip() for cell in self.split(row)] for row in takewhile(str.strip, following)]
        is_whole = len(rows) == length and all(len(row) == len(self.roles) for row in rows)
        return rows if is_whole else [[_FILLER] * len(self.roles)] * length

    def _values(self, sentence: Sentence) -> dict[str, Any]:
        values: dict[str, Any] = {"text": sentence.text, "tags": None, "group": sentence.group or ""}
        if self.layout.shape == "tag lists":
            values["text"], values["tags"] = self._tagged(sentence)
        elif sentence.entities is not None:
            values["text"], values["tags"] = self._spans(sentence)
        for role, style in self.layout.list_styles.items():
            if isinstance(items := values[role], list):
                as_text = _LIST_STYLES.get(style)
                values[role] = as_text(items) if as_text else style.join(map(str, items))
        return values

    def _spans(self, sentence: Sentence) -> tuple[str | list[str], list[Any]]:
        layout, text, entities = self.layout, sentence.text, sentence.entities or ()
        words, counted = self._over_tokens(sentence) if layout.offsets == "tokens" else (None, list(entities))
        if layout.offsets in ("utf16", "bytes"):
            offsets = in_unit(text, layout.offsets)
            counted = [Span(offsets[start], offsets[end], label) for start, end, label in entities]
        spans = [
            _span(span._replace(end=span.end - layout.inclusive_ends), layout, text[start:end])
            for span, (start, end, _) in zip(counted, entities, strict=True)
        ]
        return words or text, spans

    def _over_tokens(self, sentence: Sentence) -> tuple[list[str], list[Span]]:
        text, entities = sentence.text, sentence.entities or ()
        offsets = tokenise(text, entities, sentence.tokens, self.pretokenised)
        if self.layout.tokens == "characters":
            offsets = tuple(pairwise(range(len(text) + 1)))
        elif self.layout.tokens == "spaced":
            offsets = tuple(pairwise(sorted({edge for token in offsets for edge in token})))
        starts = {start: position for position, (start, _) in enumerate(offsets)}
        ends = {end: position for position, (_, end) in enumerate(offsets, 1)}
        spans = [Span(starts[start], ends[end], label) for start, end, label in entities]
        return [text[start:end].translate(_BREAKS) for start, end in offsets], spans

    def _tagged(self, sentence: Sentence) -> tuple[list[str], list[Any]]:
        words, spans = self._over_tokens(sentence)
        if sentence.entities is None:
            return words, [-1 if self.numbers else "-1"] * len(words)
        labels = tags.encode(spans, len(words), self.layout.scheme)
        if self.layout.scheme == "IO" and tags.decode(labels) != spans:
            labels = tags.encode(spans, len(words), "IOB1")  # IO would merge two neighbours
        elif self.layout.bare_tags:
            labels = [tags.split(label)[1] or "O" for label in labels]
        if missing := self.numbers and set(labels) - set(self.numbers):
            raise InputError(f"{self.path}: the data's tag names lack {min(missing)}. Write .conll instead.")
        return words, [self.numbers[label] for label in labels] if self.numbers else labels

    def _record(self, row: list[Any]) -> Any:
        record = dict(zip(self.header, row, strict=True))
        by_role = {role: record[name] for name, role in self.layout.columns}
        spans = by_role.get("tags")
        if self.layout.dialect == "spaCy":
            return [by_role["text"], {"entities": spans or []}]
        if self.layout.dialect == "Prodigy":
            return {**record, "answer": "accept"}
        if self.layout.dialect == "Label Studio":
            record.pop("label", None)
            result = [
                {"from_name": "label", "to_name": "text", "type": "labels", "value": s} for s in spans or ()
            ]
            return {"data": record, "annotations": [] if spans is None else [{"result": result}]}
        return record

    def _parquet(self, sentences: Sequence[Sentence]) -> bytes:
        pyarrow, parquet = require("pyarrow", "datasets"), require("pyarrow.parquet", "datasets")
        table = pyarrow.Table.from_pylist([self._record(row) for row in self._rows(sentences) if row])
        if self.numbers:
            feature = {"feature": {"names": list(self.numbers), "_type": "ClassLabel"}, "_type": "List"}
            features = {name: feature for name, role in self.layout.columns if role == "tags"}
            stored = json.dumps({"info": {"features": features}})
            table = table.replace_schema_metadata({"huggingface": stored})
        sink = pyarrow.BufferOutputStream()
        parquet.write_table(table, sink)
        return bytes(sink.getvalue())


def _span(span: Span, layout: Layout, quote: str) -> Any:
    keys = layout.span_keys
    if keys is None:
        return [span.label, span.start, span.end] if layout.label_first else list(span)
    if keys[2] == "labels":  # Label Studio
        return {keys[0]: span.start, keys[1]: span.end, "text": quote, "labels": [span.label]}
    return dict(zip(keys, span, strict=True))
