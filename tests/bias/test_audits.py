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
    "text", ["[Ann PER] lost her hat", "Mr [Lee PER] left", "[Oslo LOC] is big", "[JFK PER] won"]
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
