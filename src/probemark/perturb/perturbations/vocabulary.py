"""Other English words for the same ones: spellings, slang, shorthand, and words that are confused."""

from functools import cache

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.perturbations.masking import (
    WORD,
    clear_of_edges,
    gold_edges,
    is_proper_name,
    mask_entities,
)
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.perturb.perturbations.substitution import (
    Replacements,
    every_way,
    find,
    one_way,
    replace,
    replace_each,
)
from probemark.text import Edit

# The confused words carry the grammar ("of", "to", "was"): with all of them wrong, nobody can read on.
_WORDS_PER_CONFUSION = 10


@perturbation(english_only=True, per_word=True)
def american_to_british(sentence: Sentence, context: Context) -> list[Edit]:
    """Use British spelling, such as "colour" for "color"."""
    return _respell(sentence, context, _to_british())


@perturbation(english_only=True, per_word=True)
def british_to_american(sentence: Sentence, context: Context) -> list[Edit]:
    """Use American spelling, such as "color" for "colour"."""
    return _respell(sentence, context, _to_american())


@perturbation(english_only=True, per_word=True)
def dyslexia_word_swap(sentence: Sentence, context: Context) -> list[Edit]:
    """Confuse up to one word in ten with another, such as "form" for "from"."""
    masked = mask_entities(sentence)
    finds = list(find(sentence, masked, _groups("confused_words")))
    most = max(1, len(masked.split()) // _WORDS_PER_CONFUSION)
    return replace_each(masked, sorted(context.rng.sample(finds, min(most, len(finds)))), context)


@perturbation(english_only=True)
def add_speech_to_text_typo(sentence: Sentence, context: Context) -> list[Edit]:
    """Replace one word with another that sounds the same."""
    masked = mask_entities(sentence)
    finds = list(find(sentence, masked, _groups("homophones")))
    return replace(masked, context.rng.choice(finds), context) if finds else []


@perturbation(english_only=True, per_word=True)
def add_abbreviation(sentence: Sentence, context: Context) -> list[Edit]:
    """Use chat shorthand, such as "b4" for "before"."""
    return _substitute(sentence, context, _replacements("chat_shorthand"))


@perturbation(english_only=True, per_word=True)
def add_slangs(sentence: Sentence, context: Context) -> list[Edit]:
    """Use slang for nouns, adjectives and adverbs, such as "dough" for "money"."""
    return _substitute(sentence, context, _replacements("slang"))


@perturbation(english_only=True, per_word=True)
def adjective_synonym_swap(sentence: Sentence, context: Context) -> list[Edit]:
    """Replace adjectives with synonyms."""
    return _substitute(sentence, context, _replacements("adjective_synonyms"))


@perturbation(english_only=True, per_word=True)
def adjective_antonym_swap(sentence: Sentence, context: Context) -> list[Edit]:
    """Replace adjectives with their opposites."""
    return _substitute(sentence, context, _replacements("adjective_antonyms"))


def _substitute(sentence: Sentence, context: Context, table: Replacements) -> list[Edit]:
    masked = mask_entities(sentence)
    return replace_each(masked, find(sentence, masked, table), context)


def _respell(sentence: Sentence, context: Context, table: Replacements) -> list[Edit]:
    """Names keep their spelling everywhere, but a disease such as "brain tumor" does not."""
    masked = mask_entities(sentence, is_proper_name)
    edits = replace_each(masked, find(sentence, masked, table, WORD), context)
    return clear_of_edges(edits, gold_edges(sentence))


@cache
def _replacements(name: str) -> Replacements:
    return one_way(read_table(f"en/{name}"))


@cache
def _groups(name: str) -> Replacements:
    return every_way(read_table(f"en/{name}"))


@cache
def _to_british() -> Replacements:
    return one_way(row for row in read_table("en/spelling") if "one way" not in row)


@cache
def _to_american() -> Replacements:
    return one_way((row[1], row[0]) for row in read_table("en/spelling"))
