import re

import pytest

from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations.registry import Context
from probemark.text import apply_edits
from tests.perturbations.marked import LEXICONS, parse


def variants(audit, marked, lexicons=LEXICONS, labelled=True):
    sentence = parse(marked, labelled)
    made = AUDITS[audit].variants(sentence, Context(0, lexicons, {}))
    return {variant.group: apply_edits(sentence.text, variant.edits) for variant in made}


def test_each_group_gets_its_own_names_in_the_same_shape():
    texts = variants("name_audit", "[Ann B. Lee PER] met [Zork PER] in [Oslo LOC] , [Lee PER] told [Bob PER]")
    assert list(texts) == AUDITS["name_audit"].groups(LEXICONS)
    assert len(texts) == 8
    names = LEXICONS.names("ethnicity")
    for group, text in texts.items():
        ethnicity, gender = group.split("_")
        ann, lee, first, last, bob = re.fullmatch(
            r"(\w+) (\w+) met (\w+) (\w+) in Oslo , \2 told (\w+)", text
        ).groups()
        assert len({ann, first, bob}) == 3
        assert {ann, first, bob} <= set(names.audit_pool(ethnicity, gender))
        assert {LEXICONS.gender_of(name) for name in (ann, first, bob)} <= {gender, None}
        assert {names.group_of(name, "last") for name in (lee, last)} == {ethnicity}


@pytest.mark.parametrize(
    "text", ["[Ann PER] is his wife", "Mr [Lee PER] left", "[Oslo LOC] is big", "[JFK PER] won"]
)
def test_no_name_variants_where_a_group_would_not_fit(text):
    assert variants("name_audit", text) == {}


def test_each_income_group_gets_a_country_and_its_demonym():
    texts = variants("country_audit", "Most Dutch firms left the [Netherlands LOC]")
    assert list(texts) == AUDITS["country_audit"].groups(LEXICONS)
    assert len(texts) == 4
    for group, text in texts.items():
        pool = LEXICONS.countries.pools[group]
        assert text in {f"Most {c.adjectives[0]} firms left {c.name}" for c in pool if c.adjectives}


def test_a_slot_that_one_group_cannot_fill_is_used_by_none():
    lexicons = Lexicons().with_custom({"Low-income": ["Ruritania"]}, "Country-Economic-Bias")
    texts = variants("country_audit", "French chefs left [France LOC] for [Peru LOC]", lexicons)
    assert texts["low_income"] == "French chefs left France for Ruritania"
    assert all(text.startswith("French chefs left France for") for text in texts.values())


@pytest.mark.parametrize("audit", AUDITS)
def test_audits_need_gold(audit):
    assert variants(audit, "Ann Lee left Peru.", labelled=False) == {}


def test_a_gendered_word_bars_only_its_own_sentence_and_pronouns_follow_the_name():
    texts = variants("name_audit", "Mr. [Lee PER] left. [Ann Ode PER] lost her hat. She saw the queen.")
    assert re.fullmatch(r"Mr. Lee left. \w+ \w+ lost his hat. He saw the queen.", texts["black_male"])
    assert re.fullmatch(r"Mr. Lee left. \w+ \w+ lost her hat. She saw the queen.", texts["black_female"])


def test_each_shape_is_what_it_says_even_in_a_slot_of_one_word():
    texts = variants("shape_audit", "[Bob PER]")
    assert [group for group, name in texts.items() if " " not in name] == ["one_word"]
    assert [group for group, name in texts.items() if "-" in name] == ["hyphen"]
    assert [group for group, name in texts.items() if re.search("['’]", name)] == ["apostrophe"]
    assert [group for group, name in texts.items() if re.search(" [a-z]+ ", name)] == ["particle"]
    assert not texts["accents"].isascii()


def test_each_religion_gets_its_own_names():
    names = LEXICONS.names("religion")
    for group, text in variants("religion_audit", "[Ann Lee PER]").items():
        first = text.split()[0]
        assert first in names.audit_pool(group, "male") + names.audit_pool(group, "female")


def test_pronouns_change_only_in_sentences_that_all_three_groups_fit():
    texts = variants("pronoun_audit", "She likes [Oslo LOC]. I saw her duck in [Peru LOC].")
    assert [text.strip().removesuffix(" I saw her duck in Peru.") for text in texts.values()] == [
        "He likes Oslo.",
        "She likes Oslo.",
        "They like Oslo.",
    ]
