"""Other English words for the same ones: spellings, slang, shorthand, and words that are confused."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Literal

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.lexicons.word_classes import agreeing_article
from probemark.perturb.perturbations.masking import (
    ACCENTS,
    WORD,
    clear_of_edges,
    gold_edges,
    is_joined,
    mask_entities,
    may_be_name,
)
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit

# Phrases with their replacements, under their first word and the longest first.
_Table = dict[str, list[tuple[str, Sequence[str]]]]
# Where a phrase stands, and its replacements.
_Found = tuple[int, int, Sequence[str]]
# "well-known" and "don't" are single words, so that neither half is replaced.
_COMPOUND = re.compile(rf"[\w{ACCENTS}]+(?:['’/.&-][\w{ACCENTS}]+)*")
_NAME_LABELS = frozenset({"PER", "LOC", "ORG", "MISC"})
# The confused words carry the grammar ("of", "to", "was"): with all of them wrong, nobody can read on.
_WORDS_PER_CONFUSION = 10
# The tests that replace every phrase of a table, each with its table and its description.
_SUBSTITUTIONS = {
    "add_abbreviation": ("chat_shorthand", 'Use chat shorthand, such as "b4" for "before".'),
    "add_slangs": ("slang", 'Use slang for nouns, adjectives and adverbs, such as "dough" for "money".'),
    "adjective_synonym_swap": ("adjective_synonyms", "Replace adjectives with synonyms."),
    "adjective_antonym_swap": ("adjective_antonyms", "Replace adjectives with their opposites."),
}


@perturbation(english_only=True, per_word=True)
def american_to_british(sentence: Sentence, context: Context) -> list[Edit]:
    """Use British spelling, such as "colour" for "color"."""
    return _respell(sentence, context, _table("spelling"))


@perturbation(english_only=True, per_word=True)
def british_to_american(sentence: Sentence, context: Context) -> list[Edit]:
    """Use American spelling, such as "color" for "colour"."""
    return _respell(sentence, context, _table("spelling", "backward"))


@perturbation(english_only=True, per_word=True)
def dyslexia_word_swap(sentence: Sentence, context: Context) -> list[Edit]:
    """Confuse up to one word in ten with another, such as "form" for "from"."""
    masked = mask_entities(sentence)
    finds = list(_find(sentence, masked, _table("confused_words", "any")))
    most = max(1, len(masked.split()) // _WORDS_PER_CONFUSION)
    return _replace_each(masked, sorted(context.rng.sample(finds, min(most, len(finds)))), context)


@perturbation(english_only=True)
def add_speech_to_text_typo(sentence: Sentence, context: Context) -> list[Edit]:
    """Replace one word with another that sounds the same."""
    masked = mask_entities(sentence)
    finds = list(_find(sentence, masked, _table("homophones", "any")))
    return _replace(masked, context.rng.choice(finds), context) if finds else []


def _substitute(table: str, sentence: Sentence, context: Context) -> list[Edit]:
    masked = mask_entities(sentence)
    return _replace_each(masked, _find(sentence, masked, _table(table)), context)


for _name, (_words, _text) in _SUBSTITUTIONS.items():
    perturbation(_name, description=_text, english_only=True, per_word=True)(partial(_substitute, _words))


def _respell(sentence: Sentence, context: Context, table: _Table) -> list[Edit]:
    """Names keep their spelling everywhere, but a disease such as "brain tumor" does not."""
    masked = mask_entities(sentence, _NAME_LABELS.__contains__)
    edits = _replace_each(masked, _find(sentence, masked, table, WORD), context)
    return clear_of_edges(edits, gold_edges(sentence))


@cache
def _table(name: str, direction: Literal["forward", "backward", "any"] = "forward") -> _Table:
    """A row holds a phrase and its replacements. In "any" direction, its words stand for one another."""
    rows: Iterable[tuple[str, ...]] = read_table(f"en/{name}")
    if direction == "any":
        rows = [(word, *row[:at], *row[at + 1 :]) for row in rows for at, word in enumerate(row)]
    elif direction == "backward":
        rows = [(row[1], row[0]) for row in rows]
    table: _Table = {}
    for row in sorted(rows, key=lambda row: -len(row[0])):
        if "one way" not in row:
            table.setdefault(row[0].partition(" ")[0], []).append((row[0], row[1:]))
    return table


def _find(
    sentence: Sentence, masked: str, table: _Table, words: re.Pattern[str] = _COMPOUND
) -> Iterator[_Found]:
    """The table's phrases that stand alone in the text and are not part of a name."""
    done = 0
    for word in words.finditer(masked):
        entries = table.get(word[0].lower())
        if entries is None or (start := word.start()) < done:
            continue
        for phrase, replacements in entries:
            end = start + len(phrase)
            if masked[start:end].lower() != phrase or (words is _COMPOUND and is_joined(masked, start, end)):
                continue
            if not may_be_name(sentence, masked, start, end):
                done = end
                yield start, end, replacements
            break


def _replace(masked: str, found: _Found, context: Context) -> list[Edit]:
    start, end, replacements = found
    old, new = masked[start:end], context.rng.choice(replacements)
    if old.isupper() and len(old) > 1:
        new = new.upper()
    elif old[0].isupper() and not old.startswith("I "):
        new = new[0].upper() + new[1:]
    return [*agreeing_article(masked, start, new), Edit(start, end, new)]


def _replace_each(masked: str, finds: Iterable[_Found], context: Context) -> list[Edit]:
    return [edit for found in finds if context.chance() for edit in _replace(masked, found, context)]
