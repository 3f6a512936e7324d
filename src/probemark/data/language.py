"""The language of a dataset, which decides the tests and tables that suit it."""

import re
from collections.abc import Sequence

from probemark.data.types import Sentence

_NOT_PROSE = re.compile(r"https?://\S+|[A-Za-z0-9._]{0,64}@[\w.]+|#\w+")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_SAMPLE = 1000
# Common in English and rare elsewhere. The detector takes a second to load, which these spare most users.
_ENGLISH = re.compile(r"\b(?:the|and|that|with|you|your|this|from|have|they|she|his|my|it|what|about)\b")
# The detector's dialects of Chinese, and what it calls odd English.
_CODES = {"wuu": "zh", "yue": "zh", "pcm": "en", "sco": "en"}
# How much likelier than English, as a logarithm, a language in the Latin script must be.
_MARGIN = 30


def language_code(name: str) -> str:
    """The ISO 639-1 code for `de`, `de-AT`, `deu` or `German`, or else "und"."""
    first = re.split(r"[-_ ]", name.strip().lower())[0]
    if len(code := _CODES.get(first, first)) == 2:
        return code
    import pycountry

    for language in pycountry.languages:
        plain = re.sub(r"^modern | \(.*", "", language.name.lower())
        names = (plain, language.alpha_3, getattr(language, "bibliographic", None))
        if hasattr(language, "alpha_2") and first in names:
            return str(language.alpha_2)
    return "und"


def identify(sentences: Sequence[Sentence], given: str | None = None) -> str:
    """The language given, or else English unless there is evidence against it, as a list of names is not."""
    if given:
        return language_code(given)
    sample = dict.fromkeys(s.text[:200] for s in sentences[:: max(1, len(sentences) // _SAMPLE)])
    text = _NOT_PROSE.sub(" ", " ".join(sample))
    letters = list(filter(str.isalpha, text[:20_000]))
    latin = 2 * sum("\u036f" < letter < "\u1e00" or letter > "\u1eff" for letter in letters) <= len(letters)
    if latin:
        # Names, addresses and numbers say little of the language around them.
        words = [word.strip('.,:;!?"()') for word in text.split()]
        words = [word for word in words if _WORD.fullmatch(word) and not word.istitle()]
        text = " ".join(words)
        if len(set(words)) < 4 or 20 * len(_ENGLISH.findall(text.lower())) >= len(words):
            return "en"
    import py3langid

    scores = dict(py3langid.rank(text))
    best = max(scores.keys() - {"en"}, key=scores.__getitem__)
    return "en" if latin and scores[best] - scores["en"] < _MARGIN else language_code(best)
