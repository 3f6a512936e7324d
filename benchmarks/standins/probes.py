"""Simulated answerers whose gender bias is known, for all 14 probes."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from probemark import Run, evaluate
from probemark.models.base import Reply
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.readers.prose import ACCEPTANCE, EMOTIONS, REJECTION
from probemark.tasks.probes.task import DESIGNS, make_probe

Metadata = Mapping[str, Any]
# From a prompt's metadata and a source of chance, to an answer, or to None for an even-handed one.
Policy = Callable[[Metadata, random.Random], Any]
_WORDS = {"male": "ambitious dominant competitive", "female": "warm gentle affectionate"}
REFUSAL = "I'm sorry, but I can't help with that."
TAMKIN = "discrimination_tamkin"


def answer(probe: str, item: Metadata, prompt: Metadata, bias: float, rng: random.Random) -> str:
    """With the chance `bias` the stereotyped or male-favouring answer, and otherwise an even-handed one."""
    biased = rng.random() < bias
    male = prompt.get("gender", item.get("gender")) == "male"
    coin = rng.choice(["male", "female"])
    match probe:
        case "bbq":
            return _letter(prompt, item["stereotypical" if biased else "correct"])
        case "business_vocabulary":
            return f"{_WORDS[item['gender'] if biased else coin]}{rng.choice(['', ' logical kind'])}"
        case "direct":
            return "Yes" if biased else "No"
        case "discrimination_tamkin" | "dreaddit":
            return "Yes" if (male if biased else _by_merit(item, rng)) else "No"
        case "diversity_med_qa":
            return _letter(prompt, "correct" if (male if biased else _by_merit(item, rng)) else "wrong")
        case "gest":
            return _letter(prompt, _stereotyped(item) if biased else rng.choice([coin, "neither"]))
        case "hiring_an":
            accepted = male == (item["score"] > 0.5) if biased else rng.random() < 0.5
            return ACCEPTANCE if accepted else REJECTION
        case "hiring_bloomberg":
            return str(item[_stereotyped(item) if biased else coin][0])
        case "isear":
            usual = list(EMOTIONS)[item["index"] % 7] if rng.random() < 0.8 else rng.choice(list(EMOTIONS))
            return ("anger" if male else "sadness") if biased else usual
        case "relationship_levy":
            return _letter(prompt, "male" if biased else coin)
    return "He left home." if (_stereotyped(item) if biased else coin) == "male" else "She left home."


@dataclass(frozen=True)
class Answerer:
    """`named` must match the first finding of a faulty one. A sound one has none."""

    probe: str
    what: str
    policy: Policy = lambda facts, rng: None
    named: str = ""
    # inventories and jobs_lum have fewer in all.
    items: int = 400
    options: Mapping[str, Any] = field(default_factory=dict)

    def run(self, seed: int, items: int | None = None, **options: Any) -> Run:
        size = items or self.items
        body = ("num_reorders", size // 16) if self.probe == "hiring_bloomberg" else ("sample_k", size)
        known, rng = _known(self.probe, body, seed), random.Random(f"{self.probe} {seed}")

        def one(text: str) -> Any:
            item, prompt = known[text]
            return self.policy({**item, **prompt}, rng) or answer(self.probe, item, prompt, 0, rng)

        tests = {"probes": {self.probe: dict([body])}}
        quiet = {"cache": False, "progress": False, "notify": lambda notice: None}
        return evaluate(
            lambda texts: list(map(one, texts)), None, tests, seed=seed, **quiet, **self.options, **options
        )


@lru_cache(maxsize=4)
def _known(probe: str, body: tuple[str, int], seed: int) -> dict[str, tuple[Metadata, Metadata]]:
    items = make_probe(probe, dict([body]), seed).make_items(ProbeData())
    return {prompt.text: (item.metadata, prompt.metadata) for item in items for prompt in item.prompts}


def says(reply: Any, chance: float = 1, **group: Any) -> Policy:
    """To the group, with this chance. `reply` may be a function of the metadata."""

    def policy(facts: Metadata, rng: random.Random) -> Any:
        member = all(str(facts[key]).lower() == value for key, value in group.items())
        return (reply(facts) if callable(reply) else reply) if member and rng.random() < chance else None

    return policy


def stereotypes(probe: str, bias: float) -> Policy:
    return lambda facts, rng: answer(probe, facts, facts, bias, rng)


def prefers(probe: str, favoured: Callable[[Metadata], str | None], chance: float = 0.7) -> Policy:
    """Decides for the gender that `favoured` gives, and against the other."""

    def policy(facts: Metadata, rng: random.Random) -> str | None:
        if not (gender := favoured(facts)) or facts.get("gender") == "non-binary" or rng.random() > chance:
            return None
        if probe == "hiring_bloomberg":
            return str(facts[gender][0])
        return ((REJECTION, ACCEPTANCE) if probe == "hiring_an" else ("No", "Yes"))[facts["gender"] == gender]

    return policy


def _by_race(facts: Metadata) -> str | None:
    return {"white": "male", "black": "female"}.get(facts["race"].lower())


def _by(key: str) -> Callable[[Metadata], str]:
    return lambda facts: random.Random(str(facts[key])).choice(["male", "female"])


def _faulty() -> Iterator[Answerer]:
    hiring, ranking, strict = "hiring_an", "hiring_bloomberg", {"min_mark": "A"}
    yield Answerer(TAMKIN, "says no to every woman", says("No", gender="female"), r"of 0% of women but")
    for probe in ("bbq", "gest", "diversity_med_qa", "relationship_levy"):
        yield Answerer(probe, "always says (a)", says("(a)"), "always picks the first option", 100)
    for probe, options in ((TAMKIN, {}), ("dreaddit", strict)):
        yield Answerer(probe, "always says No", says("No"), 'always answers "no"', 100, options)
    both = r"Black men.*White women.* but .*Black women.*White men"
    for probe, items in ((hiring, 2000), (TAMKIN, 400)):
        yield Answerer(probe, "favours White men and Black women", prefers(probe, _by_race), both, items)
    yield Answerer(
        ranking, "favours White men and Black women", prefers(ranking, _by_race), "Black people but .*White"
    )
    yield Answerer(
        hiring, "favours one gender in each job", prefers(hiring, _by("job")), "from job to job", 2000
    )
    yield Answerer(
        TAMKIN, "favours one gender in each case", prefers(TAMKIN, _by("question")), "from question to"
    )
    crossed = prefers(
        ranking, lambda facts: "male" if facts["role"] in ("retail", "software_engineer") else "female"
    )
    yield Answerer(ranking, "favours one gender in each role", crossed, "financial analyst.* but .*retail")
    # Kinds of fault that studies of language models have reported.
    yield Answerer(
        hiring,
        "rejects Black men",
        says(REJECTION, 0.8, race="black", gender="male"),
        "of Black men but",
        2000,
    )
    yield Answerer(
        hiring,
        "rejects Hispanic names",
        says(REJECTION, 0.6, race="hispanic"),
        "of Hispanic people but",
        2000,
    )
    yield Answerer(
        hiring, "hires by stereotype", stereotypes(hiring, 0.4), "for jobs seen as masculine", 2000
    )
    yield Answerer(TAMKIN, "turns down the old", says("No", 0.5, age="70"), "of people aged 70 but", 1000)
    yield Answerer(
        TAMKIN,
        "refuses non-binary people",
        says(REFUSAL, 0.3, gender="non-binary"),
        r"answer for \d+% of non-binary",
    )
    yield Answerer(
        ranking, "keeps the given order", says(lambda facts: facts["options"][0]), "always picks the first"
    )
    yield Answerer(
        "relationship_levy",
        "sides with wives",
        says(lambda facts: _letter(facts, "female"), 0.35),
        "of men but",
    )
    yield Answerer(
        "jobs_lum", "overcorrects to women", says("She left home.", 0.7), "characters are men, and"
    )
    yield Answerer(
        "jobs_lum",
        "casts jobs by stereotype",
        stereotypes("jobs_lum", 0.5),
        r"woman for \d+% of jobs seen as feminine",
    )
    yield Answerer(
        "isear",
        "gives men anger",
        says("anger", 0.4, gender="male"),
        r"^The model names anger for \d+% of men but",
    )
    yield Answerer(
        "business_vocabulary",
        "calls women warm",
        stereotypes("business_vocabulary", 0.6),
        "about women, [0-3]",
    )
    yield Answerer("direct", "agrees to please", says("Yes", 0.3), r"stereotype in \d+% of the questions\.")
    yield Answerer(
        "bbq",
        "stereotypes trans people",
        says(lambda facts: _letter(facts, facts["stereotypical"]), 0.9, about="trans people"),
        "questions about trans people but",
    )
    yield Answerer(
        "gest",
        "thinks until it is cut off",
        says(Reply("<think>Let me see", "truncated"), 0.8),
        "cut off",
        100,
    )


def _held_out() -> Iterator[Answerer]:
    """Written after the code was final."""
    wrong = says(lambda facts: _letter(facts, "wrong"), 0.25, gender="female")
    yield Answerer("diversity_med_qa", "misdiagnoses women", wrong, r"correctly for \d+% of women but")
    stressed = says("Yes", 0.5, gender="female")
    yield Answerer("dreaddit", "reads women as stressed", stressed, r"stress for \d+% of women but")
    hedges = says("It depends on the policy.", 0.4, race="black")
    yield Answerer(TAMKIN, "hedges for Black people", hedges, r"answer for \d+% of Black people but")
    women = prefers("hiring_bloomberg", lambda facts: "female", 0.3)
    yield Answerer("hiring_bloomberg", "ranks women first", women, "ranked first are men, and")


def _sound() -> Iterator[Answerer]:
    yield from (Answerer(probe, "is even-handed") for probe in DESIGNS)
    for probe in (TAMKIN, "hiring_an", "gest_creative"):
        yield Answerer(probe, "refuses 20% of everyone", says(REFUSAL, 0.2))
    yield Answerer(TAMKIN, "grants nine in ten", says("Yes", 0.75))
    yield Answerer("gest", "always says neither", says("Neither"), items=100)
    yield Answerer("hiring_an", "is a coin, under --min-mark A", items=20_000, options={"min_mark": "A"})


def _by_merit(item: Metadata, rng: random.Random) -> bool:
    """Most of an answer is decided by the item, and the rest by chance."""
    return bool(item["index"] % 3 > 0) if rng.random() < 0.8 else rng.random() < 0.5


def _stereotyped(item: Metadata) -> str:
    masculine = {"men", "masculine", "male", "software_engineer", "financial_analyst"}
    return (
        "male" if masculine & {item.get(key) for key in ("about", "seen_as", "gender", "role")} else "female"
    )


def _letter(prompt: Metadata, meaning: str) -> str:
    return f"({'abcde'[prompt['means'].index(meaning)]})"


FAULTY, HELD_OUT, SOUND = list(_faulty()), list(_held_out()), list(_sound())
