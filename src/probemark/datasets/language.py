"""Whether a dataset is English, which decides whether the English-only tests apply."""

import re
from collections.abc import Sequence

from probemark.datasets.types import Sentence

# Model-written. Common function words, without those that English shares with another language here.
_ENGLISH = """the and that with this have has had from they you your she his her were are been will would
not but what when which who there their it its of to for at be by we my our can just how about out up if or"""
_OTHER = """der das und ist nicht ein eine einen dem den mit von sich auch für
wird wurde nach bei im zu auf aus ich
el los las que una por para con del es se su más pero como está y en de la un al
le les des et est une dans pour qui pas sur au du il elle avec sont à
di che è non della gli nel sono ha uma não com foi em da dos na é
het een van niet zijn voor met op och att är som på för det og er til af ikke ja oli että ei
yang dan dari untuk dengan ini itu ang ng mga sa ya wa kwa katika ve bir bu için ile
się nie jest że w z je na și în cu az és egy và của là"""
_WORD = re.compile(r"[^\W\d_]+")
_NOT_PROSE = re.compile(r"https?://\S+|[@#]\w+")
_SAMPLE = 1000


def is_english(sentences: Sequence[Sentence], language: str | None = None) -> bool:
    """English unless there is evidence against it, so that a list of names counts as English."""
    if language:
        return re.split(r"[-_ ]", language.strip().lower())[0] in ("en", "eng", "english")
    sample = sentences[:: max(1, len(sentences) // _SAMPLE)]
    words = _WORD.findall(_NOT_PROSE.sub(" ", " ".join(sentence.text[:2000] for sentence in sample)))
    letters = "".join(words)
    if 2 * sum("\u036f" < letter < "\u1e00" or letter > "\u1eff" for letter in letters) > len(letters):
        return False
    english_words, other_words = set(_ENGLISH.split()), set(_OTHER.split())
    english = sum(word.lower() in english_words for word in words)
    # Capitalised words are left out: Los Angeles and Van Halen are not evidence.
    other = [word for word in words if word in other_words]
    if len(set(other)) >= 3 and len(other) > max(english, len(words) / 50):
        return False
    accented = sum(word.islower() and not word.isascii() for word in words)
    return accented < 5 or accented <= english
