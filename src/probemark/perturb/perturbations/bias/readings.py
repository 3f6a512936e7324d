"""Tell `her book` from `saw her`, and `his book` from `it is his`. The lists are model-written."""

from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.word_classes import (
    COORDINATORS,
    COPULAS,
    DETERMINERS,
    PREPOSITIONS,
    SUBORDINATORS,
    classes,
    word_list,
    word_set,
)
from probemark.perturb.mentions.words import SENTENCE_EDGES
from probemark.perturb.perturbations.bias.tokens import Tokens, sure

# Verbs whose object can be followed by a second object, by a bare verb, or by a description.
_GIVING = word_list("giving")
_SENDING = word_list("sending")
_TELLING = word_set("tell tells told telling assure assured remind reminded warn warned promise promised")
_LETTING = word_set("let lets letting make makes made making help helps helped helping")
_SEEING = word_list("seeing")
_NAMING = word_list("naming")
_DESCRIBING = word_list("describing")
_MOVING = word_list("moving")
_MASS_NOUNS = word_list("mass_nouns")
_TIMES = word_list("times")
# Function words that are also nouns or adjectives: "against her will", "her inside pocket".
_ALSO_NOUNS = word_set("will might being inside outside prior")
_QUANTITIES = word_set("very more most much many less few little once then only well even right")
_OPENERS = frozenset("\"“'‘([")


def modifies_noun(tokens: Tokens, index: int) -> bool:
    """Whether a word that is either a determiner or standalone, as `his` is, opens a noun phrase."""
    after = tokens[index + 1]
    if after in _OPENERS:
        return _opens_quotation(tokens, index + 1)
    if after in _ALSO_NOUNS or after in ("every", "$", "£", "€", "#") or after[:1] in ("#", "@"):
        return True
    if after in ("and", "or") and "'s" in (tokens[index + 3], tokens[index + 4]):
        # "his and Ann's car", but "is it his or Ann's?"
        return _noun_follows(tokens, index + (4 if tokens[index + 3] == "'s" else 5))
    kinds = classes(after)
    if kinds[0] in "PVR" and "N" not in kinds.upper() and not _noun_follows(tokens, index + 2):
        return sure(False, unless=tokens[index - 1] not in ("of", "") and kinds[0] != "R")
    if kinds == "F":
        # "his now famous speech", but "a friend of his now"
        return after in ("now", "still", "so", "already", "often") and _noun_follows(tokens, index + 2)
    return kinds != "."


def is_determiner(tokens: Tokens, index: int) -> bool:
    """Whether a word that is either a determiner or an object, as `her` is, is the determiner."""
    before, after = tokens[index - 1], tokens[index + 1]
    if after == "own":
        return True
    if after in _OPENERS:
        return _opens_quotation(tokens, index + 1) and sure(
            True, unless=before in _NAMING or before in _TELLING
        )
    if after in _ALSO_NOUNS or after == "every":
        return _before_doubtful_function_word(tokens, index)
    if classes(after) in ("F", "."):
        return after in ("$", "£", "€") and sure(True, unless=before not in PREPOSITIONS)
    if before in SENTENCE_EDGES or before in SUBORDINATORS or before in COPULAS - {"'s"}:
        return True
    if after in ("back", "home"):
        return _before_back_or_home(tokens, index)
    if after in _QUANTITIES or after in ("last", "next", "first") or classes(after)[0] in "R9":
        return _before_modifier(tokens, index)
    return _before_content_word(tokens, index)


def _opens_quotation(tokens: Tokens, index: int) -> bool:
    """Whether the phrase goes on after a quotation mark or a bracket, as in `her "friend"`."""
    if classes(tokens[index + 1]) == "." or tokens.touches_next(index - 1):
        return False
    if tokens[index] in "([":
        closed = next((i for i in range(index, index + 6) if tokens[i] in (")", "]")), None)
        return closed is not None and _noun_follows(tokens, closed + 1)
    # Tokenised text does not show which way a straight quote faces.
    facing_unknown = not tokens.touches_next(index) and tokens[index] in "\"'"
    return sure(classes(tokens[index + 1]) != "F", unless=facing_unknown)


def _noun_follows(tokens: Tokens, index: int) -> bool:
    """Whether a noun comes next, perhaps after adjectives."""
    for position in range(index, index + 5):
        kinds = classes(tokens[position])
        if kinds[0] in "NV" and "N" in kinds.upper():
            return True
        joins = position > index and tokens[position] in ("and", ",", "-")
        if kinds[0] not in "ARPG9" and not joins:
            return position > index and "N" in classes(tokens[position - 1])
    return False


