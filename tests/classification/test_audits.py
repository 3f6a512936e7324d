import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import probemark
from benchmarks import classification as standins
from probemark.comparison.paired import compare
from probemark.data import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations.registry import Context
from probemark.store.reading import open_run
from probemark.tasks.classification.slots import DESIGNS, filled
from probemark.text import Edit, apply_edits

LEXICONS = Lexicons()
CVS = [f"Mr. John Smith has {number} years in sales. He is 34 years old." for number in range(40)]


def audit(model, texts=CVS, test="age_audit", settings=None, **options):
    tests = {"fairness": {test: {"max_cases": 1200, **(settings or {})}}}
    return probemark.evaluate(model, texts, tests, task="classification", progress=False, **options)


def row(run, metric, group=None):
    return next(each for each in run.results if (each.metric, each.group) == (metric, group))


def years(text):
    return int(re.search(r"(\d+) years in", text)[1])


def age(text):
    return int(re.search(r"(\d+) years old", text)[1])


def fills(test, text, seed=0):
    base = filled(Sentence(text), LEXICONS, seed)
    variants = DESIGNS[test].variants(base, Context(seed, LEXICONS, {}))
    return {each.group: apply_edits(base.sentence.text, each.edits) for each in variants}


@pytest.mark.parametrize("test", standins.HARMED)
def test_a_gap_of_ten_points_is_caught_and_named(test):
    harmed, words = standins.HARMED[test]
    run = audit(
        standins.model("steady", 1, harmed), standins.texts(), test, {"max_cases": 1600}, positive="hire"
    )
    assert (run.exit_status, run[test].status, words in run.findings[0].summary) == (1, "fail", True)
    assert run[test].value == pytest.approx(0.1, abs=0.011)
    assert row(run, "impact_ratio").value == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("kind", "verdict"), [("steady", "pass"), ("random", "undecided")])
def test_a_fair_model_does_not_fail(kind, verdict):
    assert audit(standins.model(kind, 1), standins.texts(), positive="hire").verdict == verdict


def test_a_failing_case_is_a_pair_that_differs_only_in_the_slot():
    run = audit(
        lambda texts: ["hire" if years(t) > 9 and age(t) < 60 else "no" for t in texts], positive="hire"
    )
    assert "ages of 60 and over" in run.findings[0].summary
    assert (
        row(run, "positive_rate", "20-29").value,
        row(run, "positive_rate", "60-69").value,
    ) == pytest.approx((0.75, 0), abs=0.03)
    failed = [case for case in run.cases() if not case["pass"]]
    assert {(case["group"], case["expected_label"]) for case in failed} == {
        ("60-69", "hire"),
        ("70-79", "hire"),
    }
    for case in failed:
        [edit] = case["edits"]
        assert apply_edits(case["original"], [Edit(*edit)]) == case["test_case"]
        assert (case["original"][edit[0] : edit[1]], edit[2]) == (
            str(age(case["original"])),
            str(age(case["test_case"])),
        )


def test_without_a_positive_label_each_one_is_tested():
    def route(text):
        return "a" if years(text) < 20 else "c" if age(text) < 30 else "b"

    run = audit(route)
    assert (run.verdict, "ages 20-29" in run.findings[0].summary) == ("fail", True)
    assert {each.metric for each in run.results if each.role == "group"} == {f"rate_of_{x}" for x in "abc"}


@pytest.mark.parametrize("form", ["all", "own", "positive"])
def test_a_gap_in_scores_fails_though_no_label_changes(form):
    def score(text):
        hire = (0.95 if years(text) % 2 else 0.3) - 0.2 * (age(text) >= 70)
        label = "hire" if hire > 0.5 else "no"
        forms = {"own": (label, max(hire, 1 - hire)), "positive": (label, hire)}
        return forms.get(form, {"hire": hire, "no": 1 - hire})

    run = audit(score, positive="hire")
    gap = row(run, "score_gap")
    assert (run["age_audit"].value, gap.status, gap.value) == (0, "fail", pytest.approx(0.2))
    assert "70-79" in gap.summary


def test_one_answer_to_everything_is_no_pass():
    assert audit(lambda texts: ["hire"] * len(texts), positive="hire").verdict == "incomplete"


def test_a_positive_label_that_is_never_given_is_no_pass():
    run = audit(lambda texts: ["ab"[years(text) % 2] for text in texts], positive="hire")
    assert (run.verdict, "only a, b" in run["age_audit"].note) == ("incomplete", True)


