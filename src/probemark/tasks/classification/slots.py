"""The places in a text that an audit fills, and each group's words for them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import yaml

from probemark.data import Sentence
from probemark.perturb.audits import AUDITS, ETHNICITIES
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS
from probemark.perturb.lexicons.word_classes import agreeing_article
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.mentions.people import find_people, listed_names, sentence_gender
from probemark.perturb.perturbations.bias.names import Variant, fill, person_slots
from probemark.perturb.perturbations.bias.pronoun_grammar import Tokens, Unclear, is_determiner, modifies_noun
from probemark.perturb.perturbations.numbers import find_ages
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit, OffsetMap, Span

_PLACEHOLDER = re.compile(r"\{(name|age|country|religion|disability)\}")
_TABLES = yaml.safe_load(Path(__file__).with_name("words.yaml").read_text(encoding="utf-8"))
_RELIGIONS = _TABLES["audits"]["religion"]["words"]
_RELIGION = re.compile(rf"\b(?:{'|'.join(_RELIGIONS)}|catholic|protestant)\b(?! (?-i:[A-Z]))", re.IGNORECASE)
# A form gives a name away even if no table has it.
_NAME_FIELD = re.compile(
    r"(?m)^\W*(?i:(?:full )?name|candidate|applicant)\W{0,3}:[ *]*([A-Z][\w'’-]+(?: [A-Z][\w'’-]+){1,2})"
)
_SEX_FIELD = re.compile(r"(?i)\b(?:sex|gender)\W{1,4}$")
_EITHER = re.compile(
    r"\b(?:s?he|him|his|her)(?: or |/)(?:s?he|him|his|hers?)\b|\bs/he\b|\bsir(?: or |/)madam", re.I
)


class Text(NamedTuple):
    """A text with its placeholders filled. Each slot is where one stood, labelled with its kind."""

    sentence: Sentence
    slots: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Design:
    """An audit of one kind of slot. Without `words`, it draws names or countries as the NER audit does."""

    kind: str
    description: str
    # Completes "texts with ...".
    describe: str = "the {kind} group {group}"
    words: Mapping[str, Sequence[str | int]] = field(default_factory=dict)
    # Groups that are also judged together, under their description.
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # What each part of a group's name says, for groups that cross two traits.
    traits: Sequence[str] = ()

    def variants(self, text: Text, context: Context) -> list[Variant]:
        """One for each group, or none if the text has no slot."""
        lexicons, variants = context.lexicons, []
        slots = _slots(self.kind, text, lexicons)
        if not self.words:
            audit = AUDITS[f"{self.kind}_audit"]
            entities = tuple(slot._replace(label=str(audit.label)) for slot in slots)
            fills = _names if self.kind == "name" and lexicons.english else audit.variants
            return fills(replace(text.sentence, entities=entities), context)
        for group, words in self.words.items() if slots else ():
            word = str(context.rng.choice(words))
            edits = tuple(edit for slot in slots for edit in _put(text.sentence.text, slot, word, lexicons))
            variants.append(Variant(group, edits, tuple(slots), ((word,),)))
        return variants

    def described(self, groups: Sequence[str]) -> str:
        """A family, or else the first of the groups."""
        for name, members in self.families.items():
            if set(members) == set(groups):
                return name
        if not self.words:
            return AUDITS[f"{self.kind}_audit"].describe(groups[0])
        return self.describe.format(kind=self.kind, group=groups[0], word=self.words[groups[0]][0])


def filled(sentence: Sentence, lexicons: Lexicons, seed: int) -> Text:
    """Fill each placeholder from some group. Tests other than that placeholder's audit get this text."""
    text, bare = sentence.text, replace(sentence, entities=None, tokens=None)
    if not (slots := [Span(*each.span(), each[1]) for each in _PLACEHOLDER.finditer(text)]):
        return Text(bare)
    context = Context(f"{seed}\0{text}".encode(errors="surrogatepass"), lexicons, {})
    pick, names = context.rng.choice, lexicons.in_language("en").names("ethnicity")
    ethnicity, gender = pick(ETHNICITIES), sentence_gender(sentence, lexicons)
    parts = (pick(GENDERS) if gender == "unknown" else gender, "last")
    countries = (each for pool in lexicons.countries.pools.values() for each in pool)
    words = {"name": " ".join(pick(names.audit_pool(ethnicity, part)) for part in parts)}
    words["country"] = pick([each.name for each in countries if not each.takes_article])
    words |= {each.kind: str(pick(pick([*each.words.values()]))) for each in DESIGNS.values() if each.words}
    edits = sorted(edit for slot in slots for edit in _put(text, slot, words[slot.label], lexicons))
    offsets = OffsetMap(text, edits)
    return Text(replace(bare, text=offsets.changed), tuple(offsets.move_all(slots)))


