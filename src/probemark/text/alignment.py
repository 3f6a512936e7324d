"""Which parts of a text a redactor's output hides.

The two texts are aligned word by word. A word that is gone from its place is then looked for in all that the
redactor added, so a rewrite that does not align at all is judged by that search alone.
"""

import codecs
import html
import unicodedata
from base64 import b64decode
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

import regex
from rapidfuzz.distance import Indel, Postfix, Prefix

from probemark.text.masks import MASKED, REWRITTEN, SURROGATE
from probemark.text.spans import Span

# Raise this when the same output would give other spans, so that cached ones are not reused.
ALIGNMENT = 1

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = r"\p{L}\p{N}"
_WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]&&[{_LETTER}]]\p{{M}}*|[[{_LETTER}\p{{M}}]--[{_UNSPACED}]]+")
_TAG = (
    r"(?:<<?|\[\[?|\{\{?)(?P<tag>[A-Za-z][A-Za-z_ -]{0,40}?)(?:[_ #:-]\d{1,2})?(?:>>?|\]\]?|\}\}?)"
    r"|(?P<tag>[A-Z]{2,20}(?:_[A-Z]{2,20}){1,4})(?:_\d{1,2})?\b"
)
# Words of tags that a value may have too, as in <STREET_ADDRESS>. Model-written.
_TAG_WORDS = regex.compile(
    r"person|name|first|last|street|address|city|state|country|date|time|birth|of|number|phone|email|credit"
    r"|card|bank|account|code|key|secret|token|password|private|user|national|id|ip|us|uk|url|location"
    r"|iban|ssn|nhs|driver|license|passport|organization|company|zip|age|redacted|masked|removed"
)
_TOKEN = regex.compile(rf"(?V1){_TAG}|{_WORD.pattern}|(?P<mark>[^\s\p{{Cf}}])(?P=mark)*")
_ESCAPE = regex.compile(r"(?:\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt]))+")
_ENCODED = regex.compile(r"[A-Za-z0-9+/_-]{4,}")
_FILL = regex.compile(r"x{2,}")
_DIGITS = {word: str(digit) for digit, word in enumerate(DIGIT_WORDS)}
# Long runs of equal tokens are matched first, since a short one may be equal by chance.
_RUNS = (8, 4, 2, 1)
# A surrogate far away may share a word with a value by chance, so a lone word must be this near.
_NEAR = 20
_MOST_PAIRS = 2500
# Different words share fewer letters in a row than this.
_LETTERS = 9
_ALIKE = 0.8


class _Token(NamedTuple):
    start: int
    end: int
    key: str
    tag: str | None


class _Gap(NamedTuple):
    """A place where the texts differ: the words that went, and what came."""

    removed: list[_Token]
    added: str
    words: list[str]
    tags: list[str]


def hidden_spans(text: str, output: str) -> tuple[Span, ...]:
    """The stretches of `text` whose letters and digits are nowhere in `output`.

    A span's label is the tag that took its place, such as `PERSON`, or else says how it was hidden.
    """
    if text == output:
        return ()
    old, new = _tokens(text), _tokens(output)
    places = _differences([token.key for token in old], [token.key for token in new])
    gaps = [_gap(old[i:i_end], new[j:j_end], text, output) for i, i_end, j, j_end in places]
    added = sum(len(gap.words) for gap in gaps)
    kept = sum(token.key.isalnum() for token in old) - sum(len(gap.removed) for gap in gaps)
    search = _Search(gaps, free=added > max(kept, _RUNS[0]))
    spans = [span for at, gap in enumerate(gaps) for span in _hidden(gap, search, at)]
    # Labels are shown where the text is not, so a tag that quotes the text is no label.
    own = {word for word in set(_folded(text)) if not _TAG_WORDS.fullmatch(word)}
    return tuple(x if own.isdisjoint(x.label.lower().split("_")) else x._replace(label=MASKED) for x in spans)


def _fold(word: str) -> str:
    """Another case, width or script of digits hides nothing, and nor does dropping an accent."""
    if word.isascii():
        return word.lower()
    plain = unicodedata.normalize("NFKD", word.upper().casefold())
    return "".join(str(unicodedata.decimal(char, char)) for char in plain if char.isalnum()) or word


