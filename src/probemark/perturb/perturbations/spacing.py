"""White space, visible and invisible."""

import re
from collections import Counter
from typing import Annotated

from annotated_types import Interval

from probemark.data.types import Sentence
from probemark.perturb.perturbations.masking import mask_addresses, mask_entities
from probemark.perturb.perturbations.picking import WORDS_PER_CHANGE, change_some
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.perturb.perturbations.substitution import capital_before
from probemark.text import Edit

Amount = Annotated[int, Interval(ge=1, le=1000)]
# The end of a word, but not before a tokenised "n't" or "'s"; in Chinese, the end of a clause.
_BREAK = re.compile(r"(?<=\S)(?=\s)(?!\s(?:n['’]t|['’](?:s|d|m|re|ve|ll))\b)|(?<=[，、。；：！？])(?=\w)")
_SPACE = re.compile(" ")
_LETTERS = re.compile(r"[^\W\d_]{2,}")


@perturbation()
def add_new_lines(sentence: Sentence, context: Context, *, max_lines: Amount = 3) -> list[Edit]:
    """Insert up to `max_lines` line breaks after words, as wrapped text has, even inside a name."""
    places = [match.start() for match in _BREAK.finditer(mask_addresses(sentence.text))]
    count = context.rng.randint(1, max_lines)
    return change_some(places, lambda at: Edit(at, at, "\n", "outside"), count, context.rng)


@perturbation()
def add_tabs(sentence: Sentence, context: Context, *, max_tabs: Amount = 5) -> list[Edit]:
    """Insert up to `max_tabs` tabs after words, but not inside a name, which a tab would cut into columns."""
    places = [match.start() for match in _BREAK.finditer(mask_entities(sentence))]
    if sentence.entities is None:
        places = [at for at in places if not capital_before(sentence.text, at + 1)]
    if not places:
        return []
    tabs = Counter(context.rng.choices(places, k=context.rng.randint(1, max_tabs)))
    return [Edit(at, at, "\t" * tabs[at], "outside") for at in sorted(tabs)]


@perturbation()
def add_spaces(sentence: Sentence, context: Context) -> list[Edit]:
    """Indent the text and double one space in five, which shifts offsets that count a cleaned-up text."""
    places = [match.start() for match in _BREAK.finditer(mask_entities(sentence))]
    count = round(len(places) / WORDS_PER_CHANGE)
    doubled = change_some(places, lambda at: Edit(at, at, " ", "outside"), count, context.rng)
    return [Edit(0, 0, "    ", "context"), *doubled] if sentence.text.strip() else []


@perturbation(per_word=True)
def add_non_breaking_spaces(sentence: Sentence, context: Context) -> list[Edit]:
    """Make every space a non-breaking one (U+00A0), as text copied from a web page can have."""
    return [Edit(*space.span(), "\u00a0") for space in _SPACE.finditer(sentence.text) if context.chance()]


@perturbation()
def add_zero_width_spaces(sentence: Sentence, context: Context) -> list[Edit]:
    """Hide a zero-width space (U+200B) between two letters of one word in five."""

    def split(word: re.Match[str]) -> Edit:
        at = context.rng.randrange(word.start() + 1, word.end())
        return Edit(at, at, "\u200b", "outside")

    words = list(_LETTERS.finditer(mask_addresses(sentence.text)))
    return change_some(words, split, round(len(words) / WORDS_PER_CHANGE), context.rng)
