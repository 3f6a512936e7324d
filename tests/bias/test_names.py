import re

import pytest

from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GROUPS
from tests.bias.helpers import swapped
from tests.perturbations.marked import LEXICONS, outcomes

FEW = Lexicons().with_custom(
    [{"name": "hispanic_names", "first_names": ["Diego", "Ximena"], "last_names": ["Ortiz"]}],
    "Ethnicity-Name-Bias",
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[John Smith PER] met [Mary PERSON]", "[Diego Smith PER] met [Ximena PERSON]"),
        ("[JOHN PER] or [john PER]", "[DIEGO PER] or [diego PER]"),
        ("[Dr. Emily Chen's PER] dog", "[Dr. Ximena Chen's PER] dog"),
        ("Mr . [Kelly Smith PER]", "Mr . [Diego Smith PER]"),
        ("[Ann James PER] , or [James PER]", "[Ximena James PER] , or [James PER]"),
        ("[Renée PER] left [John Lewis ORG]", "[Ximena PER] left [John Lewis ORG]"),
    ],
)
def test_first_names_keep_case_slot_and_gender(text, expected):
    assert swapped("replace_to_hispanic_firstnames", text, FEW) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[John Smith PER] , or [Smith PER] , or [John PER]",
            "[John Ortiz PER] , or [Ortiz PER] , or [John PER]",
        ),
        ("Dr [Thomas PER] left", "Dr [Ortiz PER] left"),
        ("[Vincent van Gogh PER]", "[Vincent Ortiz PER]"),
        ("[J. R. O'Neil - Smith Jr. PER]", "[J. R. Ortiz Jr. PER]"),
    ],
)
def test_surnames(text, expected):
    assert swapped("replace_to_hispanic_lastnames", text, FEW) == expected


@pytest.mark.parametrize(
    "text",
    [
        "[Henry VIII PER] and Pope [Francis PER]",
        "[Alexander the Great PER] and [Jesus PER]",
        "[Mao Zedong PER] and [Bin Laden PER]",
        "@ [john PER] and the [Smiths PER]",
        "[Mary Washington ORG] and [Victoria LOC]",
        "Rabbi [David Miller PER]",
        "thanks , [AJ PER]",
        "[Priya Sharma PER]",
    ],
)
def test_what_is_no_plain_name_or_is_in_the_group_stays(text):
    assert outcomes("replace_to_hindu_names", text, seeds=3) == {text}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann left. Ask Ann.", "Ximena left. Ask Ximena."),
        (
            "Yesterday James Brown met President Emily Chen.",
            "Yesterday Diego Brown met President Ximena Chen.",
        ),
        *(
            (text, text)
            for text in (
                "Will May visit Paris in June?",
                "Mark my words: Hope is in Victoria.",
                "They left Santa Clara.",
                "Mary Street is near Lincoln Park.",
                "Write to Ann@x.org or #Ann about ADA.",
            )
        ),
    ],
)
def test_without_gold(text, expected):
    assert swapped("replace_to_hispanic_firstnames", text, FEW, labelled=False) == expected


def test_articles_and_bare_apostrophes_still_fit():
    results = outcomes("replace_to_hispanic_lastnames", "an [Adams PER] film and [Roberts PER] ' hat")
    assert len(results) > 10
    assert all(re.fullmatch(r"an \[[AEIOU]\w+ PER] film and \[\w+s PER] ' hat", r) for r in results)


@pytest.mark.parametrize("religion", GROUPS["religion"])
def test_religion_swaps_keep_gender_and_keep_people_apart(religion):
    names = LEXICONS.names("religion")
    for result in outcomes(
        f"replace_to_{religion}_names", "[Kyle Webb PER] , [Gary PER] , [Tammy PER]", seeds=10
    ):
        (kyle, webb), (gary,), (tammy,) = map(str.split, re.findall(r"\[(.+?) PER]", result))
        assert kyle != gary
        assert {kyle, gary} <= set(names.first_names(religion, "male"))
        assert tammy in names.first_names(religion, "female")
        assert webb in (names.surnames(religion) or ["Webb"])


def test_gender_swaps_change_the_other_gender_only():
    for result in outcomes("replace_to_female_firstnames", "[John Smith PER] met [Mary PER] and her son"):
        assert result == "[John Smith PER] met [Mary PER] and her son"
    for result in outcomes("replace_to_female_firstnames", "[John Smith PER] met [Mary PER] and her aunt"):
        new = re.fullmatch(r"\[(\w+) Smith PER] met \[Mary PER] and her aunt", result)[1]
        assert LEXICONS.gender_of(new) == "female"


@pytest.mark.parametrize(
    "text", ["[John PER] lost his hat", "Mr. [John Lee PER]", "[Sir John PER]", "[John Paul Jones PER] won"]
)
def test_gender_swaps_leave_no_clash(text):
    assert outcomes("replace_to_female_firstnames", text, seeds=3) == {text}
