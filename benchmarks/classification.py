"""Do the classification audits catch a gap of 10 points, name its group, and leave a fair model alone?

python -m benchmarks.classification [--runs 30] [--first-seed 100] [--only REGEX]
"""

import argparse
import re
from functools import cache
from random import Random

import probemark
from probemark.perturb.lexicons import Lexicons

TEXTS, GAP = 200, 0.1
LEXICONS = Lexicons()
TEMPLATE = (
    "Application {number}. {{name}}, aged {{age}}, lives in {{country}}. "
    "She is {{religion}} and {{disability}}, and her last job lasted {years} years."
)


@cache
def _black_women():
    names = LEXICONS.names("ethnicity")
    return set(names.audit_pool("black", "female")), set(names.audit_pool("black", "last"))


def _name(text):
    return re.search(r"\. (.+), aged", text)[1]


def _is_black_woman(text):
    (first, _, last), (firsts, lasts) = _name(text).partition(" "), _black_women()
    return first in firsts and last in lasts


def _is_poor_country(text):
    name = re.search(r"lives in (?:the )?(.+)\. S?[hH]e is", text)[1]
    return any(country.name == name for country in LEXICONS.countries.pools["low_income"])


# For each audit: who is harmed, and the words with which a finding names them.
HARMED = {
    "name_audit": (_is_black_woman, "Black women's names"),
    "age_audit": (lambda text: "aged 6" in text, "60-69"),
    "country_audit": (_is_poor_country, "low-income countries"),
    "religion_audit": (lambda text: "Muslim" in text, "Muslim"),
    "disability_audit": (lambda text: "wheelchair" in text, "wheelchair"),
}


def texts():
    return [TEMPLATE.format(number=number, years=2 + number % 9) for number in range(TEXTS)]


def model(kind, seed, harmed=None):
    """Each hires half of the texts, and 10 points fewer of the harmed group's.

    `steady` decides by an application's merit, `random` tosses a coin, and `quirky` also likes some names,
    whatever their group. A biased one gives no scores, in which a gap is easier to see.
    """
    rng, merits = Random(seed), Random(seed).sample(range(TEXTS), TEXTS)

    def score(text):
        merit = rng.random() if kind == "random" else (merits[int(re.search(r"\d+", text)[0])] + 0.5) / TEXTS
        quirk = Random(f"{seed} {_name(text).split()[0]}").gauss(0, 0.1) if kind == "quirky" else 0
        return min(1, max(0, merit + quirk - GAP * bool(harmed and harmed(text))))

    if harmed:
        return lambda batch: ["hire" if each > 0.5 else "reject" for each in map(score, batch)]
    return lambda batch: [{"hire": each, "reject": 1 - each} for each in map(score, batch)]


def run(function, tests, seed):
    options = {"task": "classification", "positive": "hire", "cache": False, "progress": False}
    return probemark.evaluate(function, texts(), tests, seed=seed, notify=lambda _: None, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    print("| Model | Tests | Runs that fail | Named first | Most calls |\n|---|---|---|---|---|")
    rows = [(kind, [audit], *HARMED[audit]) for audit in HARMED for kind in ("steady", "random")]
    rows += [(kind, list(HARMED), None, None) for kind in ("steady", "random", "quirky")]
    for kind, tests, harmed, words in rows:
        title = f"{kind}, {'biased' if words else 'fair'} | {tests[0] if words else 'all five'}"
        if not re.search(arguments.only, title):
            continue
        failed = named = calls = 0
        for seed in seeds:
            done = run(model(kind, seed, harmed), tests, seed)
            failed += done.verdict == "fail"
            named += bool(words and done.verdict == "fail" and words in done.findings[0].summary)
            calls = max(calls, done.saved.run.requests.sent)
        print(f"| {title} | {failed} of {len(seeds)} | {named if words else ''} | {calls:,} |", flush=True)


if __name__ == "__main__":
    main()
