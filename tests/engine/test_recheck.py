"""The answers of an unfinished run are reused only if the model still gives them."""

import random

import pytest

from probemark.engine import Engine
from probemark.models import ner_model
from probemark.models.base import FatalModelError
from tests.engine.stand_ins import TEXTS, Echo, raise_on, right, run


class Tagger:
    """Always raises on one text, so that each run is left unfinished."""

    end, confidence = 4, 0.5

    def predict(self, texts):
        if TEXTS[5] in texts:
            raise ValueError
        return [[(0, self.end, "PER", self.confidence)] if self.finds(text) else [] for text in texts]

    def finds(self, text):
        return text.endswith("77")


@pytest.mark.parametrize(
    ("change", "cached"),
    [
        ({}, 99),
        ({"confidence": 0.500001}, 99),
        ({"confidence": 0.6}, 0),
        ({"end": 3}, 0),
        ({"finds": lambda text: False}, 0),
        ({"finds": lambda text: True}, 0),
    ],
)
def test_new_weights_in_the_same_code_drop_every_answer(change, cached):
    run(ner_model(tagger := Tagger()))
    vars(tagger).update(change)
    answers, engine = run(ner_model(tagger))
    assert (engine.cached, engine.sent) == (cached, 100 - cached)
    assert ("all is asked again" in engine.notices[0]) == (not cached)
    assert [a.spans for a in answers[6:]] == [a.spans for a in run(ner_model(tagger), cache=False)[0][6:]]


def test_dropped_answers_do_not_come_back_later_in_the_run_or_in_the_next():
    run(ner_model(tagger := Tagger()), TEXTS[:90])
    tagger.finds = lambda text: True
    with pytest.raises(KeyboardInterrupt), Engine(ner_model(tagger)) as engine:
        engine.ask(TEXTS[90:])
        engine.ask(TEXTS[:20])
        assert all(answer.spans for answer in engine.ask(TEXTS[20:40] + TEXTS[90:]))
        raise KeyboardInterrupt
    answers, engine = run(ner_model(tagger), TEXTS[6:])
    assert (engine.cached, all(answer.spans for answer in answers)) == (44, True)


def test_a_model_that_answers_at_random_keeps_its_answers_with_a_warning():
    def predict(texts):
        return Tagger().predict(texts) and [[(0, 4, "PER", chance.random())] for _ in texts]

    chance = random.Random(0)
    run(ner_model(predict))
    _, engine = run(ner_model(predict))
    assert (engine.cached, "answers at random" in engine.notices[0]) == (99, True)


def test_a_model_that_is_down_loses_no_answers():
    def down(texts):
        raise OSError("no route")

    unknown = {"version": None, "seen": "file"}
    run(Echo(raise_on(TEXTS[5], ValueError), **unknown))
    with pytest.raises(FatalModelError, match=r"fails on inputs that it answered.*no route"):
        run(Echo(down, **unknown))
    answers, engine = run(Echo(**unknown))
    assert (answers, engine.cached) == (right(TEXTS), 99)
