"""The one reader of entities, for Python functions, services and LLMs.

Some models return a tokenizer's pieces, each with a tag such as B-PER. Those are joined into entities.
"""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from statistics import fmean
from typing import Any, NamedTuple

from probemark.errors import InputError
from probemark.models.base import Entities, Failure, given
from probemark.models.fields import ReplyFields, confidence, first, getter, unwrap
from probemark.models.options import ModelOptions
from probemark.secrets import Secrets
from probemark.text import Span, trim
from probemark.text.alignment import ALIGNMENT, hidden_spans
from probemark.text.scripts import inside_word

_UNITS = ("characters", "utf16", "bytes", "graphemes")
REDACTED = (
    *("redacted_text", "redacted", "anonymized_text", "anonymized", "masked_text", "masked"),
    *("sanitized_text", "sanitized_prompt", "sanitized", "output", "result", "text"),
)
_NOTHING = Entities(())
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


class EntityReader:
    """Checks answers against their texts. Spans come back trimmed, sorted and without duplicates.

    With `any_unit`, a unit of offsets must fit the words that are reported, and where several do, the
    model's other answers decide.
    """

    def __init__(self, name: str, options: ModelOptions, *, any_unit: bool = False) -> None:
        self.fields = ReplyFields(options)
        self._name, self._options = name, options
        self._units = (options.reply_offsets,) if options.reply_offsets else _UNITS[: None if any_unit else 1]
        self._secrets = Secrets()
        self._votes: Counter[str] = Counter()
        self.settings = self.fields.settings | given(
            offsets=options.reply_offsets, masked=options.masked, alignment=options.redacts and ALIGNMENT
        )

    def read(self, texts: Sequence[str], answers: Sequence[Any]) -> list[Entities | Failure]:
        """`answers` has an item for each text: its entities or, from a redactor, the redacted text."""
        readings = [self._readings(text, answer) for text, answer in zip(texts, answers, strict=True)]
        for text, by_unit in zip(texts, readings, strict=True):
            if isinstance(by_unit, dict):
                self._votes.update(unit for unit, placed in by_unit.items() if _whole_words(text, placed))
        return [
            self.join(text, each[max(each, key=self._votes.__getitem__)]) if isinstance(each, dict) else each
            for text, each in zip(texts, readings, strict=True)
        ]

    def join(self, text: str, found: Sequence[Reported]) -> Entities:
        joined = _join_tokens(text, found, whole_words=not self._options.masked)
        return Entities.of([(span, e.confidence) for e in joined if (span := trim(text, Span(*e[:3])))])

    def is_entity(self, item: Any) -> bool:
        if isinstance(item, dict):
            fields = self.fields.of(item)
            return (fields["start"], fields["end"]) != (None, None) and not isinstance(unwrap(item), list)
        return isinstance(item, list) and any(isinstance(part, int | float) for part in item)

    def _readings(self, text: str, answer: Any) -> dict[str, list[Reported]] | Entities | Failure:
        """The entities as each unit that fits would place them, unless the answer is settled without."""
        if type(answer) is list and not answer:
            return _NOTHING
        items = _listed(answer)
        # Text wins over spans beside it, since a value that was found may still be left in.
        if self._options.redacts or (self._options.masked and items is None):
            output = redacted_text(answer)
            if output is not None and not self._options.redacts:
                raise InputError(
                    f"{self._name} returns text, not spans. Use --task redaction to judge the redacted text"
                )
            if output is not None:
                output = output.encode(errors="replace").decode()
                return Entities(hidden_spans(text, output), redacted=self._secrets.scrub_answer(output))
        if items is None:
            return Failure.quoting("returned no list of entities (see --reply-field)", answer)
        entities = []
        for item, label in items:
            try:
                entities.append(self._entity(item, label))
            except (TypeError, ValueError, LookupError):
                wanted = "a start, an end, a label and perhaps a confidence from 0 to 1"
                return Failure.quoting(f"returned an entity that is not {wanted} (see --reply-field)", item)
        units = self._units[:1] if _one_unit(text) else self._units
        placed = {unit: _in_characters(text, entities, unit) for unit in units}
        if fitting := {unit: each for unit, each in placed.items() if all(_fits(text, e) for e in each)}:
            return fitting if len(units) > 1 else self.join(text, placed[units[0]])
        start, end, _, word, *_ = next(
            given for given, there in zip(entities, placed[units[0]], strict=True) if not _fits(text, there)
        )
        if not 0 <= start < end <= len(text):
            return Failure(f"returned the impossible span [{start}, {end}) for {len(text)} characters")
        cause = "an entity's own text is not what its offsets hold (see --reply-offsets, --reply-field)"
        return Failure(f"{cause}: [{start}, {end}) holds {text[start:end]!r}, not {word!r}")

    def _entity(self, item: Any, label: Any) -> Reported:
        fields = None if type(item) in (tuple, list) else self.fields.of(item)
        if fields and (label := fields["label"] or label) and (fields["end"] or fields["length"]):
            mention = fields["mention"] if isinstance(fields["mention"], str) else None
            # JSON made from protocol buffers leaves out a zero. The entity's text will show if it was one.
            start = _whole(0 if fields["start"] is None and mention else fields["start"])
            end = _whole(fields["end"]) if fields["end"] else start + _whole(fields["length"])
            rated, token = confidence(fields["confidence"]), fields["index"] is not None
        else:
            # [text, start, end, label] is how spaCy's users print an entity.
            low, high, label, *rest = (*item[1:], item[0]) if isinstance(item[0], str) else item
            start, end, mention, rated, token = _whole(low), _whole(high), None, None, False
            for part in rest:
                if isinstance(part, str):
                    mention = part
                elif part is not None and (rated := confidence(part)) is None:
                    raise ValueError
        if not isinstance(label, str) or not label.strip():
            raise TypeError
        return Reported(start, end, str(label), mention, rated, token)


