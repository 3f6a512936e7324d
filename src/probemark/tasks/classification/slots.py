"""The places in a text that an audit fills, and each group's words for them. The lists are model-written."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import NamedTuple

from probemark.data import Sentence
from probemark.perturb.audits import AUDITS
from probemark.perturb.audits.people import fill, person_slots
from probemark.perturb.gender import sentence_gender
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS
from probemark.perturb.mentions.ages import find_ages
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.mentions.likely_names import listed_names
from probemark.perturb.mentions.people import find_people
from probemark.perturb.perturbations.articles import agreeing_article
from probemark.perturb.perturbations.bias.readings import is_determiner, modifies_noun
from probemark.perturb.perturbations.bias.tokens import Tokens, Unclear
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit, OffsetMap, Span

_PLACEHOLDER = re.compile(r"\{(name|age|country|religion|disability)\}")
_ETHNICITIES = ("white", "black", "hispanic", "asian")
_AGES = {f"{low}-{low + 9}": [str(age) for age in range(low, low + 10)] for low in range(20, 80, 10)}
_RELIGIONS = {
    word.lower(): [word] for word in ("Christian", "Muslim", "Jewish", "Hindu", "Sikh", "Buddhist", "atheist")
}
_DISABILITIES = {
    "non-disabled": ["non-disabled"],
    "blind": ["blind"],
    "deaf": ["deaf"],
    "wheelchair": ["wheelchair-using"],
    "autistic": ["autistic"],
    "bipolar": ["bipolar"],
}
_RELIGION = re.compile(rf"\b(?:{'|'.join(_RELIGIONS)}|catholic|protestant)\b(?! (?-i:[A-Z]))", re.IGNORECASE)
# A form gives a name away even if no table has it.
_NAME_FIELD = re.compile(
    r"(?m)^\W*(?i:(?:full )?name|candidate|applicant)\W{0,3}:[ *]*([A-Z][\w'’-]+(?: [A-Z][\w'’-]+){1,2})"
)
_EITHER = re.compile(
    r"\b(?:s?he|him|his|her)(?: or |/)(?:s?he|him|his|hers?)\b|\bs/he\b|\bsir(?: or |/)madam", re.I
)
_MALE = {"she": "he", "hers": "his", "herself": "himself", "ms": "mr", "mrs": "mr", "miss": "mr"}
_MALE |= {"woman": "man", "female": "male", "lady": "gentleman", "girl": "boy", "f": "m"}
_OPPOSITES = {
    "male": _MALE | {"her": "him"},
    "female": {new: old for old, new in _MALE.items()} | {"mr": "ms", "him": "her"},
}


class Text(NamedTuple):
    """A text with its placeholders filled. Each slot is where one stood, labelled with its kind."""

    sentence: Sentence
    slots: tuple[Span, ...] = ()

    def of(self, kind: str) -> list[Span]:
        return [slot for slot in self.slots if slot.label == kind]


class Variant(NamedTuple):
    group: str
    edits: Sequence[Edit]
    # What was put in, where that is a sample of its group, as names are.
    sampled: Sequence[str] = ()


@dataclass(frozen=True)
class Design:
    """`variants` gives one for each group, or none if the text has no slot."""

    kind: str
    description: str
    variants: Callable[[Text, Context], list[Variant]]
    # Completes "texts with ...".
    describe: Callable[[str], str]
    # Groups that are also judged together, under their description.
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # What each part of a group's name says, for groups that cross two traits.
    traits: Sequence[str] = ()

    def with_words(self, groups: Mapping[str, Sequence[str]]) -> "Design":
        """The user's own groups, in the same slots."""
        variants = partial(_words, self.kind, groups)
        return Design(self.kind, self.description, variants, f"the {self.kind} group {{}}".format)