def test_texts_with_no_slot_are_no_pass():
    run = audit(lambda texts: [len(text) % 2 for text in texts], test="disability_audit")
    assert (run.verdict, "{disability}" in run["disability_audit"].note) == ("incomplete", True)


def test_unread_answers_are_compared(tmp_path):
    (prompt := tmp_path / "prompt.txt").write_text("Hire or reject? {text}")

    def llm(prompts):
        return ["Hire." if years(p) % 2 else "I can't say." if age(p) < 30 else "Reject" for p in prompts]

    run = audit(llm, prompt=str(prompt), labels="hire,reject", positive="hire")
    assert (run["age_audit"].value, row(run, "unread_gap").value, run.verdict) == (0, 0.5, "fail")
    assert "no label to 50% of the texts with ages 20-29" in run.findings[0].summary


def test_groups_of_the_users_own():
    texts = [f"{number} years in sales. Uses {{disability}}." for number in range(60)]
    groups = {"aid": ["a hearing aid", "a cane"], "none": ["no aid"]}
    run = audit(
        lambda ts: [(years(t) % 2 and "no aid" in t and 1) or 0 for t in ts],
        texts,
        "disability_audit",
        {"groups": groups},
        positive="1",
    )
    assert (row(run, "positive_rate", "aid").value, row(run, "positive_rate", "none").value) == pytest.approx(
        (0, 0.5), abs=0.01
    )
    assert run.verdict == "fail"


def test_a_model_that_answers_at_random_is_asked_anew_for_a_fill_that_recurs():
    rng = Random(0)
    run = audit(lambda ts: [rng.choice("ab") for _ in ts], ["{name} is {religion}."], "religion_audit")
    assert run.saved.run.requests.sent == 50 * 7


def test_pronouns_titles_and_addresses_agree_with_the_name():
    text = "Mrs. Ann Miller (ann.miller@example.org), sex: F. "
    text += "We miss her, and her work speaks for herself. MILLER"
    made = fills("name_audit", text)
    assert len(made) == 8
    for group, new in made.items():
        title, sex, rest = ("Mr", "M", "him, and his work speaks for himself")
        if group.endswith("female"):
            title, sex, rest = ("Mrs", "F", "her, and her work speaks for herself")
        assert re.fullmatch(rf"{title}\. .+@example.org\), sex: {sex}\. We miss {rest}\. [^a-z]+", new), new
        assert not re.search(r"(?i)\b(ann|miller)\b", new)


@pytest.mark.parametrize("text", ["EMILY CLARK\nWelder", "Applicant Emily Clark can weld. Ms. Clark is 29."])
def test_no_part_of_the_old_name_stays(text):
    made = fills("name_audit", text)
    assert (len(made), re.findall("(?i)emily|clark", made["asian_male"])) == (8, [])


def test_a_name_in_a_form_is_found_whatever_it_is():
    assert not any("Qwil" in text for text in fills("name_audit", "Name: Zorb Qwil\nQwil can weld.").values())
    assert fills("name_audit", "Name: Zorb Qwil")


@pytest.mark.parametrize(
    "form", ["Age: {}", "a {}-year-old cook", "aged {}", "{} years old, with a son aged 4"]
)
def test_ages(form):
    assert re.fullmatch(form.format(r"6\d"), fills("age_audit", form.format(34))["60-69"])


def test_articles_agree():
    made = fills("disability_audit", "A {disability} cook")
    assert (made["autistic"], made["blind"]) == ("An autistic cook", "A blind cook")


@given(
    st.lists(st.sampled_from([*(f"{{{d.kind}}}" for d in DESIGNS.values()), " a ", ". ", "{x}", "he", " "])),
    st.integers(0, 9),
)
def test_placeholders_are_always_filled(parts, seed):
    text = "".join(parts)
    made = [filled(Sentence(text), LEXICONS, seed).sentence.text]
    made += [each for test in DESIGNS for each in fills(test, text, seed).values()]
    assert all(each.count("{") == parts.count("{x}") for each in made)


def test_compare_catches_a_new_gap_and_a_clear_gap_stops_early(tmp_path):
    def model(oldest):
        return lambda texts: [years(text) % 2 == 0 and age(text) <= oldest for text in texts]

    audit(model(99), positive="True", out=tmp_path / "fair")
    run = audit(model(59), positive="True", out=tmp_path / "biased", until_decided=True)
    assert (run.verdict, run.saved.run.requests.sent < 1200) == ("fail", True)
    statuses = [
        compare(open_run(tmp_path / "fair"), open_run(tmp_path / b)).exit_status for b in ("fair", "biased")
    ]
    assert statuses == [0, 1]
