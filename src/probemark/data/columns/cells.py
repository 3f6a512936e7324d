"""Lists stored in a cell of text. Nothing here is evaluated."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from probemark.data.checks import BadRow, shown
from probemark.data.columns.tag_columns import is_integer, is_tag
from probemark.data.files import limits
from probemark.data.files.structured import JsonError, load_json

# Narrower than for reports: tokens such as @ann, -5 and -- are no danger, and a trainer needs them unchanged.
FORMULA = re.compile(
    r"'*\s*(?:=.|[+\-](?![+\-]*$|\d+(?:[.,]\d+)*$)|@.{0,200}?(?:\w\(|\|.{0,200}!))", re.DOTALL
)

_ITEM = re.compile(r"""\s*+(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^\s,'"\[\]{}]++))(?:\s*,|\s|$)""")
_OPENS_LIST = re.compile(r"""\[\s*(?:["'{\[(]|\]$)|\(\s*["'].*["']\s*,""")
_CURLY = re.compile("^[‘’“”][^\\s,]*[‘’“”](?:[\\s,]|$)")
_LITERAL_CHARACTERS = 1_000_000


def list_style(cells: Sequence[str]) -> str | None:
    """How most of a column's cells hold a list: "json", "python", or None if they do not."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    lists = [cell for cell in filled if _is_list(cell)]
    if not lists or 2 * len(lists) < len(filled):
        return None
    return "python" if any(re.match(r"[\[({\s]+'|\[\(", cell) for cell in lists) else "json"


def _is_list(cell: str) -> bool:
    if cell.startswith("{"):
        return cell.endswith("}") and cell[1:].lstrip()[:1] in ('"', "'")
    if len(cell) < 2 or cell[0] + cell[-1] not in ("[]", "()"):
        return False
    return bool(_OPENS_LIST.match(cell)) or (
        cell[0] == "[" and ("," in cell or _all_tags(cell[1:-1].split()))
    )


def _all_tags(items: Sequence[str]) -> bool:
    return all(is_tag(item) or is_integer(item) for item in items)


def parse_list(cell: str) -> Any:
    """Read a list as JSON, Python, NumPy or Spark prints it."""
    cell = cell.strip()
    if not cell:
        return None
    if cell[0] + cell[-1] not in ("[]", "()", "{}"):
        raise BadRow(f"{shown(cell)} is not a complete list")
    if not cell.startswith("['"):
        try:
            return load_json(cell)
        except JsonError as error:
            if str(error) == limits.TOO_DEEP:
                raise BadRow(str(error)) from None
    if cell[0] == "{" or cell[1:].lstrip()[:1] in ("[", "(", "{"):
        return _literal(cell)
    inner = cell[1:-1].strip()
    if inner[:1] in ("'", '"'):
        return _quoted_items(inner)
    if _CURLY.search(inner):
        raise BadRow(f"{shown(cell)} has curly quotes where a list needs straight ones")
    return re.split(r",\s" if ", " in inner else "," if "," in inner else r"\s+", inner) if inner else []


def _quoted_items(inner: str) -> list[str]:
    # Not literal_eval, which would join NumPy's ['New' 'York'] into one string.
    items, position = [], 0
    while position < len(inner):
        found = _ITEM.match(inner, position)
        if not found or (found[3] and not is_integer(found[3])):
            raise BadRow(f"the list cannot be read from {shown(inner[position:].strip())} on")
        item = found[1] or found[2] or found[3] or ""
        items.append(_literal(found[0].strip().removesuffix(",")) if "\\" in item else item)
        position = found.end()
    return items


def _literal(text: str) -> Any:
    if len(text) > _LITERAL_CHARACTERS:
        raise BadRow(f"a Python literal is longer than the limit of {_LITERAL_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, OverflowError):
        raise BadRow(f"{shown(text)} is not a valid list") from None


def separator_of(cells: Sequence[str]) -> str:
    """What parts the tags in cells such as `B-PER O` and `B-PER,O`."""
    return max(
        " ,;|",
        key=lambda mark: (
            sum(cell.count(mark) for cell in cells)
            + 0.5 * (mark != " " and any(mark in cell for cell in cells))
        ),
    )


def as_string(item: Any) -> str:
    """A token or tag. Programs that guess types turn some into numbers."""
    if isinstance(item, str):
        return item
    if isinstance(item, bool) or not isinstance(item, int | float) or not abs(item) < 1e300:
        raise BadRow(f"{shown(item)} is not a token or a tag")
    return str(item)


def format_list(items: Any, style: str) -> str:
    if style == "json":
        return json.dumps(items, ensure_ascii=False)
    return repr(items) if style == "python" else style.join(map(str, items))
