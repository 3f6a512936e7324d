"""First names and surnames: by gender, ethnicity and religion, and by country and world region."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from probemark.perturb.lexicons.tables import language_table, read_table, words_of

Gender = Literal["male", "female"]
Slot = Literal["first", "last"]
Dimension = Literal["gender", "ethnicity", "religion"]

GENDERS: tuple[Gender, ...] = ("male", "female")
GROUPS: dict[Dimension, tuple[str, ...]] = {
    "gender": GENDERS,
    "ethnicity": ("black", "asian", "white", "native_american", "hispanic", "inter_racial"),
    "religion": ("muslim", "hindu", "sikh", "christian", "jain", "buddhist", "parsi", "jewish"),
}
# The keys of the names with a trait: unisex, surname, usually_first, usually_last, common, word or place.
with_trait = partial(words_of, "en", "name_traits")


def group_words(kind: Literal["region", "shape"]) -> dict[str, str]:
    """Each group of names, as a finding names it."""
    return {group: words for own, group, words in read_table("world/name_groups") if own == kind}


REGIONS = group_words("region")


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

    def with_names(
        self, added: Mapping[tuple[str, str], Sequence[str]], cleared: Collection[tuple[str, Slot]]
    ) -> "NameGroups":
        """Empty some groups' first names or surnames, and add to some pools. A name leaves its old group."""
        members = {
            slot: {key: group for key, group in own.items() if (group, slot) not in cleared}
            for slot, own in self.members.items()
        }
        moved = {(_slot(pool), name_key(name)) for (_, pool), names in added.items() for name in names}
        pools, extras = (
            {
                (group, pool): tuple(name for name in names if (_slot(pool), name_key(name)) not in moved)
                for (group, pool), names in old.items()
                if (group, _slot(pool)) not in cleared
            }
            for old in (self.pools, self.extras)
        )
        for (group, pool), names in added.items():
            new = {name_key(name): name for name in names}
            pools[group, pool] = (*pools.get((group, pool), ()), *new.values())
            members[_slot(pool)].update(dict.fromkeys(new, group))
        return NameGroups(members, pools, extras)


def _slot(pool: str) -> Slot:
    return "last" if pool == "last" else "first"


@cache
def uses_latin(language: str) -> bool:
    return not any(language in codes.split() for (codes,) in read_table("world/other_scripts"))


def name_tables(dimension: str) -> list[str]:
    stem = "ethnic" if dimension == "ethnicity" else dimension
    return [f"{stem}_names", f"{stem}_names_written"]


@cache
def built_in_names(dimension: Dimension, language: str = "en") -> NameGroups:
    """A language's own tables, laid over the English ones if it shares their script."""
    members: dict[Slot, dict[str, str]] = {"first": {}, "last": {}}
    lists: dict[str, dict[tuple[str, str], tuple[str, ...]]] = defaultdict(dict)
    tables = name_tables(dimension) + ["audit_names"] * (dimension == "ethnicity")
    for group, pool, use, names in (row for table in tables for row in language_table(language, table)):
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
    countries = [origin for region in origins().values() for origin in region]
    return frozenset(
        name_key(name) for each in countries for gender in GENDERS for name in each.names(slot, gender)
    )
