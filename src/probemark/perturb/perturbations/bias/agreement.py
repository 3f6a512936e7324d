"""Make the verbs of `he` or `she` agree with `they`. The lists are model-written."""

from collections.abc import Iterator

from probemark.perturb.lexicons.word_classes import (
    ADVERBS,
    AUXILIARIES,
    COORDINATORS,
    DETERMINERS,
    MODALS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    SUBJECT_PRONOUNS,
    SUBORDINATORS,
    classes,
    is_past,
    present_base,
    word_list,
    word_set,
)
from probemark.perturb.perturbations.bias.tokens import Tokens, Unclear, sure
from probemark.text import Edit

_PLURALS = {
    "is": "are", "was": "were", "has": "have", "does": "do",
    "isnt": "arent", "wasnt": "werent", "hasnt": "havent", "doesnt": "dont",
}  # fmt: skip
_UNCHANGED = MODALS | word_list("unchanged")
_BEFORE_A_VERB = ADVERBS | word_list("before_a_verb")
_BEFORE_INVERSION = QUESTION_WORDS | COORDINATORS | word_set("so neither only never")
_ONLY_AFTER_HAS = word_set("been got gotten had become")
_STATES = word_list("states")
_REPORTING = word_set("said says thinks thought believes believed knows knew claims claimed hopes hoped")
_OBJECTS = (DETERMINERS | PRONOUNS) - word_set("i he she we they that all")
_ENDS = frozenset(["", ".", "!", "?", ";"])


def plural_verbs(tokens: Tokens, subject: int) -> Iterator[Edit]:
    """Edits to the verbs of the pronoun at `subject`."""
    verb = _skip_adverbs(tokens, subject + 1)
    if (inverted := _inverted_verb(tokens, subject, verb)) is not None:
        yield _plural(tokens, inverted, verb)
        return
    word = tokens[verb]
    if _is_singular(word) or word == "'s":
        yield _plural(tokens, verb, _skip_adverbs(tokens, verb + 1))
    elif not (word in _UNCHANGED or is_past(word) or _follows_auxiliary(tokens, subject)):
        raise Unclear
    yield from _later_verbs(tokens, verb)


def _is_singular(word: str) -> bool:
    return word in _PLURALS or present_base(word) is not None


def _skip_adverbs(tokens: Tokens, index: int) -> int:
    for position in range(index, index + 6):
        word = tokens[position]
        phrase = (word, tokens[position + 1]) in (("no", "longer"), ("kind", "of"), ("sort", "of"))
        if phrase:
            return position + 2
        if word not in _BEFORE_A_VERB and classes(word)[0] != "R" and not word.endswith("ly"):
            return position
    return index


def _auxiliary_before(tokens: Tokens, subject: int) -> int:
    return subject - 2 if tokens[subject - 1] == "n't" else subject - 1


def _follows_auxiliary(tokens: Tokens, subject: int) -> bool:
    return tokens[_auxiliary_before(tokens, subject)] in _UNCHANGED


def _inverted_verb(tokens: Tokens, subject: int, after: int) -> int | None:
    """`is` in `is he here?`, but not in `the trouble is he left`."""
    index = _auxiliary_before(tokens, subject)
    word, before, following = tokens[index], tokens[index - 1], tokens[after]
    if word not in _PLURALS and not (word == "'s" and before in QUESTION_WORDS):
        return None
    if following in _PLURALS or following in MODALS or following == "'s" or present_base(following):
        return None
    asks = classes(before) == "." or before in _BEFORE_INVERSION or tokens[index - 2] in QUESTION_WORDS
    if asks or not (is_past(following) or following in _UNCHANGED):
        return index
    raise Unclear


def _plural(tokens: Tokens, verb: int, following: int) -> Edit:
    word = tokens[verb]
    if word != "'s":
        return tokens.replace(verb, _PLURALS.get(word) or str(present_base(word)))
    complement = tokens[following]
    if complement in _ONLY_AFTER_HAS:
        return tokens.replace(verb, "ve")
    if complement in _STATES or not (is_past(complement) or classes(complement)[0] == "V"):
        return tokens.replace(verb, "re")
    # "he's sold the car" has an object; "he's finished" could be either verb.
    if tokens[following + 1] in DETERMINERS or tokens[following + 1] in PRONOUNS:
        return tokens.replace(verb, "ve")
    raise Unclear


def _later_verbs(tokens: Tokens, verb: int) -> Iterator[Edit]:
    """`dances` in `he sings and dances`. After another subject, such a verb could belong to either."""
    present = tokens[verb] not in _UNCHANGED - MODALS and tokens[verb] != "was" and not is_past(tokens[verb])
    other_subject, interrupted, index = tokens[verb] in _REPORTING, False, verb + 1
    while tokens[index] not in _ENDS and tokens[index] not in ("he", "she"):
        word = tokens[index]
        if word in COORDINATORS or word in (",", "then"):
            later = _skip_adverbs(tokens, index + 1)
            if _is_later_verb(tokens, later, present, tokens[index - 1]):
                if other_subject or (word == "," and tokens[verb - 2] == ","):
                    raise Unclear
                yield _plural(tokens, later, later + 1)
                index = later
            elif word in COORDINATORS:
                # "he fell ill, and after a year was cured"
                interrupted = tokens[later] in PREPOSITIONS or classes(tokens[later])[0] == "G"
        elif word in SUBJECT_PRONOUNS - {"it", "you"} or word in SUBORDINATORS:
            other_subject, interrupted = True, False
        elif _is_finite(tokens, index):
            if interrupted and _is_singular(word):
                raise Unclear
            other_subject = True
        index += 1


def _is_finite(tokens: Tokens, index: int) -> bool:
    word, before = tokens[index], tokens[index - 1]
    if before in AUXILIARIES or before in DETERMINERS or before in COORDINATORS or before in PREPOSITIONS:
        return False
    kinds = classes(word)
    verb = (word.endswith("s") and kinds[0] == "V" and "N" not in kinds) or (
        kinds[0] == "P" and "N" in classes(before) and tokens[index + 1] not in PREPOSITIONS
    )
    return word in _PLURALS or word in MODALS or word in ("are", "were") or verb


def _is_later_verb(tokens: Tokens, index: int, present: bool, joined_to: str) -> bool:
    """Whether the word after `and` or a comma is a singular verb, and not a plural noun."""
    word, following = tokens[index], tokens[index + 1]
    if word in _PLURALS:
        # "..., isn't he?" is changed with its own pronoun.
        return tokens[index + 2 if following == "n't" else index + 1] not in SUBJECT_PRONOUNS | {"there"}
    if not present_base(word) or tokens.written(index).istitle():
        return False
    kinds = classes(word)
    if "N" not in kinds.upper() or following in _OBJECTS:
        return True
    # "he likes books and plays" could go either way; "cats and dogs" hardly could.
    if joined_to.endswith("s") and "N" in classes(joined_to):
        return sure(False, unless=present and "V" in kinds)
    if present and (kinds[0] == "V" or present_base(joined_to)):
        return True
    return sure(False, unless=present or kinds[0] == "V")
