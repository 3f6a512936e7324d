"""What a cell holds: a tag, a span, or a list of either. Nothing here is evaluated."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from probemark.data import tags
from probemark.data.collector import Collector
from probemark.data.files import limits
from probemark.data.files.structured import load_json
from probemark.data.files.tables import column_key
from probemark.data.shapes.names import USUAL
from probemark.data.tokens import SPECIAL_TOKENS
from probemark.errors import BadRow, shown

# Narrower than for reports: tokens such as @ann, -5 and -- are no danger, and a trainer needs them unchanged.
FORMULA = re.compile(
    r"'*\s*(?:=.|[+\-](?![+\-]*$|\d+(?:[.,]\d+)*$)|@.{0,200}?(?:\w\(|\|.{0,200}!))", re.DOTALL
)

_ITEM = re.compile(r"""\s*+(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^\s,'"\[\]{}]++))(?:\s*,|\s|$)""")
_OPENS_LIST = re.compile(r"""\[\s*(?:["'{\[(]|\]$)|\(\s*["'].*["']\s*,""")
_CURLY = re.compile("^[‘’“”][^\\s,]*[‘’“”](?:[\\s,]|$)")
_LITERAL_CHARACTERS = 1_000_000
Kind = Literal["tags", "bare tags", "ids", "grammar", "other"]

_TYPE = re.compile(r"\w(?:[\w\-./:&'+()$ ]{0,98}[\w)$+])?")
_SECOND_TAG = re.compile(r"[ +/:](?:[BI]-\w|O(?: |$))")
_INTEGER = re.compile(r"-?[0-9]{1,9}(?:\.0)?")
_GRAMMAR = frozenset(USUAL["tags"]["parts_of_speech"])
_CHUNKS, _USUAL_TYPES = USUAL["tags"]["chunks"], USUAL["tags"]["entity_types"]
_UNLABELLED_IDS = (-1, -100)
_PIECE_TAGS = ("X", *SPECIAL_TOKENS)
# What --field can name in a span.
PARTS = ("start", "end", "length", "label", "mention", "keep")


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
    if _OPENS_LIST.match(cell):
        return True
    return cell[0] == "[" and ("," in cell or all(is_tag(x) or is_integer(x) for x in cell[1:-1].split()))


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
        except BadRow as error:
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
            return plain(ast.literal_eval(text))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, OverflowError):
        raise BadRow(f"{shown(text)} is not a valid list") from None


def plain(value: Any) -> Any:
    """Arrays and objects, such as dataclasses, as the lists and mappings that JSON would give."""
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set) and not hasattr(value, "_fields"):
        return list(map(plain, value))
    fields = getattr(value, "_fields", None) or getattr(value, "__dataclass_fields__", None)
    fields = fields or [name for name in getattr(value, "__dict__", ()) if not name.startswith("_")]
    return {name: plain(getattr(value, name)) for name in fields} or value


def separator_of(cells: Sequence[str]) -> str:
    """What parts the tags in cells such as `B-PER O` and `B-PER,O`."""
    counts = {mark: sum(cell.count(mark) for cell in cells) for mark in " ,;|"}
    return max(counts, key=lambda mark: (counts[mark], bool(counts[mark]) and mark != " "))


def as_string(item: Any) -> str:
    """A token or tag. Programs that guess types turn some into numbers."""
    if isinstance(item, str):
        return item
    if isinstance(item, bool) or not isinstance(item, int | float) or not abs(item) < 1e300:
        raise BadRow(f"{shown(item)} is not a token or a tag")
    return str(item)


@lru_cache(maxsize=4096)
def is_tag(value: str) -> bool:
    """Whether this is O or a tag with a prefix."""
    prefix, label = tags.split(value)
    return prefix == "O" or bool(prefix and _TYPE.fullmatch(label) and not _SECOND_TAG.search(label))


def is_integer(value: str) -> bool:
    return _INTEGER.fullmatch(value) is not None


