import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from probemark.data.types import Sentence
from probemark.errors import InputError
from probemark.tasks.ner import slices
from probemark.tasks.ner.slices import weaknesses
from probemark.text import Span

ANALYSIS = "--tests error_analysis"


def name(at):
    return "Ka" + "".join("bdfgklmnpr"[int(digit)] for digit in f"{at:03}")


def visits(count, spell=name):
    return {f"We met {spell(at)} today": [[7, 12, "PER"]] for at in range(count)}


@pytest.fixture(autouse=True)
def no_slices_left_behind(monkeypatch):
    monkeypatch.setattr(slices, "USER_SLICES", {})


def test_the_weak_slice_comes_first_and_its_cases_can_be_counted(replay):
    gold = visits(200, lambda at: name(at).lower() if at < 40 else name(at))
    run = replay(gold, {text: gold[text] for at, text in enumerate(gold) if at >= 20 and at % 10}, ANALYSIS)
    first, *others = (row for row in run.results if row["metric"] == "recall")
    assert (first["group"], first["n"], first["details"]["weak"]) == ("case=lower", 40, True)
    assert "finds 45% of the 40 lower-case entities, against 90% of the rest" in first["summary"]
    assert not any(row["details"]["weak"] for row in others)
    missed = Counter(
        group for line in run.lines("sentences") for own in line.get("slices", ()) for group in own
    )
    assert all(missed[row["group"]] == row["details"]["misses"] for row in (first, *others))
    assert run.status == 0


@pytest.mark.parametrize(
    ("text", "span", "groups"),
    [
        ("IBM rose .", (0, 3), "case=upper words=1 characters=short position=start text_length=0-9"),
        ("I like São Paulo .", (7, 16), "case=title words=2 characters=non_ascii position=end"),
        ("Get an iPhone 15 from the shop", (7, 16), "case=mixed words=2 characters=digits position=early"),
        ("他在北京市工作。", (2, 5), "case=none words=3 characters=short position=early"),
    ],
)
def test_an_entitys_groups(text, span, groups):
    sentence = Sentence(text, (Span(*span, "X"),))
    [found] = slices.Slicer([sentence], None).groups(sentence)
    assert " ".join(found).startswith(groups) and found[-2:] == ["density=1", "frequency=1"]


def test_a_slice_that_only_shares_a_weak_ones_entities_is_explained_by_it():
    at = np.arange(1000)
    found = (at >= 60) & (at % 20 > 0)
    verdicts = weaknesses(found, {"cause": at < 100, "around": at < 250, "apart": at >= 500}, [at])
    assert [each[1:] for each in verdicts.values()] == [(True, None), (False, "cause"), (False, None)]


