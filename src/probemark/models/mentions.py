"""Read the entities that a text generator listed, in any way that models write JSON, and find them."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from probemark.models.base import Entities
from probemark.text import Span
from probemark.text.labels import canonical, spelling
from probemark.text.scripts import inside_word

_TEXT_KEYS = ("text", "mention", "entity_text", "name", "word", "span", "value", "entity")
_TYPE_KEYS = ("type", "label", "entity_type", "entity_group", "category", "tag", "entity")
_OPENS = re.compile(r"[\[{]")
_TOKEN = re.compile(r"""[\[\]{}]|"(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\\n]|\\.)*+'""", re.DOTALL)
_NONE_FOUND = re.compile(
    r"\W*(none|(there (are|were) |i found )?no (named )?entities( (were |are )?(found|present))?"
    r"( in th(e|is) (text|sentence))?)\W*",
    re.IGNORECASE,
)
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


class Mention(NamedTuple):
    text: str
    label: str


def read_mentions(answer: str, types: Sequence[str]) -> list[Mention] | None:
    """The mentions in order, or None where reading the answer would take a guess."""
    if _NONE_FOUND.fullmatch(answer):
        return []
    lists: list[list[Mention]] = []
    singles: list[Mention] = []
    try:
        for piece in _bracketed(answer):
            value = _parse(piece)
            mentions = _mentions(value, types)
            # The form that the prompt shows, which some models repeat.
            if mentions == [Mention("...", "...")]:
                continue
            if _entity_fields(value):
                singles += mentions
            elif mentions not in lists:
                lists.append(mentions)
    except (ValueError, RecursionError):
        return None
    filled = [mentions for mentions in (*lists, singles) if mentions]
    if len(filled) == 1:
        named = [Mention(text, _label(label, types)) for text, label in filled[0] if text != "..."]
        return [mention for mention in named if mention.text and mention.label != "O"]
    # "PER: Ann, LOC: []" holds an empty list without being one.
    headed = re.search(rf"\b({'|'.join(map(re.escape, types))})\b[*`]*:", answer, re.IGNORECASE)
    return [] if lists and not filled and not headed else None


def _bracketed(answer: str) -> Iterator[str]:
    """Each outermost pair of brackets that may be JSON. One that never closes makes the answer unreadable."""
    at = 0
    while opening := _OPENS.search(answer, at):
        depth = 0
        for token in _TOKEN.finditer(answer, opening.start()):
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            if not depth:
                break
        else:
            raise ValueError
        at = token.end()
        piece = answer[opening.start() : at]
        if re.search("[\"':]", piece) or not piece[1:-1].strip():
            yield piece


def _parse(piece: str) -> Any:
    try:
        return json.loads(piece, strict=False, object_pairs_hook=_without_repeated_keys)
    except json.JSONDecodeError:
        pass
    # Python's literals cover single quotes and trailing commas.
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(piece, mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Dict):
                _without_repeated_keys([(ast.literal_eval(key), None) for key in node.keys if key])
        return ast.literal_eval(tree)
    except (SyntaxError, TypeError, MemoryError):
        raise ValueError from None


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A parser would keep the last of them, and so lose an entity."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError
    return fields


def _mentions(value: Any, types: Sequence[str]) -> list[Mention]:
    if isinstance(value, list | tuple):
        return [_mention(item, types) for item in value]
    if not isinstance(value, dict):
        raise ValueError
    for key, inner in value.items():
        if str(key).lower().endswith("entities"):
            return [] if inner is None else _mentions(inner, types)
    if fields := _entity_fields(value):
        return [_pair(*fields)]
    if any(_label(str(key), types) in types for key in value):
        return [_pair(text, label) for label, texts in value.items() for text in _listed(texts)]
    if all(isinstance(label, str) and _label(label, types) in types for label in value.values()):
        return [_pair(text, label) for text, label in value.items()]
    raise ValueError


def _listed(texts: object) -> list[object]:
    return texts if isinstance(texts, list) else [] if texts is None else [texts]