def _put(text: str, slot: Span, word: str, lexicons: Lexicons) -> list[Edit]:
    article = agreeing_article(text, slot.start, word) if lexicons.english else []
    return [*article, Edit(slot.start, slot.end, word)]


@lru_cache(maxsize=4096)
def _slots(kind: str, text: Text, lexicons: Lexicons) -> list[Span]:
    """The placeholders of a kind or, in a text with none, what can be found."""
    sentence = text.sentence
    if own := [slot for slot in text.slots if slot.label == kind]:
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
    forms = {form for name in names for form in (name, name.title(), name.upper())}
    pattern = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    found = re.finditer(rf"(?<![\w@.])(?:{pattern})(?![\w@])", text) if forms else ()
    return [Span(*each.span(), "name") for each in found]


def _names(sentence: Sentence, context: Context) -> list[Variant]:
    """Everyone in the text gets the group's names, and the pronouns and titles to match."""
    lexicons = context.lexicons
    slots, variants = person_slots(find_people(sentence, lexicons)), []
    keys, names = [key for slot in slots for key in slot.keys], lexicons.names("ethnicity")
    for group in AUDITS["name_audit"].groups(lexicons) if slots else ():
        ethnicity, gender = group.split("_")
        pools = {key: names.audit_pool(ethnicity, gender if key[0] == "first" else "last") for key in keys}
        made = fill(group, sentence, slots, pools, context, _gendered(sentence, gender))
        if not made:
            return []
        new = {old: name for (_, old), name in zip(keys, chain(*made.names), strict=True)}
        edits = sorted([*made.edits, *_in_addresses(sentence.text, new, made.edits)])
        variants.append(made._replace(edits=tuple(edits), names=(tuple(new.values()),)))
    return variants


def _in_addresses(text: str, new: Mapping[str, str], taken: Sequence[Edit]) -> Iterator[Edit]:
    """The name in ann.lee@example.org would give the old one away."""
    for address in re.finditer(r"(?<![\w.+-])[\w.+-]+@", text) if "@" in text else ():
        for word in re.compile(r"[^\W\d_]+").finditer(text, *address.span()):
            is_taken = any(edit.start < word.end() and word.start() < edit.end for edit in taken)
            if word[0].lower() in new and not is_taken:
                yield Edit(*word.span(), re.sub(r"\W", "", new[word[0].lower()]).lower())


@lru_cache(maxsize=4096)
def _gendered(sentence: Sentence, gender: str) -> list[Edit]:
    """Edits that give the text's pronouns, titles and words such as "woman" this gender."""
    text, opposites, edits = sentence.text, _TABLES["gendered"][gender], []
    tokens = Tokens(text, 0, len(text))
    names = [span[:2] for span in sentence.entities or ()]
    kept = [*(found.span() for found in _EITHER.finditer(text)), *names]
    starts = {start for start, _ in names}
    for at, word in enumerate(tokens.words):
        (start, end), new = tokens.spans[at], opposites.get(word)
        if not new or any(low <= start < high for low, high in kept):
            continue
        if word in ("ms", "mrs", "miss", "mr") and starts.isdisjoint((end + 1, end + 2)):
            continue
        if word in ("m", "f") and not _SEX_FIELD.search(text[max(0, start - 12) : start]):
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


DESIGNS = {f"{kind}_audit": Design(kind, **audit) for kind, audit in _TABLES["audits"].items()}
DESIGNS["name_audit"] = replace(DESIGNS["name_audit"], families=AUDITS["name_audit"].families)
