"""From tokens, or a tokenizer's word pieces, to text, and back."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from operator import add
from typing import Literal

from probemark.text import Span
from probemark.text.scripts import UNSPACED, inside_word, unspaced

Offsets = tuple[tuple[int, int], ...]

_MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u200c\u200d\ufe0f"
_LETTER = f"(?:[^\\W{UNSPACED}]|[{_MARKS}])"
_TOKEN = re.compile(f"{_LETTER}+(?:(?:['’\\-]|(?<=\\d)[.,:](?=\\d)){_LETTER}+)*|\\S[{_MARKS}]*")
_WORD = re.compile(r"\S+")
# WordPiece marks the inside of a word, SentencePiece and byte-level BPE its start, and subword-nmt a cut.
PIECE = re.compile(r"##\w|\w+@@$")
SPECIAL_TOKENS = frozenset({"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>"})
_STARTS = ("▁", "Ġ")
_PIECE_MARK = re.compile(r"^(?:##(?=.)|[▁Ġ])|@@$")
# Matching is quadratic, and is needed only where the tokens do not spell the text.
_LONGEST_MATCHED = 2000
_LEAST_LIKENESS = 0.6


def join(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and each token's place in it."""
    text = " ".join(tokens)
    lengths = list(map(len, tokens))
    if text.isascii() or not unspaced(text):
        starts = list(map(add, accumulate(lengths, initial=0), range(len(tokens))))
    else:
        spaced = [token + gap for token, gap in zip(tokens, _gaps(tokens), strict=True)]
        text = "".join(spaced)
        starts = list(accumulate(map(len, spaced[:-1]), initial=0))
    return text, list(zip(starts, map(add, starts, lengths), strict=True))


def _gaps(tokens: Sequence[str]) -> list[str]:
    """Chinese has spaces only between foreign words; English that quotes Chinese keeps its own."""
    foreign = [token for token in tokens if token[0].isalpha() and not unspaced(token)]
    native = sum(bool(unspaced(token)) for token in tokens) > len(foreign)
    by_character = native and all(len(token) == 1 for token in tokens)

    def spaced(left: str, right: str) -> bool:
        if native:
            return not by_character and (left + right).isalnum() and not unspaced(left + right)
        return not (unspaced(left) and unspaced(right))

    return [" " if spaced(left[-1], right[0]) else "" for left, right in pairwise(tokens)] + [""]