def kind_of(values: Sequence[str]) -> Kind:
    """What a column holds, judged by most of its values so that a few bad rows do not hide it."""
    counts = Counter(value for value in values if value)
    total = counts.total()
    inside = Counter({value: n for value, n in counts.items() if value not in ("O", "o", "_", "-")})
    prefixed = Counter({value: n for value, n in inside.items() if is_tag(value)})
    # A lone B or I is also a word, so it counts only where nearly everything is a tag.
    if typed := any(len(value) > 1 for value in prefixed):
        # Beside real tags, these mark word pieces and special tokens.
        inside = Counter({value: n for value, n in inside.items() if value not in _PIECE_TAGS})
    named = Counter({value: n for value, n in inside.items() if any(map(str.isalnum, value))})
    grammar = sum(n for value, n in named.items() if value in _GRAMMAR or tags.split(value)[1] in _CHUNKS)
    if grammar > 0.7 * named.total():
        return "grammar"
    outside = counts["O"] + counts["o"]
    if not inside:
        return "tags" if outside else "other"
    if prefixed.total() >= (0.5 if typed else 0.8) * inside.total() or (typed and 2 * outside >= total):
        return "tags" if outside or typed or len(prefixed) > 1 else "other"
    if sum(n for value, n in counts.items() if is_integer(value)) >= 0.9 * total:
        return "ids"
    usual = sum(n for value, n in inside.items() if value in _USUAL_TYPES)
    words = sum(n for value, n in inside.items() if _TYPE.fullmatch(value) and " " not in value)
    if words >= 0.8 * inside.total() and (4 * counts["O"] >= total or 2 * usual > inside.total()):
        return "bare tags"
    return "other"


def outermost(columns: Mapping[str, Sequence[str]], out: Collector) -> str:
    """Of several tag columns, the one whose entities enclose the others'."""
    spans = {
        name: tags.decode([tag if tag.strip("_-") else "O" for tag in column])
        for name, column in columns.items()
    }
    outer = max(spans, key=lambda name: sum(span.end - span.start for span in spans[name]))
    places = {span[:2] for span in spans[outer]}
    for name, inner in spans.items():
        if inner and inner != spans[outer] and 2 * sum(span[:2] in places for span in inner) > len(inner):
            first, second = sorted((outer, name), key=list(spans).index)
            raise out.error(
                f"columns {first} and {second} both hold entity tags, and neither is nested in the other. "
                "Choose the gold one with --tag-column."
            )
    return outer


class TagReader:
    """Turns the cells of one column into tags. None stands for an unlabelled token."""

    def __init__(self, sample: Sequence[str], names: Sequence[str] | None, out: Collector) -> None:
        kind = kind_of(sample)
        numbers = {int(float(value)) for value in sample if is_integer(value)}
        if kind == "ids" and names is None and numbers - set(_UNLABELLED_IDS):
            raise out.error(
                "the tags are numbers. Give their names in order, as in --tag-names O,B-PER,I-PER"
            )
        self.names = names
        self.numbered = kind == "ids"
        self.prefixed = kind == "tags"
        if self.numbered and names:
            out.layout.tag_names = tuple(names)
        # Some corpora write _ or - for O. Beside O, they would mean something else.
        self._outside = () if "O" in sample else ("_", "-")
        self.known: dict[str, str | None] = {"O": "O"}
        if out.layout.tokens == "pieces":
            self.known |= dict.fromkeys((*_PIECE_TAGS, "-100"), "O")

    def read(self, cell: str) -> str | None:
        if cell not in self.known:
            self.known[cell] = self._parse(cell.strip())
        return self.known[cell]

    def accepts(self, cell: str) -> bool:
        """Whether this is surely a tag. Any word could be a bare tag, so only those seen before count."""
        return cell in self.known or is_tag(cell) or (self.numbered and is_integer(cell))

    def _parse(self, value: str) -> str | None:
        if not value:
            raise BadRow("a tag is missing")
        if is_integer(value):
            return self._named(int(float(value)))
        if value in self._outside:
            return "O"
        if is_tag(value) or (not self.prefixed and not self.numbered and _TYPE.fullmatch(value)):
            return "O" if value == "o" else value
        hint = ". It marks word pieces, which must be joined into words" * (value == "X")
        raise BadRow(f"{shown(value)} is not a tag such as O or B-PER{hint}")

    def _named(self, number: int) -> str | None:
        if number in _UNLABELLED_IDS:
            return None
        if self.names is None:
            raise BadRow(f"the tag is the number {number}" + (", not the letter O" if number == 0 else ""))
        if not 0 <= number < len(self.names):
            raise BadRow(f"tag {number} has no name: the {len(self.names)} names are numbered from 0")
        return self.names[number]


class Annotation(NamedTuple):
    """A span as a file gives it, in whatever unit, with the text that it says it covers."""

    start: int
    end: int
    label: str
    quote: str | None = None
    place: str | None = None
    keep: bool = False


