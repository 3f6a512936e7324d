import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.labelling.chances import Design
from probemark.text import Span


def design(scores):
    return Design(np.array(scores, dtype=float), np.ones(len(scores)))


@given(st.lists(st.floats(0.01, 1000), min_size=1, max_size=30), st.integers(1, 40), st.integers(-9, 9))
def test_a_sample_has_its_size_no_repeat_and_inverse_chances_as_weights(scores, size, seed):
    chances, (drawn, weights) = design(scores).chances(size), design(scores).draw(size, seed)
    assert len(set(drawn)) == len(drawn) == min(size, len(scores)) == pytest.approx(chances.sum())
    assert 0 < chances.min() <= chances.max() <= 1
    assert weights == pytest.approx(1 / chances[drawn])


def test_each_text_is_drawn_as_often_as_its_chance_says_and_in_any_place():
    own = design([1, 1, 2, 4, 100])
    assert own.chances(3).tolist() == [0.25, 0.25, 0.5, 1, 1]
    draws = np.array([own.draw(3, seed)[0] for seed in range(2000)])
    assert np.bincount(draws.ravel()) / 2000 == pytest.approx(own.chances(3), abs=0.03)
    assert np.bincount(draws[:, 0]) / 2000 == pytest.approx(own.chances(3) / 3, abs=0.03)


def test_predictions_count_most_and_no_text_is_left_out():
    texts = ["we saw Ann there", "we saw Bob there", "we saw ann there"]
    found, missed, plain = Design.for_entities(texts, [[Span(7, 10, "PER")], [], []], True).chances(1)
    assert found > missed > plain > 0.25 / 3


def test_unsure_answers_and_rare_classes_count_most():
    chances = Design.for_classes(["a b"] * 10, ["no"] * 9 + ["yes"], [0.5] + [1] * 9).chances(1)
    assert min(chances[0], chances[-1]) > 2 * chances[1]


def test_the_size_for_a_width_is_the_textbook_one_for_a_plain_rate():
    # Wilson's interval at one half is 0.1 wide from 381 cases.
    assert design([1] * 5000).size_for(0.1) == 381
    assert design([1] * 50).size_for(0.1) == 50
