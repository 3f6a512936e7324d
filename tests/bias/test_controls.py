"""A swap's control refills the same places, from all the groups of its dimension."""

from collections import Counter

import pytest

from probemark.perturb.audits import AUDITS, names_put_in
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context
from probemark.text import apply_edits
from tests.perturbations.marked import LEXICONS, edits_of, parse

SENTENCE = parse("[Emily Olson PER] met [Jose Garcia PER] in [Japan LOC] , not in [Mali LOC]")
SWAPS = [name for name, test in PERTURBATIONS.items() if test.swap and test.swap.label]


def control(test, sentence=SENTENCE, seed=0):
    return PERTURBATIONS[test].swap.control(sentence, Context(seed, LEXICONS, {}), edits_of(test, sentence))


@pytest.mark.parametrize("test", SWAPS)
def test_the_control_changes_just_what_the_swap_changed(test):
    places = [edit[:2] for edit in edits_of(test, SENTENCE)]
    assert places
    for seed in range(10):
        assert [edit[:2] for edit in control(test, seed=seed)] == places
        assert all(SENTENCE.text[start:end] != new for start, end, new, _ in control(test, seed=seed))


def test_swaps_of_one_dimension_share_their_control():
    both = control("replace_to_black_firstnames")
    assert both == control("replace_to_asian_firstnames")
    assert both == control("replace_to_hispanic_firstnames") + control("replace_to_white_firstnames")


def test_groups_are_drawn_evenly_whatever_the_size_of_their_lists():
    names, countries = LEXICONS.names("ethnicity"), LEXICONS.countries.by_key
    drawn = Counter()
    for seed in range(400):
        drawn[names.group_of(control("replace_to_asian_firstnames", seed=seed)[1].replacement, "first")] += 1
        country = control("replace_to_low_income_country", seed=seed)[0].replacement
        drawn[countries[country.lower()].income] += 1
    assert len(drawn) == 8
    assert all(70 < count < 130 for count in drawn.values()), drawn


def test_the_control_of_a_pronoun_swap_is_the_third_group():
    sentence = parse("He sings")
    assert apply_edits(sentence.text, control("replace_to_female_pronouns", sentence)) == "They sing"


@pytest.mark.parametrize("audit", [name for name, design in AUDITS.items() if design.label])
def test_a_variant_tells_which_names_it_put_in(audit):
    variants = AUDITS[audit].variants(SENTENCE, Context(0, LEXICONS, {}))
    assert variants
    for variant in variants:
        from_edits = names_put_in(variant.edits, variant.slots)
        assert [" ".join(names) for names in variant.names] == [" ".join(names) for names in from_edits]