def _mention(item: Any, types: Sequence[str]) -> Mention:
    if fields := _entity_fields(item):
        return _pair(*fields)
    if isinstance(item, dict):
        item = next(iter(item.items())) if len(item) == 1 else None
    if isinstance(item, str) and len(types) == 1:
        return _pair(item, types[0])
    if not isinstance(item, list | tuple) or len(item) != 2:
        raise ValueError
    first, second = _pair(*item)
    if _label(second, types) in types:
        return Mention(first, second)
    if _label(first, types) in types:
        return Mention(second, first)
    raise ValueError


def _entity_fields(item: object) -> tuple[object, object] | None:
    fields = {str(key).lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
    text_key = next((key for key in _TEXT_KEYS if key in fields), None)
    type_key = next((key for key in _TYPE_KEYS if key in fields and key != text_key), None)
    return (fields[text_key], fields[type_key]) if text_key and type_key else None


def _pair(text: object, label: object) -> Mention:
    if type(text) is int:  # A year, written without quotes.
        text = str(text)
    if not isinstance(text, str) or not isinstance(label, str) or (text.strip() and not label.strip()):
        raise ValueError
    # An escape such as \ud83d on its own could not be saved as UTF-8.
    return Mention(*(part.strip().encode(errors="replace").decode() for part in (text, label)))


def _label(label: str, types: Sequence[str]) -> str:
    """The type that was asked for, however the model spelt it. Any other stays as it is."""
    for form in (str, spelling, canonical):
        for known in types:
            if form(known) == form(label):
                return known
    return label


def locate(text: str, mentions: Sequence[Mention]) -> Entities:
    """Mark each mention wherever it stands as whole words. Longer mentions choose first.

    Models often list a repeated name once, so all its exact occurrences count, and take its labels in
    order. One with none is looked for again without regard to case and spacing, and failing that is invented.
    """
    labels: dict[str, list[str]] = {}
    for mention in mentions:
        labels.setdefault(mention.text, []).append(mention.label)
    exact = {name: list(_exact(text, name)) for name in labels}
    spelt_as_listed = {place for places in exact.values() for place in places}
    folded = _fold(text) if not all(exact.values()) else ("", [])
    taken = bytearray(len(text))
    spans, invented = [], []
    for name in sorted(labels, key=len, reverse=True):
        places = exact[name] or list(_loose(text, folded, name))
        if not places:
            invented.append(name)
        given, used = labels[name], 0
        for start, end in places:
            # A loose match may be an ordinary word ("us" for "US"), so take no more than were listed.
            doubtful = not exact[name] and (used == len(given) or (start, end) in spelt_as_listed)
            if not doubtful and not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                spans.append(Span(start, end, given[min(used, len(given) - 1)]))
                used += 1
    return Entities(tuple(sorted(spans)), tuple(sorted(invented)))


def _starts(text: str, part: str) -> Iterator[int]:
    at = text.find(part) if part else -1
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def _exact(text: str, name: str) -> Iterator[tuple[int, int]]:
    for start in _starts(text, name):
        if not inside_word(text, start) and not inside_word(text, start + len(name)):
            yield start, start + len(name)


def _loose(text: str, folded: tuple[str, list[int]], name: str) -> Iterator[tuple[int, int]]:
    (plain, origins), wanted = folded, _fold(name)[0]
    for at in _starts(plain, wanted):
        start, end = origins[at], origins[at + len(wanted) - 1] + 1
        if (
            not inside_word(text, start)
            and not inside_word(text, end)
            and _fold(text[start:end])[0] == wanted
        ):
            yield start, end


def _fold(text: str) -> tuple[str, list[int]]:
    """The text without case, spaces or invisible characters, and where each character came from."""
    parts: list[str] = []
    origins: list[int] = []
    for at, char in enumerate(text.translate(_PLAIN_MARKS)):
        if not char.isspace() and unicodedata.category(char) != "Cf":
            parts.append(unicodedata.normalize("NFD", char.casefold()))
            origins += [at] * len(parts[-1])
    return "".join(parts), origins
