"""Scripts that leave no space between words, and where a word has its edges."""

import re
import unicodedata

# Thai, Lao, Tibetan, Myanmar, Khmer, Han and kana, with their punctuation. For use in a character class.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u2e80-\u2fdf\u3001-\u312f\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U000323af"
)
unspaced = re.compile(f"[{UNSPACED}]").search
# Korean has spaces, but writes particles on to names, so its entities also end inside words.
_any_edge = re.compile(f"[{UNSPACED}\uac00-\ud7af]").search
_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|[^\s{UNSPACED}]+")
_HAS_LETTER = re.compile(r"[^\W_]").search
_LATIN = re.compile("[A-Za-zÀ-ɏḀ-ỿ]+")


def is_latin(text: str) -> bool:
    """Whether three letters in four are Latin. A Chinese character says as much as several."""
    return 4 * sum(map(str.isalpha, _LATIN.sub("", text))) <= sum(map(str.isalpha, text))


def inside_word(text: str, at: int) -> bool:
    """Whether a cut before `text[at]` would split a word."""
    pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
    return bool(pair) and not _any_edge(pair) and all(unicodedata.category(c)[0] in "LNM" for c in pair)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Each character is a word in a script without spaces. Punctuation that stands alone is none."""
    return [word.span() for word in _WORD.finditer(text) if _HAS_LETTER(word[0])]


def split_on_spaces(text: str) -> tuple[tuple[int, int], ...]:
    return tuple(match.span() for match in re.finditer(r"\S+", text))
