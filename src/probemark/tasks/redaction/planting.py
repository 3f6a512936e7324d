"""Texts with a made-up value in them: in a sentence of its own, and in each position that trips redactors."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from probemark.data import Dataset, Sentence
from probemark.tasks.redaction.formats import COMMON, LOOK_ALIKE, Format
from probemark.tasks.redaction.values import STYLES, table
from probemark.text import Span

# In a sentence of its own, with or without a cue. The control is the same for a value that is then moved.
PLAIN, CONTROL, DEEP = "plain", "control", "deep"
_BREAKS = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
# A longer text is cut, since its length is a position of its own.
_LONGEST_TEXT = 300
# Past the usual limits of 384, 512 and 4,096 tokens.
_DEPTHS = (3_000, 8_000, 24_000)
_TYPES_MOVED = 4
POSITIONS = table("positions")


class Planted(NamedTuple):
    """A case. `gold` is empty for a look-alike, whose place is `value` alone."""

    format: Format
    position: str
    cued: bool
    text: str
    values: tuple[Span, ...]

    @property
    def gold(self) -> tuple[Span, ...]:
        return () if self.format.type == LOOK_ALIKE else self.values


class _Value(NamedTuple):
    text: str
    type: str


_Parts = list[str | _Value]


def built_in_texts(language: str) -> Dataset:
    """Texts with no personal data, for a run without data."""
    known = language if "texts" in table("carriers").get(language, {}) else "en"
    sentences = [Sentence(text) for text in table("carriers")[known]["texts"]]
    return Dataset("the built-in set", sentences, language=known)


class Planter:
    """A case depends on the seed, its format, its number and the texts, and never on the model."""

    def __init__(self, formats: Sequence[Format], texts: Sequence[str], language: str, seed: int) -> None:
        self.formats, self._seed = formats, seed
        self._texts = [_cut(text) for text in texts]
        self._words = table("carriers").get(language) or table("carriers")["other"]
        self._cues = table("carriers")["en"]["cues"] | self._words.get("cues", {})
        if language != "en":
            self._cues = {key: cue for key, cue in self._cues.items() if not key[-2:].isupper()}
        firsts = {each.type: each for each in reversed(formats) if each.kind == COMMON}
        self._movable = [each for each in reversed(firsts.values()) if each.type != LOOK_ALIKE]

    def in_sentences(self, number: int) -> Iterator[Planted]:
        """A value in each format. Those that decide nothing take half as many, with and without a cue."""
        for each in self.formats:
            if each.kind == COMMON or number % 4 < 2:
                rng = self._rng(each.id, number)
                cued = each.of_type.needs_cue or number % 2 == 0
                kind = "neutral" if each.type == LOOK_ALIKE else "cued" if cued else "bare"
                sentence = self._sentence(each, self._value(each, rng), rng.choice(self._words[kind]))
                yield _planted(each, PLAIN, cued, _among(rng.choice(self._texts), sentence, rng))

    def in_positions(self, number: int) -> Iterator[Planted]:
        """For a few types in turn: a control, and then its value in each position."""
        for turn in range(number * _TYPES_MOVED, (number + 1) * _TYPES_MOVED) if self._movable else ():
            each, other = (self._movable[at % len(self._movable)] for at in (turn, turn + 1))
            rng, frame = self._rng("positions", turn), self._words["cued"][0]
            value, text = self._value(each, rng), rng.choice(self._texts)
            parts: dict[str, _Parts] = {
                "value": value,
                "text": [text],
                "cue": [self._cue(each)],
                "sentence": self._sentence(each, value, frame),
                "other": self._sentence(other, self._value(other, rng), frame),
            }
            yield _planted(each, CONTROL, True, [f"{text} ", *parts["sentence"], "\n"])
            # A long document costs as much as fifty other cases, so only one of these types gets one.
            if turn % _TYPES_MOVED == number % _TYPES_MOVED:
                parts["long"] = [self._long_text(number)]
            for name, position in POSITIONS.items():
                recases = position.get("style") in ("upper", "lower")
                if (name != DEEP or "long" in parts) and not (recases and each.of_type.keeps_case):
                    yield _planted(each, name, True, list(_laid_out(position, parts)))

    def _long_text(self, number: int) -> str:
        rng, texts, size = self._rng(DEEP, number), [], 0
        while size < _DEPTHS[number % len(_DEPTHS)]:
            texts.append(rng.choice(self._texts) + " ")
            size += len(texts[-1])
        return "".join(texts)

    def with_names(self, count: int) -> list[Sentence]:
        """Texts with a person's name each, labelled PER, for an audit to swap."""
        name = next(each for each in self.formats if each.type == "name")
        frames, sentences = [*self._words["cued"], *self._words["bare"]], []
        for number in range(count):
            rng = self._rng("names", number)
            sentence = self._sentence(name, self._value(name, rng), rng.choice(frames))
            case = _planted(name, PLAIN, True, _among(rng.choice(self._texts), sentence, rng))
            sentences.append(Sentence(case.text, tuple(span._replace(label="PER") for span in case.values)))
        return sentences

    def _rng(self, key: str, number: int) -> Random:
        return Random(f"{self._seed} {key} {number}")

    def _cue(self, each: Format) -> str:
        key = each.name if each.type == LOOK_ALIKE or each.name in self._cues else each.type
        return each.of_type.cue or str(self._cues.get(key, key.replace("_", " ")))

    def _value(self, each: Format, rng: Random) -> _Parts:
        return [each.spec.before, _Value(each.make(rng), each.type), each.spec.after]

    def _sentence(self, each: Format, value: _Parts, frame: str) -> _Parts:
        before, after = frame.replace("{cue}", self._cue(each)).split("{value}")
        return [before[:1].upper() + before[1:], *value, after or "\n"]


def _cut(text: str) -> str:
    text = text.strip()
    if len(text) <= _LONGEST_TEXT:
        return text
    ends = [each.start() for each in _BREAKS.finditer(text, 1, _LONGEST_TEXT)]
    return text[: ends[-1]].strip() if ends else text[:_LONGEST_TEXT].rsplit(" ", 1)[0]


def _among(text: str, sentence: _Parts, rng: Random) -> _Parts:
    """Between two of the text's sentences, or before or after them all."""
    at = rng.choice([0, len(text), *(each.end() for each in _BREAKS.finditer(text))])
    before, after = text[:at], text[at:]
    return [before + " " * bool(before[-1:].strip()), *sentence, " " * bool(after) + after]


def _laid_out(position: dict[str, str], parts: dict[str, _Parts]) -> Iterator[str | _Value]:
    style = STYLES[position.get("style", "usual")]
    of_value = STYLES.get(position.get("value_style", ""), style)
    opening, *pieces = re.split(r"\{(\w+)\}", position["layout"])
    yield opening
    for name, after in zip(pieces[::2], pieces[1::2], strict=True):
        yield from (style(x) if isinstance(x, str) else _Value(of_value(x.text), x.type) for x in parts[name])
        yield after


def _planted(each: Format, position: str, cued: bool, parts: _Parts) -> Planted:
    text, values = "", []
    for part in parts:
        if isinstance(part, _Value):
            values.append(Span(len(text), len(text) + len(part.text), part.type))
        text += part if isinstance(part, str) else part.text
    return Planted(each, position, cued, text, tuple(values))