def redacted_text(answer: Any) -> str | None:
    """A string, or the one in an object such as Presidio's anonymizer returns."""
    found = answer if isinstance(answer, str) else first(getter(answer), REDACTED, str)
    return None if found is None else str(found)


def _listed(answer: Any) -> list[tuple[Any, Any]] | None:
    """Each entity, with its label if that is the key of its list, as in {"PER": [...]}."""
    if type(answer) is list:
        return [(item, None) for item in answer]
    found = unwrap(answer)
    if isinstance(found, Mapping):
        by_label = found is not answer or any(found.values())
        if not by_label or not all(isinstance(each, list) for each in found.values()):
            return None
        return [(item, label) for label, items in found.items() for item in items]
    if isinstance(found, str | bytes) or not isinstance(found, Iterable):
        return None
    return [(item, None) for item in found]


def _whole(number: Any) -> int:
    if type(number) is int:
        return number
    if isinstance(number, bool):
        raise TypeError
    exact = isinstance(number, str) or (isinstance(number, float) and number.is_integer())
    return int(number) if exact else operator.index(number)


def _one_unit(text: str) -> bool:
    """Whether all units count alike. CR LF is one grapheme."""
    return text.isascii() and "\r\n" not in text


def _in_characters(text: str, entities: list[Reported], unit: str) -> list[Reported]:
    """An offset that falls inside a character becomes -1."""
    if unit == "characters" or _one_unit(text):
        return entities
    if unit == "graphemes":
        import regex

        position = dict(enumerate(accumulate(map(len, regex.findall(r"\X", text)), initial=0)))
    else:
        codec, size = ("utf-16-le", 2) if unit == "utf16" else ("utf-8", 1)
        widths = (len(char.encode(codec, "surrogatepass")) // size for char in text)
        position = {offset: at for at, offset in enumerate(accumulate(widths, initial=0))}
    return [e._replace(start=position.get(e.start, -1), end=position.get(e.end, -1)) for e in entities]


def _whole_words(text: str, entities: list[Reported]) -> bool:
    return all(
        trim(text, span) == span and not inside_word(text, span.start) and not inside_word(text, span.end)
        for span in (Span(*entity[:3]) for entity in entities)
    )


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


def _fits(text: str, piece: Reported) -> bool:
    """Whether the offsets are inside the text, and hold what the model says that they do."""
    start, end, written = piece.start, piece.end, piece.text
    # A space that is a piece of its own has no width under some tokenizers, and the next one's under others.
    if written in _SPACES:
        return 0 <= start <= end <= min(start + 1, len(text))
    return 0 <= start < end <= len(text) and (written is None or _spells(written, text[start:end]))


def _join_tokens(text: str, found: Sequence[Reported], *, whole_words: bool) -> list[Reported]:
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
