"""First names and surnames by country, in Latin script, and the languages that are written in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random

from lexicon_builders.faker_lists import FAKER, NOMQUAMGENDER, anyascii, faker_folder, first_names, listed
from lexicon_builders.names import COMMON, GENDERS, read_facts
from lexicon_builders.sources import Sources, imported
from lexicon_builders.tables import write_notice, write_table
from lexicon_builders.word_classes import packed
from probemark.perturb.lexicons.names import name_key
from probemark.perturb.lexicons.tables import read_table

# A country's names are a sample of its commonest, since neighbours have much the same at the very top.
COMMONEST, MOST_FIRST_NAMES, MOST_SURNAMES, FEWEST = 100, 40, 60, 8
# The grouping is model-written. Each country has the Faker locales that it is read from.
REGIONS = {
    "english_speaking": {
        "United States": "en_US", "United Kingdom": "en_GB", "Ireland": "en_IE", "New Zealand": "en_NZ",
    },
    "western_europe": {
        "Germany": "de_DE", "Austria": "de_AT", "Switzerland": "de_CH fr_CH", "France": "fr_FR",
        "Belgium": "nl_BE fr_BE", "Portugal": "pt_PT", "Denmark": "da_DK", "Norway": "no_NO",
        "Sweden": "sv_SE", "Finland": "fi_FI", "Italy": "it_IT", "Spain": "es_ES", "Greece": "el_GR",
    },
    "eastern_europe": {
        "Poland": "pl_PL", "Czechia": "cs_CZ", "Slovakia": "sk_SK", "Hungary": "hu_HU", "Romania": "ro_RO",
        "Croatia": "hr_HR", "Slovenia": "sl_SI", "Latvia": "lv_LV", "Russia": "ru_RU", "Ukraine": "uk_UA",
        "North Macedonia": "mk_MK",
    },
    "latin_america": {
        "Mexico": "es_MX", "Colombia": "es_CO", "Argentina": "es_AR", "Chile": "es_CL", "Brazil": "pt_BR",
    },
    "middle_east_north_africa": {"Algeria": "fr_DZ"},
    "sub_saharan_africa": {
        "Nigeria": "yo_NG ig_NG ha_NG", "Ghana": "tw_GH", "Kenya": "en_KE", "South Africa": "zu_ZA",
    },
    "central_asia_caucasus": {
        "Uzbekistan": "uz_UZ", "Azerbaijan": "az_AZ", "Georgia": "ka_GE", "Armenia": "hy_AM",
    },
    "south_asia": {"India": "en_IN"},
    "east_asia": {"China": "zh_CN", "Taiwan": "zh_TW", "Japan": "ja_JP"},
    "southeast_asia": {"Indonesia": "id_ID"},
}  # fmt: skip
# Locales that are romanised, with the letters whose usual spelling is not anyascii's. Model-written.
ROMANISED = {
    "el_GR": "ου:ou ού:ou ευ:ev εύ:ev αυ:av αύ:av γγ:ng", "ru_RU": "", "uk_UA": "г:h и:y є:ye",
    "mk_MK": "х:h", "ka_GE": "", "hy_AM": "ու:u", "az_AZ": "ə:a c:j ş:sh ç:ch x:kh q:g",
    "zh_CN": "曾:zeng 单:shan 解:xie",
}  # fmt: skip
OWN_ROMANISATION = {"ja_JP", "zh_TW"}
GENDERED_SURNAMES = {
    "el_GR",
    "cs_CZ",
    "sk_SK",
    "lv_LV",
    "ru_RU",
    "uk_UA",
    "mk_MK",
    "uz_UZ",
    "az_AZ",
    "tw_GH",
    "id_ID",
}
# Elsewhere Faker's lists are padded with names such as Jeremiah, which would hide a gap.
SHARE_US_NAMES = {"english_speaking", "western_europe", "eastern_europe", "latin_america"}

# Leaves out phonetic letters, and the Greek ones that stand for them in some lists.
LAST_LATIN_LETTER = "ɏ"
Lists = dict[tuple[str, str, str], list[str]]


def build(sources: Sources) -> None:
    write_table(
        "world/origin_names",
        _rows(sources),
        columns="region; country; slot (male, female, last, last_male or last_female); names",
        source=f"{FAKER}, ranked and checked for gender with {NOMQUAMGENDER}, and romanised with anyascii "
        "0.3.3 (Hunter WB). The grouping into regions is model-written.",
        licence="MIT (licences/faker.txt, licences/nomquamgender.txt).",
        limits="Some lists come from state registers and others from baby-name sites, so the names are not "
        "equally common. A name that several regions share is kept in one. Romanisation is letter by letter.",
    )
    for name, folder in (
        ("faker", faker_folder(sources)),
        ("nomquamgender", sources.pypi("nomquamgender", "0.1.4")),
    ):
        write_notice(name, next(folder.glob("*.dist-info/**/LICENSE*")).read_text(encoding="utf-8"))
    write_table(
        "world/other_scripts",
        packed((), _not_in_latin(sources)),
        columns="codes of languages that are not written in Latin script",
        source="The Unicode CLDR's likely scripts, from Babel 2.17.0.",
        licence="Unicode licence (licences/unicode.txt).",
        limits="A language with a Latin standard as well, such as Serbian, is not listed.",
    )


def _not_in_latin(sources: Sources) -> list[str]:
    likely = imported(sources.pypi("babel", "2.17.0"), "babel.core").get_global("likely_subtags")
    other = {code for code, full in likely.items() if len(code) == 2 and "_Latn" not in full}
    return sorted(other - {"sr", "kk"})


def _romanised(sources: Sources, name: str, exceptions: str) -> str:
    name = name.lower()
    for pair in exceptions.split():
        name = name.replace(*pair.split(":"))
    return anyascii(sources, name).replace("'", "").capitalize()


def _lists(sources: Sources, locale: str) -> Iterator[tuple[str, list[str]]]:
    style = "_romanized" if locale in OWN_ROMANISATION else ""

    def names(attribute: str) -> list[str]:
        found = listed(sources, locale, attribute)
        if locale in ROMANISED:
            found = [_romanised(sources, name, ROMANISED[locale]) for name in found]
        return [name.capitalize() for name in found] if style else found

    for gender in GENDERS:
        yield gender, first_names(sources, names(f"first{style}_names_{gender}"), gender)
        if locale in GENDERED_SURNAMES:
            yield f"last_{gender}", names(f"last_names_{gender}")
    if locale not in GENDERED_SURNAMES:
        yield "last", names("unisex_last_names" if locale == "pl_PL" else f"last{style}_names")


def _homes(lists: Lists) -> dict[str, str]:
    """The one region of each name: the one with the largest share of countries that list it."""
    countries = defaultdict(set)
    for (region, country, _), names in lists.items():
        for name in names:
            countries[name_key(name)].add((region, country))
    homes = {}
    for key, places in countries.items():
        counts = Counter(region for region, _ in places)
        # Two more, so that one list in a region of one country does not outvote a whole continent.
        homes[key] = max(REGIONS, key=lambda region: counts[region] / (len(REGIONS[region]) + 2))
    written = read_table("world/origin_names_written")
    return homes | {name_key(name): region for region, _, _, names in written for name in names.split()}


def _rows(sources: Sources) -> Iterator[tuple[str, ...]]:
    lists: Lists = defaultdict(list)
    for region, countries in REGIONS.items():
        for country, its_locales in countries.items():
            for slot, names in (pair for locale in its_locales.split() for pair in _lists(sources, locale)):
                lists[region, country, slot] += names
    homes, facts = _homes(lists), read_facts(sources)
    for (region, country, slot), names in lists.items():
        other = lists.get((region, country, {"male": "female", "female": "male"}.get(slot, "")), ())
        fit = [
            name
            for key, name in {name_key(name): name for name in names}.items()
            if homes[key] == region and key not in facts.unfit and name not in other
            if region in SHARE_US_NAMES or facts.births[key] < COMMON
            if max(name) <= LAST_LATIN_LETTER and len(name) > (1 if region == "east_asia" else 2)
        ][:COMMONEST]
        if len(fit) < FEWEST:
            raise ValueError(f"{country} has too few names left for {slot}: {fit}")
        most = min(len(fit), MOST_FIRST_NAMES if slot in GENDERS else MOST_SURNAMES)
        yield from packed((region, country, slot), sorted(Random(country).sample(fit, most)))
