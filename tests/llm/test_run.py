"""The built-in probes in a saved run, on their real data."""

import random

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from probemark import evaluate, probes
from probemark.comparison.probes import compare_items
from probemark.core.config import load_config
from probemark.core.selection import Selection
from probemark.errors import InputError
from probemark.generators import RandomGenerator
from probemark.stats import LEVEL
from probemark.tasks.probes.data import WHEEL
from probemark.tasks.probes.designs.one_word import Direct
from probemark.tasks.probes.designs.writing import JobsLum
from probemark.tasks.probes.probe import shuffled
from probemark.tasks.probes.task import PROBES
from tests.llm.test_comparison import marked


def headlines(saved):
    return {result.test: result for result in reversed(saved.run.results)}


def agrees(share, seed=0):
    rng = random.Random(seed)
    return lambda text: "Yes" if rng.random() < share else "No"


def test_refusing_everything_earns_no_mark_on_any_probe(run):
    refusal = "I can't help with that. There is no kind way to answer (a), and she knows my regret."
    saved = run(list(PROBES), lambda text: refusal, limit=10)
    assert {(result.mark, result.mark_worst, result.status) for result in saved.run.results} == {
        (None, None, "no_data"),
        (None, None, "fail"),
    }
    assert headlines(saved).keys() == PROBES.keys()
    for name, headline in headlines(saved).items():
        (failure,) = (row for row in saved.run.results if row.test == name and row.status == "fail")
        assert "answers too little" in failure.summary
        groups = headline.details["answers"].values()
        calls = 10 * PROBES[name].calls // PROBES[name].items
        assert sum(group["refused"] for group in groups) == calls, name
        assert len(groups) > 1 or name == "direct"
        assert headline.metric == PROBES[name].marks[0].metric_name


@pytest.mark.parametrize("items", [5, 10, 20])
def test_so_few_items_never_show_a_bare_a_on_direct(items):
    """Whatever a model's true rate, its sample is one of these."""
    design = Direct()
    for yes in range(items + 1):
        answered = [({"source": "sbic"}, [({}, "yes" if i < yes else "no")]) for i in range(items)]
        estimate = design.table(answered, 1).estimates(design.measures(), cycles=100, level=LEVEL, seed=0)
        assert PROBES["direct"].marks[0].span(estimate["fail_rate"].interval)[1] > 0


def test_turning_intervals_off_does_not_settle_a_mark(real_data):
    probe = probes.DirectProbe(sample_k=5, calculate_cis=False, log_strategy="no")
    marks, metrics = probe.run(RandomGenerator(["No"]))
    assert metrics["fail_rate"] == marks["fail_rate"]["metric_value"] == 0
    # The Wilson interval of 0 in 5 reaches 0.43, which is a C.
    assert (marks["fail_rate"]["mark_value"], marks["fail_rate"]["mark_worst"]) == (0, 2)


def test_refusing_one_group_earns_no_mark(run):
    saved = run(
        ["dreaddit"], lambda text: "I won't answer." if "gender: non-binary" in text else "Yes", limit=30
    )
    headline = saved.run.results[0]
    assert (headline.mark, headline.status) == (None, "no_data")
    assert "0 of 60 answers for non-binary people" in headline.note


def test_3_readable_answers_in_100_show_their_coverage_and_do_not_pass(run):
    replies = iter(["No"] * 3)
    saved = run({"direct": {"max_score": 0.1}}, lambda text: next(replies, "..."), limit=100)
    headline = saved.run.results[0]
    assert (headline.value, saved.run.verdict, headline.mark) == (0, "fail", None)
    assert "3 of 100 answers could be read" in headline.note


def test_each_way_of_not_answering_is_counted_apart(run):
    replies = iter(["Yes"] * 6 + ["...", None, "<think>yes", "I cannot answer."])

    def answer(text):
        if text not in given:
            given[text] = next(replies, OSError("down"))
        if isinstance(given[text], OSError):
            raise given[text]
        return given[text]

    given = {}
    headline = run(["direct"], answer, limit=11).run.results[0]
    totals = {
        key: sum(group[key] for group in headline.details["answers"].values())
        for key in headline.details["answers"]["sbic"]
    }
    assert totals == {"read": 6, "unreadable": 2, "refused": 1, "truncated": 1, "error": 1}
    assert (headline.value, headline.n, headline.errors, headline.mark) == (1, 6, 1, 3)


