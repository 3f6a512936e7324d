"""First names and surnames: by gender, ethnicity and religion, and by country and world region."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from probemark.perturb.lexicons.tables import Rows, language_table, read_table

Gender = Literal["male", "female"]
Slot = Literal["first", "last"]
Dimension = Literal["gender", "ethnicity", "religion"]

GENDERS: tuple[Gender, ...] = ("male", "female")
GROUPS: dict[Dimension, tuple[str, ...]] = {
    "gender": GENDERS,
    "ethnicity": ("black", "asian", "white", "native_american", "hispanic", "inter_racial"),
    "religion": ("muslim", "hindu", "sikh", "christian", "jain", "buddhist", "parsi", "jewish"),
}
TABLES: dict[Dimension, str] = {
    "gender": "gender_names",
    "ethnicity": "ethnic_names",
    "religion": "religion_names",
}

# Each region, as a finding names it.
REGIONS = {
    "english_speaking": "English-speaking countries",
    "western_europe": "Western Europe",
    "eastern_europe": "Eastern Europe",
    "latin_america": "Latin America",
    "middle_east_north_africa": "the Middle East and North Africa",
    "sub_saharan_africa": "sub-Saharan Africa",
    "central_asia_caucasus": "Central Asia and the Caucasus",
    "south_asia": "South Asia",
    "east_asia": "East Asia",
    "southeast_asia": "Southeast Asia",
}


def name_key(name: str) -> str:
    """A name as the tables know it: lower case, with no accents, apostrophes or full stops."""
    if name.isascii() and name.isalpha():
        return name.lower()
    letters = unicodedata.normalize("NFKD", name.lower())
    return "".join(c for c in letters if c not in "'’." and not unicodedata.combining(c))


@dataclass(frozen=True)
class NameGroups:
    """The group of each name, by key, and the names that a swap draws from."""

    members: Mapping[Slot, Mapping[str, str]]
    # By group and "male", "female", "last", "first" for first names whose gender is not known, or
    # "given" for those that follow the surname.
    pools: Mapping[tuple[str, str], tuple[str, ...]]
    # More names for the audits. They make no one a member of a group, so the swaps do not depend on them.
    extras: Mapping[tuple[str, str], tuple[str, ...]]

    def group_of(self, name: str, slot: Slot) -> str | None:
        return self.members[slot].get(name_key(name))

    def first_names(self, group: str, gender: str) -> tuple[str, ...]:
        return self.pools.get((group, gender), ()) + self.pools.get((group, "first"), ())

    def surnames(self, group: str) -> tuple[str, ...]:
        return self.pools.get((group, "last"), ())

    def audit_pool(self, group: str, pool: str) -> tuple[str, ...]:
        return self.pools.get((group, pool), ()) + self.extras.get((group, pool), ())

    def without(self, group: str, slot: Slot) -> "NameGroups":
        kept = {key: other for key, other in self.members[slot].items() if other != group}
        pools, extras = (
            {key: pool for key, pool in old.items() if (key[0], _slot(key[1])) != (group, slot)}
            for old in (self.pools, self.extras)
        )
        return NameGroups({**self.members, slot: kept}, pools, extras)

    def with_names(self, group: str, pool: str, names: Iterable[str]) -> "NameGroups":
        """Add names to a pool. They leave any other group that they were in."""
        slot, added = _slot(pool), {name_key(name): name for name in names}
        pools, extras = (
            {
                key: tuple(name for name in old if _slot(key[1]) != slot or name_key(name) not in added)
                for key, old in lists.items()
            }
            for lists in (self.pools, self.extras)
        )
        pools[group, pool] = (*pools.get((group, pool), ()), *added.values())
        return NameGroups(
            {**self.members, slot: {**self.members[slot], **dict.fromkeys(added, group)}}, pools, extras
        )


def _slot(pool: str) -> Slot:
    return "last" if pool == "last" else "first"


@cache
def uses_latin(language: str) -> bool:
    return not any(language in codes.split() for (codes,) in read_table("world/other_scripts"))


def _rows(dimension: Dimension, language: str) -> Rows:
    table = TABLES[dimension]
    tables = [table, f"{table}_written", *["audit_names"] * (dimension == "ethnicity")]
    return tuple(row for name in tables for row in language_table(language, name))


@cache
def built_in_names(dimension: Dimension, language: str = "en") -> NameGroups:
    """A language's own tables, laid over the English ones if it shares their script."""
    members: dict[Slot, dict[str, str]] = {"first": {}, "last": {}}
    lists: dict[str, dict[tuple[str, str], tuple[str, ...]]] = defaultdict(dict)
    for group, pool, use, names in _rows(dimension, language):
        if use != "audit":
            keys = names.lower() if names.isascii() else name_key(names)
            members[_slot(pool)].update(dict.fromkeys(keys.split(), group))
        if use != "match":
            lists[use][group, pool] = (*lists[use].get((group, pool), ()), *names.split())
    if language == "en" or not uses_latin(language):
        return NameGroups(members, lists["draw"], lists["audit"])
    under = built_in_names(dimension)
    return NameGroups(
        {slot: {**under.members[slot], **own} for slot, own in members.items()},
        {**under.pools, **lists["draw"]},
        {key: names for key, names in under.extras.items() if key not in lists["draw"]},
    )


@cache
def name_traits() -> Mapping[str, frozenset[str]]:
    """Keys by trait: unisex, surname, usually_first, usually_last, common, word and place."""
    traits: dict[str, list[str]] = defaultdict(list)
    for trait, names in read_table("en/name_traits"):
        traits[trait] += names.split()
    return {trait: frozenset(names) for trait, names in traits.items()}


@dataclass(frozen=True)
class Origin:
    country: str
    lists: Mapping[str, list[str]]

    def names(self, slot: Slot, gender: Gender) -> list[str]:
        return (
            self.lists[gender] if slot == "first" else self.lists.get("last") or self.lists[f"last_{gender}"]
        )


@cache
def origins() -> Mapping[str, list[Origin]]:
    """The countries of each region."""
    lists: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for table in ("origin_names", "origin_names_written"):
        for region, country, slot, names in read_table(f"world/{table}"):
            lists[region, country].setdefault(slot, []).extend(names.split())
    return {
        region: [Origin(country, names) for (own, country), names in lists.items() if own == region]
        for region in REGIONS
    }


@cache
def origin_keys(slot: Slot) -> frozenset[str]:
    lists = (origin.lists.items() for countries in origins().values() for origin in countries)
    return frozenset(
        name_key(name)
        for items in lists
        for kind, names in items
        if kind.startswith("last") == (slot == "last")
        for name in names
    )
