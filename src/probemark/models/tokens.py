"""Some models return a tokenizer's pieces, each with a tag such as B-PER, in place of entities."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from probemark.text import Span, trim
from probemark.text.scripts import inside_word

_TAG = re.compile(r"(?!(?i:E-MAIL))[BIESLU]-.+|O")
# What a tokenizer adds to the words that it reports.
_PIECE_MARKS = re.compile(r"[#▁Ġ\s]")
_SPACES = ("Ġ", "▁", " ")
_UNKNOWN = re.compile(r"\[UNK\]|<unk>|<0x[0-9A-F]{2}>|\ufffd")
# RoBERTa and GPT-2 write each byte as a character: a printable one as itself, and the rest from U+0100 on.
_HIDDEN_BYTES = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTES = {0x100 + number: byte for number, byte in enumerate(_HIDDEN_BYTES)}


class Reported(NamedTuple):
    """An entity as the model gave it. `token` is set where it came with a token's index."""

    start: int
    end: int
    label: str
    text: str | None = None
    confidence: float | None = None
    token: bool = False


def _spells(piece: str, stretch: str) -> bool:
    """Whether a tokenizer could report this stretch of the text as `piece`."""
    if piece == stretch or _UNKNOWN.search(piece) or _plain(piece) == _plain(stretch):
        return True
    # A piece of bytes may begin or end inside a character, and its offsets then take in all of that one.
    raw, stretch = _bytes(piece), stretch.strip(" ")
    whole, first, last = (part.encode(errors="replace") for part in (stretch, stretch[:1], stretch[-1:]))
    return bool(raw) and any(
        whole.startswith(raw, at) and len(whole) - at - len(raw) < len(last) for at in range(len(first))
    )


def fits(text: str, piece: Reported) -> bool:
    """Whether the offsets are inside the text, and hold what the model says that they do."""
    start, end, written = piece.start, piece.end, piece.text
    # A space that is a piece of its own has no width under some tokenizers, and the next one's under others.
    if written in _SPACES:
        return 0 <= start <= end <= min(start + 1, len(text))
    return 0 <= start < end <= len(text) and (written is None or _spells(written, text[start:end]))


def join_tokens(text: str, found: Sequence[Reported], *, whole_words: bool) -> list[Reported]:
    """An entity's confidence is the mean over its parts. What is not tagged token by token stays as it is.

    Without `whole_words`, no letter or digit is added to what was tagged, and none is taken away.
    """
    if not all(_TAG.fullmatch(each.label) for each in found):
        per_token = any(each.token or each.label == "O" for each in found)
        if not per_token or any(len(text[each.start : each.end].split()) > 1 for each in found):
            return [each for each in found if each.label != "O"]
        found = [e if _TAG.fullmatch(e.label) else e._replace(label=f"I-{e.label}") for e in found]
    entities: list[list[Reported]] = []
    still_open = False
    found = sorted(found, key=lambda piece: piece[:2])
    for word in _words(text, found) if whole_words else (each for each in found if each.text not in _SPACES):
        prefix, _, label = word.label.partition("-")
        last = entities[-1][-1] if still_open else None
        if last and prefix in "IEL" and label == last.label and not text[last.end : word.start].strip():
            entities[-1].append(word._replace(label=label))
        elif label:
            entities.append([word._replace(label=label)])
        still_open = prefix in "BI"
    return [each[0]._replace(end=max(w.end for w in each), confidence=_mean(each)) for each in entities]


def _words(text: str, pieces: Sequence[Reported]) -> Iterator[Reported]:
    """A word takes its first piece's tag. Pieces tagged O are usually left out, a word's first one too."""
    word = None
    for piece in pieces:
        # Before a rare letter, a word's first piece is the space alone.
        start = piece.start + text[piece.start : piece.start + 1].isspace()
        stretch = Span(start, min(start + 1, len(text)), "") if piece.text in _SPACES else Span(*piece[:3])
        if not (span := trim(text, stretch)):
            continue
        start, end, _ = span
        end = max(end, word.end if word else 0)
        while inside_word(text, end):
            end += 1
        if word and start < word.end:
            word = word._replace(end=end)
            continue
        if word:
            yield word
        word = piece._replace(start=start, end=end, label="O" if inside_word(text, start) else piece.label)
    if word:
        yield word


def _mean(words: list[Reported]) -> float | None:
    confidences = [word.confidence for word in words if word.confidence is not None]
    return fmean(confidences) if confidences else None


def _bytes(piece: str) -> bytes:
    try:
        return piece.translate(_BYTES).encode("latin-1").strip(b" ")
    except UnicodeEncodeError:
        return b""


def _plain(word: str) -> str:
    """Without what tokenizers change: case, accents, spacing and invisible characters."""
    letters = unicodedata.normalize("NFKD", _PIECE_MARKS.sub("", word)).casefold()
    return "".join(char for char in letters if unicodedata.category(char) not in ("Mn", "Cf", "Zs"))
