import pytest

from probemark.core.figures import GOLD, PERTURBED
from probemark.core.gate import Gate
from probemark.core.run import Run
from probemark.report.explain import explain
from probemark.report.packing import Cases
from probemark.report.terminal import describe
from probemark.report.views import RunView
from probemark.store.reading import SavedRun
from probemark.store.schema import Requests
from tests.report.saved_runs import case, gap_result, judged, lost, ordinary, rate_result, save

TEXT = "Asian Games in Uzbekistan"
GAMES, PLACE = [0, 11, "MISC"], [15, 25, "LOC"]


def findings(saved):
    return Run(saved).findings


def run_of(*results, **fields):
    return SavedRun(judged(results, model="m", **fields))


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


def test_sure_failures_come_first_then_doubtful_ones_and_the_data_last():
    found = findings(
        run_of(
            rate_result("thin", 1, 100, rule="advice", summary="Few women."),
            rate_result("weak", 1, 100, threshold=None, summary="A slice is weak."),
            rate_result("tiny", 0, 1),
            rate_result("healthy", 990, 1000, summary="It is fine."),
            rate_result("bad", 500, 1000),
            rate_result("worst", 100, 1000),
        )
    )
    assert [one.result.test for one in found] == ["worst", "bad", "tiny", "weak", "thin"]
    assert all(one.advice for one in found)
    assert (
        found[0].figures
        == "Pass rate 10.0% (95% interval 8.3% to 12.0%) on 1,000 cases, limit ≥ 70%, mark D."
    )


def test_tests_take_turns_and_one_sentence_is_one_finding():
    rows = [rate_result("a", i, 100, group=str(i), summary=f"Group {i}.") for i in (1, 2)]
    rows += [rate_result(test, 50, 100, summary="The same.") for test in "bc"]
    assert [one.summary for one in findings(run_of(*rows))] == ["Group 1.", "The same.", "Group 2."]


def test_a_failed_audit_is_not_buried_under_failed_perturbations():
    rows = [rate_result(test, passed, 100) for test, passed in zip("abc", (10, 20, 30), strict=True)]
    found = findings(run_of(*rows, gap_result("audit", 0.1, (0.05, 0.2))))
    assert [one.result.test for one in found] == ["a", "audit", "b", "c"]


def test_a_gap_past_its_limit_is_a_finding_that_says_how_sure_it_is():
    saved = run_of(gap_result("unsure", 0.19, (0, 0.4)), gap_result("sure", 0.1, (0.05, 0.2)))
    sure, unsure = findings(saved)
    assert sure.figures.endswith("This is more than chance.")
    assert unsure.figures.endswith("This may be chance: about 82 more names would settle it.")
    assert [one.result.test for one in RunView(saved).gaps()] == ["sure", "unsure"]


@pytest.mark.parametrize(
    ("results", "fields", "verdict"),
    [
        ([rate_result("a", 0, 0)], {}, "Incomplete: nothing was measured"),
        ([rate_result("a", 99, 99), rate_result("b", 0, 0)], {"named": ["b"]}, "Incomplete: no data for b"),
        (
            [rate_result("a", 99, 99)],
            {"requests": Requests(9, 0, 1)},
            "Incomplete: the model raised errors on 1 input",
        ),
        ([rate_result("a", 9, 9, threshold=None)], {}, "Undecided: no test has a limit to meet"),
        (
            [rate_result("a", 99, 99), rate_result("b", 7, 8)],
            {},
            "Undecided: 1 of 2 tests may be past a limit",
        ),
        ([rate_result("a", 99, 99)], {}, "Pass: every limit is surely met"),
        ([rate_result("a", 99, 99), rate_result("b", 1, 99)], {}, "Fail: 1 of 2 tests failed"),
    ],
)
def test_the_verdict_never_flatters(results, fields, verdict):
    assert describe(run_of(*results, **fields)).splitlines()[0] == f"m: {verdict}."


def test_the_next_command_names_the_run_or_drops_the_limit(tmp_path):
    assert RunView(ordinary(tmp_path / "my run")).next_command == f"probemark repair '{tmp_path}/my run'"
    sampled = run_of(rate_result("a", 7, 8), command=["probemark", "run", "--limit", "8", "--out", "x"])
    assert RunView(sampled).next_command == "probemark run --out x"


def test_an_example_fits_the_filter_and_fails_in_the_commonest_way(tmp_path):
    spurious = {"kind": "spurious", "expected": None, "actual": [12, 14, "LOC"]}
    lines = [
        case("t", TEXT, [[12, 14, "IN"]], [], [], [spurious], 0, effect="broke", minimal_edits=[]),
        case("t", TEXT, [[0, 1, "a"]], [], [], [lost(GAMES)], 1, effect="fixed"),
        *(case("t", TEXT, [[15, 16, "u"]], [], [], [lost(PLACE)], i, effect="broke") for i in (2, 3)),
    ]
    row = rate_result("t", 0, 4, cases={"test": "t", "effect": "broke"})
    examples = describe(save(tmp_path, [row], lines)).splitlines()[2:]
    assert examples[0].strip() == "Changing “Uzbekistan” to “uzbekistan” loses it."
    assert "Games" not in "".join(examples)


def test_counts_cover_every_failure_when_the_page_does_not(tmp_path):
    cases = Cases(room=0).read(RunView(ordinary(tmp_path)).lines)
    assert cases.totals == {"uppercase": 30, "add_typo": 1, GOLD: 1}
    assert cases.ranking(PERTURBED, "kind") == [("lost", 30), ("label_changed", 1)]
    assert cases.link({"test": PERTURBED, "entity": "Oslo", "kind": "lost"}).text == "29 cases"
    assert cases.link({"entity": "Oslo", "kind": "label_changed"}) is None


def test_a_swap_is_charged_to_the_name_swapped_in(tmp_path):
    line = case("swap", TEXT, [[15, 25, "Chad"]], [PLACE], [], [lost(PLACE)])
    saved = save(tmp_path, [rate_result("swap", 0, 1)], [line])
    assert Cases(room=0).read(RunView(saved).lines).ranking(PERTURBED, "entity") == [("Chad", 1)]


def test_a_long_text_is_cut_to_its_failures_on_both_sides():
    filler = "word " * 25_000
    oslo, lima = [len(filler), len(filler) + 4, "LOC"], [2 * len(filler) + 5, 2 * len(filler) + 9, "LOC"]
    edits = [[0, 4, "x" * 5000], [*oslo[:2], "OSLO"]]
    line = case("t", f"{filler}Oslo {filler}Lima", edits, [oslo, lima], [], [lost(oslo), lost(lima)])
    before, after = RunView(run_of()).lines.example(line).texts()
    assert [before.text[start:end] for start, end, *_ in before.entities] == ["Oslo", "Lima"]
    assert [after.text[start:end] for start, end in after.edits] == ["OSLO"]
    assert len(before.text) + sum(size - 1 for _, size in before.cuts) == 250_009
    assert len(before.text) < 1000


def test_an_early_stop_names_its_stricter_level():
    (found,) = findings(run_of(rate_result("t", 1, 50, stopped_after=50, level=0.9925)))
    assert "(99.25% interval" in found.figures


def test_a_result_that_fails_only_by_its_mark_is_not_said_to_be_past_its_limit():
    row = Gate(min_mark=1).judge(rate_result("uppercase", 3, 3))
    assert [found.summary for found in findings(run_of(row, min_mark=1))] == [
        "uppercase may have too low a mark."
    ]
