"""Changes at the gold entities: another in its place, marks around it, or the text's end after it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from probemark.data.types import Sentence
from probemark.perturb.lexicons.countries import BARE
from probemark.perturb.lexicons.names import name_key
from probemark.perturb.lexicons.word_classes import agreeing_article
from probemark.perturb.mentions.words import word_before
from probemark.perturb.perturbations.masking import ADDRESS, ALPHANUMERIC, mask_addresses, mask_entities
from probemark.perturb.perturbations.registry import Context, in_random_order, perturbation
from probemark.text import Edit, Span, isolated
from probemark.text.labels import canonical

_DRAWS = 20
_ODD_FOR_A_NAME = re.compile(r"[\d_@#/]")


@perturbation(needs_gold=True)
def swap_entities(
    sentence: Sentence,
    context: Context,
    *,
    terminology: dict[str, list[str]] | None = None,
    labels: list[list[str]] | None = None,
) -> list[Edit]:
    """Exchange one entity for another of its type.

    `labels`, the tags of each sentence, is accepted for LangTest's configs: a sentence has its own.
    """
    text = sentence.text
    present = {text[start:end].casefold() for start, end, _ in sentence.entities or ()}
    for start, end, label in in_random_order(_replaceable(sentence), context.rng):
        pool = _given(terminology, label) if terminology else context.mentions.get(label, ())
        rules = context.lexicons.grammar.name_rules(text, start, end)
        if new := _another(text[start:end], present, pool, rules, context):
            article = agreeing_article(mask_entities(sentence), start, new) if context.english else []
            return [*article, Edit(start, end, new)]
    return []


@perturbation(needs_gold=True)
def enclose_entities(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Put quotes or brackets tight around each entity, but not after "the", which some models include."""
    marks = context.rng.choice(('""', "()", "[]"))
    for start, end, _ in _replaceable(sentence):
        if word_before(sentence.text, start).plain != "the":
            yield from (Edit(at, at, mark, "outside") for at, mark in zip((start, end), marks, strict=True))


@perturbation(needs_gold=True)
def end_at_entity(sentence: Sentence, context: Context) -> list[Edit]:
    """Cut the text off straight after its last entity, where a decoder may forget to close it."""
    end = max((span.end for span in sentence.entities or ()), default=0)
    return [Edit(end, len(sentence.text), "", "outside")] if 0 < end < len(sentence.text) else []


def _replaceable(sentence: Sentence) -> Iterator[Span]:
    """Entities that overlap no other, and are not part of a word or of an address."""
    masked = mask_addresses(sentence.text)
    for span in isolated(sentence.entities or ()):
        start, end, _ = span
        sides = masked[max(0, start - 1) : start] + masked[end : end + 1]
        # Letters with case: in Chinese, every entity touches other letters.
        attached = sides.lower() != sides.upper() or ADDRESS in sides
        if not attached and ALPHANUMERIC.search(sentence.text, start, end):
            yield span


def _given(terminology: Mapping[str, Sequence[str]], label: str) -> Sequence[str]:
    if label in terminology:
        return terminology[label]
    return next((terms for key, terms in terminology.items() if canonical(key) == canonical(label)), ())


def _another(
    old: str, present: set[str], pool: Sequence[str], rules: set[re.Pattern[str]], context: Context
) -> str | None:
    """A different mention, if possible one that suits the sentence: of the same form, and not yet in it."""
    if not pool:
        return None
    form, folded = _form(old, context), old.casefold()
    fallback = None
    draws = (context.rng.choice(pool) for _ in range(_DRAWS))
    for mention in map(str.strip, chain(draws, pool[:_DRAWS])):
        if mention.casefold() == folded or not all(rule.search(mention) for rule in (ALPHANUMERIC, *rules)):
            continue
        if _form(mention, context) == form and mention.casefold() not in present:
            return mention
        fallback = fallback or mention
    return fallback


def _form(mention: str, context: Context) -> tuple[object, ...]:
    odd = _ODD_FOR_A_NAME.search(mention) is not None
    has_article = mention[:4].lower() == "the "
    grammar = context.lexicons.grammar
    country = context.lexicons.countries.by_key.get(name_key(mention))
    article = (country.takes_article, country.classes[0]) if country else (False, BARE)
    inflected = bool(grammar.genitive) and mention.endswith(grammar.genitive)
    shape = mention.islower(), mention.isupper(), " " in mention, mention[0] in "@#"
    return *shape, odd, has_article, article, inflected
