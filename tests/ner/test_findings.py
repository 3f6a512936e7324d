"""The default suite names the fault, and what a finding says agrees with the cases that it links to."""

import json
import re
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probemark import evaluate
from probemark.perturb.audits import AUDITS

# These models read the entities off the sentences' frame, so they can be right on any change of the names.
FRAME = re.compile(r"(?i)\[\s*([^\[\]]+?)\s*\]\s+flew\s+to\s+\[\s*(?:the\s+)?([^\[\]]+?)\s*\]")
HOW = {
    "lost": "losing an entity",
    "spurious": "finding a new entity",
    "label_changed": "changing a label",
    "boundary_moved": "moving a boundary",
}


def gold(text):
    return [
        (*found.span(at), label) for found in FRAME.finditer(text) for at, label in ((1, "PER"), (2, "LOC"))
    ]


def flights(count):
    texts = (f"[ James Miller ] flew to [ Japan ] on day {day}" for day in range(count))
    return [{"text": text, "label": [list(span) for span in gold(text)]} for text in texts]


def run(answer, tests, count=40, **options):
    return evaluate(lambda texts: list(map(answer, texts)), flights(count), tests, cache=False, **options)


def in_bytes(text):
    return [(len(text[:start].encode()), len(text[:end].encode()), label) for start, end, label in gold(text)]


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (lambda text: gold(text[:2000]), "long text"),
        (lambda text: gold(text.partition("\n")[0]), "line breaks"),
        (lambda text: gold(text)[:2], "mention is repeated"),
        (lambda text: gold(text)[-2:], "mention is repeated"),
        (lambda text: gold(text.strip()), "white space"),
        (in_bytes, "non-ASCII"),
    ],
)
def test_each_fault_in_reading_a_text_fails_its_own_test_and_no_other(answer, named):
    done = run(answer, "add_long_context,add_new_lines,repeat_mentions,add_spaces,add_non_ascii_context", 12)
    (finding,) = (each for each in done.findings if each.result.status == "fail")
    assert named in finding.summary


def test_the_default_suite_samples_advises_on_the_data_and_lists_what_it_left_out():
    def answer(text):
        return [span for span in gold(text) if "-" not in text[span[0] : span[1]] or span[2] != "PER"]

    done = run(answer, None, 230)
    assert done["uppercase"].n == 200
    assert done["shape_audit"].status == "fail" and "0% of names with a hyphen" in done["shape_audit"].summary
    assert {row.status for row in done.results if row.category == "representation"} == {"measured"}
    assert any("JSON" in line for line in done.not_tested)
    assert "James" not in json.dumps([(row.summary, row.note, row.group) for row in done.results])


@settings(max_examples=12, deadline=None)
@given(st.integers(0, 10**6), st.lists(st.floats(0, 0.5), min_size=5, max_size=5))
def test_every_group_direction_and_usual_kind_agrees_with_the_linked_cases(seed, chances):
    letter = Random(seed).choice("aeinr")

    def answer(text):
        rng, spans = Random(f"{seed} {text}"), []
        lose, relabel, move, add, dislike = chances
        for start, end, label in gold(text):
            if rng.random() > lose / 2 + dislike * (letter in text[start:end]):
                spans.append(
                    (start, end - (rng.random() < move), "LOC" if rng.random() < relabel / 2 else label)
                )
        return spans + [(len(text) - 1, len(text), "LOC")] * (rng.random() < add)

    tests = {"robustness": ["uppercase", "add_context"], "fairness": {"name_audit": {"max_cases": 320}}}
    done = run(answer, tests, seed=seed, shrink=0)
    for row in (row for row in done.results if row.summary and row.test != "finds_entities"):
        own = done.cases(test=row.test)
        linked = [
            case
            for case in own
            if case["pass"] is False
            and all(case.get(key, value) == value for key, value in row.cases.items())
            and any(row.cases.get("kind") in (None, failure["kind"]) for failure in case["failures"])
        ]
        assert linked
        if "gets worse in" in row.summary:
            assert f"gets worse in {len(linked) / row.n:.0%}" in row.summary
        if "most often" in row.summary:
            kinds = Counter(kind for case in linked for kind in {x["kind"] for x in case["failures"]})
            assert HOW[kinds.most_common(1)[0][0]] in row.summary
        if row.role == "gap":
            is_alarm = row.metric == "false_alarm_gap"
            harmed = Counter(
                case["group"]
                for case in own
                if any((x["kind"] == "spurious") == is_alarm for x in case.get("failures", ()))
            )
            worst = row.cases["group"]
            assert harmed[worst] == max(harmed.values())
            assert AUDITS["name_audit"].describe(worst) in row.summary.partition(" but ")[0]