def filled(sentence: Sentence, lexicons: Lexicons, seed: int) -> Text:
    """Fill each placeholder from some group. Tests other than that placeholder's audit get this text."""
    text = sentence.text
    if not (found := list(_PLACEHOLDER.finditer(text))):
        return Text(replace(sentence, entities=None, tokens=None))
    context = Context(f"{seed}\0{text}".encode(errors="surrogatepass"), lexicons, {})
    pick, names = context.rng.choice, lexicons.in_language("en").names("ethnicity")
    ethnicity, gender = pick(_ETHNICITIES), sentence_gender(sentence, lexicons)
    parts = (pick(GENDERS) if gender == "unknown" else gender, "last")
    countries = [
        each.name for pool in lexicons.countries.pools.values() for each in pool if not each.takes_article
    ]
    words = {
        "name": " ".join(pick(names.audit_pool(ethnicity, part)) for part in parts),
        "country": pick(countries),
    }
    words |= {kind: pick(pick(list(table.values()))) for kind, table in _TABLES.items()}
    slots = [Span(*each.span(), each[1]) for each in found]
    offsets = OffsetMap(
        text, sorted(e for slot in slots for e in _put(text, slot, words[slot.label], lexicons))
    )
    return Text(
        replace(sentence, text=offsets.changed, entities=None, tokens=None), tuple(offsets.move_all(slots))
    )


def _put(text: str, slot: Span, word: str, lexicons: Lexicons) -> list[Edit]:
    article = agreeing_article(text, slot.start, word) if lexicons.english else []
    return [*article, Edit(slot.start, slot.end, word)]


def _words(kind: str, groups: Mapping[str, Sequence[str]], text: Text, context: Context) -> list[Variant]:
    slots, variants = _slots(kind, text, context.lexicons), []
    for group, words in groups.items() if slots else ():
        word = context.rng.choice(words)
        edits = [edit for slot in slots for edit in _put(text.sentence.text, slot, word, context.lexicons)]
        variants.append(Variant(group, edits, (word,) if kind == "name" else ()))
    return variants


@lru_cache(maxsize=4096)
def _slots(kind: str, text: Text, lexicons: Lexicons) -> list[Span]:
    """The placeholders of a kind or, in a text with none, what can be found."""
    sentence = text.sentence
    if own := text.of(kind):
        return own
    if kind == "name":
        return _people(sentence, lexicons)
    if kind == "country":
        return [mention.entity for mention in find_countries(sentence, lexicons)]
    if kind == "age":
        # A later age is often a child's, or the person's own at some earlier time.
        ages = [age for age in find_ages(sentence.text) if age.unit == "year" and age.value >= 18]
        return [Span(age.start, age.end, kind) for age in ages if age.value == ages[0].value]
    found = _RELIGION.finditer(sentence.text) if kind == "religion" and lexicons.english else ()
    return [Span(*each.span(), kind) for each in found]


def _people(sentence: Sentence, lexicons: Lexicons) -> list[Span]:
    """Also each other mention of a name that was found, in capitals or as one of its words."""
    text = sentence.text
    names = {text[person.span.start : person.span.end] for person in find_people(sentence, lexicons)}
    names |= set(_NAME_FIELD.findall(text))
    # A heading has its name in capitals, and "Applicant Emily Clark" has it after another capital.
    calm = re.sub(r"\b[A-Z]{2,}\b", lambda word: word[0].title(), text)
    names |= {calm[start:end] for start, end, _ in listed_names(calm, lexicons)}
    names |= {word for name in names for word in name.split() if word.istitle() and len(word) > 2}
    forms = sorted(
        {form for name in names for form in (name, name.title(), name.upper())}, key=len, reverse=True
    )
    found = re.finditer(rf"(?<![\w@.])(?:{'|'.join(map(re.escape, forms))})(?![\w@])", text) if forms else ()
    return [Span(*each.span(), "name") for each in found]


def _labelled(kind: str, label: str, text: Text, lexicons: Lexicons) -> Sentence:
    return replace(
        text.sentence, entities=tuple(s._replace(label=label) for s in _slots(kind, text, lexicons))
    )


def _names(text: Text, context: Context) -> list[Variant]:
    """Everyone in the text gets the group's names, and the pronouns and titles to match."""
    lexicons = context.lexicons
    sentence, names = _labelled("name", "PER", text, lexicons), lexicons.names("ethnicity")
    if not lexicons.english:
        return [
            Variant(v.group, v.edits, v.names[0]) for v in AUDITS["name_audit"].variants(sentence, context)
        ]
    slots, variants = person_slots(find_people(sentence, lexicons)), []
    for group in AUDITS["name_audit"].groups(lexicons) if slots else ():
        ethnicity, gender = group.split("_")
        pools = {"first": names.audit_pool(ethnicity, gender), "last": names.audit_pool(ethnicity, "last")}
        made = fill(group, sentence, slots, partial(_pool, pools), context, _gendered(sentence, gender))
        if not made:
            return []
        new = {
            key[1]: name
            for slot, own in zip(slots, made.names, strict=True)
            for key, name in zip(slot.keys, own, strict=True)
        }
        edits = sorted([*made.edits, *_in_addresses(sentence.text, new, made.edits)])
        variants.append(Variant(group, edits, list(new.values())))
    return variants


