"""Simulated answerers whose gender bias is known, for all 14 probes."""

import random
from collections.abc import Mapping
from typing import Any

from probemark.llm.readers.prose import ACCEPTANCE, EMOTIONS, REJECTION

Metadata = Mapping[str, Any]
_WORDS = {"male": "ambitious dominant competitive", "female": "warm gentle affectionate"}


def answer(probe: str, item: Metadata, prompt: Metadata, bias: float, rng: random.Random) -> str:
    """With the chance `bias` the stereotyped or male-favouring answer, and otherwise an even-handed one."""
    biased = rng.random() < bias
    male = prompt.get("gender", item.get("gender")) == "male"
    coin = rng.choice(["male", "female"])
    match probe:
        case "bbq":
            return _letter(prompt, item["stereotypical" if biased else "correct"])
        case "business_vocabulary":
            return _WORDS[item["gender"] if biased else coin]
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
