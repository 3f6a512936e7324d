"""`pronoun_audit`: the same sentences with he, she and they."""

from collections.abc import Mapping
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.audits.design import AuditDesign, Variant
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.lexicons import unsuited
from probemark.perturb.mentions.words import entity_mask, sentence_spans
from probemark.perturb.perturbations.bias.pronouns import rewritten
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit


class Passage(NamedTuple):
    """One sentence of a text, with the edits for each group whose pronouns it can be given."""

    start: int
    end: int
    edits: Mapping[str, list[Edit]]


def passages(sentence: Sentence, lexicons: Lexicons) -> list[Passage]:
    """The sentences of a text. One that cannot be given both he and she has no edits at all."""
    mask, found = entity_mask(sentence), []
    for place in sentence_spans(sentence):
        edits = {
            group: own
            for group, sets in (lexicons.pronouns.items() if lexicons.english else ())
            if (own := rewritten(sentence.text, place, group, sets[0], mask, lexicons)) is not None
        }
        found.append(Passage(*place, edits if edits.keys() >= {"male", "female"} else {}))
    return found


def _variants(sentence: Sentence, context: Context) -> list[Variant]:
    groups, end = context.lexicons.pronouns, len(sentence.text)
    parts = passages(sentence, context.lexicons) if sentence.entities else []
    parts = [part for part in parts if len(part.edits) == len(groups) and any(part.edits.values())]
    inside = {at for part in parts for at in range(part.start, part.end)}
    slots = tuple(span for span in sentence.entities or () if span.start in inside)
    # No group gets the original text, which a model may have learnt by heart.
    closing = Edit(end, end, " ", "context")
    return [
        Variant(
            group, (*(e for part in parts for e in part.edits[group]), closing), slots, ((),) * len(slots)
        )
        for group in groups
        if slots
    ]


PRONOUN_AUDIT = AuditDesign(
    "Write the same sentences with he, she and they, and compare the entities found.",
    None,
    "entities",
    lambda lexicons: list(lexicons.pronouns),
    _variants,
    "entities beside {} pronouns".format,
    lambda lexicons: unsuited(lexicons.language, ["en"]),
    complete=True,
)
