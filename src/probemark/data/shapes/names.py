"""Finding a column by the name that it usually has, or that the user gave."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files.tables import column_key
from probemark.errors import shown

USUAL: dict[str, dict[str, Any]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
COLUMNS: dict[str, list[str]] = USUAL["columns"]
TOKENS, TEXT = COLUMNS["tokens"], COLUMNS["text"]
TAGS = [*COLUMNS["ner_tags"], *COLUMNS["other_tags"]]
WEIGHT = "sample_weight"
ALL = frozenset((*TOKENS, *TEXT, *TAGS, *COLUMNS["sentence_id"])) - {"data", "document", "content"}
NO_COLUMN = "none"
_PREDICTION = re.compile(r"(?:^|_)(?:preds?|predict(?:ed|ions?)|suggestions?)(?:_|$)")


def find(header: Sequence[str], wanted: Sequence[str]) -> int | None:
    keys = [column_key(name) for name in header]
    return next((keys.index(name) for name in wanted if name in keys), None)


def is_prediction(key: str) -> bool:
    return _PREDICTION.search(key) is not None


def without_predictions(header: Sequence[str], found: Sequence[int], out: Collector) -> list[int]:
    """Of the columns that hold labels, those that a model did not write."""
    gold = [position for position in found if not is_prediction(column_key(header[position]))]
    if left := [header[position] for position in found if position not in gold]:
        out.notices.append(f"Column {listed(left)} holds predictions, which are not gold. See --tag-column.")
    return gold


def wants_no_tags(out: Collector) -> bool:
    return str(out.options.tag_column or "").lower() == NO_COLUMN


def chosen(out: Collector, option: str, header: Sequence[str]) -> int | None:
    """The position of the column that an option names or numbers, if the option is set."""
    value = getattr(out.options, option)
    if value is None or (option == "tag_column" and wants_no_tags(out)):
        return None
    return _position(value, option, header, out)


def chosen_layers(out: Collector, header: Sequence[str]) -> list[int]:
    """As `chosen` for --tag-column, which may list several layers of nested entities: `3,4`."""
    value = out.options.tag_column
    if value is None or wants_no_tags(out):
        return []
    parts = [value] if value in header else str(value).split(",")
    return [_position(part, "tag_column", header, out) for part in parts]


def _position(value: str | int, option: str, header: Sequence[str], out: Collector) -> int:
    name = str(value).strip()
    if name in header:
        return header.index(name)
    if name.removeprefix("-").isdecimal() and len(name) < 9 and 0 < abs(int(name)) <= len(header):
        return int(name) - 1 if int(name) > 0 else len(header) + int(name)
    if (found := find(header, [column_key(name)])) is not None:
        return found
    advice = " Name a nested field with --field NAME=PATH." * ("." in name)
    flag = f"--{option.replace('_', '-')}"
    raise out.error(f"{flag} {shown(value)} is not a column. It has: {listed(header)}.{advice}")


def listed(header: Sequence[str]) -> str:
    named = [name if name.isprintable() and len(name) < 40 else shown(name) for name in header if name]
    return ", ".join(named[:20]) + (", ..." if len(named) > 20 else "")


def expected(out: Collector) -> set[str]:
    """The names by which a header can be recognised, with those that the user gave."""
    options = out.options
    given = (options.text_column, options.tag_column, options.sentence_column, options.group_column)
    keys = {column_key(str(name)) for name in given if name is not None}
    if options.label_column:
        keys |= {*COLUMNS["classes"], column_key(str(options.label_column))} - {"auto", "y"}
    return set(ALL) | {key for key in keys if not key.isdecimal() and key != NO_COLUMN}
