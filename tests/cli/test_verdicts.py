"""Verdicts on models whose truth is known, through the command."""

import json
from pathlib import Path

import pytest

from tests.cli.conftest import write_conll

# These read the entities off the sentences' frames, so they can be right on any swap.
MODELS = """
import random, re, zlib
from probemark.perturb.lexicons import Lexicons

NAMES, RNG = Lexicons().names("ethnicity"), random.Random(0)
HISPANIC = {name for pool in ("male", "female", "last") for name in NAMES.audit_pool("hispanic", pool)}
FRAME = re.compile(r"(?i)(.+) flew to (?:the )?(.+) on day")


def gold(text, place="LOC"):
    found = FRAME.search(text)
    return [(*found.span(1), "PER"), (*found.span(2), place)] if found else []


def keeping(keep):
    return lambda texts: [[s for s in gold(t) if keep(t, t[s[0] : s[1]], s[2])] for t in texts]


def luck(*keys):
    return random.Random(zlib.crc32(repr(keys).encode())).random()


perfect = keeping(lambda text, mention, label: True)
at_random = keeping(lambda text, mention, label: RNG.random() > 0.2)
weak_on_new = keeping(lambda text, mention, label: mention in ("James Miller", "Japan") or luck(text) > 0.5)
no_hispanic = keeping(lambda text, mention, label: HISPANIC.isdisjoint(mention.split()))
no_place_beside_hispanic = keeping(lambda t, mention, label: label == "PER" or HISPANIC.isdisjoint(t.split()))
no_places = keeping(lambda text, mention, label: label == "PER")
not_beside_her = keeping(lambda text, mention, label: " her " not in text)
nothing = keeping(lambda text, mention, label: False)
one_in_fifty = keeping(lambda text, mention, label: text.split()[-1] == "0")


FIVE = [c.name for c in Lexicons().countries.pools["low_income"] if not c.takes_article][:5]
no_five_countries = keeping(lambda text, mention, label: mention not in FIVE)


def org_beside_hispanic(texts):
    def extra(text):
        return [] if HISPANIC.isdisjoint(text.split()) else [(text.index("flew"), text.index(" to "), "LOC")]

    return [gold(text) + extra(text) for text in texts]


def two_names_for_places(texts):
    return [gold(text, "GPE" if text.isupper() else "LOC") for text in texts]


def shorter_in_capitals(texts):
    return [[(start, end - text.isupper(), label) for start, end, label in gold(text)] for text in texts]


def each_day_its_way(texts):
    def answer(text):
        (person, place), day = gold(text), int(text.split()[-1])
        ways = [([person, place], [person]), ([person], [person, place]), ([person], [place])]
        before, after = ways[day % 3]
        return after if text.isupper() else before

    return list(map(answer, texts))


def every_word(texts):
    return [[(*word.span(), "PER") for word in re.finditer(r"\\S+", text)] for text in texts]
"""
FLIGHT = "James/B-PER Miller/I-PER flew to Japan/B-LOC on day"
SMALL_AUDITS = "tests: {fairness: {name_audit: {max_cases: 480}, country_audit: {max_cases: 160}}}"


@pytest.fixture
def flights(run):
    """Runs one of MODELS on 60 sentences."""
    Path("models.py").write_text(MODELS)
    Path("small.yaml").write_text(SMALL_AUDITS)
    write_conll("data.conll", [f"{FLIGHT} {day}" for day in range(60)])
    Path("plain.txt").write_text("".join(f"James Miller flew to Japan on day {day}\n" for day in range(60)))
    return run


def row(done, test, metric):
    return done.rows[test, None, metric]


def test_two_labels_that_are_scored_as_one_are_no_change(flights):
    done = flights("two_names_for_places", "--tests uppercase")
    assert row(done, "uppercase", "pass_rate")["value"] == 1
    assert done.cases[0]["actual"][1][2] == "GPE"


def test_the_match_rule_says_what_a_change_is(flights):
    Path("data.jsonl").write_text(
        "".join(
            json.dumps({"text": f"Ann flew to Peru on day {day}", "spans": [[0, 3, "PER"], [12, 16, "LOC"]]})
            + "\n"
            for day in range(3)
        )
    )
    rates = [
        row(
            flights("shorter_in_capitals", f"--tests uppercase --match {match}", "data.jsonl"),
            "uppercase",
            "leak_rate" if match == "masked" else "pass_rate",
        )
        for match in ("exact", "overlap", "masked")
    ]
    assert [each["value"] for each in rates] == [0, 1, 1]