class Keys(NamedTuple):
    start: str
    end: str
    label: str
    quote: str
    keep: str


def unwrap(value: Any) -> Any:
    """spaCy's training data keeps the list under `entities`, and TAB has a list for each annotator."""
    if not isinstance(value, dict):
        return value
    if value and all(isinstance(one, dict) and "entity_mentions" in one for one in value.values()):
        lists = [one["entity_mentions"] for one in value.values()]
        return [span for spans in lists for span in (spans if isinstance(spans, list) else [spans])]
    return value.get("entities", value)


def keys_of(item: Any) -> Keys | None:
    """Where an object has the parts of a span, if it has a start, an end and a label."""
    return _keys(tuple(item)) if isinstance(item, dict) else None


@lru_cache(maxsize=256)
def _keys(names: tuple[Any, ...]) -> Keys | None:
    known = {column_key(str(name)).replace("_", ""): name for name in names}
    parts = (USUAL["span_parts"][part] for part in Keys._fields)
    keys = Keys(*(next((known[key] for key in part if key in known), "") for part in parts))
    return keys if all(keys[:3]) else None


def positions_of(item: Any) -> tuple[int, int] | None:
    """Where a list such as [0, 4, "PER"] or ["PER", 0, 4, 0.9] has its start, and its label."""
    if not isinstance(item, list) or len(item) not in (3, 4):
        return None
    if isinstance(item[0], str) and not item[0].strip().isdecimal() and not isinstance(item[2], str):
        start = 2 if isinstance(item[1], str) and len(item) == 4 else 1
        return start, 3 if start == 1 and isinstance(item[-1], str) else start - 1
    return 0, 2


def is_span(item: Any) -> bool:
    if at := positions_of(item):
        return str(item[at[0]]).isdecimal() and isinstance(item[at[1]], str)
    return keys_of(item) is not None


def search(path: Any, value: Any) -> Any:
    """What a compiled JMESPath finds."""
    try:
        return path.search(value)
    except (ValueError, TypeError) as error:
        raise BadRow(f"--field {shown(path.expression)} cannot be applied: {type(error).__name__}") from None


def with_parts(item: Any, paths: Mapping[str, Any]) -> Any:
    """A span with the parts that --field names."""
    named = {name: search(paths[name], item) for name in PARTS if name in paths}
    return {**(item if isinstance(item, dict) else {}), **named} if named else item


def read_spans(value: Any, paths: Mapping[str, Any] | None = None, offset: Any = 0) -> list[Annotation]:
    """`offset` is where the text starts in the document that the spans count from."""
    if not isinstance(value := unwrap(value), list):
        raise BadRow(f"{shown(value)} is not a list of spans. Name one with --field entities=PATH.")
    spans = [_annotation(with_parts(item, paths) if paths else item) for item in value]
    if shift := _offset(offset or 0):
        return [span._replace(start=span.start - shift, end=span.end - shift) for span in spans]
    return spans


def _annotation(item: Any) -> Annotation:
    if keys := keys_of(item):
        start, end, label, quote, keep = map(item.get, keys)
        end = _offset(start) + _offset(end) if keys.end.lower() == "length" else end
    elif at := positions_of(item):
        start, end, label, quote, keep = item[at[0]], item[at[0] + 1], item[at[1]], None, item[-1]
    else:
        raise BadRow(f"{shown(item)} is not a span. Name its start, end and label, as in --field start=PATH.")
    label = label[0] if isinstance(label, list) and len(label) == 1 else label
    span = annotation(start, end, label, quote if isinstance(quote, str) and quote else None)
    is_flag = keys and keys.keep.lower() == "keep" and str(keep).lower() in ("true", "yes", "1")
    says_keep = any(
        isinstance(word, str) and column_key(word) in ("keep", "no_mask") for word in (keep, label)
    )
    return span._replace(keep=True) if is_flag or says_keep else span


def annotation(start: Any, end: Any, label: Any, quote: str | None, place: str | None = None) -> Annotation:
    if not isinstance(label, str) or not label.strip() or not label.strip().isprintable():
        raise BadRow(f"a span needs one label, given by name, not {shown(label)}", place)
    return Annotation(_offset(start), _offset(end), label.strip(), quote, place)


def _offset(value: Any) -> int:
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,11}(?:\.\d+)?(?:E\+\d\d?)?\s*", value):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12 and not value % 1:
        return int(value)
    raise BadRow(f"the offset {shown(value)} is not a whole number")
