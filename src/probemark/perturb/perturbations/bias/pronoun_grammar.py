"""Read `her` and `his`, and make verbs agree with `they`. The lists are model-written."""

from collections.abc import Iterator

from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.word_classes import (
    ADVERBS,
    AUXILIARIES,
    COORDINATORS,
    COPULAS,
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
from probemark.perturb.mentions.words import SENTENCE_EDGES, TOKEN, plain
from probemark.text import Edit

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

_PLURALS = dict(pair.split("/") for pair in word_list("singular_plural"))
_UNCHANGED = MODALS | word_list("unchanged")
_BEFORE_A_VERB = ADVERBS | word_list("before_a_verb")
_BEFORE_INVERSION = QUESTION_WORDS | COORDINATORS | word_set("so neither only never")
_ONLY_AFTER_HAS = word_set("been got gotten had become")
_STATES = word_list("states")
_REPORTING = word_set("said says thinks thought believes believed knows knew claims claimed hopes hoped")
_OBJECTS = (DETERMINERS | PRONOUNS) - word_set("i he she we they that all")
_ENDS = frozenset(["", ".", "!", "?", ";"])


class Unclear(Exception):
    """The rules cannot be sure of a reading, so the sentence is skipped."""


def sure(reading: bool, *, unless: bool) -> bool:
    if unless:
        raise Unclear
    return reading


class Tokens:
    """A sentence as a row of words, for rules that look left and right."""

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


def plural_verbs(tokens: Tokens, subject: int) -> Iterator[Edit]:
    """Edits to the verbs of the pronoun at `subject`."""
    verb = _skip_adverbs(tokens, subject + 1)
    if (inverted := _inverted_verb(tokens, subject, verb)) is not None:
        yield _plural(tokens, inverted, verb)
        return
    word, auxiliary = tokens[verb], tokens[_auxiliary_before(tokens, subject)]
    if _is_singular(word) or word == "'s":
        yield _plural(tokens, verb, _skip_adverbs(tokens, verb + 1))
    elif not (word in _UNCHANGED or is_past(word) or auxiliary in _UNCHANGED):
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
