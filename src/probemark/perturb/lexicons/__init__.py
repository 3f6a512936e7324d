"""Name, country and word tables, as one run sees them."""

from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import get_args

from probemark.perturb.lexicons.countries import Countries, built_in_countries
from probemark.perturb.lexicons.custom import CustomDictionary, read_custom_data
from probemark.perturb.lexicons.grammar import BUILT_IN_PRONOUNS, Grammar, Pronouns, grammar_of, pronoun_sets
from probemark.perturb.lexicons.names import (
    GROUPS,
    Dimension,
    Gender,
    NameGroups,
    Slot,
    built_in_names,
    name_key,
    name_tables,
    origin_keys,
    uses_latin,
    with_trait,
)
from probemark.perturb.lexicons.tables import languages_with


@cache
def languages_for(dictionary: str) -> frozenset[str]:
    """The languages with the tables that tests of `gender`, `ethnicity`, `religion` or `country` need."""
    if dictionary == "country":
        return languages_with("countries")
    own = {code for table in name_tables(dictionary) for code in languages_with(table)}
    return frozenset(code for code in languages_with("words") if code in own or uses_latin(code))


def unsuited(language: str, suited: Collection[str]) -> str | None:
    """Why a test for some languages cannot run on data in this one, if it cannot."""
    if language in suited:
        return None
    if list(suited) == ["en"]:
        return "This test works on English only, and the data is not English."
    return f"This test works on {', '.join(sorted(suited))} only, and the data's language is {language}."


@dataclass(frozen=True, eq=False)
class Lexicons:
    """The built-in dictionaries, with one harness's custom data laid over them. Each loads on first use."""

    custom: tuple[CustomDictionary, ...] = ()
    language: str = "en"
    _names: dict[Dimension, NameGroups] = field(default_factory=dict, init=False, repr=False)

    def with_custom(
        self,
        data: object,
        test_name: str | None,
        task: str | None = None,
        append: bool = False,
        source: object = "custom data",
    ) -> "Lexicons":
        """A copy that also holds `data`, parsed JSON in the shape that `test_name` takes."""
        return replace(self, custom=(*self.custom, read_custom_data(data, test_name, task, append, source)))

    def in_language(self, language: str) -> "Lexicons":
        return self if language == self.language else replace(self, language=language)

    def unsupported(self, dictionary: str) -> str | None:
        """Why `gender`, `ethnicity`, `religion` or `country` cannot be read in this language, if so."""
        return unsuited(self.language, languages_for(dictionary))

    @property
    def english(self) -> bool:
        return self.language == "en"

    @property
    def latin(self) -> bool:
        return uses_latin(self.language)

    @property
    def grammar(self) -> Grammar:
        return grammar_of(self.language)

    def names(self, dimension: Dimension) -> NameGroups:
        if dimension not in self._names:
            names = built_in_names(dimension, self.language)
            for custom in self._custom(dimension):
                names = self._overlay(names, custom)
            self._names[dimension] = names
        return self._names[dimension]

    def gender_of(self, first_name: str) -> Gender | None:
        group = self.names("gender").group_of(first_name, "first")
        return None if group is None else "male" if group == "male" else "female"

    def is_name(self, name: str, *slots: Slot) -> bool:
        """Whether any table, built in or custom, has this name in one of these slots."""
        key = name_key(name)
        return any(key in keys for slot in slots for keys in self._known[slot])

    def usual_slot(self, name: str) -> Slot | None:
        """What a name standing alone most likely is, or None if it is unknown or could well be either."""
        first, last = self.is_name(name, "first"), self.is_name(name, "last")
        if first and last:
            first, last = (name_key(name) in with_trait(f"usually_{slot}") for slot in ("first", "last"))
        return "first" if first else "last" if last else None

    @cached_property
    def countries(self) -> Countries:
        countries = built_in_countries(self.language)
        for custom in self._custom("country"):
            groups = {group: lists["names"] for group, lists in custom.groups.items()}
            countries = countries.with_names(groups, () if custom.append else groups)
        return countries

    @cached_property
    def pronouns(self) -> Mapping[str, tuple[Pronouns, ...]]:
        """The pronoun sets of the `male`, `female` and `neutral` groups."""
        pronouns = dict(BUILT_IN_PRONOUNS)
        for custom in self._custom("pronoun"):
            for group, lists in custom.groups.items():
                added = pronoun_sets(lists, BUILT_IN_PRONOUNS[group][0])
                pronouns[group] = (*pronouns[group], *added) if custom.append else added
        return pronouns

    def labels(self, labels: list[str]) -> list[str]:
        """The labels that representation tests count, given those in the data."""
        for custom in self._custom("label"):
            labels = [*labels, *custom.groups] if custom.append else list(custom.groups)
        return list(dict.fromkeys(labels))

    @cached_property
    def _known(self) -> Mapping[Slot, list[Container[str]]]:
        tables = [built_in_names(dimension, self.language) for dimension in GROUPS]
        tables += [self.names(dimension) for dimension in GROUPS if self._custom(dimension)]
        known: dict[Slot, list[Container[str]]] = {
            "first": [with_trait("unisex")],
            "last": [with_trait("surname")],
        }
        for slot, own in known.items():
            own += [table.members[slot] for table in tables]
            own += [] if self.english else [origin_keys(slot)]
        return known

    def _custom(self, dictionary: str) -> list[CustomDictionary]:
        return [custom for custom in self.custom if custom.dictionary == dictionary]

    def _overlay(self, names: NameGroups, custom: CustomDictionary) -> NameGroups:
        added: dict[tuple[str, str], list[str]] = {}
        cleared: set[tuple[str, Slot]] = set()
        for group, lists in custom.groups.items():
            # One flat list stands for the whole group, surnames included.
            cleared |= {(group, slot) for slot in get_args(Slot) if slot in lists or "names" in lists}
            for kind, listed in lists.items():
                for name in listed:
                    pool = group if custom.dictionary == "gender" else self._pool(name, kind)
                    added.setdefault((group, pool), []).append(name)
        return names.with_names(added, () if custom.append else cleared)

    def _pool(self, name: str, kind: str) -> str:
        if kind == "last" or (kind == "names" and _BUILT_IN.usual_slot(name) == "last"):
            return "last"
        return self.gender_of(name) or "first"


_BUILT_IN = Lexicons()
