"""Some services return a tokenizer's pieces, each with a tag such as B-PER, in place of entities."""

import re
import unicodedata
from collections.abc import Iterator
from statistics import fmean

from probemark.models.web.shapes import Reported
from probemark.text import Span, trim
from probemark.text.scripts import inside_word

_TAG = re.compile(r"[BIESLU]-.+|O")
# What a tokenizer adds to the words that it reports.
_PIECE_MARKS = re.compile(r"[#▁Ġ\s]")
_SPACES = ("Ġ", "▁", " ")
_UNKNOWN = re.compile(r"\[UNK\]|<unk>|<0x[0-9A-F]{2}>|\ufffd")
# RoBERTa and GPT-2 write each byte as a character: a printable one as itself, and the rest from U+0100 on.
_HIDDEN_BYTES = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTES = {0x100 + number: byte for number, byte in enumerate(_HIDDEN_BYTES)}


def _spells(piece: str, stretch: str) -> bool:
    """Whether a tokenizer could report this stretch of the text as `piece`."""
    if _UNKNOWN.search(piece) or _plain(piece) == _plain(stretch):
        return True
    # A piece of bytes may begin or end inside a character, and its offsets then take in all of that one.
    raw, stretch = _bytes(piece), stretch.strip(" ")
    whole, first, last = (part.encode(errors="replace") for part in (stretch, stretch[:1], stretch[-1:]))
    return bool(raw) and any(
        whole.startswith(raw, at) and len(whole) - at - len(raw) < len(last) for at in range(len(first))
    )


def fits(text: str, piece: Reported) -> bool:
    """Whether the offsets are inside the text, and hold what the service says that they do."""
    start, end, _, written, _ = piece
    # A space that is a piece of its own has no width under some tokenizers, and the next one's under others.
    if written in _SPACES:
        return 0 <= start <= end <= min(start + 1, len(text))
    return 0 <= start < end <= len(text) and (written is None or _spells(written, text[start:end]))


def join_tokens(text: str, found: list[Reported]) -> list[Reported]:
    """An entity's confidence is the mean over its words. What is not tagged token by token stays as it is."""
    if not all(_TAG.fullmatch(entity.label) for entity in found):
        return [entity for entity in found if entity.label != "O"]
    entities: list[list[Reported]] = []
    still_open = False
    for word in _words(text, found):
        prefix, _, label = word.label.partition("-")
        last = entities[-1][-1] if still_open else None
        if last and prefix in "IEL" and label == last.label and not text[last.end : word.start].strip():
            entities[-1].append(word._replace(label=label))
        elif label:
            entities.append([word._replace(label=label)])
        still_open = prefix in "BI"
    return [words[0]._replace(end=words[-1].end, confidence=_mean(words)) for words in entities]


def _words(text: str, pieces: list[Reported]) -> Iterator[Reported]:
    """A word takes its first piece's tag. Pieces tagged O are usually left out, a word's first one too."""
    word = None
    for piece in sorted(pieces, key=lambda piece: piece[:2]):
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
