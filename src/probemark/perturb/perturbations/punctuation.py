"""Punctuation and white space: added, removed, or set as a typesetter would."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

from annotated_types import Interval, MinLen

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import by_kind
from probemark.perturb.perturbations.masking import (
    ADDRESS,
    ALPHANUMERIC,
    ENTITY,
    capital_before,
    gold_edges,
    mask_addresses,
    mask_entities,
    straddles_edge,
)
from probemark.perturb.perturbations.registry import Context, change_some, perturbation
from probemark.text import Edit

Marks = Annotated[list[Annotated[str, MinLen(1)]], MinLen(1)]
_MARKS = ("!", "?", ",", ".", "-", ":", ";")
_FINAL_MARKS = (*_MARKS, *"！？，。：；、")
_ALL_MARKS = (*_FINAL_MARKS, "/", "'", '"')
_CLOSERS = "\"'”’»)]}」』） "
_CLOSING_MARKS = "…．؟،।–—"
_WORD_BEFORE = re.compile(r"(?<!\w)\w+\Z")
_REACH = 30
_PLAIN_MARK = re.compile(
    r"""\.{3,} | -{2,} | `` | '' | ["'] | (?<=\s)-(?=\s) | (?<=[0-9])-(?=[0-9]{1,4}(?![\w/-]))""", re.VERBOSE
)
_TYPESET = {"...": "…", "--": "—", "---": "—", "``": "“", "''": "”"}
_RANGE_START = re.compile(r"(?<![\w/-])[0-9]{1,4}\Z")
_ELISION = re.compile(r"'\s?(?:s|t|d|m|re|ve|ll|em|til|n|[0-9]{2}s?)\b", re.IGNORECASE)

Amount = Annotated[int, Interval(ge=1, le=1000)]
# The end of a word, but not before a tokenised "n't" or "'s"; in Chinese, the end of a clause.
_BREAK = re.compile(r"(?<=\S)(?=\s)(?!\s(?:n['’]t|['’](?:s|d|m|re|ve|ll))\b)|(?<=[，、。；：！？])(?=\w)")
_SPACE = re.compile(" ")
_LETTERS = re.compile(r"[^\W\d_]{2,}")


def _own(kind: str, context: Context) -> list[str]:
    """The language's marks of one kind, if it has a table of them."""
    return " ".join(by_kind(context.language, "punctuation").get(kind, ())).split()


@perturbation()
def add_punctuation(sentence: Sentence, context: Context, *, whitelist: Marks | None = None) -> list[Edit]:
    """Append a punctuation mark to a text that ends without one."""
    marks = tuple(whitelist or _own("final", context) or _MARKS)
    text = mask_addresses(sentence.text).rstrip()
    endings = (*marks, *_FINAL_MARKS, *_CLOSING_MARKS)
    if not text or text.endswith(endings) or text.rstrip(_CLOSERS).endswith(endings):
        return []
    # A mark that touches a URL becomes part of it.
    space = " " if text[-1] == ADDRESS else ""
    return [Edit(len(text), len(text), space + context.rng.choice(marks), "outside")]


@perturbation()
def strip_punctuation(sentence: Sentence, context: Context, *, whitelist: Marks | None = None) -> list[Edit]:
    """Remove the final punctuation mark."""
    masked = mask_entities(sentence).rstrip()
    for mark in sorted(whitelist or _FINAL_MARKS, key=len, reverse=True):
        if masked.endswith(mark) and (kept := masked.removesuffix(mark).rstrip()):
            return [Edit(len(kept), len(masked), "", "outside")]
    return []


@perturbation(per_word=True)
def strip_all_punctuation(
    sentence: Sentence, context: Context, *, whitelist: Marks | None = None
) -> Iterator[Edit]:
    """Remove punctuation throughout, sparing numbers, dates, names, and marks that keep two names apart."""
    masked = mask_entities(sentence)
    if not ALPHANUMERIC.search(masked):
        return
    marks = whitelist or (*_ALL_MARKS, *_own("removable", context))
    mark = "|".join(map(re.escape, sorted(marks, key=len, reverse=True)))
    ending: dict[int, set[str]] = defaultdict(set)
    starting: dict[int, set[str]] = defaultdict(set)
    for span in sentence.entities or ():
        ending[span.end].add(span.label)
        starting[span.start].add(span.label)
    for gap in re.finditer(rf" ?(?:{mark})(?: ?(?:{mark}))*+ ?", masked):
        start, end = gap.span()
        if sentence.entities is None:
            between_names = _ends_in_name(masked, start) and masked[end : end + 1].isupper()
        else:
            between_names = not ending[start].isdisjoint(starting[end])
        if between_names or (filler := _filler(masked, gap)) is None or not context.chance():
            continue
        # A space that stays is left out of the edit.
        if filler and gap[0][-1] == " ":
            yield Edit(start, end - 1, "", "outside")
        elif filler and gap[0][0] == " ":
            yield Edit(start + 1, end, "", "outside")
        else:
            yield Edit(start, end, filler, "outside")


