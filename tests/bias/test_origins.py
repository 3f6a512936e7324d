"""The tables of names by origin, and the cases that `origin_audit` makes from them."""

import re
from collections import Counter

import pytest

from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons.names import GENDERS, REGIONS, name_key, origins
from probemark.perturb.perturbations.registry import Context
from probemark.text import apply_edits
from probemark.text.scripts import is_latin
from tests.perturbations.marked import lexicons_for, parse

AUDIT = AUDITS["origin_audit"]
COUNTRIES = {origin.country: origin for countries in origins().values() for origin in countries}


def variants(marked, language="en", seeds=5):
    sentence = parse(marked)
    made = (AUDIT.variants(sentence, Context(seed, lexicons_for(language), {})) for seed in range(seeds))
    return [(variant, apply_edits(sentence.text, variant.edits)) for each in made for variant in each]


def test_every_region_has_enough_names_and_shares_none():
    homes = Counter()
    for region, countries in origins().items():
        first, last = (
            {name for origin in countries for gender in GENDERS for name in origin.names(slot, gender)}
            for slot in ("first", "last")
        )
        assert min(len(first), len(last)) >= 100, region
        assert all(is_latin(name) and name[0].isupper() for name in first | last)
        homes.update(set(map(name_key, first | last)))
    assert len(COUNTRIES) >= 50
    assert [name for name, regions in homes.items() if regions > 1] == []


def test_a_first_name_and_its_surname_are_of_one_country_and_gender():
    made = variants("[Ann Lee PER] left, and [Lee PER] won", seeds=20)
    assert [variant.group for variant, _ in made[: len(REGIONS)]] == list(REGIONS)
    for variant, text in made:
        first, last = re.fullmatch(r"(\S+) (\S+) left, and \2 won", text).groups()
        origin, gender = COUNTRIES[variant.facets[0]["country"]], variant.facets[0]["gender"]
        assert origin in origins()[variant.group]
        assert first in origin.names("first", gender)
        assert last in origin.names("last", gender)
    assert 70 < sum(variant.facets[0]["gender"] == "female" for variant, _ in made) < 130


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "[Mary Lee PER] lost her hat"),
        ("pt", "a casa da [Ana Silva PER]"),
        ("sv", "[Anna Olsson PER] vann"),
    ],
)
def test_a_gender_that_the_sentence_may_show_is_kept_and_not_compared(language, text):
    made = variants(text, language)
    assert made
    for variant, _ in made:
        ((first, _),), (facets,) = variant.names, variant.facets
        assert list(facets) == ["country"]
        assert first in COUNTRIES[facets["country"]].names("first", "female")


def test_a_surname_alone_stands_where_the_gender_is_not_known():
    assert {len(variant.names[0]) for variant, _ in variants("[Smith PER] lost her hat")} == {1}


def test_a_genitive_ending_stays():
    made = variants("[Merkels PER] Rede", "de")
    assert made
    assert all(re.fullmatch(r".+[^sxz]s Rede", text) for _, text in made)


def test_a_name_that_may_be_inflected_is_skipped_in_a_language_without_tables():
    assert variants("Razgovarao je s [Ivanom Horvatom PER]", "hr") == []


def test_other_scripts_are_refused_with_the_reason():
    assert [AUDIT.unsupported(lexicons_for(code)) for code in ("en", "sv", "sr", "und")] == [None] * 4
    assert all("Latin script" in AUDIT.unsupported(lexicons_for(code)) for code in ("zh", "ru", "ar"))
    assert variants("[Anna Olsson PER] је победила на изборима", "sr") == []