def _folded(text: str) -> list[str]:
    return [_fold(word) for word in _WORD.findall(text)]


def _tokens(text: str) -> list[_Token]:
    return [
        _Token(*found.span(), found[0].lower() if found["tag"] else _fold(found[0]), found["tag"])
        for found in _TOKEN.finditer(text)
    ]


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    def between(i: int, i_end: int, j: int, j_end: int, depth: int) -> Iterator[tuple[int, int, int, int]]:
        while i < i_end and j < j_end and old[i_end - 1] == new[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
        while i < i_end or j < j_end:
            if i < i_end and j < j_end and old[i] == new[j]:
                i, j = i + 1, j + 1
                continue
            if depth == len(_RUNS) or i == i_end or j == j_end:
                yield i, i_end, j, j_end
                return
            to_i, to_j = _next_run(old, range(i, i_end), new, range(j, j_end), _RUNS[depth])
            yield from between(i, to_i, j, to_j, depth + 1)
            i, j = to_i, to_j

    return between(0, len(old), 0, len(new), 0)


def _next_run(
    old: Sequence[str], left: range, new: Sequence[str], right: range, size: int
) -> tuple[int, int]:
    """Where the nearest run of `size` equal tokens begins. It costs only the distance to that run."""
    seen: tuple[dict[tuple[str, ...], int], ...] = ({}, {})
    best, least = (len(left), len(right)), 2 * (len(left) + len(right))
    for step in range(max(len(left), len(right)) - size + 1):
        if step >= least:
            break
        for side, (keys, part) in enumerate(((old, left), (new, right))):
            run = tuple(keys[part.start + step : min(part.start + step + size, part.stop)])
            if len(run) < size or not any(map(str.isalnum, run)):
                continue
            seen[side][run] = step
            # Skipping as much of both texts is likelier than skipping one, which repeats would allow.
            if (other := seen[1 - side].get(run)) is not None and 2 * step - other < least:
                best, least = (other, step) if side else (step, other), 2 * step - other
    return left.start + best[0], right.start + best[1]


def _gap(old: list[_Token], new: list[_Token], text: str, output: str) -> _Gap:
    words, tags = list[str](), list[str]()
    for start, end, key, tag in new:
        if tag or (output[start:end].isupper() and len(key) > 3 and _TAG_WORDS.fullmatch(key)):
            tags.append(regex.sub(r"[ -]", "_", (tag or key).upper()))
        elif key.isalnum():
            words += filter(None, _FILL.split(key))
    removed = [word for token in old for word in _words_of(token, text)]
    return _Gap(removed, output[new[0].start : new[-1].end] if words else "", words, tags)


def _words_of(token: _Token, text: str) -> list[_Token]:
    if not token.tag:
        return [token] if token.key.isalnum() else []
    return [_Token(*each.span(), _fold(each[0]), None) for each in _WORD.finditer(text, *token[:2])]


def _decodings(added: str) -> Iterator[str]:
    """What a reader could get back from added text with no key."""
    plain = html.unescape(unquote(added))
    yield _ESCAPE.sub(lambda found: codecs.decode(found[0], "unicode_escape"), plain)
    yield from (added[::-1], codecs.encode(added, "rot13"))
    for word in _ENCODED.findall(plain):
        with suppress(ValueError):
            yield bytes.fromhex(word).decode()
        with suppress(ValueError):
            yield b64decode(word + "==", "-_").decode()


class _Search:
    """All that a redactor added, in which to look for what it removed."""

    def __init__(self, gaps: Sequence[_Gap], *, free: bool) -> None:
        self.free = free
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self._anywhere: set[str] = set()
        self._starts = [0]
        streams: list[str] = []
        for gap in gaps:
            for at, word in enumerate(gap.words, self._starts[-1]):
                self._places[word].append(at)
            if len(gap.words) > 1:
                self._places["".join(gap.words)].append(self._starts[-1])
            self._starts.append(self._starts[-1] + len(gap.words))
            # A surrogate is about as long as its value. Anything much longer is new text.
            if free or len(gap.words) > 2 * len(gap.removed) + _RUNS[1]:
                self._anywhere.update(word for word in gap.words if len(word.encode()) > 1)
            plain = _folded(gap.added)
            decoded = [words for each in _decodings(gap.added) if (words := _folded(each)) != plain]
            self._anywhere |= {word for words in decoded for word in words if len(word) > 3} - {*plain}
            for words in (gap.words, *decoded):
                streams += dict.fromkeys(("".join(words), "".join(_DIGITS.get(w, w) for w in words)))
            # Brackets round the value itself, as in [John], hide nothing.
            in_tags = (word for tag in gap.tags for word in tag.lower().split("_"))
            self._anywhere.update(word for word in in_tags if not _TAG_WORDS.fullmatch(word))
            # Words that were spaced out.
            spelt = "".join(word if len(word) == 1 else " " for word in gap.words)
            self._anywhere.update(word for word in spelt.split() if len(word) > 2)
        self._wholes = set(streams)
        # The more text there is to search, the longer a stretch must be not to occur by chance.
        self._size = max(7, len(str(sum(map(len, streams)))) + 4)
        self._stretches = {stretch for each in streams for _, stretch in self._stretches_of(each)}

    def finds(self, words: Sequence[str], gap: int) -> list[bool]:
        """For each letter of the words that went from a gap, whether it is still there."""
        whole = "".join(words)
        if self._has(whole, gap) or (len(words) > 1 and len(whole) > 4 and whole in self._wholes):
            return [True] * len(whole)
        found = [there for word in words for there in [self._has(word, gap)] * len(word)]
        for at, stretch in self._stretches_of(whole) if self._stretches else ():
            if stretch in self._stretches:
                found[at : at + len(stretch)] = [True] * len(stretch)
        return found

    def _stretches_of(self, letters: str) -> Iterator[tuple[int, str]]:
        for at in range(len(letters)):
            size = self._size + 2 * letters[at : at + self._size].isalpha()
            if at + size <= len(letters):
                yield at, letters[at : at + size]

    def _has(self, word: str, gap: int) -> bool:
        places = self._places.get(word, ()) if len(word.encode()) > 2 else ()
        first = bisect_left(places, self._starts[gap] - _NEAR)
        return word in self._anywhere or first < bisect_left(places, self._starts[gap + 1] + _NEAR)


def _hidden(gap: _Gap, search: _Search, at: int) -> Iterator[Span]:
    keys = [word.key for word in gap.removed]
    # In a gap this large the words are no longer those that stood in for each other.
    added = gap.words if len(gap.words) * len(keys) <= _MOST_PAIRS else []
    surrogate = added != gap.words or not all(any(piece in key for key in keys) for piece in added)
    label = gap.tags[0] if gap.tags else MASKED
    if surrogate and not gap.tags:
        label = REWRITTEN if search.free else SURROGATE
    found, done, start, end = search.finds(keys, at), 0, None, 0
    for word in gap.removed:
        shown, done = found[done : done + len(word.key)], done + len(word.key)
        for piece in added:
            for first, size in _kept(word.key, piece, surrogate):
                shown[first : first + size] = [True] * size
        if len(shown) != word.end - word.start:
            shown = [any(shown)] * (word.end - word.start)
        for place, there in enumerate(shown, word.start):
            if not there:
                start, end = place if start is None else start, place + 1
            elif start is not None:
                yield Span(start, end, label)
                start = None
    if start is not None:
        yield Span(start, end, label)


def _kept(word: str, piece: str, surrogate: bool) -> Iterator[tuple[int, int]]:
    """Where part of a word stayed in its place, as in ****1234 or J***, and how long that part is."""
    if not surrogate:
        if piece in word:
            yield (len(word) - len(piece) if word.endswith(piece) else word.index(piece)), len(piece)
        return
    # A misspelling, as in Wh1tcombe or Whtcmbe, can still be read.
    if len(word) > 4 and word.isalpha() and Indel.normalized_similarity(word, piece) >= _ALIKE:
        yield 0, len(word)
    # A surrogate shares a few letters with the value by chance.
    head, tail = word[: Prefix.similarity(word, piece)], word[len(word) - Postfix.similarity(word, piece) :]
    if len(head) >= _LETTERS or (head.isdigit() and len(head) >= 6):
        yield 0, len(head)
    if len(tail) >= _LETTERS or (tail.isdigit() and len(tail) >= 4):
        yield len(word) - len(tail), len(tail)
