"""Tag schemes: from one tag per token to spans over token positions, and back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from probemark.errors import InputError
from probemark.text import Span

UNTYPED = "_"
SCHEMES = ("IOB2", "IOB1", "IOE2", "IOE1", "BIOES", "BILOU", "BMES", "IO")
_ALIASES = {"BIO": "IOB2", "IOB": "IOB2", "IOBES": "BIOES", "BILUO": "BILOU", "BMEO": "BMES", "BMEOS": "BMES"}
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_PREFIXED = re.compile(r"([BIMELSUbimelsu])-(.+)|([BIMELSU])_(.+)|([BIELSU])", re.DOTALL)
_SUFFIXED = re.compile(r"(.+)-([BI])", re.DOTALL)
# The prefixes of an entity's first, middle and last token, and of an entity of one token.
_PREFIXES = {
    "IOB2": ("B", "I", "I", "B"),
    "IOB1": ("I", "I", "I", "I"),
    "IOE2": ("I", "I", "E", "E"),
    "IOE1": ("I", "I", "I", "I"),
    "BIOES": ("B", "I", "E", "S"),
    "BILOU": ("B", "I", "L", "U"),
    "BMES": ("B", "M", "E", "S"),
    "IO": ("I", "I", "I", "I"),
}


def scheme_name(name: str) -> str:
    scheme = _ALIASES.get(name.strip().upper(), name.strip().upper())
    if scheme not in SCHEMES:
        raise InputError(f"--scheme: {name!r} is not one of {', '.join(SCHEMES)}")
    return scheme


@lru_cache(maxsize=4096)
def split(tag: str) -> tuple[str, str]:
    """A tag's prefix and type. The prefix is O outside an entity, and empty for a bare type name."""
    if tag in ("O", "o"):
        return "O", ""
    if found := _PREFIXED.fullmatch(tag):
        return (found[1] or found[3] or found[5]).upper(), found[2] or found[4] or UNTYPED
    if found := _SUFFIXED.fullmatch(tag):
        return found[2], found[1]
    return "", tag


def decode(tags: Sequence[str], scheme: str | None = None) -> list[Span]:
    """The entities of one sentence.

    Without a scheme, any mix of schemes is read and a broken sequence is repaired, as conlleval does.
    With one, only entities that are well formed in that scheme are kept.
    """
    spans = []
    start, current = 0, None
    for position, tag in enumerate(tags):
        if tag == "O" and current is None:
            continue
        prefix, label = split(tag)
        role = _ROLES.get(prefix, prefix)
        if current is not None and (label != current or role in ("B", "S")):
            spans.append(Span(start, position, current))
            current = None
        if current is None and role != "O":
            start, current = position, label
        if role in ("E", "S"):
            spans.append(Span(start, position + 1, label))
            current = None
    if current is not None:
        spans.append(Span(start, len(tags), current))
    return spans if scheme is None else _well_formed(tags, spans, scheme_name(scheme))


def _well_formed(tags: Sequence[str], spans: list[Span], scheme: str) -> list[Span]:
    found = [split(tag)[0] or "I" for tag in tags]
    wanted = [split(tag)[0] for tag in encode(spans, len(tags), scheme)]
    return [span for span in spans if found[span.start : span.end] == wanted[span.start : span.end]]


def encode(spans: Iterable[Span], length: int, scheme: str = "IOB2") -> list[str]:
    """Tags for spans over token positions, which must not overlap. IO cannot keep neighbours apart."""
    scheme = scheme_name(scheme)
    first, middle, last, single = _PREFIXES[scheme]
    tags = ["O"] * length
    previous = Span(0, 0, "")
    for span in sorted(spans):
        start, end, label = span
        if not previous.end <= start < end <= length:
            raise ValueError(f"{span} overlaps another span or lies outside {length} tokens")
        suffix = "" if label == UNTYPED and scheme != "BMES" else f"-{label}"
        prefixes = single if end - start == 1 else first + middle * (end - start - 2) + last
        tags[start:end] = [prefix + suffix for prefix in prefixes]
        if previous.end == start and previous.label == label:
            if scheme == "IOB1":
                tags[start] = "B" + suffix
            elif scheme == "IOE1":
                tags[start - 1] = "E" + suffix
        previous = span
    return tags


def guess_scheme(edges: Counter[tuple[str, str]], touching: int) -> str:
    """The scheme of a corpus, from how many entities have each pair of first and last prefix.

    `touching` counts those that directly follow one of their own type, where IOB1 too writes B.
    """
    prefixes = {prefix for pair in edges for prefix in pair}
    most = edges.total() / 2

    def share(wanted: str, side: int) -> int:
        return sum(count for pair, count in edges.items() if pair[side] and pair[side] in wanted)

    if share("LU", 1) > most:
        return "BILOU"
    if share("ES", 1) > most:
        return "BIOES" if prefixes & {"B", "S"} else "IOE2"
    if not edges or (share("B", 0) >= most and share("B", 0) > touching):
        return "IOB2"
    if "E" in prefixes:
        return "IOE1"
    return "IOB1" if "B" in prefixes else "IO"


def count_repairs(edges: Counter[tuple[str, str]], scheme: str) -> int:
    """How many entities open or close with a prefix that their scheme does not allow there."""
    if scheme in ("IO", "IOB1", "IOE1"):
        return 0
    first, _, last, single = _PREFIXES[scheme]
    return edges.total() - sum(edges[pair] for pair in {(first, last), (single, single)})
