"""JSON and JSON Lines: finding the records, whatever they are wrapped in."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files.structured import load_json, next_json
from probemark.data.files.tables import column_key
from probemark.data.files.text import Text, lines, unix_newlines
from probemark.data.shapes import names
from probemark.data.shapes.records import read_records
from probemark.errors import BadRow

Items = Iterator[tuple[int, Any]]

OPENS_JSON = re.compile(r"""\s*(?:\{\s*["}]|\[\s*\{\s*"|\[\s*\[\s*["\[{]|\[\s*\n\s*"|\[\s*\]\s*$)""")
_NEXT_VALUE = re.compile(r"\s*+,?+\s*+(?=\S)")
# The training format of spaCy 2, in which a tag of - or none at all marks an unlabelled token.
_SPACY_2 = "paragraphs[].sentences[].{tokens: tokens[].orth, ner: tokens[].[ner != '-' && ner || `-1`][]}"
_SPLITS = ("train", "test", "dev", "validation", "valid")


def read_json_text(text: Text, out: Collector) -> None:
    out.set_format("jsonl" if _has_a_value_per_line(text.head, out) else "json")
    if out.layout.format == "jsonl":
        out.expect(map(str.strip, text.lines()))
        read_records(_by_line(text, out), out)
    else:
        read_records(_by_value(unix_newlines(text.read()), out), out)


def _has_a_value_per_line(text: str, out: Collector) -> bool:
    """Any of the first lines may be the broken one, but those of an indented document are not whole."""
    first = list(islice(filter(str.strip, lines(text)), 5))
    if len(first) < 2:
        return out.options.format == "jsonl" or (
            ".jsonl" in out.source.lower()[-9:] and text.lstrip()[:1] == "{"
        )
    if re.match(r"\s*(?:\[\s*(?:\{.*,\s*)?$|/)", first[0]):
        return False
    whole = [line.strip()[0] + line.strip()[-1] in ("{}", "[]", '""') for line in first]
    return whole[0] or (2 * sum(whole) >= len(whole) and first[0].strip()[-1] not in "{[,")


def _by_line(text: Text, out: Collector) -> Items:
    for number, line in enumerate(text.lines(), 1):
        if line := line.strip():
            try:
                value = load_json(line.removesuffix(","))
            except BadRow as cause:
                out.bad(number, cause)
                continue
            for record in unpack(value, out) if "records" in out.options.paths else [value]:
                yield number, record


def _by_value(text: str, out: Collector) -> Items:
    values = _consecutive(text, 0, out)
    if len(first := list(islice(values, 2))) != 1:
        yield from chain(first, values)
        return
    document = first.pop()[1]
    items = unpack(document, out)
    if items is document and text.count("\n") >= len(items) > 0:
        del document, items
        yield from _consecutive(text[: text.rindex("]")], text.index("[") + 1, out)
        return
    out.unit = "record"
    yield from enumerate(items, 1)


def _consecutive(text: str, position: int, out: Collector) -> Items:
    """Values one after another, each with the line on which it starts."""
    line, counted = 1, 0
    while gap := _NEXT_VALUE.match(text, position):
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        try:
            value, position = next_json(text, counted)
        except BadRow as error:
            raise out.error(str(error), error.line or line) from None
        yield line, value


def unpack(document: Any, out: Collector) -> list[Any]:
    """The list of records in a document."""
    if path := out.options.paths.get("records"):
        with out.library("--field records cannot be applied"):
            found = path.search(document)
        if not isinstance(found, list | dict):
            raise out.error(f"--field records={path.expression} finds no records")
        return found if isinstance(found, list) else [found]
    if isinstance(document, list):
        is_spacy_2 = document and isinstance(document[0], dict) and "paragraphs" in document[0]
        return (is_spacy_2 and _from_spacy_2(document)) or document
    if not isinstance(document, Mapping):
        raise out.error("it holds no list of records. Name one with --field records=PATH.")
    if any(isinstance(document.get(name), list | dict) for name in _SPLITS):
        return unpack(document[choose_split(list(document), out)], out)
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        header = list(map(str, document["columns"]))
        return [
            dict(zip(header, row, strict=False)) if isinstance(row, list) else row for row in document["data"]
        ]
    by_key = {column_key(str(key)): value for key, value in document.items()}
    text = next((by_key[key] for key in (*names.TOKENS, "text") if key in by_key), None)
    if text is not None:
        return _from_columns(document, text, "text" in by_key and by_key["text"] is text, out)
    if isinstance(document.get("data"), dict):
        return [document] if "annotations" in document else unpack(document["data"], out)
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    lists = {key: value for key, value in lists.items() if not isinstance(value[0], str)} or lists
    if len(lists) == 1:
        return next(iter(lists.values()))
    if document and all(isinstance(value, dict) for value in document.values()):
        return list(document.values())
    return _from_columns(document, next(iter(lists.values()), None), False, out)


def _from_spacy_2(documents: list[Any]) -> list[Any]:
    import jmespath

    parts = enumerate(jmespath.search(_SPACY_2, one) or () for one in documents)
    return [{"doc_id": number, **sentence} for number, sentences in parts for sentence in sentences]


def _from_columns(document: Mapping[Any, Any], text: Any, is_prose: bool, out: Collector) -> list[Any]:
    """A list for each field, as pandas and datasets write it, or else a single record."""
    if isinstance(text, dict) and all(isinstance(column, dict) for column in document.values()):
        return [{name: column.get(row) for name, column in document.items()} for row in text]
    if not isinstance(text, list) or not text:
        return [document]
    if not isinstance(text[0], list) and not (is_prose and any(" " in str(item) for item in text)):
        return [document]
    columns = {name: value for name, value in document.items() if isinstance(value, list)}
    if any(len(own) != len(text) for name, own in columns.items() if column_key(str(name)) in names.ALL):
        raise out.error(f"its lists differ in length: {names.listed(list(map(str, columns)))}")
    columns = {name: column for name, column in columns.items() if len(column) == len(text)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def choose_split(available: list[str], out: Collector) -> str:
    wanted = out.options.split or ("test" if len(available) > 1 else available[0] if available else "")
    if wanted not in available:
        raise out.error(f"it has no split {wanted!r}. Choose with --split from: {names.listed(available)}.")
    out.detected["split"] = wanted
    return wanted
