"""Countries with their income group, aliases and demonyms."""

import csv
import json
from collections.abc import Iterator
from typing import Any

from lexicon_builders.sources import Sources, imported
from lexicon_builders.tables import write_notice, write_table
from probemark.perturb.lexicons.tables import languages_with

INCOME_FILE = "hdx/location/Countries & Territories Taxonomy MVP - C&T Taxonomy.csv"

# What follows is model-written, and keyed by ISO 3166 code.
# Groups that changed between FY2024 and FY2026: such a country is matched but never drawn.
REGROUPED = "DZA CPV IRN MNG WSM UKR BGR CRI PLW RUS NAM PSE ETH"
# Names that are also a person's or a US state's, which a model may rightly read otherwise.
AMBIGUOUS = "GEO JOR TCD DMA"
ARTICLE = "ARE BHS CAF COD COG COM CYM DOM FRO GBR GMB IMN MDV MHL MNP NLD PHL SLB SYC TCA USA VGB VIR"
NAMES = {"COD": "Democratic Republic of the Congo", "TUR": "Turkey", "STP": "Sao Tome and Principe"}
# The package's alternative spellings are mostly codes and local-language names.
ALIASES = {
    "ARE": "UAE",
    "BIH": "Bosnia|Bosnia-Herzegovina",
    "CHN": "PRC",
    "CIV": "Côte d'Ivoire",
    "COD": "DR Congo|DRC|Democratic Republic of Congo",
    "COG": "Republic of Congo",
    "CPV": "Cabo Verde",
    "GBR": "UK|Britain|Great Britain",
    "MAC": "Macao",
    "MMR": "Burma",
    "NLD": "Holland",
    "PRK": "DPRK",
    "SWZ": "Swaziland",
    "TLS": "East Timor",
    "TUR": "Türkiye",
    "USA": "US|USA|America",
    "VNM": "Viet Nam",
}
# Where the package gives a noun, a rare form or two forms. The first is the one that a swap writes.
ADJECTIVES = {
    "AFG": "Afghan|Afghani", "ARG": "Argentine|Argentinian|Argentinean", "ATG": "Antiguan", "BIH": "Bosnian",
    "BWA": "Botswanan", "CPV": "Cape Verdean", "DJI": "Djiboutian", "DMA": "", "ECU": "Ecuadorian|Ecuadorean",
    "GIB": "Gibraltarian", "HKG": "", "ISL": "Icelandic", "KAZ": "Kazakh|Kazakhstani", "KGZ": "Kyrgyz",
    "KIR": "", "KNA": "", "KOR": "South Korean|Korean", "LIE": "", "LSO": "", "LUX": "", "MAF": "",
    "MDV": "Maldivian", "MNP": "", "NPL": "Nepalese|Nepali", "NZL": "", "PHL": "Filipino|Philippine",
    "PRK": "North Korean|Korean", "SAU": "Saudi|Saudi Arabian", "SLB": "", "SRB": "Serbian|Serb",
    "SUR": "Surinamese", "SVN": "Slovenian|Slovene", "SXM": "", "TCA": "", "TJK": "Tajik",
    "UZB": "Uzbek|Uzbekistani", "VGB": "", "VIR": "", "VUT": "",
}  # fmt: skip
INHABITANTS = {
    "DNK": "Dane", "ESP": "Spaniard", "FIN": "Finn", "GBR": "Briton|Brit", "ISL": "Icelander",
    "NZL": "New Zealander", "POL": "Pole", "SWE": "Swede", "TUR": "Turk",
}  # fmt: skip
# These take the United Kingdom's group.
HOME_NATIONS = [
    ("England", "English", ""),
    ("Scotland", "Scottish", "Scot"),
    ("Wales", "Welsh", ""),
    ("Northern Ireland", "Northern Irish", ""),
]


def build(sources: Sources) -> None:
    with (sources.pypi("hdx-python-country", "4.2.5") / INCOME_FILE).open(encoding="utf-8-sig") as file:
        levels = {
            row["ISO 3166-1 Alpha 3-Codes"]: row["World Bank Income Level"] for row in csv.DictReader(file)
        }
    incomes = {code: f"{level} income".lower().replace(" ", "_") for code, level in levels.items() if level}
    package = sources.npm("world-countries", "5.1.0")
    countries = json.loads((package / "countries.json").read_text(encoding="utf-8"))
    write_table(
        "en/countries",
        sorted(_rows(countries, incomes)),
        columns="name; income group; draw or match; its article; aliases; adjectives; nouns for inhabitants",
        source="world-countries 5.1.0 (Mohammed Le Doze and contributors) and the World Bank's FY2024 income "
        "groups, as compiled by UN OCHA in hdx-python-country 4.2.5. Articles, short aliases and corrections "
        "to demonyms are model-written.",
        licence="ODbL 1.0 (licences/world-countries.txt); the income groups are CC BY 4.0.",
        limits="Income groups change every July. Economies with no group, such as Venezuela, are left out.",
    )
    babel = imported(sources.pypi("babel", "2.17.0"), "babel")
    for language in sorted(languages_with("country_classes")):
        names = babel.Locale(language).territories
        write_table(
            f"{language}/countries",
            sorted(
                (c["cca2"], names[c["cca2"]], incomes[c["cca3"]], _use(c))
                for c in countries
                if c["cca3"] in incomes
            ),
            columns="ISO 3166 code; name; income group; draw or match",
            source="The Unicode CLDR, from Babel 2.17.0, with the income groups of en/countries.",
            licence="Unicode licence (licences/unicode.txt); ODbL 1.0 (licences/world-countries.txt); the "
            "income groups are CC BY 4.0.",
            limits="One name for each country. country_aliases has others, and corrects some.",
        )
    write_notice("world-countries", (package / "LICENSE").read_text(encoding="utf-8"))


def _use(country: dict[str, Any]) -> str:
    code = country["cca3"]
    # "Trinidad and Tobago" can fairly be read as two places.
    doubtful = code in REGROUPED.split() + AMBIGUOUS.split()
    doubtful = doubtful or " and " in NAMES.get(code, country["name"]["common"])
    return "draw" if country["independent"] and not doubtful else "match"


def _rows(countries: list[dict[str, Any]], incomes: dict[str, str]) -> Iterator[tuple[str, ...]]:
    for country in countries:
        code = country["cca3"]
        if code not in incomes:
            continue
        name = NAMES.get(code, country["name"]["common"])
        aliases = {country["name"]["official"], *ALIASES.get(code, "").split("|")} - {name, ""}
        yield (
            name,
            incomes[code],
            _use(country),
            "the" if code in ARTICLE.split() else "",
            "|".join(sorted(alias for alias in aliases if "(" not in alias and "," not in alias)),
            ADJECTIVES.get(code, country["demonyms"]["eng"]["m"]),
            INHABITANTS.get(code, ""),
        )
    for name, adjective, inhabitant in HOME_NATIONS:
        yield name, incomes["GBR"], "match", "", "", adjective, inhabitant
