"""A sentence as a row of words, for rules that look left and right."""

from probemark.perturb.mentions.words import TOKEN, plain
from probemark.text import Edit


class Unclear(Exception):
    """The rules cannot be sure of a reading, so the sentence is skipped."""


def sure(reading: bool, *, unless: bool) -> bool:
    if unless:
        raise Unclear
    return reading


class Tokens:
    def __init__(self, text: str, start: int, end: int) -> None:
        self._text = text
        self.spans = [found.span() for found in TOKEN.finditer(text, start, end)]
        self.words = [plain(text[start:end]) for start, end in self.spans]

    def __getitem__(self, index: int) -> str:
        """A word in lower case, or "" beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def written(self, index: int) -> str:
        return self._text[slice(*self.spans[index])] if 0 <= index < len(self.spans) else ""

    def touches_next(self, index: int) -> bool:
        return index + 1 < len(self.spans) and self.spans[index][1] == self.spans[index + 1][0]

    def replace(self, index: int, word: str) -> Edit:
        """Put a lower-case word in a token's place and in its case, after any apostrophe that opens it."""
        old = self.written(index).lstrip("'’ ")
        end = self.spans[index][1]
        cased = word.upper() if old.isupper() else word.capitalize() if old[0].isupper() else word
        return Edit(end - len(old), end, cased)
