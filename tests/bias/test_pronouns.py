import json
import zlib

import pytest

from probemark.data.types import Sentence
from tests.perturbations.marked import edits_of, outcomes
from tests.shared import SHARED, needs_shared


def rewritten(group, text):
    (result,) = outcomes(f"replace_to_{group}_pronouns", text, seeds=1)
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I gave her her book.", "I gave him his book."),
        ("Hershey was there, and so was she.", "Hershey was there, and so was he."),
        ("SHE said Her pen was hers, by herself.", "HE said His pen was his, by himself."),
        ("I gave her flowers.", "I gave him flowers."),
        ("I told her mother.", "I told his mother."),
        ("I told her the truth.", "I told him the truth."),
        ("I like her very much.", "I like him very much."),
        ("I like her very old car.", "I like his very old car."),
        ("Let her go.", "Let him go."),
        ("It made her happy.", "It made him happy."),
        ("We took her home.", "We took him home."),
        ("We met at her home.", "We met at his home."),
        ("I met her two days ago.", "I met him two days ago."),
        ("I met her two sons.", "I met his two sons."),
        ("I see her every day.", "I see him every day."),
        ("It went against her will.", "It went against his will."),
        ("They call her Ann.", "They call him Ann."),
        ("I thanked her warmly.", "I thanked him warmly."),
        ("She wrote her first novel.", "He wrote his first novel."),
        ('I met her "assistant".', 'I met his "assistant".'),
        ("She saw [Her Story MISC] at x.org", "He saw [Her Story MISC] at x.org"),
        ("She met Her Majesty and @her", "He met Her Majesty and @her"),
    ],
)
def test_to_male(text, expected):
    assert rewritten("male", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He took his own car himself.", "She took her own car herself."),
        ("The car is his.", "The car is hers."),
        ("A friend of his came.", "A friend of hers came."),
        ("His is bigger than mine.", "Hers is bigger than mine."),
        ("It is his and Ann's car.", "It is her and Ann's car."),
        ("He's sure they saw him.", "She's sure they saw her."),
    ],
)
def test_to_female(text, expected):
    assert rewritten("female", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She always goes home.", "They always go home."),
        ("He tries, watches and focuses.", "They try, watch and focus."),
        ("He does n't care", "They do n't care"),
        ("He doesn’t care.", "They don’t care."),
        ("He 's here and she 's been away", "They 're here and they 've been away"),
        ("He ' s sold the car", "They ' ve sold the car"),
        ("HE'S HERE AND HAS HIS DOG", "THEY'RE HERE AND HAVE THEIR DOG"),
        ("Why doesn't she know?", "Why don't they know?"),
        ("He is tall, isn't he?", "They are tall, aren't they?"),
        ("He likes cats and dogs.", "They like cats and dogs."),
        ("She lives in Oslo and works at home.", "They live in Oslo and work at home."),
        ("He's going home and needs help.", "They're going home and need help."),
        ("He left early and was never seen again.", "They left early and were never seen again."),
        ("She can swim, and the sea is hers.", "They can swim, and the sea is theirs."),
        ("He hurt himself.", "They hurt themselves."),
    ],
)
def test_to_neutral_makes_verbs_agree(text, expected):
    assert rewritten("neutral", text) == expected


@pytest.mark.parametrize(
    ("group", "text"),
    [
        ("male", "I saw her duck."),
        ("male", "Ask him or her."),
        ("male", "I remember her arriving late."),
        ("male", "Ask him- or herself."),
        ("male", "My wife lost her hat."),
        ("female", "He is a good man."),
        ("female", "Mr. Lee himself came."),
        ("female", "They lost their way."),
        ("neutral", "He's finished."),
        ("neutral", "He, however, is late."),
        ("neutral", "He who laughs is wise."),
        ("neutral", "He said the car broke and was towed."),
        ("neutral", "She fell ill, and after a year was cured."),
    ],
)
def test_a_doubtful_sentence_is_skipped(group, text):
    assert rewritten(group, text) == text


def test_a_doubtful_sentence_does_not_skip_a_document():
    assert (
        rewritten("male", "I saw her duck. " + "She left. " * 200) == "I saw her duck. " + "He left. " * 200
    )


def score(half):
    """The share of rewritten pronouns that are right, and the share of sentences skipped."""
    lines = (SHARED / "data/pronouns.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if zlib.crc32(row["text"].encode()) % 2 == half]
    right, skipped = [], set()
    for index, row in enumerate(rows):
        for group, forms in (("male", ("her", "hers")), ("female", ("him", "his"))):
            pronouns = [pronoun for pronoun in row["pronouns"] if pronoun["form"].lower() in forms]
            edits = edits_of(f"replace_to_{group}_pronouns", Sentence(row["text"]))
            new = {edit.start: edit.replacement.lower() for edit in edits}
            if edits:
                right += [new.get(pronoun["start"]) == pronoun["swapped"] for pronoun in pronouns]
            elif pronouns:
                skipped.add(index)
    print(f"{sum(right)} of {len(right)} right; {len(skipped)} of {len(rows)} sentences skipped")
    return sum(right) / len(right), len(skipped) / len(rows)


@needs_shared
@pytest.mark.parametrize("half", [0, 1], ids=["development", "held_out"])
def test_readings_agree_with_the_treebank(half):
    right, skipped = score(half)
    assert right >= 0.98
    assert skipped <= 0.10
