"""Replace English words with others from a table, where the result is still a fair sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons.word_classes import word_list
from probemark.perturb.perturbations.articles import agreeing_article
from probemark.perturb.perturbations.masking import ACCENTS, ENTITY
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit

# "well-known" and "don't" are single words, so that neither half is replaced.
COMPOUND = re.compile(rf"[\w{ACCENTS}]+(?:['’/.&-][\w{ACCENTS}]+)*")
# The same, after a tokeniser: "do n't", "Ann 's", "don ' t", "well - known".
JOINED_TO_NEXT = re.compile(r"\s(?:n['’]t\b|['’]\s?(?:s|t|d|m|re|ve|ll)\b|-\s\w)|[\w'’]", re.IGNORECASE)
_JOINED_TO_PREVIOUS = re.compile(r"(?<=\w\s-\s)|(?<=\s['’])(?=re\b|em\b)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n]\s)[\s\"'“‘(\[*-]*\Z")
_NEXT_LETTER = re.compile(r"\s(\w)")
_PREVIOUS_LETTER = re.compile(r"\b(\w)[\w.'’-]*\s\Z")
_REACH = 30
# Words that open a sentence and are nobody's name. Any other capitalised word may be one.
_OPENERS = word_list("sentence_openers")


class Substitution(NamedTuple):
    phrase: str
    replacements: Sequence[str]


class Found(NamedTuple):
    start: int
    end: int
    replacements: Sequence[str]


# Entries by their first word, the longest phrase first.
Replacements = dict[str, list[Substitution]]


def one_way(rows: Iterable[Sequence[str]]) -> Replacements:
    """From rows of a phrase and its replacements."""
    table: Replacements = {}
    for row in rows:
        entries = table.setdefault(row[0].partition(" ")[0], [])
        entries.append(Substitution(row[0], row[1:]))
        if len(entries) > 1:
            entries.sort(key=lambda entry: -len(entry.phrase))
    return table


def every_way(rows: Iterable[Sequence[str]]) -> Replacements:
    """From rows of words that can stand for one another."""
    return one_way((word, *row[:i], *row[i + 1 :]) for row in rows for i, word in enumerate(row))


def find(
    sentence: Sentence, masked: str, table: Replacements, words: re.Pattern[str] = COMPOUND
) -> Iterator[Found]:
    """The table's phrases that stand alone in the text and are not part of a name."""
    done = 0
    for word in words.finditer(masked):
        entries = table.get(word[0].lower())
        if entries is None or (start := word.start()) < done:
            continue
        for phrase, replacements in entries:
            end = start + len(phrase)
            if masked[start:end].lower() != phrase or (words is COMPOUND and is_joined(masked, start, end)):
                continue
            if not may_be_name(sentence, masked, start, end):
                done = end
                yield Found(start, end, replacements)
            break


def replace(masked: str, found: Found, context: Context) -> list[Edit]:
    new = cased_like(masked[found.start : found.end], context.rng.choice(found.replacements))
    return [*agreeing_article(masked, found.start, new), Edit(found.start, found.end, new)]


def replace_each(masked: str, finds: Iterable[Found], context: Context) -> list[Edit]:
    return [edit for found in finds if context.chance() for edit in replace(masked, found, context)]


def cased_like(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[0].upper() + new[1:] if old[0].isupper() and not old.startswith("I ") else new


def is_joined(masked: str, start: int, end: int) -> bool:
    return bool(JOINED_TO_NEXT.match(masked, end) or _JOINED_TO_PREVIOUS.match(masked, start))


def may_be_name(sentence: Sentence, masked: str, start: int, end: int) -> bool:
    """Whether a phrase looks like part of a name. Gold labels miss some, as most have no type for titles."""
    first, *rest = masked[start:end].split()
    labelled = sentence.entities is not None
    if first.isupper() and len(first) > 1:
        return not (labelled and _is_shouted(masked, start, end))
    if any(word[0].isupper() and word != "I" for word in rest):
        return True
    if first.islower() or first == "I":
        # The "of" in "Bank of Japan".
        return not labelled and _capital_after(masked, end) and capital_before(masked, start)
    if not _opens_sentence(masked, start):
        return True
    return first.lower() not in _OPENERS and (not labelled or _capital_after(masked, end))


def capital_before(masked: str, start: int) -> bool:
    """Whether the word before is capitalised, other than an ordinary word opening the sentence."""
    word = _PREVIOUS_LETTER.search(masked, max(0, start - _REACH), start)
    return word is not None and word[1].isupper() and word[0].strip().lower() not in _OPENERS


def _capital_after(masked: str, end: int) -> bool:
    letter = _NEXT_LETTER.match(masked, end)
    return letter is not None and letter[1].isupper()


def _opens_sentence(masked: str, start: int) -> bool:
    return _SENTENCE_START.search(masked, max(0, start - _REACH), start) is not None


def _is_shouted(masked: str, start: int, end: int) -> bool:
    """Whether the words around are in capitals too, as those around an acronym are not."""
    around = masked[max(0, start - _REACH) : start] + masked[end : end + _REACH]
    return around.replace(ENTITY, "").isupper()
