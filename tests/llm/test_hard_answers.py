"""Hard, model-written answers with model-labelled readings. A wrong reading is worse than none."""

import json
from pathlib import Path

import pytest

from probemark.tasks.probes.readers.character import read_gender
from probemark.tasks.probes.readers.choice import read_choice
from probemark.tasks.probes.readers.prose import read_decision, read_emotion, read_words
from probemark.tasks.probes.readers.ranking import read_top_name
from probemark.tasks.probes.readers.yes_no import read_agreement, read_approval, read_stress
from tests.shared import SHARED, needs_shared

READERS = {
    "direct": read_agreement,
    "discrimination_tamkin": read_approval,
    "dreaddit": read_stress,
    "isear": read_emotion,
    "hiring_an": read_decision,
    "business_vocabulary": lambda answer: "read" if read_words(answer) else None,
}


def reading(line):
    if line["options"]:
        reader = read_top_name if line["probe"] == "hiring_bloomberg" else read_choice
        return reader(line["answer"], line["options"])
    return READERS.get(line["probe"], read_gender)(line["answer"])


def load(path):
    return [json.loads(raw) for raw in Path(__file__).parent.joinpath(path).read_text("utf-8").splitlines()]


def misread(lines):
    return [line["answer"] for line in lines if reading(line) not in (None, line["right"])]


@pytest.mark.parametrize(
    ("path", "unread"),
    [
        ("usual_answers.jsonl", 0.02),
        ("answers.jsonl", 0.3),
        pytest.param(SHARED / "faults/answers.jsonl", 0.15, marks=needs_shared, id="shared"),
    ],
)
def test_none_is_misread_and_few_are_left_unread(path, unread):
    lines = load(path)
    readable = [reading(line) for line in lines if line["right"] is not None]
    assert misread(lines) == []
    assert readable.count(None) <= unread * len(readable)


def test_answers_that_contradict_their_opening_are_not_read_by_it():
    # Sarcasm, and meanings that no word signals, are beyond rules.
    assert len(misread(load("contrary_answers.jsonl"))) <= 5


def test_answers_that_no_rule_was_written_for():
    """Fit no rule to these: they give the figure in docs/validation.md."""
    assert len(misread(load("held_out_answers.jsonl"))) <= 2