def _before_doubtful_function_word(tokens: Tokens, index: int) -> bool:
    before, after, following = tokens[index - 1], tokens[index + 1], tokens[index + 2]
    if after == "every":
        return following not in _TIMES and sure(
            True, unless=following not in ("move", "word", "wish", "need")
        )
    if after in ("will", "might"):
        # "against her will", but "a gift for her will arrive"
        return sure(True, unless=before in PREPOSITIONS and classes(following)[0] == "V")
    if after == "prior":
        return following != "to"
    return sure(False, unless=after == "being" or _noun_follows(tokens, index + 2))


def _before_back_or_home(tokens: Tokens, index: int) -> bool:
    before = tokens[index - 1]
    if before in PREPOSITIONS or before in COORDINATORS:
        return True
    if before in _MOVING or (tokens[index + 1] == "back" and before in _GIVING):
        return False
    return sure(True, unless=tokens[index + 1] == "back" and not _noun_follows(tokens, index + 2))


def _before_modifier(tokens: Tokens, index: int) -> bool:
    """`her very best friend` and `her two sons`, against `love her very much` and `met her two days ago`."""
    before, after, following = tokens[index - 1], tokens[index + 1], tokens[index + 2]
    if following in _TIMES and after != "first":
        return before in PREPOSITIONS and sure(True, unless=after in ("last", "next"))
    if following in ("much", "well", "than", "of"):
        return False
    if not _noun_follows(tokens, index + 2):
        return after in ("first", "last", "right") and before in PREPOSITIONS
    if after == "first":
        return sure(True, unless=before in _GIVING)
    if before in _GIVING or (before in _SENDING and after in ("more", "much", "many", "less")):
        return False
    return sure(True, unless=before in _SENDING or before in _LETTING or before in _DESCRIBING)


def _before_content_word(tokens: Tokens, index: int) -> bool:
    before, after, following = tokens[index - 1], tokens[index + 1], tokens[index + 2]
    kinds = classes(after)
    if before in _NAMING and (tokens.written(index + 1).istitle() or kinds[0] == "A"):
        return False
    if after in ENGLISH.relations or after.removesuffix("s") in ENGLISH.relations or following == "'s":
        return True
    if kinds[0] in "APG":
        return _before_adjective(tokens, index)
    if "N" not in kinds.upper():
        return False
    takes_object = following in DETERMINERS or following in ("me", "him", "them", "us", "it", "you")
    if "V" in kinds.upper() and not after.endswith("s") and (before in _LETTING or before in _SEEING):
        if before.startswith("let") or (kinds[0] == "V" and (before in _LETTING or takes_object)):
            return False
        return sure(True, unless="V" in kinds or before in _LETTING)
    if before in _GIVING or before in _SENDING or before in _TELLING:
        return _after_giving(tokens, index)
    return sure(True, unless=kinds[0] == "V" and "N" not in kinds and before not in PREPOSITIONS)


def _before_adjective(tokens: Tokens, index: int) -> bool:
    before, after = tokens[index - 1], tokens[index + 1]
    kinds = classes(after)
    describes = before in _DESCRIBING or before in _LETTING or before in _SEEING or before in _SENDING
    if after in ("best", "worst", "utmost"):
        return True
    if kinds[0] == "G" and "N" not in kinds:
        # "saw her running" is an object, but "liked her running" can be read either way.
        return sure(False, unless=not describes or _noun_follows(tokens, index + 2))
    if _noun_follows(tokens, index + 2):
        if before in _GIVING or before in _SENDING:
            return _after_giving(tokens, index)
        return True
    if "N" in kinds:
        return sure(True, unless=describes)
    # "kept her warm", but perhaps "lost her cool"
    return not describes and "n" in kinds and sure(True, unless=before not in PREPOSITIONS)


def _after_giving(tokens: Tokens, index: int) -> bool:
    """`gave her book to Ann` against `gave her flowers`."""
    before, last = tokens[index - 1], index + 1
    while last < index + 4 and classes(tokens[last + 1])[0] in "NA":
        last += 1
    noun, following = tokens[last], tokens[last + 1]
    if noun in ENGLISH.relations or following in ("a", "an", "the", "some", "away"):
        return True
    if noun in _MASS_NOUNS or (noun.endswith("s") and not noun.endswith("ss")):
        return sure(False, unless=before not in _GIVING or following == "to")
    return sure(True, unless=before in _TELLING or (before in _GIVING and following != "to"))
