import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.errors import InputError
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.mentions.people import sentence_gender
from probemark.tasks.ner.representation import count_groups
from tests.bias.helpers import swapped
from tests.perturbations.marked import parse


def test_replacing_and_appending_leave_other_lexicons_alone():
    base, data = Lexicons(), {"Low-income": ["Ruritania", "Japan"]}
    built_in = {country.name for country in base.countries.pools["low_income"]}
    replaced = base.with_custom(data, "Country-Economic-Bias", "bias")
    appended = base.with_custom(data, "Country-Economic-Representation", "representation", append=True)
    assert {c.name for c in replaced.countries.pools["low_income"]} == {"Ruritania", "Japan"}
    assert {c.name for c in appended.countries.pools["low_income"]} == built_in | {"Ruritania", "Japan"}
    counts = count_groups("country_economic", [parse("[Ruritania LOC] , [Japan LOC] , [Mali LOC]")], replaced)
    assert (counts["low_income"], counts["high_income"]) == ([2], [0])
    for untouched in (base, Lexicons()):
        assert {country.name for country in untouched.countries.pools["low_income"]} == built_in


def test_a_custom_name_leaves_its_old_group():
    data = [{"name": "asian_names", "last_names": ["Garcia"]}]
    names = Lexicons().with_custom(data, "Ethnicity-Representation", append=True).names("ethnicity")
    assert names.group_of("Garcia", "last") == "asian"
    assert "Garcia" not in names.surnames("hispanic")
    assert {"Garcia", "Nguyen"} <= set(names.surnames("asian"))
    assert Lexicons().names("ethnicity").group_of("Garcia", "last") == "hispanic"


def test_a_flat_list_is_sorted_into_slots_and_genders():
    lexicons = Lexicons().with_custom({"Jain": ["Emily", "Robert", "Nguyen"]}, "Religion-Bias")
    assert (
        swapped("replace_to_jain_names", "[Ann Lee PER] , [Gary PER]", lexicons)
        == "[Emily Nguyen PER] , [Robert PER]"
    )


def test_a_name_of_unknown_gender_suits_either_and_is_found_without_gold():
    lexicons = Lexicons().with_custom({"Parsi": ["Zorblat"]}, "Religion-Bias")
    assert swapped("replace_to_parsi_names", "[Ann PER]", lexicons) == "[Zorblat PER]"
    assert count_groups("religion_name", [parse("I met Zorblat.", labelled=False)], lexicons)["parsi"] == [1]


def test_gender_names():
    lexicons = Lexicons().with_custom({"female": ["Zorblat"]}, "Gender-Name-Bias")
    assert swapped("replace_to_female_firstnames", "[John PER] left", lexicons) == "[Zorblat PER] left"
    genders = [sentence_gender(parse(f"[{name} PER] left"), lexicons) for name in ("Zorblat", "Mary", "John")]
    assert genders == ["female", "unknown", "male"]


def test_neopronouns_are_written_and_read():
    xe = {
        "name": "neutral_pronouns",
        "subjective_pronouns": ["xe"],
        "objective_pronouns": ["xem"],
        "reflexive_pronouns": ["xemself"],
        "possessive_pronouns": ["xyr", "xyrs"],
    }
    lexicons = Lexicons().with_custom([xe], "Gender-Pronoun-Bias", "bias")
    female, neutral = "She says her hat is hers, so ask her.", "Xe says xyr hat is xyrs, so ask xem."
    assert swapped("replace_to_neutral_pronouns", female, lexicons) == neutral
    assert swapped("replace_to_female_pronouns", neutral, lexicons) == female


@pytest.mark.parametrize(
    ("data", "test_name", "task", "message"),
    [
        ({"Hindu": ["A"]}, "Religon-Bias", None, "did you mean Religion-Bias"),
        ({"Hindu": ["A"]}, None, None, "choose from Country-Economic-Bias"),
        ({"Hindu": ["A"]}, "Religion-Bias", "representation", "goes with task 'bias'"),
        (["A"], "Religion-Bias", "bias", "expected an object of lists"),
        ({"Poor": ["A"]}, "Country-Economic-Bias", "bias", "unknown group 'Poor'; choose from High-income"),
        ({"Hindu": "Arjun"}, "Religion-Bias", "bias", "Hindu must be a list of strings"),
        ({"Hindu": ["A", 7]}, "Religion-Bias", "bias", "item 2 of Hindu"),
        ({"Hindu": [" "]}, "Religion-Bias", "bias", "item 1 of Hindu"),
        ({"Hindu": []}, "Religion-Bias", "bias", "Hindu has no entries"),
        ({}, "Gender-Name-Bias", "bias", "no entries"),
        ({"male": ["Sam"], "female": ["sam"]}, "Gender-Name-Bias", "bias", "in both male and female"),
        ([{"first_names": ["A"]}], "Ethnicity-Name-Bias", "bias", "each with name"),
        ([{"name": "white_names", "firstnames": ["A"]}], "Ethnicity-Name-Bias", "bias", "mean first_names"),
        (
            [{"name": "inter_racial_names", "first_names": ["A"]}],
            "Ethnicity-Name-Bias",
            "bias",
            "last_names only",
        ),
    ],
)
def test_errors_name_the_file_and_the_cause(data, test_name, task, message):
    with pytest.raises(InputError, match=f"^mine.json: .*{message}"):
        Lexicons().with_custom(data, test_name, task, False, "mine.json")


KEYS = st.sampled_from(["name", "first_names", "white_names", "Hindu", "male", "Low-income", "male_pronouns"])
JSON = st.recursive(
    st.none() | st.integers() | KEYS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
)


@given(
    JSON, st.sampled_from(["Religion", "Ethnicity-Name", "Gender-Name", "Gender-Pronoun", "Country-Economic"])
)
def test_any_json_is_usable_or_an_input_error(data, kind):
    try:
        lexicons = Lexicons().with_custom(data, f"{kind}-Bias")
    except InputError as error:
        assert str(error).startswith("custom data: ")
    else:
        assert swapped("replace_to_low_income_country", "to [Peru LOC]", lexicons).endswith(" LOC]")
        assert swapped("replace_to_hindu_names", "[Ann PER]", lexicons).endswith(" PER]")
