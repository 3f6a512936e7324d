"""Hide the parts of a text that a perturbation must leave alone.

A masked text has the length of the original, so a match in it is a place that is safe to edit.
"""

import re
from collections.abc import Callable, Iterable

from probemark.data.types import Sentence
from probemark.text import Edit
from probemark.text.labels import canonical

# An address is no word at all. An entity becomes a capitalised word that no English table holds,
# which also shields the rest of a word that it covers only in part.
ADDRESS, ENTITY = "\ufffc", "Ω"
# `\w` leaves out combining accents, which would cut a decomposed "résumé" into three words.
ACCENTS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
WORD = re.compile(rf"[\w{ACCENTS}]+")

_MAY_HOLD_ADDRESS = re.compile(r"[@#]|://|\.[A-Za-z]{2}")
_ADDRESSES = re.compile(
    r"""(?:(?:https?|ftp)://|www\.)[!-~]*[a-z0-9/=_]
    | (?<![a-z0-9_.+-]) [a-z0-9_.+-]++ @ [a-z0-9-]++ (?:\.[a-z0-9-]++)*
    | [@#]\ ?[a-z0-9_]\w*  # tokenisers split a handle from its sign
    | (?<![a-z0-9_.-]) (?:[a-z0-9_-]++\.)+ (?:com|org|net|edu|gov|info|io|co|ly|uk|de)\b
      (?:/[!-~]*[a-z0-9/=_])?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAME_LABELS = frozenset({"PER", "LOC", "ORG", "MISC"})
_QUANTITY_LABELS = frozenset({"AGE", "CARDINAL", "DATE", "DURATION", "NUMBER", "QUANTITY", "TIME"})


def is_proper_name(label: str) -> bool:
    return canonical(label) in _NAME_LABELS


def is_not_quantity(label: str) -> bool:
    """A number in an age or a date may change; one in "Apollo 11" may not."""
    return canonical(label) not in _QUANTITY_LABELS


def mask_addresses(text: str) -> str:
    """Hide URLs, e-mail addresses, handles and hashtags, in which one letter changes what is meant."""
    if not _MAY_HOLD_ADDRESS.search(text):
        return text
    return _ADDRESSES.sub(lambda match: ADDRESS * len(match[0]), text)


def mask_entities(sentence: Sentence, hide: Callable[[str], bool] | None = None) -> str:
    """Hide addresses and gold entities: all of them, or those whose label `hide` accepts."""
    text = mask_addresses(sentence.text)
    if not sentence.entities:
        return text
    return _cover(text, (span[:2] for span in sentence.entities if hide is None or hide(span.label)))


def gold_edges(sentence: Sentence) -> set[int]:
    return {edge for span in sentence.entities or () for edge in span[:2]}


def straddles_edge(start: int, end: int, edges: set[int]) -> bool:
    return bool(edges) and not edges.isdisjoint(range(start + 1, end))


def clear_of_edges(edits: Iterable[Edit], edges: set[int]) -> list[Edit]:
    return [edit for edit in edits if not straddles_edge(edit.start, edit.end, edges)]


def _cover(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in sorted(ranges):
        if end > done:
            start = max(start, done)
            parts += (text[done:start], ENTITY * (end - start))
            done = end
    return "".join(parts) + text[done:]
