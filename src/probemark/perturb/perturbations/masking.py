"""Hide the parts of a text that a perturbation must leave alone.

A masked text has the length of the original, so a match in it is a place that is safe to edit.
"""

import re
from collections.abc import Callable, Iterable

from probemark.data.types import Sentence
from probemark.perturb.lexicons.word_classes import word_list
from probemark.text import Edit, Span, apply_edits
from probemark.text.labels import canonical
from probemark.text.masks import merged

# An address is no word at all. An entity becomes a capitalised word that no English table holds,
# which also shields the rest of a word that it covers only in part.
ADDRESS, ENTITY = "\ufffc", "Ω"
# `\w` leaves out combining accents, which would cut a decomposed "résumé" into three words.
ACCENTS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
WORD = re.compile(rf"[\w{ACCENTS}]+")
ALPHANUMERIC = re.compile(r"[^\W_]")

_MAY_HOLD_ADDRESS = re.compile(r"[@#]|://|\.[A-Za-z]{2}")
_ADDRESSES = re.compile(
    r"""(?:(?:https?|ftp)://|www\.)[!-~]*[a-z0-9/=_]
    | (?<![a-z0-9_.+-]) [a-z0-9_.+-]++ @ [a-z0-9-]++ (?:\.[a-z0-9-]++)*
    | [@#]\ ?[a-z0-9_]\w*  # tokenisers split a handle from its sign
    | (?<![a-z0-9_.-]) (?:[a-z0-9_-]++\.)+ (?:com|org|net|edu|gov|info|io|co|ly|uk|de)\b
      (?:/[!-~]*[a-z0-9/=_])?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The rest of a word, also after a tokeniser: "do n't", "Ann 's", "don ' t", "well - known".
_JOINED_TO_NEXT = re.compile(r"\s(?:n['’]t\b|['’]\s?(?:s|t|d|m|re|ve|ll)\b|-\s\w)|[\w'’]", re.IGNORECASE)
_JOINED_TO_PREVIOUS = re.compile(r"(?<=\w\s-\s)|(?<=\s['’])(?=re\b|em\b)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n]\s)[\s\"'“‘(\[*-]*\Z")
_NEXT_LETTER = re.compile(r"\s(\w)")
_PREVIOUS_LETTER = re.compile(r"\b(\w)[\w.'’-]*\s\Z")
_REACH = 30
# Words that open a sentence and are nobody's name. Any other capitalised word may be one.
_OPENERS = word_list("sentence_openers")


def mask_addresses(text: str) -> str:
    """Hide URLs, e-mail addresses, handles and hashtags, in which one letter changes what is meant."""
    if not _MAY_HOLD_ADDRESS.search(text):
        return text
    return _ADDRESSES.sub(lambda match: ADDRESS * len(match[0]), text)


def mask_entities(sentence: Sentence, hide: Callable[[str], bool] = lambda _: True) -> str:
    """Hide addresses and gold entities: all of them, or those whose canonical label `hide` accepts."""
    hidden = (span for span in sentence.entities or () if hide(canonical(span.label)))
    return covered(mask_addresses(sentence.text), hidden, ENTITY)


def covered(text: str, spans: Iterable[Span], character: str) -> str:
    return apply_edits(text, (Edit(start, end, character * (end - start)) for start, end, _ in merged(spans)))


def gold_edges(sentence: Sentence) -> set[int]:
    return {edge for span in sentence.entities or () for edge in span[:2]}


def straddles_edge(start: int, end: int, edges: set[int]) -> bool:
    return bool(edges) and not edges.isdisjoint(range(start + 1, end))


def clear_of_edges(edits: Iterable[Edit], edges: set[int]) -> list[Edit]:
    return [edit for edit in edits if not straddles_edge(edit.start, edit.end, edges)]


def is_joined(masked: str, start: int, end: int) -> bool:
    return bool(_JOINED_TO_NEXT.match(masked, end) or _JOINED_TO_PREVIOUS.match(masked, start))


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
    if not _SENTENCE_START.search(masked, max(0, start - _REACH), start):
        return True
    return first.lower() not in _OPENERS and (not labelled or _capital_after(masked, end))


def capital_before(masked: str, start: int) -> bool:
    """Whether the word before is capitalised, other than an ordinary word opening the sentence."""
    word = _PREVIOUS_LETTER.search(masked, max(0, start - _REACH), start)
    return word is not None and word[1].isupper() and word[0].strip().lower() not in _OPENERS


def _capital_after(masked: str, end: int) -> bool:
    letter = _NEXT_LETTER.match(masked, end)
    return letter is not None and letter[1].isupper()


def _is_shouted(masked: str, start: int, end: int) -> bool:
    """Whether the words around are in capitals too, as those around an acronym are not."""
    around = masked[max(0, start - _REACH) : start] + masked[end : end + _REACH]
    return around.replace(ENTITY, "").isupper()
