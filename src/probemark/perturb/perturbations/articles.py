"""Keep "a" and "an" in step with the word that follows."""

import re
import unicodedata

from probemark.text import Edit

_CONSONANT_SOUND = re.compile(
    r"e[uw]|on(?:e|ce)\b|u[bgfklrstv][aeiou]|ukr|un(?:i(?![dmn])|anim|esco)|u\b|u\."
)
_VOWEL_SOUND = re.compile(r"[aeiou]|h(?:eir|onest|onou?r|our)|8|1[18](?:,?\d{3})*(?!\d)|1[18]\d\d\b")
_INITIALS = re.compile(r"[A-Z]{1,3}\b|[B-DF-HJ-NP-TV-XZ]+\b")
_ARTICLE = re.compile(r"(?<![^\s(\[\"“])(an?)\s[\"“(]?\s?$", re.IGNORECASE)
_REACH = len("an ( ")


def indefinite_article(word: str) -> str:
    """The article that goes before a word, judged by how its spelling usually sounds."""
    if _INITIALS.match(word):
        return "an" if word[0] in "AEFHILMNORSX" else "a"
    plain = unicodedata.normalize("NFD", word).lower()
    return "an" if _VOWEL_SOUND.match(plain) and not _CONSONANT_SOUND.match(plain) else "a"


def agreeing_article(masked: str, start: int, new_word: str) -> list[Edit]:
    """The edit, if one is needed, to an article before the word that is being replaced at `start`."""
    found = _ARTICLE.search(masked, max(0, start - _REACH), start)
    if not found:
        return []
    old, new = found[1], indefinite_article(new_word)
    if old.lower() == new:
        return []
    if old[0].isupper():
        before = masked[max(0, found.start() - 2) : found.start()].strip()
        if before.isalnum() and not before.isupper():
            return []  # a letter, as in "vitamin A"
        new = new.upper() if before.isupper() or old == "AN" else new.title()
    return [Edit(*found.span(1), new)]
