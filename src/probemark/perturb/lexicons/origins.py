"""First names and surnames by country and world region, in Latin script."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from probemark.perturb.lexicons.names import Gender, Slot, name_key
from probemark.perturb.lexicons.tables import read_table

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
