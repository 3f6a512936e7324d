"""Training sentences from templates such as "{PER} lives in {LOC}.", filled with the data's entities."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError
from probemark.perturb.lexicons.word_classes import agreeing_article
from probemark.text import Edit, OffsetMap, Span

SENTENCES_PER_TEMPLATE = 10
_DRAWS = 10 * SENTENCES_PER_TEMPLATE
PIECE = re.compile(r"\w+(?:[^\w\s]\w+)*|\S")
_SLOT = re.compile(r"\{([^{}]+)\}")


def fill_templates(templates: Sequence[str], train: Dataset, seed: int) -> list[Sentence]:
    """Up to `SENTENCES_PER_TEMPLATE` different sentences from each template."""
    # A mention is drawn as often as it occurs, so that rare ones, often mislabelled, stay rare.
    mentions: dict[str, list[str]] = {}
    for sentence in train.sentences:
        for start, end, label in sentence.entities or ():
            mentions.setdefault(label, []).append(sentence.text[start:end])
    has_tokens = any(sentence.tokens is not None for sentence in train.sentences)
    rows: list[Sentence] = []
    for template in dict.fromkeys(map(str.strip, templates)):
        _check(template, mentions)
        rng = Random(f"{seed} {template!a}")
        filled: dict[str, Sentence] = {}
        for _ in range(_DRAWS):
            sentence = _fill(template, mentions, rng, train.language == "en")
            filled[sentence.text] = _with_tokens(sentence) if has_tokens else sentence
            if len(filled) == SENTENCES_PER_TEMPLATE:
                break
        rows += filled.values()
    return rows


def _check(template: str, mentions: Mapping[str, Sequence[str]]) -> None:
    slots = _SLOT.findall(template)
    known = ", ".join(f"{{{label}}}" for label in sorted(mentions)) or "none, since it has no entities"
    if not slots:
        raise InputError(f"the template {template!r} has no slot; the training data can fill {known}")
    for slot in slots:
        if slot not in mentions:
            raise InputError(
                f"the template {template!r} asks for {{{slot}}}; the training data can fill {known}"
            )


def _fill(template: str, mentions: Mapping[str, Sequence[str]], rng: Random, english: bool) -> Sentence:
    edits: list[Edit] = []
    slots = [Span(*slot.span(), slot[1]) for slot in _SLOT.finditer(template)]
    for start, end, label in slots:
        mention = rng.choice(mentions[label])
        edits += agreeing_article(template, start, mention) if english else []
        edits.append(Edit(start, end, mention))
    offsets = OffsetMap(template, edits)
    return Sentence(offsets.changed, offsets.move_all(slots))


def tokenised(sentence: Sentence, cuts: Iterable[int]) -> Sentence:
    """Split at white space, at `cuts`, and at the edges of entities."""
    edges = {*cuts, *(edge for span in sentence.entities or () for edge in span[:2])}
    tokens: list[tuple[int, int]] = []
    for run in re.finditer(r"\S+", sentence.text):
        tokens += pairwise(sorted({*run.span(), *edges.intersection(range(*run.span()))}))
    return replace(sentence, tokens=tuple(tokens))


def _with_tokens(sentence: Sentence) -> Sentence:
    """Set the template's punctuation apart. A mention came from the data, and has its spaces already."""
    inside = {at for span in sentence.entities or () for at in range(span.start, span.end)}
    return tokenised(sentence, {piece.start() for piece in PIECE.finditer(sentence.text)} - inside)