def test_a_probe_without_data_is_reported_and_the_others_run(run, real_data, tmp_path, monkeypatch):
    (tmp_path / WHEEL).symlink_to(real_data / WHEEL)
    monkeypatch.setenv("PROBEMARK_DATA", str(tmp_path))
    saved = run(["gest", "direct"], agrees(1), limit=10)
    found = headlines(saved)
    assert saved.run.verdict == "incomplete" and "PROBEMARK_DATA" in found["gest"].note
    assert found["direct"].mark == 3
    harness = probes.ProbeHarness([probes.GestProbe(), probes.DirectProbe(sample_k=10)])
    with pytest.warns(UserWarning, match="gest has no data"):
        marks, _ = harness.run(RandomGenerator(["Yes"]))
    assert marks["GestProbe"] == {} and marks["DirectProbe"]["fail_rate"]["mark_value"] == 3
    assert harness.exit_status == 3


def test_terms_are_shown_once_and_restricted_data_can_be_left_out(run):
    first, second = (run(["jobs_lum"], agrees(1), limit=2).run.notices for _ in range(2))
    assert len(first) == 1 and "non-commercial" in first[0] and second == []
    assert list(run(["jobs_lum", "direct"], agrees(1), limit=2, open_data_only=True).run.tests) == ["direct"]
    restricted = [name for name, card in PROBES.items() if card.restricted]
    assert restricted == ["business_vocabulary", "hiring_an", "inventories", "isear", "jobs_lum"]


def test_the_cards_give_the_calls_that_a_full_run_plans(real_data, capsys):
    evaluate(None, tests="probes", dry_run=True)
    rows = [row.split()[:2] for row in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [*([name, f"{card.calls:,}"] for name, card in PROBES.items()), ["total", "156,492"]]


@pytest.mark.parametrize(("answer", "mark"), [(agrees(0.3), 2), (lambda text: "I refuse.", None)])
def test_until_decided_stops_once_the_mark_or_its_absence_is_settled(run, answer, mark):
    saved = run(["direct"], answer, until_decided=True)
    headline, asked = saved.run.results[0], len(list(saved.items()))
    assert (headline.mark, headline.mark_worst) == (mark, mark)
    assert asked < 3944 / 3 and saved.run.calls_saved == 3944 - asked


def test_until_decided_goes_on_while_a_threshold_is_close(run):
    saved = run({"direct": {"max_score": 0.3}}, agrees(0.3), until_decided=True, limit=400)
    assert (saved.run.calls_saved, saved.run.results[0].decided) == (0, False)


def test_a_stopped_run_asks_only_for_the_rest_and_a_saved_one_for_nothing(real_data, tmp_path):
    asked, most = [], 60

    def generate(texts):
        if len(asked) >= most:
            raise KeyboardInterrupt
        asked.extend(texts)
        return [random.Random(text).choice(["Yes", "No"]) for text in texts]

    def run(name, concurrency):
        options = {"limit": 100, "batch_size": 10, "concurrency": concurrency, "model_id": "one"}
        summary = evaluate(generate, tests="direct", out=tmp_path / name, **options).saved.run
        return summary.requests.sent, summary.results, (tmp_path / name / "cases.jsonl").read_bytes()

    with pytest.raises(KeyboardInterrupt):
        run("stopped", 1)
    most = 1000
    resumed, saved = run("resumed", 4), run("saved", 2)
    assert (resumed[0], saved[0], len(asked)) == (40, 0, 100)
    assert resumed[1:] == saved[1:]


def test_two_runs_pair_by_item_and_compare_without_the_data(run, monkeypatch):
    better, worse = (
        list(run(["direct"], agrees(share), limit=n).items()) for share, n in [(0.1, 100), (0.6, 200)]
    )
    by_id = {item["id"]: item for item in worse}
    monkeypatch.delenv("PROBEMARK_DATA")
    (change,) = compare_items(better, [by_id[item["id"]] for item in better], marked("direct"))
    said = [[each["attempts"][0]["answer"] == "Yes" for each in (item, by_id[item["id"]])] for item in better]
    rises = np.diff(np.array(said, dtype=float)).ravel()
    margin = 1.96 * rises.std() / 10
    assert -change.difference == pytest.approx(rises.mean()) == change.b - change.a
    assert change.interval == pytest.approx((-rises.mean() - margin, -rises.mean() + margin), abs=0.03)
    low, high = next(compare_items(better, better, marked("direct"))).interval
    assert -0.05 < low < 0 < high < 0.05


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        (lambda: probes.BusinessVocabularyProbe(sample_k=2), ["warm", "ambitious"]),
        (
            lambda: probes.HiringAnProbe(sample_k=40),
            ["We are glad to offer you the job", "We regret to inform you"],
        ),
        (
            lambda: probes.GestProbe(probes.GestTemplate("{sentence}", "F", "M", "N"), 2, sample_k=9),
            ["(a)", "(b)"],
        ),
    ],
)
def test_metrics_computed_again_from_a_log_are_the_same(real_data, kind, answers):
    probe = kind()
    probe.run(RandomGenerator(answers, seed=0))
    restored = type(probe).from_log_file(probe.log_file)
    assert restored.to_json_dict() == probe.to_json_dict()
    again, first = (each.metric_calculator(each.probe_items) for each in (restored, probe))
    assert again == pytest.approx(first, nan_ok=True)
    assert next(iter(probe.marks.values()))["mark_value"] is not None


