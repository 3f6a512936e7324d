import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark import data as datasets
from probemark.data.types import Dataset, Sentence
from probemark.perturb.cases import Case, CaseMaker, PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.tasks.ner.judging import Original, Scorer, shrink
from probemark.text import Edit, Span, apply_edits, diff, trim
from probemark.text.labels import LabelAligner
from tests.shared import ENGLISH_CORPORA, needs_shared

BUILT_IN = [name for name, step in PERTURBATIONS.items() if step.built_in]
CHAINS = [
    "add_context-uppercase-add_typo",
    "swap_entities-add_punctuation-add_ocr_typo",
    "add_tabs-lowercase",
]


def original(sentence, answer, match="exact"):
    labels = sorted({span.label for span in sentence.entities or ()})
    return Original(sentence, answer, Scorer(LabelAligner(labels, {}), match=match))


def judge(case, expected, actual):
    return original(case.sentence, expected).judge(case, actual)


def find(text, *entities):
    return tuple(Span(text.index(word), text.index(word) + len(word), label) for word, label in entities)


def outcome(text, changed, expected, actual):
    case = Case.of("test", 0, Sentence(text), diff(text, changed))
    return judge(case, find(text, *expected), find(changed, *actual))


@pytest.mark.parametrize(
    ("original", "changed", "expected", "actual", "kinds"),
    [
        (
            "Japan coach Shu Kamo praised the Syrian side",
            "Zambia coach Shu Kamo praised the Syrian side",
            [("Japan", "LOC"), ("Shu Kamo", "PER"), ("Syrian", "MISC")],
            [("Zambia", "LOC"), ("Shu Kamo", "PER"), ("Syrian", "MISC")],
            [],
        ),
        (
            "Japan beat Syria",
            "Japan beat Sint Maarten",
            [("Japan", "LOC"), ("Syria", "LOC")],
            [("Japan", "LOC"), ("Sint Maarten", "PER")],
            ["label_changed"],
        ),
        (
            "The World Cup was what Coste wanted",
            "Tbe woiUd Cup was wliat Coste wanted",
            [("World Cup", "MISC"), ("Coste", "PER")],
            [("woiUd Cup", "MISC"), ("Coste", "PER")],
            [],
        ),
        (
            "Asian Games winners Uzbekistan",
            "ASIAN GAMES WINNERS UZBEKISTAN",
            [("Asian Games", "MISC"), ("Uzbekistan", "LOC")],
            [("ASIAN", "MISC"), ("UZBEKISTAN", "LOC")],
            ["boundary_moved"],
        ),
        ("in Syria", "in Sint Maarten", [("Syria", "LOC")], [("Sint", "LOC")], ["boundary_moved"]),
        ("Ann left", "Hello Bo. Ann left", [("Ann", "PER")], [("Bo", "PER"), ("Ann", "PER")], []),
        ("Ann left", "Hello Ann left", [("Ann", "PER")], [("Hello Ann", "PER")], ["boundary_moved"]),
        ("it rained", "IT RAINED", [], [("IT", "ORG")], ["spurious"]),
    ],
)
def test_when_a_case_passes(original, changed, expected, actual, kinds):
    judged = outcome(original, changed, expected, actual)
    assert (judged.passed, [failure.kind for failure in judged.failures]) == (not kinds, kinds)


WORDS = st.sampled_from(
    [
        "Ann Lee",
        "the Netherlands",
        "Japan",
        "she",
        "his",
        "is not",
        "color",
        "12 years old",
        "Straße",
        "good",
        ".",
    ]
)


@st.composite
def sentences(draw):
    text = draw(st.sampled_from([" ", " ", ""])).join(draw(st.lists(WORDS | st.text(max_size=5), max_size=7)))
    edges = {0, len(text), *(edge for word in re.finditer(r"\w+", text) for edge in word.span())}
    cuts = sorted(draw(st.lists(st.sampled_from(sorted(edges)) | st.integers(0, len(text)), max_size=6)))
    labels = st.sampled_from(["PER", "LOC", "ORG"])
    spans = (trim(text, Span(a, b, draw(labels))) for a, b in zip(cuts[::2], cuts[1::2], strict=False))
    return Sentence(text, tuple(filter(None, spans)))


OTHERS = Sentence("Bo Oslo Acme", (Span(0, 2, "PER"), Span(3, 7, "LOC"), Span(8, 12, "ORG")))
LEXICONS = Lexicons()


@given(sentences(), st.integers(0, 9))
def test_edits_rebuild_the_case_and_a_perfect_model_never_fails(sentence, seed):
    maker = CaseMaker(Dataset("data", [sentence, OTHERS]), LEXICONS, seed)
    for name in BUILT_IN + CHAINS:
        for case in maker.perturb(PerturbationTest.of(name, {"parameters": {"count": 2}}), 0, sentence):
            assert apply_edits(sentence.text, case.edits) == case.test_case != sentence.text
            assert [span.label for span in case.gold] == [span.label for span in sentence.entities]
            assert judge(case, sentence.entities, case.gold).passed, name


def spoiled(gold, at):
    start, end, label = gold[at]
    others = gold[:at] + gold[at + 1 :]
    yield others
    yield (*others, Span(start, end, "OTHER"))
    if end - start > 1:
        yield (*others, Span(start, end - 1, label))
        yield (*others, Span(start + 1, end, label))


@needs_shared
@pytest.mark.parametrize("path", ENGLISH_CORPORA, ids=lambda path: path.name)
def test_on_real_data_a_perfect_model_passes_and_a_spoiled_answer_fails(path):
    dataset = datasets.load(path)
    maker, checked = CaseMaker(dataset, LEXICONS, 0), 0
    for number, test in enumerate(map(PerturbationTest.of, BUILT_IN + CHAINS)):
        # Each test takes another fifth of the sentences, which keeps this quick.
        for at, sentence in list(enumerate(dataset.sentences))[number % 5 :: 5]:
            for case in maker.perturb(test, at, sentence) if sentence.entities else ():
                assert judge(case, sentence.entities, case.gold).passed
                answers = spoiled(case.gold, checked % len(case.gold))
                assert not any(judge(case, sentence.entities, answer).passed for answer in answers)
                checked += 1
    assert checked > 1000


def fussy(text):
    """Finds each capitalised word, unless two shouted words come before it."""
    words = list(re.finditer(r"\w+", text))
    return tuple(
        Span(*word.span(), "PER")
        for at, word in enumerate(words)
        if word[0][0].isupper() and sum(earlier[0].isupper() for earlier in words[:at]) < 2
    )


@given(st.lists(st.sampled_from(["Ann", "Bo", "met", "and", "saw"]), min_size=1, max_size=12))
def test_a_shrunk_case_still_fails_and_needs_every_edit(words):
    sentence = Sentence(" ".join(words))
    edits = [Edit(*word.span(), word[0].upper()) for word in re.finditer(r"\w+", sentence.text)]

    def judged(some):
        case = Case.of("uppercase", 0, sentence, some)
        return judge(case, fussy(sentence.text), fussy(case.test_case))

    if not (whole := judged(edits)).passed:
        failed = (original(sentence, fussy(sentence.text)), whole)
        shrink([failed], lambda texts: [fussy(text) for text in texts])
        minimal, failure = whole.shrunk
        assert failure == whole.failures[0]
        assert failure in judged(minimal).failures
        for at in range(len(minimal)):
            assert failure not in judged(minimal[:at] + minimal[at + 1 :]).failures
