"""Countries, their income groups and the words for their people."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from probemark.lexicons.names import name_key
from probemark.lexicons.tables import read_table

INCOME_GROUPS = ("high_income", "upper_middle_income", "lower_middle_income", "low_income")
_ARTICLE_WORDS = frozenset({"republic", "islands", "kingdom", "states", "emirates", "federation", "union"})


@dataclass(frozen=True, eq=False)
class Country:
    name: str
    # None once custom data has replaced the group that it was in.
    income: str | None
    drawn: bool
    takes_article: bool
    aliases: tuple[str, ...] = ()
    adjectives: tuple[str, ...] = ()
    inhabitants: tuple[str, ...] = ()

    @property
    def countable(self) -> bool:
        """Whether its adjective is also a noun with a plural: two Kenyans, but not two Frenches."""
        return bool(self.adjectives) and self.adjectives[0].endswith(("an", "i"))


class Countries:
    def __init__(self, countries: Iterable[Country]) -> None:
        self.all = tuple(countries)
        self.by_key = {name_key(name): c for c in self.all for name in (c.name, *c.aliases)}
        self.pools = {
            group: tuple(c for c in self.all if c.income == group and c.drawn) for group in INCOME_GROUPS
        }
        # Every run of words that opens a name, so that a scan can stop at the first word that leads nowhere.
        self.openings = frozenset(
            " ".join(words[:length])
            for words in (key.replace("-", " ").split() for key in self.by_key)
            for length in range(1, len(words) + 1)
        )

    def without(self, group: str) -> "Countries":
        return Countries(replace(c, income=None) if c.income == group else c for c in self.all)

    def with_names(self, group: str, names: Iterable[str]) -> "Countries":
        """Put countries in a group. A known one keeps its aliases and demonyms, and leaves its old group."""
        countries = {country: country for country in self.all}
        for given in names:
            name = given.removeprefix("the ").removeprefix("The ")
            article = name != given or not _ARTICLE_WORDS.isdisjoint(name.lower().split())
            old = self.by_key.get(name_key(name)) or Country(name, group, True, article)
            if old.name == name:
                article = article or old.takes_article
            elif name.isupper():
                article = True
            countries[old] = replace(
                old,
                name=name,
                income=group,
                drawn=True,
                takes_article=article,
                aliases=(old.name, *old.aliases),
            )
        return Countries(countries.values())


@cache
def built_in_countries() -> Countries:
    return Countries(
        Country(
            name, income, use == "draw", bool(article), *(tuple(filter(None, c.split("|"))) for c in lists)
        )
        for name, income, use, article, *lists in read_table("en/countries")
    )
