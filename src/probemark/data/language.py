"""The language of a dataset, which decides the tests and tables that suit it."""

import re
from collections.abc import Sequence

import pycld2

from probemark.data.types import Sentence

_NOT_PROSE = re.compile(r"https?://\S+|[@#]\w+")
_SAMPLE = 1000
_NAMES = {name.lower(): code for name, code in pycld2.LANGUAGES}
# CLD2's outdated codes, its Scots (which is what it calls odd English), and usual three-letter codes.
_CODES = {"iw": "he", "jw": "jv", "sco": "en", "un": "und", "xx": "und", "eng": "en", "deu": "de"}
_CODES |= {"ger": "de", "spa": "es", "fra": "fr", "fre": "fr", "por": "pt", "zho": "zh", "chi": "zh"}


def language_code(name: str) -> str:
    """The ISO 639-1 code for `de`, `de-AT` or `German`, or else "und"."""
    first = re.split(r"[-_ ]", name.strip().lower())[0]
    code = str(_NAMES.get(first, first)).partition("-")[0]
    code = _CODES.get(code, code)
    return code if len(code) == 2 else "und"


def identify(sentences: Sequence[Sentence]) -> str:
    """English unless there is evidence against it, so that a list of names counts as English."""
    sample = dict.fromkeys(s.text[:2000] for s in sentences[:: max(1, len(sentences) // _SAMPLE)])
    text = _NOT_PROSE.sub(" ", " ".join(sample))
    if not text.isprintable():  # CLD2 refuses control characters
        text = "".join(char if char.isprintable() else " " for char in text)
    letters = list(filter(str.isalpha, text[:20_000]))
    if 2 * sum("\u036f" < letter < "\u1e00" or letter > "\u1eff" for letter in letters) > len(letters):
        # In another script, even a doubtful guess is better than English.
        guesses = pycld2.detect(text, isPlainText=True, bestEffort=True)[2]
        code = next((language_code(code) for _, code, *_ in guesses if code != "en"), "und")
        return "zh" if code == "ja" and not re.search("[\u3041-\u30ff]", text) else code  # no kana
    reliable, _, guesses = pycld2.detect(text, isPlainText=True, hintLanguage="en")
    return language_code(guesses[0][1]) if reliable else "en"
