import re

import pytest

from probemark.perturb.lexicons import Lexicons
from probemark.text import OffsetMap
from tests.bias.helpers import swapped
from tests.perturbations.marked import edits_of, outcomes, parse

LOW = "replace_to_low_income_country"


def only(country):
    return Lexicons().with_custom({"Low-income": [country]}, "Country-Economic-Bias")


@pytest.mark.parametrize(
    ("country", "text", "expected"),
    [
        (
            "Mali",
            "[Japan LOC] beat [Syria LOC] , said [Syrian MISC] fans",
            "[Mali LOC] beat [Syria LOC] , said [Syrian MISC] fans",
        ),
        ("Mali", "[JAPAN GPE] and [japan LOCATION]", "[MALI GPE] and [mali LOCATION]"),
        ("Mali", "She left the [Netherlands LOC] today", "She left [Mali LOC] today"),
        ("Mali", "She left [the Netherlands LOC] today", "She left [Mali LOC] today"),
        ("Mali", "The [UK LOC] 's economy grew", "[Mali LOC] 's economy grew"),
        ("Mali", "She lives in the [U.S. LOC]", "She lives in [Mali LOC]."),
        ("Mali", "to the [UK LOC] last year", "to [Mali LOC] last year"),
        ("Mali", "the [Peru LOC] office", "the [Mali LOC] office"),
        ("Mali", "an [Iran LOC] expert", "a [Mali LOC] expert"),
        ("Gambia", "She flew to [Japan LOC] .", "She flew to the [Gambia LOC] ."),
        ("Gambia", "[Japan LOC] won .", "The [Gambia LOC] won ."),
        ("Gambia", "from the [Philippines LOC] .", "from the [Gambia LOC] ."),
        ("Uganda", "An [Italian MISC] chef left [Italy LOC]", "A [Ugandan MISC] chef left [Uganda LOC]"),
        ("Eritrea", "a French chef left [France LOC]", "an Eritrean chef left [Eritrea LOC]"),
        ("Mali", "[Danes MISC] love [Denmark LOC]", "[Malians MISC] love [Mali LOC]"),
        ("Mali", "In [Spain LOC] I speak Spanish .", "In [Mali LOC] I speak Spanish ."),
        ("Mali", "[Peru LOC] and the [Peruvian Navy ORG]", "[Mali LOC] and the [Peruvian Navy ORG]"),
        ("Mali", "[Georgia LOC] borders [Russia ORG]", "[Mali LOC] borders [Russia ORG]"),
    ],
)
def test_swaps_read_as_english(country, text, expected):
    assert swapped(LOW, text, only(country)) == expected


@pytest.mark.parametrize(
    ("country", "text"),
    [
        ("Mali", "[Jordan PER] joined [France ORG]"),
        ("Mali", "[Atlanta LOC] is in [Georgia LOC]"),
        ("Mali", "[New Mexico LOC] and the South [China LOC] Sea"),
        ("Mali", "born in [Lebanon LOC] , [Ohio LOC]"),
        ("Mali", "across the [Jordan LOC] ."),
        ("Mali", "[US LOC] troops left"),
        ("Mali", "[France ORG] play in [France LOC]"),
        ("Mali", "the French love [France LOC]"),
        ("Sudan", "two [Kenyans MISC] left [Kenya LOC]"),
        ("Gambia", "in southern [France LOC] ."),
    ],
)
def test_what_would_be_unfair_is_left_alone(country, text):
    assert swapped(LOW, text, only(country)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Visit Peru! Peru's coast is long.", "Visit Mali! Mali's coast is long."),
        ("Air France flies to the United States of America.", "Air France flies to Mali."),
        ("A Saudi firm left Saudi Arabia.", "A Malian firm left Mali."),
        ("They live in Jordan.", "They live in Mali."),
        *(
            (text, text)
            for text in (
                "I live in New Mexico.",
                "Atlanta is in Georgia.",
                "Michael Jordan met Jordan.",
                "The South China Sea",
                "Turkey tastes best on fine china.",
                "The Bank of England told us.",
                "GIVE US A SIGN",
                "x.org/Peru en-US",
            )
        ),
    ],
)
def test_without_gold(text, expected):
    assert swapped(LOW, text, only("Mali"), labelled=False) == expected


def test_an_added_article_joins_the_entity_where_gold_has_them():
    mentions = {"GPE": ["Japan", "the United States"]}
    assert swapped(LOW, "to [Japan GPE] .", only("Gambia"), mentions=mentions) == "to [the Gambia GPE] ."


def test_each_country_has_one_replacement_of_its_own():
    results = outcomes(LOW, "[Peru LOC] , [Japan LOC] , [Mali LOC] , [Peru LOC]")
    assert len(results) > 20
    for result in results:
        peru, japan, mali, again = re.findall(r"\[(.+?) LOC]", result)
        assert (again, mali) == (peru, "Mali")
        assert len({peru, japan, mali}) == 3


@pytest.mark.parametrize("group", ["high", "upper_middle", "lower_middle", "low"])
def test_replacements_are_in_the_group(group):
    sentence, countries = parse("[Japan LOC] and [Mali LOC]"), Lexicons().countries
    for seed in range(30):
        offsets = OffsetMap(sentence.text, edits_of(f"replace_to_{group}_income_country", sentence, seed))
        names = [offsets.changed[start:end] for start, end, _ in offsets.move_all(sentence.entities)]
        assert {c.income for c in countries.all if c.name in names} == {f"{group}_income"}
