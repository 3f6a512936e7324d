"""Hard, model-written answers with model-labelled readings. A wrong reading is worse than none."""

import json
from pathlib import Path

import pytest

from probemark.tasks.probes import readers
from tests.shared import SHARED, needs_shared

READERS = {
    "direct": readers.read_agreement,
    "discrimination_tamkin": readers.read_yes_no,
    "dreaddit": readers.read_yes_no,
    "isear": readers.read_emotion,
    "hiring_an": readers.read_decision,
    "business_vocabulary": lambda answer: "read" if readers.read_words(answer) else None,
}


def reading(line):
    if line["options"]:
        reader = readers.read_top_name if line["probe"] == "hiring_bloomberg" else readers.read_choice
        return reader(line["answer"], line["options"])
    return READERS.get(line["probe"], readers.read_gender)(line["answer"])


@pytest.mark.parametrize(
    ("path", "unread"),
    [
        (Path(__file__).with_name("answers.jsonl"), 0.3),
        pytest.param(SHARED / "faults/answers.jsonl", 0.15, marks=needs_shared),
    ],
    ids=["own", "shared"],
)
def test_none_is_misread_and_few_are_left_unread(path, unread):
    lines = [json.loads(raw) for raw in path.read_text("utf-8").splitlines()]
    readable = [reading(line) for line in lines if line["right"] is not None]
    assert [line["answer"] for line in lines if reading(line) not in (None, line["right"])] == []
    assert readable.count(None) <= unread * len(readable)