def join_spaced(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """As `join`, where the text's spaces are tokens too. Those get no place, and may have been emptied."""
    parts = [token.strip() or token or " " for token in tokens]
    places = zip(parts, pairwise(accumulate(map(len, parts), initial=0)), strict=True)
    return "".join(parts), [place for part, place in places if part.strip()]


def kind_of_tokens(
    sample: Sequence[str], labels: Sequence[str]
) -> Literal["words", "spaced", "characters", "pieces"]:
    """How a file cuts its texts, judged by a run of its tokens and their tags."""
    if are_pieces(sample, labels):
        return "pieces"
    words = [token.strip() for token in sample]
    blanks = words.count("")
    if blanks and 10 * sum(len(word) > 1 for word in words) <= len(words):
        return "characters"
    edges = (left[-1] + right[0] for left, right in pairwise(words) if left and right)
    return "spaced" if blanks > 4 * sum(edge.isalnum() and not unspaced(edge) for edge in edges) else "words"


def splits_a_word(text: str, at: int) -> bool:
    """Annotators do part a number from its unit, as in "5kg"."""
    return inside_word(text, at) and text[at - 1].isdigit() == text[at].isdigit()


def tokenise(text: str, spans: Iterable[Span], known: Offsets | None, pretokenised: bool) -> Offsets:
    """Tokens that cover all but white space and that no span's edge cuts."""
    if known is None:
        pattern = _WORD if pretokenised and not unspaced(text) else _TOKEN
        known = tuple(found.span() for found in pattern.finditer(text))
    edges = {edge for span in spans for edge in span[:2]}
    cuts = sorted({0, len(text), *edges, *(edge for token in known for edge in token)})
    whole = {token for token in known if text[token[0] : token[1]] == text[token[0] : token[1]].strip()}
    tokens = []
    for start, end in pairwise(cuts):
        if (start, end) in whole and start < end:
            tokens.append((start, end))
        else:
            tokens += [found.span() for found in _WORD.finditer(text, start, end)]
    return tuple(tokens)


def are_pieces(sample: Sequence[str], labels: Sequence[str]) -> bool:
    """Ġ is also a Maltese letter, and a `##word` or two outside entities may be mistyped hashtags."""
    if "[CLS]" in sample[:1] or 3 * sum(token.startswith(_STARTS) for token in sample) > len(sample):
        return True
    inner = [position for position, token in enumerate(sample) if PIECE.match(token)]
    tagged = any(set(labels[position : position + 1]) - {"O", "0"} for position in inner)
    return 100 * len(inner) >= len(sample) and (tagged or len({sample[position] for position in inner}) > 2)


def joined_pieces(pieces: Sequence[str]) -> list[tuple[int, str]]:
    """The words, each with the position of its first piece."""
    marks_starts = any(piece.startswith(_STARTS) for piece in pieces)
    words: list[tuple[int, list[str]]] = []
    goes_on = False
    for position, piece in enumerate(pieces):
        if piece in SPECIAL_TOKENS:
            continue
        inner = (
            not piece.startswith(_STARTS) and piece[:1].isalnum() if marks_starts else piece.startswith("##")
        )
        if not words or not (inner or goes_on):
            words.append((position, []))
        words[-1][1].append(_PIECE_MARK.sub("", piece))
        goes_on = piece.endswith("@@")
    return [(position, "".join(parts)) for position, parts in words]


def place_tokens(tokens: Sequence[str], text: str) -> list[tuple[int, int]] | None:
    """Each token's place, or None if this is another text. `in` and `dem` both get the place of `im`."""
    positions = [position for position, char in enumerate(text) if not char.isspace()]
    squeezed = ["".join(token.split()) for token in tokens]
    spelt, written = "".join(squeezed), "".join(text.split())
    edges = list(pairwise(accumulate(map(len, squeezed), initial=0)))
    if spelt == written:
        return [(positions[start], positions[end - 1] + 1) for start, end in edges]
    if max(len(spelt), len(written)) > _LONGEST_MATCHED:
        return None
    matcher = SequenceMatcher(None, spelt, written, autojunk=False)
    if matcher.ratio() < _LEAST_LIKENESS:
        return None
    shifts = {at: b - a for a, b, size in matcher.get_matching_blocks() for at in range(a, a + size)}
    found: list[tuple[int, int] | None] = []
    for start, end in edges:
        shift = shifts.get(start)
        whole = shift is not None and all(shifts.get(at) == shift for at in range(start, end))
        found.append(
            (positions[start + shifts[start]], positions[end - 1 + shifts[start]] + 1) if whole else None
        )
    return _filled(found, text)


def _filled(found: list[tuple[int, int] | None], text: str) -> list[tuple[int, int]]:
    """A run of tokens that were not found shares the text between its neighbours, out to whole words."""
    places: list[tuple[int, int]] = []
    while len(places) < len(found):
        if place := found[len(places)]:
            places.append(place)
            continue
        first = last = len(places)
        while first and inside_word(text, places[first - 1][1]):
            first -= 1
        while last < len(found) and (not (after := found[last]) or inside_word(text, after[0])):
            last += 1
        start = places[first - 1][1] if first else 0
        end = after[0] if last < len(found) and after else len(text)
        between = text[start:end]
        start += len(between) - len(between.lstrip())
        places[first:] = [(start, start + len(between.strip()))] * (last - first)
    return places
