"""Countries, their income groups and the words for their people."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

from probemark.perturb.lexicons.names import name_key
from probemark.perturb.lexicons.tables import language_table, read_table

INCOME_GROUPS = ("high_income", "upper_middle_income", "lower_middle_income", "low_income")
# The class of a country with no article.
BARE = "bare"
_ARTICLE_WORDS = frozenset({"republic", "islands", "kingdom", "states", "emirates", "federation", "union"})


@dataclass(frozen=True, eq=False)
class Country:
    name: str
    # None once custom data has replaced the group that it was in.
    income: str | None
    drawn: bool
    # Whether it takes the English "the".
    takes_article: bool
    aliases: tuple[str, ...] = ()
    adjectives: tuple[str, ...] = ()
    inhabitants: tuple[str, ...] = ()
    # In other languages: its columns in the table of frames, the usual one first, and its gender and number.
    classes: tuple[str, ...] = (BARE,)
    agreement: str = ""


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

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Any name, the longest first, for scripts with no capitals or spaces to go by."""
        return re.compile("|".join(map(re.escape, sorted(self.by_key, key=len, reverse=True))))

    def with_names(self, groups: Mapping[str, Iterable[str]], cleared: Collection[str]) -> "Countries":
        """Empty some groups, and add to some. A known country keeps its aliases and demonyms."""
        countries = {c: replace(c, income=None) if c.income in cleared else c for c in self.all}
        for group, given in ((group, name) for group, names in groups.items() for name in names):
            name = given.removeprefix("the ").removeprefix("The ")
            article = name != given or not _ARTICLE_WORDS.isdisjoint(name.lower().split())
            old = self.by_key.get(name_key(name)) or Country(name, group, True, article)
            article = article or (old.takes_article if old.name == name else name.isupper())
            renamed = replace(old, name=name, aliases=(old.name, *old.aliases), takes_article=article)
            countries[old] = replace(renamed, income=group, drawn=True)
        return Countries(countries.values())


@cache
def built_in_countries(language: str = "en") -> Countries:
    if language != "en":
        return Countries(_own_countries(language))
    return Countries(
        Country(
            name, income, use == "draw", bool(article), _split(aliases), _split(adjectives), _split(nouns)
        )
        for name, income, use, article, aliases, adjectives, nouns in read_table("en/countries")
    )


def _split(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, cell.split("|")))


def _own_countries(language: str) -> Iterator[Country]:
    more: dict[tuple[str, str], list[str]] = defaultdict(list)
    for code, kind, names in language_table(language, "country_aliases"):
        more[code, kind] += names.split("|")
    rules = [
        (_split(classes), agreement, use, re.compile(fits.replace(" ", "|")).fullmatch)
        for classes, agreement, use, fits in language_table(language, "country_classes")
    ]

    def country(code: str, name: str, income: str, drawn: bool, aliases: Iterable[str] = ()) -> Country:
        classes, agreement, use, _ = next(rule for rule in rules if rule[3](code) or rule[3](name))
        drawn = drawn and use == "draw"
        return Country(name, income, drawn, False, tuple(aliases), classes=classes, agreement=agreement)

    for code, standard, income, use in language_table(language, "countries"):
        name, *replaced = (*more[code, "name"], standard)
        yield country(code, name, income, use == "draw", (*replaced, *more[code, "alias"]))
        yield from (country("", other, income, False) for other in more[code, "other"])


@cache
def frames(language: str) -> tuple[set[tuple[str, str]], dict[tuple[str, str], dict[str, str]]]:
    """By a country's class and the words before it: its articles, and its prepositions in every class."""
    (_, *classes), *rows = language_table(language, "country_frames") or [("",)]
    articles: set[tuple[str, str]] = set()
    prepositions: dict[tuple[str, str], dict[str, str]] = {}
    for words, *cells in rows:
        for word in words.split():
            forms = {
                kind: cell.replace("+", word).split("|")
                for kind, cell in zip(classes, cells, strict=True)
                if cell
            }
            leads = [(kind, lead) for kind, its_leads in forms.items() for lead in its_leads]
            if word == "-":
                articles.update(leads)
            else:
                frame = {kind: its_leads[0] for kind, its_leads in forms.items()}
                prepositions = dict.fromkeys(leads, frame) | prepositions
    return articles, prepositions
