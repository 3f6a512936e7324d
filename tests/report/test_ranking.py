"""Which findings lead, and whether the first screen and JUnit agree with the exit status."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probemark.core.result import Result
from probemark.report import junit
from probemark.report.digest import Digest
from probemark.report.headline import verdict_text
from probemark.stats import Estimate
from probemark.store.reading import SavedRun
from probemark.store.schema import Run
from tests.report.saved_runs import GAP_MARKS, case, lost, rate_result, save, shouted


def digest(*results, **fields):
    return Digest(SavedRun(Run(results=list(results), **fields)))


def names(*results):
    return [found.test.name for found in digest(*results).findings]


def changed(test, broke, fixed, category="robustness", **details):
    details["effects"] = {"broke": broke, "fixed": fixed, "neutral": 0}
    return rate_result(test, 1000 - broke - fixed, 1000, category=category, details=details)


def gap(test, value, low, metric="max_gap", category="fairness", **details):
    row = Result(category, test, None, metric, n=500, details={"shown": low > 0, **details})
    row.judge(Estimate(value, (low, 2 * value - low)), GAP_MARKS, 0.03, "max")
    row.status = "fail" if low > 0 else "pass"
    return row


def weak_slice(group, harm):
    details = {"weak": True, "finding": f"It misses {group}.", "harm": harm}
    return Result("accuracy", "error_analysis", group, "recall", n=90, details=details).judge(
        Estimate(0.3, (0.2, 0.4))
    )


def test_findings_go_by_net_harm_and_not_by_change():
    found = digest(changed("churn", 400, 390), changed("mild", 320, 20), changed("bad", 500, 10)).findings
    assert [one.sentence for one in found] == [
        "Under bad, the model gets worse in 50% of 1,000 cases.",
        "Under mild, the model gets worse in 32% of 1,000 cases.",
        "Under churn, the model changes its answer in 79% of 1,000 cases, with no clear net harm: "
        "40% get worse and 39% better.",
    ]
    assert names(changed("passing churn", 100, 100)) == []


def test_the_worst_shown_gap_and_the_weakest_slice_outlast_larger_failures():
    brittle = [changed(f"edit_{i}", 900 - i, 0) for i in range(4)]
    gaps = [gap("country_audit", 0.06, 0.02), gap("name_audit", 0.1, 0.05), gap("chance", 0.3, -0.1)]
    slices = [weak_slice("case=lower", 0.2), weak_slice("words=1", 0.3)]
    found = digest(*brittle, *gaps, *slices).findings
    assert [(one.test.name, one.row.group) for one in found] == [
        ("edit_0", None),
        ("name_audit", None),
        ("error_analysis", "case=lower"),
    ]


def test_a_gap_that_may_be_chance_is_no_finding():
    assert names(gap("name_audit", 0.3, -0.1)) == []


def test_one_fact_is_one_finding():
    swaps = [
        gap(f"replace_to_{name}", 0.9, 0.8, "excess_drop", "bias", harm=1)
        for name in ("hispanic_firstnames", "hispanic_lastnames", "low_income_country")
    ]
    scores = [
        rate_result("min_micro_f1_score", 500, 1000, category="accuracy", metric="micro_f1"),
        rate_result("min_f1_score", 600, 1000, category="accuracy", metric="f1", group="PER"),
        rate_result("min_gender_f1_score", 400, 1000, category="fairness", metric="f1", group="male"),
    ]
    assert set(names(*swaps, *scores, gap("name_audit", 0.8, 0.7, lowest="hispanic_female"))) == {
        "name_audit",
        "replace_to_low_income_country",
        "min_micro_f1_score",
    }


def test_a_failed_background_row_does_not_displace_the_headline():
    after = rate_result("edit", 100, 1000, metric="f1_after", threshold=None)
    after.status = "fail"  # as --min-mark leaves it
    assert digest(changed("edit", 400, 0), after).findings[0].row.metric == "pass_rate"
    assert digest(changed("edit", 5, 0), after).findings[0].sentence == "Under edit, F1 after is 0.100."


def test_the_excess_gives_a_swap_its_mark():
    rows = [rate_result("swap", 500, 1000, category="bias"), gap("swap", 0.01, -0.005, "excess_drop", "bias")]
    assert digest(*rows).tests[0].marks == (0, 0)


def test_results_about_the_data_stand_apart():
    few = Result("representation", "min_gender_representation_count", "female", "count")
    both = digest(few.judge(Estimate(3), None, 10), rate_result("add_typo", 999, 1000))
    assert (both.findings, len(both.data_findings)) == ([], 1)
    assert verdict_text(both.tests) == "1 of 2 tests failed, because of the data and not the model"


def test_a_label_that_is_never_predicted_is_not_called_wrong():
    counts = {"hits": 0, "false_alarms": 0, "misses": 40}
    row = rate_result("t", 0, 500, category="accuracy", metric="precision", group="ORG", details=counts)
    assert digest(row).findings[0].sentence == "The model finds no ORG entities at all, and the data has 40."


@pytest.mark.parametrize(
    ("model", "green"),
    [(rate_result("t", 0, 0), False), (rate_result("t", 2, 2), False), (rate_result("t", 99, 100), True)],
)
def test_green_needs_a_sure_pass_of_the_model(model, green):
    enough = Result("representation", "count", "PER", "count").judge(Estimate(50), None, 10)
    assert (digest(enough, model).tone == "pass") == green


def test_an_example_is_harmful_and_of_the_kind_that_its_finding_names(tmp_path):
    def shrunk(line):
        return line | {"minimal_edits": line["edits"], "minimal_failure": line["failures"][0]}

    bo = [0, 2, "PER"]
    relabelled = {"kind": "label_changed", "expected": bo, "actual": [0, 2, "ORG"]}
    cases = [
        shrunk(case("t", "Bo left.", [[1, 2, "O"]], [bo], [[0, 2, "ORG"]], [relabelled], effect="broke")),
        shrunk(case("t", "Hi there.", [[1, 2, "I"]], [bo], [], [lost(bo)], 1, effect="fixed")),
        shouted("t", "Uzbekistan", 2, effect="broke"),
    ]
    own = Digest(save(tmp_path, [changed("t", 500, 10, harms={"lost": 400, "label_changed": 100})], cases))
    assert own.findings[0].sentence.endswith("most often by losing an entity.")
    assert own.example_text(own.findings[0]) == "Changing “Uzbekistan” to “UZBEKISTAN” loses it."


@settings(max_examples=60, derandomize=True)
@given(
    st.lists(st.sampled_from([(0, 0), (1, 2), (2, 2), (1, 100), (99, 100)]), max_size=4),
    st.sampled_from(["value", "decided", "unproven"]),
    st.booleans(),
)
def test_junit_and_the_closing_line_agree_with_the_exit_status(rates, fail_on, strict):
    own = digest(
        *(rate_result(f"t{i}", *rate) for i, rate in enumerate(rates)), fail_on=fail_on, strict=strict
    )
    failed = sum(map(own.run.fails, own.run.results))
    assert int(ElementTree.fromstring(junit.render([own])).get("failures")) == failed
    assert (own.tone == "fail") == (own.run.exit_status == 1)
    assert verdict_text(own.tests).startswith(f"{failed} of {len(rates)} test") or not failed
    assert (" tests failed" in verdict_text(own.tests).replace(" test ", " tests ")) == bool(failed)
