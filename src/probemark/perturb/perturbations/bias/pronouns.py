"""Rewrite third-person pronouns as male, female or neutral ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.grammar import ENGLISH, Pronouns
from probemark.perturb.lexicons.word_classes import COPULAS, DETERMINERS, classes, word_list, word_set
from probemark.perturb.mentions.words import entity_mask, sentence_spans
from probemark.perturb.perturbations.bias.pronoun_grammar import (
    Tokens,
    Unclear,
    is_determiner,
    modifies_noun,
    plural_verbs,
)
from probemark.perturb.perturbations.registry import Context, Swap, in_random_order, register_swap
from probemark.text import Edit

_HONORIFICS = word_set("majesty highness holiness excellency eminence royal")
_EITHER_GENDER = [set(pair.split("/")) for pair in word_list("either_gender")]
# "They" is never rewritten, because nothing here can tell whether it means one person.
_KEPT = word_set("they them their theirs themselves themself it its itself")
_ANTECEDENT_REACH = 3
# A longer text is taken a sentence at a time, or one doubtful pronoun would skip a whole document.
_LONGEST_WHOLE = 1000
_WORD = re.compile(r"\w+")

# For each word to rewrite: its group, and the fields of `Pronouns` that it can fill.
_Sources = Mapping[str, tuple[str, set[str]]]


@lru_cache(maxsize=32)
def _sources(lexicons: Lexicons, target: str) -> _Sources:
    sources: dict[str, tuple[str, set[str]]] = {}
    for group, sets in lexicons.pronouns.items():
        for pronouns in sets if group != target else ():
            for field, word in pronouns._asdict().items():
                sources.setdefault(word, (group, set()))[1].add(field)
    return {word: source for word, source in sources.items() if word not in _KEPT}


def _rewrite(tokens: Tokens, sources: _Sources, new: Pronouns, mask: bytearray) -> Iterator[Edit]:
    for index, word in enumerate(tokens.words):
        if word in ("hes", "shes") and word[:-1] in sources:
            raise Unclear
        if word not in sources or mask[tokens.spans[index][0]] or _is_name(tokens, index):
            continue
        group, fields = sources[word]
        field = _field(tokens, index, fields)
        laughs = field == "subject" and tokens[index + 1] == word
        if laughs or _covers_both_genders(tokens, index) or _clashes(tokens, index, field, group):
            raise Unclear
        yield tokens.replace(index, getattr(new, field))
        if field == "subject" and new.subject == "they":
            yield from plural_verbs(tokens, index)


def _is_name(tokens: Tokens, index: int) -> bool:
    """`Her Majesty`, and `HER - 2` and `Arg - His` in biomedical text."""
    if tokens.written(index).islower():
        return False
    after = tokens[index + 1]
    numbered = after == "-" or (tokens[index - 1] == "-" and classes(after) == ".")
    return after in _HONORIFICS or (numbered and index > 0)


def _field(tokens: Tokens, index: int, fields: set[str]) -> str:
    if len(fields) == 1:
        return next(iter(fields))
    if fields == {"object", "determiner"}:
        return "determiner" if is_determiner(tokens, index) else "object"
    if fields == {"determiner", "standalone"}:
        return "determiner" if modifies_noun(tokens, index) else "standalone"
    raise Unclear


def _covers_both_genders(tokens: Tokens, index: int) -> bool:
    """`he or she`, `s/he` and `him- or herself`, which would come out as `she or she`."""
    for step in (1, -1):
        beside = (tokens[index + step * distance] for distance in range(1, 4))
        joiner, other, *_ = (*(word for word in beside if word != "-"), "", "")
        if joiner in ("or", "/", "and") and {tokens[index], other} in _EITHER_GENDER:
            return True
    return False


def _clashes(tokens: Tokens, index: int, field: str, group: str) -> bool:
    """Whether a gendered noun is likely the same person: `my wife lost her hat`, `he is a good man`."""
    earlier = () if field == "object" else range(index - _ANTECEDENT_REACH, index)
    # "His father" is somebody else.
    nearby = [tokens[position] for position in earlier if tokens[position - 1] not in ("his", "her")]
    if field == "subject" and tokens[index + 1] in COPULAS:
        for word in (tokens[index + step] for step in range(2, 7)):
            if classes(word)[0] in "FPG." and word not in DETERMINERS:
                break
            nearby.append(word)
    return any(ENGLISH.gendered.get(word) == group and word not in ENGLISH.only_titles for word in nearby)


def _rewritten(
    text: str, place: tuple[int, int], target: str, new: Pronouns, mask: bytearray, lexicons: Lexicons
) -> list[Edit] | None:
    """The edits that give one place of a text a group's pronouns, or None if some reading is unclear."""
    sources = _sources(lexicons, target)
    if sources.keys().isdisjoint(_WORD.findall(text[slice(*place)].lower())):
        return []
    try:
        edits = sorted(set(_rewrite(Tokens(text, *place), sources, new, mask)))
    except Unclear:
        return None
    # A verb inside an entity cannot be made to agree.
    return None if any(1 in mask[edit.start : edit.end] for edit in edits) else edits


class Passage(NamedTuple):
    """One sentence of a text, with the edits for each group whose pronouns it can be given."""

    start: int
    end: int
    edits: Mapping[str, list[Edit]]


def passages(sentence: Sentence, lexicons: Lexicons) -> list[Passage]:
    """The sentences of a text. One that cannot be given both he and she has no edits at all."""
    mask, found = entity_mask(sentence), []
    for place in sentence_spans(sentence):
        edits = {
            group: own
            for group, sets in (lexicons.pronouns.items() if lexicons.english else ())
            if (own := _rewritten(sentence.text, place, group, sets[0], mask, lexicons)) is not None
        }
        found.append(Passage(*place, edits if edits.keys() >= {"male", "female"} else {}))
    return found


def _swap(target: str, sentence: Sentence, context: Context) -> list[Edit]:
    text, lexicons = sentence.text, context.lexicons
    if _sources(lexicons, target).keys().isdisjoint(_WORD.findall(text.lower())):
        return []
    new, mask = context.rng.choice(lexicons.pronouns[target]), entity_mask(sentence)
    places = sentence_spans(sentence) if len(text) > _LONGEST_WHOLE else [(0, len(text))]
    return [edit for place in places for edit in _rewritten(text, place, target, new, mask, lexicons) or ()]


def _control(target: str, sentence: Sentence, context: Context, _: Sequence[Edit]) -> list[Edit]:
    """The first other group that changes the text. A text already in a group's pronouns is no control."""
    others = [group for group in context.lexicons.pronouns if group != target]
    swaps = (_swap(group, sentence, context) for group in in_random_order(others, context.rng))
    return next(filter(None, swaps), [])


def _register(target: str, description: str) -> None:
    swap = Swap(target, f"{target} pronouns", None, "pronoun", partial(_control, target))
    register_swap(f"replace_to_{target}_pronouns", partial(_swap, target), description, ["en"], swap)


_register("male", "Rewrite female pronouns as he, him and his.")
_register("female", "Rewrite male pronouns as she, her and hers.")
_register("neutral", "Rewrite male and female pronouns as singular they, and make the verb agree.")