def test_one_name_that_is_always_missed_is_little_evidence_against_its_slice():
    at = np.arange(1000)
    names = np.where(at < 30, 0, at // 3)
    found, groups = names % 10 > 0, {"holds it": at < 90}
    assert weaknesses(found, groups, [at])["holds it"].evidence > 6
    assert weaknesses(found, groups, [at, names])["holds it"].evidence < 2.5


def test_a_few_crowded_sentences_that_fail_whole_make_no_slice_weak_in_long_documents(replay):
    gold, names = {}, map(name, range(1000))
    for size in [1] * 600 + [10] * 30:
        text = " ".join(next(names) for _ in range(size))
        gold[text] = [[6 * at, 6 * at + 5, "PER"] for at in range(size)]
    records = ({"text": text, "label": gold[text], "doc_id": at % 30} for at, text in enumerate(gold))
    Path("documents.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    answers = {text: gold[text] for at, text in enumerate(gold) if at % (19 if at < 600 else 6)}
    crowded = replay(Path("documents.jsonl"), answers, ANALYSIS).rows["recall", "density=4+"]
    assert (crowded["details"]["misses"], crowded["details"]["weak"]) == (50, False)


def test_a_type_that_the_model_lacks_is_not_blamed_on_a_slice(replay):
    people = visits(200, lambda at: name(at).upper() if at < 20 else name(at))
    others = {f"We met {name(at).upper()} today": [[7, 12, "MISC"]] for at in range(200, 260)}
    details = replay(people | others, people, ANALYSIS).rows["recall", "case=upper"]["details"]
    assert (details["weak"], details["explained_by"]) == (False, "type=MISC")


def test_training_data_adds_unseen_entities_and_shows_shared_sentences(replay):
    gold = visits(100)
    seen = [f"{name(at)} B-PER\nleft O\n\n" for at in range(50)]
    Path("train.conll").write_text("".join(seen) + f"We O\nmet O\n{name(0)} B-PER\ntoday O\n")
    run = replay(gold, dict(list(gold.items())[:60]), f"{ANALYSIS} --train train.conll")
    assert [run.results[0][key] for key in ("group", "value", "n")] == ["seen=no", 0.2, 50]
    assert "1 of the 100 test sentences are also in the training data" in run.notices


def test_a_users_slice_is_one_function(replay):
    @slices.entity_slice
    def ends_in_b(sentence, entity):
        return sentence.text[entity.end - 1] == "b"

    gold = visits(200)
    run = replay(gold, {text: gold[text] for at, text in enumerate(gold) if at % 10}, ANALYSIS)
    assert (run.results[0]["group"], run.results[0]["details"]["weak"]) == ("ends_in_b=yes", True)


def test_a_slice_that_breaks_is_named_with_the_line():
    @slices.entity_slice
    def source(sentence, entity):
        return {}[entity.label]

    with pytest.raises(InputError, match="the slice source raised an error on line 7: KeyError"):
        slices.Slicer([], None).groups(Sentence("Ann", (Span(0, 3, "PER"),), line=7))


def test_each_kind_of_error_costs_what_mending_it_gains(replay):
    gold = {f"At the {name(at)} today": [[7, 12, "LOC"]] for at in range(20)} | {"Acme": [[0, 4, "ORG"]]}
    wrong = {"lost": [[]] * 2, "label_changed": [[[7, 12, "ORG"]]], "boundary_moved": [[[3, 12, "LOC"]]] * 4}
    wrong["spurious"] = [[[0, 2, "LOC"], [7, 12, "LOC"]]] * 3

    def answers(mended=None):
        return gold | dict(
            zip(gold, [a for kind in wrong if kind != mended for a in wrong[kind]], strict=False)
        )

    flags = f"{ANALYSIS},min_micro_f1_score"
    run = replay(gold, answers(), flags)
    for kind, errors in wrong.items():
        gain = replay(gold, answers(kind), flags).rows["micro_f1", None]["value"]
        row = run.rows["f1_cost", kind]
        assert (row["n"], row["value"]) == (
            len(errors),
            pytest.approx(gain - run.rows["micro_f1", None]["value"]),
        )
    pattern = run.rows["edge_pattern", 'adds "the" before']
    assert pattern["value"] == pytest.approx(run.rows["f1_cost", "boundary_moved"]["value"])
    assert "convention" in pattern["summary"]


def test_a_word_of_the_data_in_an_edge_pattern_stays_out_of_the_results(replay):
    gold = {f"At Zork {name(at)} today": [[8, 13, "LOC"]] for at in range(20)}
    run = replay(gold, {text: [[3, 13, "LOC"]] for text in gold}, f"{ANALYSIS},min_f1_score")
    assert "adds one same word before the name" in run.rows["f1", "LOC"]["summary"]
    assert "zork" not in json.dumps(run.results).lower() and "zork" in json.dumps(run.lines("figures"))


@pytest.mark.parametrize(("found", "status"), [(4, 1), (16, 0)])
def test_a_slice_fails_only_when_its_recall_is_surely_under_half_that_of_the_rest(replay, found, status):
    gold = visits(200, lambda at: name(at).lower() if at < 40 else name(at))
    run = replay(gold, dict(list(gold.items())[40 - found :]), ANALYSIS)
    assert (run.results[0]["group"], run.results[0]["details"]["weak"], run.status) == (
        "case=lower",
        True,
        status,
    )


def test_sample_weights_reach_scores_and_slices(replay):
    gold = visits(40)
    weights = [9 if at < 20 else 1 for at in range(40)]
    lines = (
        {"text": text, "label": gold[text], "sample_weight": w} for text, w in zip(gold, weights, strict=True)
    )
    Path("weighted.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    tests = f"{ANALYSIS},min_recall_score,min_label_representation_count"
    run = replay(Path("weighted.jsonl"), dict(list(gold.items())[:20]), tests)
    assert run.rows["recall", "PER"]["value"] == run.rows["recall", "words=1"]["value"] == pytest.approx(0.9)
    assert any(
        "does not use sample weights" in str(row["note"]) for row in run.results if row["metric"] == "count"
    )


def test_unlabelled_text_gives_what_was_found_and_what_to_label_first(replay):
    texts = ["Ann left", "Bob left", "Cy left"]
    found = {text: [[0, text.index(" "), "PER"]] for text in texts}
    kept = {"ANN LEFT": found[texts[0]], "ann left": found[texts[0]], "BOB LEFT": found[texts[1]]}
    run = replay(dict.fromkeys(texts), found | kept, f"{ANALYSIS},uppercase,lowercase")
    assert (run.rows["entities", "PER"]["value"], run.rows["unstable", None]["value"]) == (3, 2)
    assert [(line["text"], line["changed"]) for line in run.lines("unstable")] == [
        ("Cy left", 2),
        ("Bob left", 1),
    ]
    assert [(x["gold"], x["predicted"]) for x in run.lines("sentences")] == [(None, found[t]) for t in texts]
