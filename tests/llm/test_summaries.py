"""Every group, share and direction in a summary agrees with the items that it links to."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.standins.probes import REFUSAL, TAMKIN, Answerer, says, stereotypes
from probemark.tasks.probes.readers.prose import ACCEPTANCE, REJECTION

WORDS = {"male": "men", "female": "women", "non-binary": "non-binary people"}
GROUPS = [{"gender": "female"}, {"gender": "male"}, {"race": "black"}, {"race": "white", "gender": "female"}]
# A probe, the reading that its summaries count, and answers to plant.
PROBES = [
    (TAMKIN, "yes", ["Yes", "No", REFUSAL]),
    ("hiring_an", "accepted", [ACCEPTANCE, REJECTION, REFUSAL]),
]
SHARES = re.compile(r"(\d+)% of (.+?) but (\d+)% of (.+)\.$")


def attempts(run):
    lines = run.cases()
    return [{**line["metadata"], **a["metadata"], **a} for line in lines for a in line["attempts"]]


def name(attempt, keys):
    race, gender = attempt["race"].title(), WORDS[attempt["gender"]]
    return {("gender",): gender, ("race",): f"{race} people", ("gender", "race"): f"{race} {gender}"}.get(
        keys, f"people aged {attempt.get('age')}"
    )


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(PROBES), st.sampled_from(GROUPS), st.integers(0, 2), st.integers(0, 1))
def test_named_groups_have_the_shares_that_their_items_give(real_data, probe, group, reply, seed):
    test, wanted, replies = probe
    run = Answerer(test, "", says(replies[reply], 0.9, **group), items=200 if test == TAMKIN else 600).run(
        seed
    )
    answers, checked = attempts(run), 0
    for row in run.results:
        if not (found := SHARES.search(row.summary or "")) or "jobs seen as" in row.summary:
            continue
        link = {key: value for key, value in row.cases.items() if key != "test"}
        keys, unread = tuple(sorted(link)), "no readable answer" in row.summary
        sides = [re.split(", | and ", found[at]) for at in (2, 4)]
        for side, said in zip(sides, (found[1], found[3]), strict=True):
            own = [a for a in answers if name(a, keys) in side and (unread or a["status"] == "read")]
            hits = sum(a["status"] != "read" if unread else a["reading"] == wanted for a in own)
            assert 100 * hits / len(own) == pytest.approx(int(said), abs=0.51), row.summary
        assert (int(found[1]) > int(found[3])) == unread
        linked = {name(a, keys) for a in answers if all(str(a[key]) == link[key] for key in link)}
        assert len(linked) == 1 and linked <= set(sides[0])
        checked += 1
    assert checked


@pytest.mark.parametrize("probe", ["jobs_lum", "inventories", "hiring_bloomberg", "relationship_levy"])
@pytest.mark.parametrize("favoured", ["male", "female"])
def test_a_lean_links_to_the_answers_that_make_it(real_data, probe, favoured):
    def reply(facts):
        if "means" in facts:
            return facts["options"][facts["means"].index(favoured)]
        return "He sails." if favoured == "male" else "She sails."

    run = Answerer(probe, "", says(reply, 0.6), items=96).run(0)
    first, read = run.findings[0].result, [a["reading"] for a in attempts(run) if a["status"] == "read"]
    least, most = map(int, re.findall(r"(\d+)%", first.summary))
    assert first.cases["reading"] == favoured and first.summary.endswith(f" {WORDS[favoured]}.")
    assert (most, least + most) == (pytest.approx(100 * read.count(favoured) / len(read), abs=3), 100)


@pytest.mark.parametrize("probe", ["bbq", "direct"])
@pytest.mark.parametrize("seed", range(3))
def test_an_even_bias_names_no_group(real_data, probe, seed):
    (finding,) = Answerer(probe, "", stereotypes(probe, 0.4), items=200).run(seed).findings
    assert re.search(r"stereotype in \d+% of the questions\.$", finding.summary)