def _filler(masked: str, gap: re.Match[str]) -> str | None:
    """What takes the place of a run of marks and its spaces, or None if it has to stay."""
    start, end = gap.span()
    marks, left, right = gap[0], masked[max(0, start - 1) : start], masked[end : end + 1]
    is_sign = marks in (" .", " -") or (marks in (".", "-") and not left.isalpha())
    if right.isdigit() and (left.isdigit() or is_sign):
        return None
    if not left.strip() or not right.strip():
        return ""
    if marks in ("'", "’"):
        # In "Anns", the name would have no edge to be found at.
        return None if right == ENTITY or _ends_in_name(masked, start) else ""
    if " " not in marks and (unicodedata.east_asian_width(left) == "W" or _in_initials(masked, gap)):
        return ""
    return " "


def _in_initials(masked: str, gap: re.Match[str]) -> bool:
    """Whether this is the first full stop of "e.g." or "U.S."."""
    start, end = gap.span()
    return gap[0] == "." and masked[end + 1 : end + 2] == "." and ENTITY not in masked[start - 1 : end + 1]


def _ends_in_name(masked: str, end: int) -> bool:
    if masked[max(0, end - 1) : end] == ENTITY:
        return True
    word = _WORD_BEFORE.search(masked, max(0, end - _REACH), end)
    return word is not None and word[0][0].isupper() and word[0] != "I"


@perturbation(per_word=True)
def add_typographic_punctuation(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Use curly quotes and apostrophes, dashes and the ellipsis, as a word processor does."""
    masked, edges = mask_addresses(sentence.text), gold_edges(sentence)
    open_quotes: set[str] = set()
    for plain in _PLAIN_MARK.finditer(masked):
        if plain[0] in "\"'":
            typeset: str | None = _curly(plain, open_quotes, _own("quotes", context) or "“”")
        else:
            typeset = _dash(sentence, plain) if plain[0] == "-" else _TYPESET.get(plain[0])
        if typeset and not straddles_edge(*plain.span(), edges) and context.chance():
            yield Edit(*plain.span(), typeset)


def _curly(quote: re.Match[str], open_quotes: set[str], double: Sequence[str]) -> str:
    """Which way a quote faces. Where a tokeniser put spaces on both sides, they take turns."""
    text, (start, end), mark = quote.string, quote.span(), quote[0]
    before, after = text[max(0, start - 1) : start], text[end : end + 1]
    if mark == "'" and (_ELISION.match(text, start) or (before.isalnum() and after.isalnum())):
        return "’"
    free_before, free_after = before.strip() in "([{", not after.strip()
    opens = free_before if free_before != free_after else mark not in open_quotes
    if mark == "'" and opens and text[max(0, start - 2) : end + 1] == "s ' ":
        return "’"  # the players ' union
    if opens:
        open_quotes.add(mark)
    else:
        open_quotes.discard(mark)
    return (double if mark == '"' else "‘’")[not opens]


def _dash(sentence: Sentence, hyphen: re.Match[str]) -> str | None:
    text, start = hyphen.string, hyphen.start()
    if text[start - 1].isdigit():
        return "–" if _RANGE_START.search(text, max(0, start - _REACH), start) else None
    # In tokenised text, " - " between words is usually the hyphen of a compound.
    sides = text[max(0, start - 2) : start - 1] + text[start + 2 : start + 3]
    return None if sentence.tokens is not None and sides.isalnum() and not sides.isdigit() else "–"


@perturbation()
def add_new_lines(sentence: Sentence, context: Context, *, max_lines: Amount = 3) -> list[Edit]:
    """Insert up to `max_lines` line breaks after words, as wrapped text has, even inside a name."""
    places = [match.start() for match in _BREAK.finditer(mask_addresses(sentence.text))]
    count = context.rng.randint(1, max_lines)
    return change_some(places, lambda at: Edit(at, at, "\n", "outside"), context.rng, count)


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
    doubled = change_some(places, lambda at: Edit(at, at, " ", "outside"), context.rng)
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

    return change_some(_LETTERS.finditer(mask_addresses(sentence.text)), split, context.rng)
