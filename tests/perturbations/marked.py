"""Sentences written with their entities in brackets: `[Ann PER] left`."""

import re
from functools import cache

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit, OffsetMap, Span, apply_edits

LEXICONS = Lexicons()
MENTIONS = {"PER": ["Ann", "Mary Jane"], "LOC": ["Oslo", "Ulm"], "ORG": ["Acme", "Umbra"]}


lexicons_for = cache(LEXICONS.in_language)


def parse(marked, labelled=True):
    text, entities = "", []
    for plain, mention, label in re.findall(r"(.*?)(?:\[([^\[\]]+) ([A-Z]+)\]|\Z)", marked, re.DOTALL):
        text += plain
        if label:
            entities.append(Span(len(text), len(text) + len(mention), label))
            text += mention
    return Sentence(text, tuple(entities) if labelled else None)


def mark(text, entities):
    return apply_edits(text, [Edit(s, e, f"[{text[s:e]} {label}]") for s, e, label in sorted(entities)])


def edits_of(test, sentence, seed=0, *, prob=1.0, language="en", mentions=MENTIONS, **parameters):
    context = Context(seed, lexicons_for(language), mentions, prob)
    return list(PERTURBATIONS[test].function(sentence, context, **parameters))


def outcomes(test, marked, *, labelled=True, seeds=40, **settings):
    """Every result over several seeds, with the entities moved across."""
    sentence = parse(marked, labelled)
    maps = (OffsetMap(sentence.text, edits_of(test, sentence, seed, **settings)) for seed in range(seeds))
    return {mark(offsets.changed, offsets.move_all(sentence.entities or ())) for offsets in maps}