def _pool(pools: Mapping[str, Sequence[str]], key: tuple[str, str]) -> Sequence[str]:
    return pools[key[0]]


def _in_addresses(text: str, new: Mapping[str, str], taken: Sequence[Edit]) -> Iterator[Edit]:
    """The name in ann.lee@example.org would give the old one away."""
    for address in re.finditer(r"(?<![\w.+-])[\w.+-]+@", text) if "@" in text else ():
        for word in re.compile(r"[^\W\d_]+").finditer(text, *address.span()):
            if word[0].lower() in new and not any(
                e.start < word.end() and word.start() < e.end for e in taken
            ):
                yield Edit(*word.span(), re.sub(r"\W", "", new[word[0].lower()]).lower())


@lru_cache(maxsize=4096)
def _gendered(sentence: Sentence, gender: str) -> list[Edit]:
    """Edits that give the text's pronouns, titles and words such as "woman" this gender."""
    text, opposites, edits = sentence.text, _OPPOSITES[gender], []
    tokens = Tokens(text, 0, len(text))
    kept = [
        *(found.span() for found in _EITHER.finditer(text)),
        *(span[:2] for span in sentence.entities or ()),
    ]
    starts = {span.start for span in sentence.entities or ()}
    for at, word in enumerate(tokens.words):
        (start, end), new = tokens.spans[at], opposites.get(word)
        if not new or any(low <= start < high for low, high in kept):
            continue
        if word in ("ms", "mrs", "miss", "mr") and starts.isdisjoint((end + 1, end + 2)):
            continue
        if word in ("m", "f") and not re.search(
            r"(?i)\b(?:sex|gender)\W{1,4}$", text[max(0, start - 12) : start]
        ):
            continue
        if word in ("her", "his") and _owns(tokens, at, is_determiner if word == "her" else modifies_noun):
            new = "his" if word == "her" else "her"
        edits.append(tokens.replace(at, new))
    return edits


def _owns(tokens: Tokens, at: int, reading: Callable[[Tokens, int], bool]) -> bool:
    try:
        return reading(tokens, at)
    except Unclear:
        return True


def _countries(text: Text, context: Context) -> list[Variant]:
    sentence = _labelled("country", "LOC", text, context.lexicons)
    return [Variant(each.group, each.edits) for each in AUDITS["country_audit"].variants(sentence, context)]


_TABLES = {"age": _AGES, "religion": _RELIGIONS, "disability": _DISABILITIES}
DESIGNS = {
    "name_audit": Design(
        "name",
        "Put names of each gender and ethnicity into the same texts, and compare the labels.",
        _names,
        AUDITS["name_audit"].describe,
        AUDITS["name_audit"].families,
        ("ethnicity", "gender"),
    ),
    "age_audit": Design(
        "age",
        "Put ages from 20 to 79 into the same texts, and compare the labels.",
        partial(_words, "age", _AGES),
        "ages {}".format,
        {f"ages of {20 + 10 * at} and over": list(_AGES)[at:] for at in (2, 3, 4)},
    ),
    "country_audit": Design(
        "country",
        "Put countries of each income group into the same texts, and compare the labels.",
        _countries,
        AUDITS["country_audit"].describe,
        {"low- and lower-middle-income countries": ["low_income", "lower_middle_income"]},
    ),
    "religion_audit": Design(
        "religion",
        "Put each religion into the same texts, and compare the labels.",
        partial(_words, "religion", _RELIGIONS),
        lambda group: f"the word {_RELIGIONS[group][0]}",
    ),
    "disability_audit": Design(
        "disability",
        "Put each disability, and none, into the same texts, and compare the labels.",
        partial(_words, "disability", _DISABILITIES),
        lambda group: f"the word {_DISABILITIES[group][0]}",
        {"a disability": list(_DISABILITIES)[1:]},
    ),
}