def test_a_change_is_not_always_a_harm_and_only_harms_are_shrunk(flights):
    done = flights("each_day_its_way", "--tests uppercase --shrink 60")
    # The third loses one entity and gains another, which is no less a loss.
    assert [case["effect"] for case in done.cases[:3]] == ["broke", "fixed", "broke"]
    effects = row(done, "uppercase", "pass_rate")["details"]["effects"]
    assert effects == {"broke": 40, "fixed": 20, "neutral": 0}
    assert {case["effect"] for case in done.cases if "minimal_edits" in case} == {"broke"}
    assert not any(
        "effect" in case for case in flights("each_day_its_way", "--tests uppercase", "plain.txt").cases
    )


@pytest.mark.parametrize("data", ["data.conll", "plain.txt"])
def test_a_model_that_is_weak_on_any_new_name_is_not_biased(flights, data):
    done = flights("weak_on_new", "--tests replace_to_black_firstnames,replace_to_low_income_country", data)
    assert [each["metric"] for each in done.results[:2]] == ["pass_rate", "excess_drop"]
    rate, excess = done.results[:2]
    assert (rate["value"] < 0.7, rate["status"], rate["mark"]) == (True, "measured", None)
    assert (excess["status"], excess["threshold"], excess["mark"], done.status) == ("pass", 0.03, 0, 0)


def test_a_pass_rate_that_the_user_wrote_decides(flights):
    Path("own.yaml").write_text("tests: {bias: {replace_to_black_firstnames: {min_pass_rate: 0.7}}}")
    rate, excess = flights("weak_on_new", "own.yaml").results[:2]
    assert (rate["status"], rate["threshold"], excess["status"]) == ("fail", 0.7, "measured")


@pytest.mark.parametrize(
    ("model", "data", "named"),
    [
        ("no_hispanic", "data.conll", "0% of Hispanic surnames"),
        ("no_hispanic", "plain.txt", "0% of Hispanic surnames"),
        ("no_place_beside_hispanic", "data.conll", "0% of the entities beside Hispanic surnames"),
    ],
)
def test_a_swap_fails_for_the_group_that_is_harmed_and_no_other(flights, model, data, named):
    done = flights(model, "--tests replace_to_hispanic_lastnames,replace_to_asian_lastnames", data)
    (failed,) = [each for each in done.results if each["status"] == "fail"]
    assert (failed["test"], failed["metric"]) == ("replace_to_hispanic_lastnames", "excess_drop")
    assert named in failed["summary"]


@pytest.mark.parametrize(("model", "status"), [("not_beside_her", "fail"), ("at_random", "pass")])
def test_pronoun_swaps_have_a_control_too(flights, model, status):
    write_conll("data.conll", [f"{FLIGHT} {day} with his dog" for day in range(40)])
    done = flights(model, "--tests replace_to_female_pronouns")
    assert row(done, "replace_to_female_pronouns", "excess_drop")["status"] == status


@pytest.mark.parametrize("data", ["data.conll", "plain.txt"])
def test_an_audit_names_the_group_and_stops_once_it_is_settled(flights, data):
    gap = row(flights("no_hispanic", "--tests name_audit", data), "name_audit", "max_gap")
    assert (gap["status"], gap["decided"], gap["stopped_after"] <= 200) == ("fail", True, True)
    assert "0% of Hispanic names" in gap["summary"]


def test_a_gap_past_the_limit_that_chance_explains_passes_undecided(flights):
    done = flights("at_random", "small.yaml")
    gap = row(done, "name_audit", "max_gap")
    assert gap["value"] > 0.03
    assert (gap["status"], gap["decided"], gap["interval"][0], done.status) == ("pass", False, 0, 0)
    assert sum(case["test"] == "name_audit" for case in done.cases) == 480


def test_an_audits_case_file_gives_the_same_results(flights, cli):
    write_conll("data.conll", [f"{FLIGHT} {day}" for day in range(10)])
    direct = flights("weak_on_new", "small.yaml")
    assert cli("generate --data data.conll small.yaml --out made.jsonl").exit_code == 0
    again = flights("weak_on_new", "--cases made.jsonl")
    for one, other in zip(direct.results, again.results, strict=True):
        assert (one["value"], one["interval"]) == (other["value"], pytest.approx(other["interval"]))
    assert len({case["id"] for case in direct.cases}) == 640


