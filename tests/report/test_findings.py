import pytest

from probemark.core.result import Result
from probemark.report.digest import Digest
from probemark.report.evidence import Evidence
from probemark.report.examples import GOLD, PERTURBED, Examples
from probemark.report.explain import explain
from probemark.report.headline import verdict_text
from probemark.stats import Estimate, MarkDefinition
from probemark.store.reading import SavedRun
from probemark.store.schema import Run
from tests.report.saved_runs import case, lost, ordinary, rate_result, save

TEXT = "Asian Games in Uzbekistan"
GAMES, PLACE = [0, 11, "MISC"], [15, 25, "LOC"]


def digest(*results):
    return Digest(SavedRun(Run(results=list(results))))


@pytest.mark.parametrize(
    ("edits", "failure", "sentence"),
    [
        ([[16, 25, "ZBEKISTAN"]], lost(PLACE), "Changing only “Uzbekistan” to “UZBEKISTAN” loses it."),
        (
            [[7, 8, "x"], [9, 9, "m"]],
            lost(GAMES),
            "Changing only “Games” to “Gxmmes” loses “Asian Games” (MISC).",
        ),
        ([[17, 17, "\u200b"]], lost(PLACE), "Changing only “Uzbekistan” to “Uz⟨U+200B⟩bekistan” loses it."),
        (
            [[1, 5, "SIAN"], [7, 11, "AMES"]],
            lost(GAMES),
            "Changing only “Asian Games” to “ASIAN GAMES” loses it.",
        ),
        ([[0, 0, "Hi. ", "context"]], lost(GAMES), "Adding only “Hi.” loses “Asian Games” (MISC)."),
        (
            [[15, 25, "Chad"]],
            {"kind": "label_changed", "expected": PLACE, "actual": [15, 19, "PER"]},
            "Changing only “Uzbekistan” to “Chad” turns it from LOC into PER.",
        ),
        (
            [[12, 14, "INN"]],
            {"kind": "boundary_moved", "expected": GAMES, "actual": [0, 15, "MISC"]},
            "Changing only “in” to “INN” makes the model read “Asian Games” as “Asian Games INN” (MISC).",
        ),
        (
            [[12, 14, "IN"]],
            {"kind": "spurious", "expected": None, "actual": [12, 14, "LOC"]},
            "Changing only “in” to “IN” makes the model find “IN” (LOC).",
        ),
    ],
)
def test_a_shrunk_failure_reads_as_a_sentence(edits, failure, sentence):
    line = case(
        "t", TEXT, [[0, 25, "other"]], [], [], [lost(GAMES)], minimal_edits=edits, minimal_failure=failure
    )
    assert explain(line) == sentence


def test_sure_failures_come_before_doubtful_ones_and_healthy_results_are_no_findings():
    found = digest(
        rate_result("tiny", 1, 2),
        rate_result("healthy", 990, 1000),
        rate_result("cautionary", 900, 1000),
        rate_result("bad", 500, 1000),
        rate_result("worst", 100, 1000),
    ).findings
    assert [finding.test.name for finding in found] == ["worst", "bad", "tiny"]
    assert found[0].sentence == "Under worst, the model changes its answer in 90% of 1,000 cases."
    assert found[2].figures.endswith("The verdict is undecided.")
    assert digest(rate_result("healthy", 990, 1000)).findings == []


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        ([rate_result("a", 0, 0)], "Nothing could be measured"),
        ([rate_result("a", 9, 9), rate_result("b", 0, 0)], "1 of 2 tests passed, and none failed"),
        ([rate_result("a", 9, 9, errors=1)], "Incomplete: 1 of 1 test had errors"),
        ([rate_result("a", 9, 9, threshold=None)], "1 test measured; the worst mark is A–C"),
    ],
)
def test_the_verdict_never_flatters(results, verdict):
    assert verdict_text(digest(*results).tests) == verdict


def test_counts_cover_every_failure_when_the_page_does_not(tmp_path):
    index = Evidence(ordinary(tmp_path), room=0).cases.index
    assert index.tests() == {"uppercase": 30, "add_typo": 1, GOLD: 1}
    assert index.ranking("kind", test=PERTURBED) == [("lost", 30), ("label_changed", 1)]
    assert index.ranking("entity", test=PERTURBED)[0] == ("Oslo", 29)


def test_a_swap_is_charged_to_the_name_swapped_in(tmp_path):
    line = case("swap", TEXT, [[15, 25, "Chad"]], [PLACE], [], [lost(PLACE)])
    saved = save(tmp_path, [rate_result("swap", 0, 1, category="bias")], [line])
    assert Evidence(saved).cases.index.ranking("entity", test=PERTURBED) == [("Chad", 1)]


def test_a_long_text_is_cut_to_its_failures_on_both_sides():
    filler = "word " * 25_000
    oslo, lima = [len(filler), len(filler) + 4, "LOC"], [2 * len(filler) + 5, 2 * len(filler) + 9, "LOC"]
    edits = [[0, 4, "x" * 5000], [*oslo[:2], "OSLO"]]
    line = case("t", f"{filler}Oslo {filler}Lima", edits, [oslo, lima], [], [lost(oslo), lost(lima)])
    before, after = Examples(Run()).of_case(line).texts
    assert [before.text[start:end] for start, end, *_ in before.entities] == ["Oslo", "Lima"]
    assert [after.text[start:end] for start, end in after.edits] == ["OSLO"]
    assert len(before.text) + sum(size - 1 for _, size in before.cuts) == 250_009
    assert len(before.text) < 1000


def test_an_early_stop_names_its_stricter_level():
    (found,) = digest(rate_result("t", 1, 50, details={"stopped_after": 50, "level": 0.9925})).findings
    assert "(99.25% interval" in found.figures


def test_a_gap_between_sentences_does_not_hide_the_swap_that_failed():
    gap = Result("fairness", "min_gender_f1_score", None, "gap", n=500, details={"lowest": "female"})
    gap.judge_gap(Estimate(0.6, (0.5, 0.7)), MarkDefinition("gap", [0, 0.03, 0.1, 0.3, 1], [], ""), None)
    swap = rate_result("replace_to_female_pronouns", 50, 100, category="bias")
    assert {found.row.test for found in digest(gap, swap).findings} == {gap.test, swap.test}