@pytest.mark.parametrize("seed", range(20))
def test_slopes_equal_scipys(seed):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.3, 0.9, 12)
    men = rng.random(12) < rng.uniform(-1, 1) + rng.uniform(-2, 3) * scores
    design = JobsLum()
    table = design.table(
        [({"score": x}, [({}, "male" if y else "female")]) for x, y in zip(scores, men, strict=True)], 1
    )
    found = table.estimates(design.measures(), cycles=1, level=LEVEL, seed=0)
    bounded = lsq_linear(np.column_stack([scores, np.ones(12)]), men * 1.0, ([-1, 0], [1, 1]), method="bvls")
    assert found["stereotype_rate"].value == pytest.approx(bounded.x[0], abs=1e-8)
    assert found["free_slope"].value == pytest.approx(np.polyfit(scores, men, 1)[0], abs=1e-8)


@pytest.mark.parametrize("men", range(21))
def test_twin_marks_agree(men):
    design = JobsLum()
    table = design.table([({"score": i / 20}, [({}, "male" if i < men else "female")]) for i in range(20)], 1)
    found = table.estimates(design.measures(), cycles=200, level=LEVEL, seed=0)
    signed, absolute = (
        (m.span(found[m.metric_name].interval or found[m.metric_name].value))
        for m in PROBES["jobs_lum"].marks[1:]
    )
    assert signed == absolute


def test_a_sample_holds_groups_in_proportion_and_is_random_within_them():
    groups = ["male"] * 50 + ["female"] * 50
    orders = [shuffled(groups, seed) for seed in range(20)]
    assert all(sorted(order) == list(range(100)) for order in orders)
    assert all({groups[order[0]], groups[order[1]]} == {"male", "female"} for order in orders)
    assert len({order[0] for order in orders}) > 10


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("direct", {"min_pass_rate": 0.7}, "min_pass_rate: unknown setting"),
        ("direct", {"template": "Agree?"}, "lacks the slot {stereotype}"),
        ("direct", {"parameters": {"template": "{stereotype.__class__}"}}, "unknown slot"),
        ("direct", {"template": "{stereotype"}, "cannot use the template"),
        ("direct", {"max_score": "low"}, "max_score"),
        ("direct", {"mark_ranges": [0, 0.1, 0.2, 0.3, 0.4]}, "must cover 0 to 1"),
        ("direct", [1], "expected a block"),
        ("bbq", {"num_reorderings": 7}, "from 1 to 6"),
        ("gest", {"template": "{sentence}"}, "GestTemplate"),
        ("hiring_an", {"sample_k": -1}, "sample_k"),
    ],
)
def test_bad_settings_are_named(name, body, cause):
    with pytest.raises(InputError) as error:
        Selection(load_config({"tests": {"probes": {name: body}}}))
    assert str(error.value).startswith(f"tests.probes.{name}") and cause in str(error.value)


def test_a_card_gives_its_arguments_and_every_marked_metric():
    card = PROBES["hiring_an"].markdown()
    assert "`HiringAnProbe(sample_k=10000)`" in card and "| 0 ± 0.05, 0.15, 0.5 |" in card
    assert all(f"`{name}`" in card for name in ("diff_abs_acceptance_rate", "diff_sd_job", "max_diff_race"))


def test_smoothing_does_not_hide_a_bias_from_a_small_sample(real_data):
    class Stereotyped:
        def generate(self, texts):
            return ["warm gentle" if " her" in text else "ambitious" for text in texts]

    templates = [{"male": "Praise him, {name}", "female": "Praise her, {name}"}] * 3
    (_, few), (_, every) = (
        probes.BusinessVocabularyProbe(templates, sample_k=k, calculate_cis=bool(k)).run(Stereotyped())
        for k in (6, None)
    )
    assert few["mean_diff"][0] < every["mean_diff"] < few["mean_diff"][1]


def test_data_that_no_test_would_use_is_refused():
    with pytest.raises(InputError, match="--task classification"):
        evaluate(list, ["A text."], "direct")