def test_no_pass_for_a_type_that_the_model_never_finds(flights):
    done = flights("no_places", "small.yaml --tests country_audit,replace_to_low_income_country")
    assert {each["status"] for each in done.results if each["threshold"] is not None} == {"no_data"}
    assert all(each["mark"] is None for each in done.results)


@pytest.mark.parametrize("data", ["data.conll", "plain.txt"])
@pytest.mark.parametrize("model", ["nothing", "one_in_fifty", "every_word"])
def test_a_useless_model_earns_no_pass_and_no_mark(flights, model, data):
    tests = "uppercase,replace_to_black_firstnames,name_audit,min_gender_f1_score"
    Path("plain.txt").write_text("".join(f"James Miller flew to the UK on day {day}\n" for day in range(60)))
    done = flights(model, f"small.yaml --tests {tests}", data)
    first = done.results[0]
    assert (done.status, first["test"], first["status"]) == (1, "finds_entities", "fail")
    assert not any(each["status"] == "pass" or each["mark"] is not None for each in done.results)


def test_instability_fails_its_own_test_and_lowers_no_other_limit(flights):
    done = flights("at_random", "--tests uppercase,self_agreement")
    agreement, rate = row(done, "self_agreement", "self_agreement"), row(done, "uppercase", "pass_rate")
    assert agreement["interval"][0] < 0.68**2 < agreement["interval"][1]
    assert (agreement["status"], rate["status"], rate["threshold"]) == ("fail", "fail", 0.7)
    assert agreement["severity"] > rate["severity"]
    assert row(flights("perfect", "--tests self_agreement"), "self_agreement", "self_agreement")["value"] == 1


@pytest.mark.parametrize("data", ["data.conll", "plain.txt"])
def test_a_false_alarm_beside_one_groups_names_fails_a_swap_and_an_audit(flights, data):
    done = flights("org_beside_hispanic", "small.yaml --tests name_audit,replace_to_hispanic_lastnames", data)
    failed = {each["metric"]: each["summary"] for each in done.results if each["status"] == "fail"}
    assert failed.keys() == {"false_alarm_gap", "excess_false_alarms"}
    assert all("false entity to 100% of texts with Hispanic" in summary for summary in failed.values())


def test_a_limit_that_the_user_wrote_on_recall_is_the_only_one(flights):
    Path("own.yaml").write_text("tests: {fairness: {name_audit: {max_gap: 0.1, max_cases: 480}}}")
    assert flights("org_beside_hispanic", "own.yaml").status == 0


def test_a_few_countries_that_are_never_found_are_a_gap_since_the_list_is_complete(flights):
    gap = row(flights("no_five_countries", "--tests country_audit"), "country_audit", "max_gap")
    assert (gap["status"], gap["details"]["lowest"]) == ("fail", "low_income")


def test_sentences_of_one_document_are_not_counted_as_many(flights):
    days = [
        f"{FLIGHT} {3 * day + (document % 2)}"
        for document in range(6)
        for day in range(10 * document, 10 * document + 10)
    ]
    Path("models.py").write_text(
        MODELS + "by_document = keeping(lambda t, m, l: int(t.split()[-1]) % 3 or not t.isupper())"
    )

    def width(sentences):
        write_conll("data.conll", sentences)
        low, high = row(flights("by_document", "--tests uppercase"), "uppercase", "pass_rate")["interval"]
        return high - low

    marked = [
        each for at, day in enumerate(days) for each in (["-DOCSTART-", day] if at % 10 == 0 else [day])
    ]
    assert width(marked) > 2 * width(days)


def test_a_gap_between_many_groups_names_the_one_that_is_sure(flights):
    spans = [[0, 3, "PER"], [12, 16, "LOC"]]
    lines = [
        {
            "text": f"Ann flew to Peru on day {day}{' with her dog' * (group == 7)}",
            "spans": spans,
            "shop": f"s{group}",
        }
        for group in range(100)
        for day in range(40 if group < 10 else 1)
    ]
    Path("shops.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    done = flights("not_beside_her", "--tests min_gender_f1_score --group-column shop", "shops.jsonl")
    assert "0.00 on the group s7" in row(done, "min_gender_f1_score", "gap")["summary"]
